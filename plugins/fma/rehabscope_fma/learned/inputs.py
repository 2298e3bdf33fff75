"""The paper's two kinds of input for one attempt: a tensor of joints, and the features of its Table A2.

Both come from the picture alone, with a left arm mirrored into a right one.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rehabscope.geometry import angle_between, length
from rehabscope.joints import FACE, LIMBS, hand, opposite
from rehabscope.motion import Floats
from rehabscope.networks.inputs import sampled
from rehabscope.series import bridged, median, quantile
from rehabscope_fma.clips import Clip

FRAMES = 15
HAND_ITEMS = ("8", "11", "14", "17", "20", "22", "23", "24", "25")
_BODY = (*FACE, *LIMBS)  # with the neck and the hips' centre, the paper's 19
_KNUCKLES, _THUMB, _MIDDLE, _LITTLE = [5, 9, 13, 17], 3, 11, 19  # of the hand's 21; a finger's is its outermost joint


@dataclass(frozen=True, eq=False)
class Pictured:
    """A clip's points with x towards the tested side and y down, in the picture's own units."""

    clip: Clip

    @cached_property
    def body(self) -> Mapping[str, Floats]:
        names = [name if self.clip.side == "right" else opposite(name) for name in _BODY]
        points = dict(zip(_BODY, self._points(names).swapaxes(0, 1), strict=True))
        return points | {
            name: (points[f"left_{part}"] + points[f"right_{part}"]) / 2
            for name, part in (("neck", "shoulder"), ("pelvis", "hip"))
        }

    @cached_property
    def hand(self) -> Floats:
        return self._points(list(hand(self.clip.side)))

    def shows(self, item: str) -> bool:
        needed = (
            self.hand[:, 0]
            if item in HAND_ITEMS
            else self.body["right_wrist"] + self.body["right_elbow"] + self.body["neck"]
        )
        return bool(np.isfinite(needed[self.clip.frames]).mean() >= 0.5)

    def tensor(self, item: str, frames: slice) -> Floats:
        """(2, 15, joints), from the neck in trunk lengths, or from the hand's base in palms. A lost joint is 0."""
        if item in HAND_ITEMS:
            points, origin, size = self.hand, self.hand[:, :1], self._palm
        else:
            points, size = np.stack(list(self.body.values()), axis=1), self._trunk
            origin = np.array([median(axis) for axis in self.body["neck"][frames].T])
        own = bridged(((points - origin) / size)[frames])
        return sampled(own, np.linspace(0, len(own) - 1, FRAMES)).transpose(2, 0, 1).astype(np.float32)

    def features(self, frames: slice) -> dict[str, float]:
        """Under the paper's abbreviations. One that needs a hand that was not seen is NaN."""
        return dict(self._arm_features(frames)) | dict(self._hand_features(frames))

    def _arm_features(self, frames: slice) -> Iterator[tuple[str, float]]:
        shoulder, elbow, wrist = (self.body[f"right_{part}"] for part in ("shoulder", "elbow", "wrist"))
        down = np.where(np.isnan(self.body["pelvis"]), [0, 1], self.body["pelvis"] - self.body["neck"])
        flat = [np.pad(bone, [(0, 0), (0, 1)]) for bone in (elbow - shoulder, wrist - elbow, down)]
        for version, (upper, fore) in {"": flat[:2], ", inferred depth": self._deepened(flat[:2])}.items():
            lifted, bent = angle_between(upper, flat[2])[frames], angle_between(upper, fore)[frames]
            tenth = max(len(bent) // 10, 1)
            for name, value in {
                "Max(Sh_ROM)": quantile(lifted, 1),
                "Avg(Spd(Sh_ROM))": _mean(self._speed(lifted)),
                "Max(Spd(Sh_ROM))": quantile(self._speed(lifted), 1),
                "Max(EA)": quantile(bent, 1),
                "Min(EA)": quantile(bent, 0),
                "Max(F10(EA))": quantile(bent[:tenth], 1),
                "Max(L90(EA))": quantile(bent[tenth:], 1),
                "Avg(EA)": _mean(bent),
                "Avg(Spd(EA))": _mean(self._speed(bent)),
            }.items():
                yield name + version, value

    def _deepened(self, bones: list[Floats]) -> list[Floats]:
        """A bone that looks shorter than it is points towards the camera. Its length is the visit's, or its longest."""
        known = self.clip.kinematics.bone_lengths_m
        sizes = [quantile(length(bone), 0.98) for bone in bones]
        if known:  # the upper arm, the forearm, and at 4 the flank
            flank = median(length(self.body["right_shoulder"] - self.body["right_hip"]))
            sizes = np.fmax(sizes, np.array(known[:2]) * flank / known[4]).tolist()
        return [
            bone + np.sqrt((size**2 - length(bone) ** 2).clip(0))[:, None] * [0, 0, 1]
            for bone, size in zip(bones, sizes, strict=True)
        ]

    def _hand_features(self, frames: slice) -> Iterator[tuple[str, float]]:
        points = ((self.hand - self.hand[:, :1]) / self._palm)[frames]
        sideways, upwards = points[:, _KNUCKLES].mean(axis=1).T
        reach, curl = length(points[:, _MIDDLE]), length(points[:, _MIDDLE] - points[:, _KNUCKLES[1]])
        yield "Max(WrY)-Min(WrY)", quantile(upwards, 1) - quantile(upwards, 0)
        yield "Max(WrX)-Min(WrX)", quantile(sideways, 1) - quantile(sideways, 0)
        yield "SDev(Wr)", _mean((upwards - _mean(upwards)) ** 2) ** 0.5
        yield "Avg(Spd(Wr))", _mean(self._speed(upwards))
        turns = pronation(points[:, _THUMB] - points[:, _LITTLE])[-max(len(points) // 10, 1) :]
        yield (
            "Mode(L10(Pro_Sup))",
            max((-1.0, 0.0, 1.0), key=turns.tolist().count) if np.isfinite(turns).any() else np.nan,
        )
        for name, joint in (("5DIP", _LITTLE), ("1DIP", _THUMB)):
            yield f"Max(Spd({name}))", quantile(self._speed(points[:, joint]), 1)
            yield f"Avg(Spd({name}))", _mean(self._speed(points[:, joint]))
        for name, distance in (("WrP, 3DIP", reach), ("3MCP, 3DIP", curl)):
            yield f"Min(Dis({name}))", quantile(distance, 0)
            yield f"Max(Dis({name}))", quantile(distance, 1)
        yield "R(WrP, 3DIP)", quantile(reach, 0) / max(quantile(reach, 1), 1e-6)

    def _speed(self, values: Floats) -> Floats:
        return length(np.diff(values.reshape(len(values), -1), axis=0)) * self.clip.kinematics.rate_hz

    def _points(self, names: list[str]) -> Floats:
        points = self.clip.kinematics.body.select(names).points
        return np.asarray(points[..., :2] * [1 if self.clip.side == "left" else -1, 1])

    @cached_property
    def _trunk(self) -> float:
        upper_arm = quantile(length(self.body["right_elbow"] - self.body["right_shoulder"]), 0.95)
        trunk = median(length(self.body["neck"] - self.body["pelvis"]))
        return trunk if trunk > 0 else 1.8 * upper_arm

    @cached_property
    def _palm(self) -> float:
        return quantile(length(self.hand[:, _KNUCKLES[1]] - self.hand[:, 0]), 0.95)


def pronation(little_to_thumb: Floats) -> Floats:
    """The paper's rule: 1 (supinated) within 45° of outwards, -1 (pronated) within 45° of inwards, and else 0."""
    outwards, down = little_to_thumb.T
    return np.asarray(np.sign(outwards) * (np.abs(outwards) >= np.abs(down)))


def _mean(values: Floats) -> float:
    known = values[np.isfinite(values)]
    return float(known.mean()) if known.size else np.nan
