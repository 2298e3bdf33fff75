"""Everything that is done to one frame. It depends on nothing but its arguments, so frames can run side by side."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from rehabscope.joints import SIDES
from rehabscope_pose.detection import body_detector, palm_detector, unclaimed
from rehabscope_pose.landmarks import BODY_JOINTS, Reading, read_body, read_hand
from rehabscope_pose.networks import runtime, store
from rehabscope_pose.picture import Crop, Picture, Pixels
from rehabscope_pose.scenes import thumbnail

MOST_PEOPLE = 4
_MOST_HANDS = 4
_FAR_OFF = 0.2  # a crop that has drifted this far is corrected at once, at the cost of another pass
_SAME_PLACE = 0.06  # two readings whose points are this share of a crop apart are of one body or hand
_WRIST_SEEN = 0.3
_HAND_BASE = np.array([0.5, 0.78])  # where it usually lies in its crop
_CARRIED = 0.2, 2.0  # crops; nearer is the body network's error, and further is the other hand
_ARMS = [[BODY_JOINTS.index(f"{side}_{part}") for part in ("wrist", "index", "little")] for side in SIDES]


@dataclass(frozen=True)
class Plan:
    """Where to look."""

    bodies: tuple[Crop, ...] = ()
    hands: tuple[Crop, ...] | None = None  # None when hands are not wanted


@dataclass(frozen=True, eq=False)
class Observation:
    bodies: list[Reading]
    hands: list[Reading]
    thumbnail: Pixels


class Observer:
    def __init__(self, folder: Path, device: str) -> None:
        self._load = partial(runtime.load, folder, device=device)
        self._find_bodies = body_detector(self._load(store.BODY_DETECTOR))
        self._read_body = partial(read_body, self._load(store.BODY))
        self._hand_networks: tuple[runtime.Network, runtime.Network] | None = None

    def load_hands(self) -> tuple[runtime.Network, runtime.Network]:
        self._hand_networks = self._hand_networks or (self._load(store.PALM_DETECTOR), self._load(store.HAND))
        return self._hand_networks

    def observe(self, picture: Picture, plan: Plan, search: bool, mirrored: bool) -> Observation:
        """Read the planned crops. `search` also looks for newcomers; `mirrored` shows the networks a mirror image."""
        small = thumbnail(picture)  # beside the first crop, before a network has emptied the processor's caches
        read = partial(self._read_body, picture, mirrored=mirrored)
        bodies = _read_all(read, plan.bodies, [], MOST_PEOPLE, fresh=False)
        if search or not bodies or len(bodies) < len(plan.bodies):
            proposals = self._find_bodies(picture, mirrored=mirrored)
            bodies = _read_all(read, unclaimed(proposals, [b.wanted for b in bodies], 0.12), bodies, MOST_PEOPLE)
        hands = [] if plan.hands is None else self._observe_hands(picture, plan.hands, bodies, search, mirrored)
        return Observation(bodies, hands, small)

    def _observe_hands(
        self, picture: Picture, crops: Sequence[Crop], bodies: list[Reading], search: bool, mirrored: bool
    ) -> list[Reading]:
        palm_network, hand_network = self.load_hands()
        find_palms, read = palm_detector(palm_network), partial(read_hand, hand_network, picture, mirrored=mirrored)
        hands = _read_all(read, [_caught_up(crop, bodies) for crop in crops], [], _MOST_HANDS, fresh=False)
        lost = len(hands) < len(crops)

        def new(proposals: Sequence[Crop]) -> list[Crop]:
            return unclaimed(proposals, [hand.wanted for hand in hands], 0.45)

        at_wrists = [crop for body in bodies for crop in _wrist_crops(body, picture)]
        hands = _read_all(read, new(at_wrists), hands, _MOST_HANDS)
        if search or lost:
            for crop in new(at_wrists):  # the body's knuckles were too far out
                around = Crop(crop.x, crop.y, 1.5 * crop.side)
                hands = _read_all(read, new(find_palms(picture, around, mirrored))[:1], hands, _MOST_HANDS)
        if not hands or (search and not bodies):  # a close-up
            hands = _read_all(read, new(find_palms(picture, mirrored=mirrored)), hands, _MOST_HANDS)
        return hands


def _read_all(
    read: Callable[[Crop], Reading | None], crops: Iterable[Crop], known: list[Reading], most: int, fresh: bool = True
) -> list[Reading]:
    """Add what each crop holds to the known readings. A `fresh` crop is only a guess, and is always corrected."""
    readings = list(known)
    for crop in list(crops)[: most - len(known)]:
        reading = read(crop)
        if reading and (fresh or crop.drift(reading.wanted) > _FAR_OFF) and not _repeats(reading, readings):
            reading = read(reading.wanted)
        if reading and not _repeats(reading, readings):
            readings.append(reading)
    return readings


def _repeats(reading: Reading, others: list[Reading]) -> bool:
    distances = (np.hypot(*(reading.sighting.pixels - other.sighting.pixels).T) for other in others)
    return any(np.sort(apart)[len(apart) // 3] < _SAME_PLACE * reading.wanted.side for apart in distances)


def _caught_up(crop: Crop, bodies: list[Reading]) -> Crop:
    """A hand's crop was planned some frames ago. If the arm has carried the hand off since, go to its wrist."""
    base = crop.locate(_HAND_BASE)
    moves = [
        body.sighting.pixels[wrist] - base
        for body in bodies
        for wrist, *_ in _ARMS
        if body.sighting.confidence[wrist] > _WRIST_SEEN
    ]
    x, y = min(moves, key=lambda move: np.hypot(*move), default=(0, 0))
    carried = _CARRIED[0] < np.hypot(x, y) / crop.side < _CARRIED[1]
    return replace(crop, x=crop.x + float(x), y=crop.y + float(y)) if carried else crop


def _wrist_crops(body: Reading, picture: Picture) -> Iterable[Crop]:
    """A first crop for each hand in view, from the body's wrist and knuckles."""
    for arm in _ARMS:
        wrist, *knuckles = body.sighting.pixels[arm]
        up = np.mean(knuckles, axis=0) - wrist
        x, y = centre = wrist + up
        if body.sighting.confidence[arm[0]] > _WRIST_SEEN and 0 < x < picture.width and 0 < y < picture.height:
            # A hand's crop is about 3.5 palms, or a seventh of the body's when the palm is foreshortened.
            yield Crop.along(centre, up, max(3.5 * float(np.hypot(*up)), body.wanted.side / 7))
