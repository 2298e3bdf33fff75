"""What a simulated person looks like: flesh, clothes and a face, as rounded shapes round the joints.

Sizes are metres on a person of `MODEL_HEIGHT_M`.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rehabscope.joints import SIDES, both
from rehabscope.motion import Floats
from rehabscope.testkit.body import THIGH, Motion

type Colour = tuple[int, int, int]  # red, green, blue
type Ball = tuple[Floats, float]  # its centre in each frame, and its radius
type Shape = list[Ball]  # a skin stretched round these balls

MODEL_HEIGHT_M = 1.72
SEATED_KNEE_DEG = 60
WHITE, IRIS, LIPS, WOOD = (244, 244, 240), (58, 42, 34), (190, 112, 104), (150, 108, 72)
SHADOW = (146, 150, 153)


@dataclass(frozen=True)
class Outfit:
    shirt: Colour
    shorts: Colour = (66, 78, 108)
    skin: Colour = (228, 178, 146)
    hair: Colour = (84, 58, 42)


OUTFITS = (
    Outfit((38, 150, 160)),
    Outfit((214, 88, 70), (72, 72, 76), (176, 122, 88), (36, 30, 28)),
    Outfit((232, 184, 62), (78, 98, 78), (240, 198, 172), (150, 146, 142)),
    Outfit((132, 100, 180), (112, 92, 70), (204, 150, 112)),
)


@dataclass(frozen=True, eq=False)
class Part:
    """Shapes of one colour that are shaded as one."""

    colour: Colour
    shapes: list[Shape]
    anchor: Floats  # (frames, 3): the point whose distance from the camera decides what covers what
    lift_m: float = 0  # counts as this much nearer, to settle ties such as a sleeve on its arm
    axis: Floats | None = None  # (frames, 3): a limb's direction, which decides how much light it catches


class Figure:
    """One person, dressed. Bare knees and forearms show the pose network where the limbs bend."""

    def __init__(self, motion: Motion, outfit: Outfit) -> None:
        self.motion, self.outfit, self.at = motion, outfit, motion.position
        self.size = float(np.linalg.norm(self.at("left_hip")[0] - self.at("left_knee")[0])) / THIGH / MODEL_HEIGHT_M
        self.hips, self.neck, self.head, self.feet = (
            np.mean([self.at(name) for name in both(joint)], axis=0) for joint in ("hip", "shoulder", "ear", "ankle")
        )
        self.middle = (self.hips + self.neck) / 2
        left, up = (_unit(axis) for axis in (self.at("left_ear") - self.head, self.neck - self.hips))
        self.axes = self.size * np.stack([left, up, np.cross(left, up)], axis=1)

    def parts(self) -> list[Part]:
        limbs = (part for side in SIDES for limb in (self._arm, self._leg) for part in limb(side))
        return [*self._trunk(), *self._head(), *limbs, *self._stool(), self._shadow()]

    def _trunk(self) -> Iterator[Part]:
        yoke = [(self.at(name), 0.048) for name in both("shoulder")] + self._pair(self.neck, 0.03, 0.03, -0.015, 0.048)
        chest, waist = self._pair(self.neck, 0.055, -0.12, 0.01, 0.11), self._pair(self.hips, 0.05, 0.17, 0.005, 0.1)
        hem = self._pair(self.hips, 0.115, 0.09, -0.005, 0.055) + self._pair(self.hips, 0.05, 0.12, -0.005, 0.1)
        yield Part(
            self.outfit.shirt, [chest + waist, chest + yoke, waist + hem, *map(self._sleeve, SIDES)], self.middle
        )
        seat = self._pair(self.hips, 0.075, 0.02, -0.008, 0.098)
        yield Part(self.outfit.shorts, [seat, *map(self._shorts, SIDES)], self.middle, -0.001)
        throat = [self._ball(self.neck, 0, 0.06, 0.008, 0.05), self._ball(self.head, 0, -0.04, 0, 0.047)]
        yield Part(self.outfit.skin, [throat], self.middle, 0.001)

    def _head(self) -> Iterator[Part]:
        head, ball, pair, skin, hair = self.head, self._ball, self._pair, self.outfit.skin, self.outfit.hair
        skull = [
            ball(head, 0, 0.015, 0.018, 0.078),
            ball(head, 0, -0.065, 0.058, 0.038),
            ball(head, 0, -0.03, 0.03, 0.066),
        ]
        yield Part(hair, [[ball(head, 0, 0.038, 0, 0.09), ball(head, 0, -0.005, -0.035, 0.06)]], head, 0.02)
        yield Part(skin, [skull], head, 0.021)
        crown = pair(head, 0.036, 0.085, 0.04, 0.022) + pair(head, 0.015, 0.102, 0.005, 0.026)
        yield Part(hair, [crown], head, 0.022)
        yield Part(hair, [pair(head, 0.02, 0.04, -0.028, 0.064)], head - 0.1 * self.axes[:, 2], 0.075)
        nose = [ball(self.at("nose"), 0, -0.002, -0.012, 0.013)]
        yield Part(skin, [nose], self.at("nose"), 0.04)
        smile = [[ball(head, x, -0.042, 0.084, 0.003), ball(head, 0, -0.051, 0.093, 0.005)] for x in (0.023, -0.023)]
        yield Part(LIPS, smile, self.at("nose"), 0.04)
        for side, out in zip(SIDES, (1, -1), strict=True):
            eye, ear = self.at(f"{side}_eye"), self.at(f"{side}_ear")
            white = [ball(eye, -0.007 * out, 0, -0.004, 0.006), ball(eye, 0.008 * out, 0, -0.01, 0.006)]
            brow = [ball(eye, -0.011 * out, 0.023, -0.002, 0.003), ball(eye, 0.016 * out, 0.02, -0.014, 0.0025)]
            yield Part(skin, [[ball(ear, 0, 0.004, 0, 0.014), ball(ear, 0, -0.016, 0.004, 0.009)]], ear, 0.02)
            yield Part(hair, [[ball(ear, -0.012 * out, 0.04, -0.012, 0.022), *crown[2:]]], ear, 0.019)
            yield Part(WHITE, [white], eye, 0.03)
            yield Part(hair, [brow], eye, 0.03)
            yield Part(IRIS, [[ball(eye, 0, 0, -0.004, 0.006)]], eye, 0.031)

    def _arm(self, side: str) -> Iterator[Part]:
        shoulder, elbow, wrist, index, little, thumb = (
            self.at(f"{side}_{joint}") for joint in ("shoulder", "elbow", "wrist", "index", "little", "thumb")
        )
        # The trunk has the sleeves too, so the shirt shows a seam only where an arm is well in front of it.
        yield Part(self.outfit.shirt, [self._sleeve(side)], shoulder, -0.06)
        upper_arm = _along(shoulder, elbow, (0.42, 0.046), (1, 0.038))
        forearm = _along(elbow, wrist, (0, 0.038), (0.25, 0.04), (1, 0.025))
        knuckles = np.linspace(index, little, 4)
        hand = [[(wrist, 0.025), (index, 0.019), (little, 0.017)], _along(wrist, thumb, (0.3, 0.018), (1.3, 0.01))]
        hand += [_along(wrist, knuckle, (1, 0.013), (1.6, 0.009)) for knuckle in knuckles]
        yield Part(self.outfit.skin, [upper_arm, forearm], (shoulder + elbow) / 2, -0.1)
        yield Part(self.outfit.skin, [forearm, *hand], (elbow + wrist) / 2, 0.04, wrist - elbow)

    def _leg(self, side: str) -> Iterator[Part]:
        hip, knee, ankle, heel, toe = (self.at(f"{side}_{joint}") for joint in ("hip", "knee", "ankle", "heel", "toe"))
        yield Part(self.outfit.shorts, [self._shorts(side)], hip, -0.16)
        yield Part(self.outfit.skin, [_along(hip, knee, (0.5, 0.07), (1, 0.052))], hip, -0.3, knee - hip)
        calf = _along(knee, ankle, (0, 0.05), (0.3, 0.056), (0.6, 0.04)), _along(knee, ankle, (0.4, 0.05), (0.95, 0.03))
        yield Part(self.outfit.skin, list(calf), hip, -0.302, ankle - knee)
        sole = np.array([0, -0.012, 0])
        yield Part(WHITE, [[(ankle, 0.036), (heel + sole, 0.036), (toe + sole, 0.034)]], hip, -0.301)

    def _stool(self) -> Iterator[Part]:
        if self.motion.angles["left_knee_flexion"][0] > SEATED_KNEE_DEG:
            top = self.feet - self.feet[0] + self.hips[0] + self.size * np.array([0, 0.115, 0])
            corners = [top + self.size * np.array([x, 0, z]) for x in (0.19, -0.19) for z in (0.16, -0.14)]
            legs = [[(corner, 0.018), (corner * [1, 0, 1], 0.014)] for corner in corners]
            yield Part(WOOD, [[(corner, 0.022) for corner in corners], *legs], top, -0.41)

    def _shadow(self) -> Part:
        turn = np.linspace(0, 2 * np.pi, 24, endpoint=False)
        rim = self.size * np.c_[0.26 * np.cos(turn), np.zeros_like(turn), 0.22 * np.sin(turn) - 0.05]
        return Part(SHADOW, [[(self.feet * [1, 0, 1] + offset, 0.001) for offset in rim]], self.feet, -1)

    def _sleeve(self, side: str) -> Shape:
        return _along(self.at(f"{side}_shoulder"), self.at(f"{side}_elbow"), (0, 0.054), (0.35, 0.052))

    def _shorts(self, side: str) -> Shape:
        return _along(self.at(f"{side}_hip"), self.at(f"{side}_knee"), (0.05, 0.082), (0.5, 0.078))

    def _ball(self, origin: Floats, left: float, up: float, forwards: float, radius: float) -> Ball:
        return origin + np.array([left, up, forwards]) @ self.axes, radius

    def _pair(self, origin: Floats, out: float, up: float, forwards: float, radius: float) -> Shape:
        return [self._ball(origin, left, up, forwards, radius) for left in (out, -out)]


def _along(start: Floats, end: Floats, *stations: tuple[float, float]) -> Shape:
    """Balls on a bone, each given as its share of the way and its radius."""
    return [(start + share * (end - start), radius) for share, radius in stations]


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))
