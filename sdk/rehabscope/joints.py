"""One vocabulary of joints for every source. Left and right are the person's own."""

SIDES = ("left", "right")
FINGERS = ("thumb", "index", "middle", "ring", "little")


def both(*parts: str) -> tuple[str, ...]:
    """`both("knee")` is `("left_knee", "right_knee")`."""
    return tuple(f"{side}_{part}" for part in parts for side in SIDES)


def hand(side: str) -> tuple[str, ...]:
    """A hand's 21 points in MediaPipe's and OpenPose's order: its base, then each finger from palm to tip."""
    return (f"{side}_hand_base", *(f"{side}_{finger}_{point}" for finger in FINGERS for point in (1, 2, 3, "tip")))


def opposite(name: str) -> str:
    """The same joint, angle or side on the other side of the body."""
    side, joint, rest = name.partition("_")
    return SIDES[side == "left"] + joint + rest if side in SIDES else name


LIMBS = both("shoulder", "elbow", "wrist", "hip", "knee", "ankle")
"""The joints that every source has, and that the body's angles are made from."""

FACE = ("nose", *both("eye", "ear"))
SPINE = ("head", "neck", "spine_shoulder", "spine_mid", "pelvis")
GIRDLE = ("neck_base", *both("collar"))  # of the Kinect skeleton that UI-PRMD has
FEET = both("heel", "toe", "little_toe")
COARSE_HANDS = both("palm", "fingertips", "thumb", "index", "little")
"""What sources without a hand model give: Kinect's palm, fingertips and thumb; BlazePose's knuckles."""

VOCABULARY = frozenset((*LIMBS, *FACE, *SPINE, *GIRDLE, *FEET, *COARSE_HANDS, *hand("left"), *hand("right")))

BLAZEPOSE: tuple[str | None, ...] = (
    *("nose", None, "left_eye", None, None, "right_eye", None, *both("ear"), None, None),
    *both("shoulder", "elbow", "wrist", "little", "index", "thumb", "hip", "knee", "ankle", "heel", "toe"),
)
"""BlazePose's 33 points in its own order; None for the corners of the eyes and mouth, which are not kept."""

COCO_17 = (*FACE, *LIMBS)

_LIMB_BONES = (
    ("shoulder", "elbow"),
    ("elbow", "wrist"),
    ("shoulder", "hip"),
    ("hip", "knee"),
    ("knee", "ankle"),
    ("ankle", "toe"),
)
BONES = (
    ("left_shoulder", "right_shoulder"),
    ("left_hip", "right_hip"),
    *((f"{side}_{a}", f"{side}_{b}") for side in SIDES for a, b in _LIMB_BONES),
    *((hand(side)[i - 1 if i % 4 != 1 else 0], hand(side)[i]) for side in SIDES for i in range(1, 21)),
)
"""The lines of a drawn skeleton."""
