"""The patient's skeleton at one moment, laid out for the report's still and the overlay to draw."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from rehabscope.joints import BONES, LIMBS, SIDES, both, hand
from rehabscope.motion import Floats, Kinematics

SEEN = 0.5  # the confidence from which Kinematics counts a joint as seen
_SAME_TIME_S = 1e-3
_SIDE_ON = 0.35  # trunk lengths between the shoulders: half of what the front shows
_FINGER_JOINTS = frozenset(joint for side in SIDES for joint in hand(side))
# Each bone's multiple is about one trunk length, from hip to shoulder, in an adult.
_RULERS = (("shoulder", "hip", 1.0), ("shoulder", "elbow", 1.7), ("hip", "knee", 1.1))
_SHOULDERS_PER_TRUNK, _PALMS_PER_TRUNK = 1.4, 5.0


def side_of(*joints: str) -> str:
    """The side that these joints share; empty for a bone that crosses the body."""
    return next((side for side in SIDES if all(joint.startswith(f"{side}_") for joint in joints)), "")


def at_time(kinematics: Kinematics, values: Floats, time_s: float) -> Floats:
    """Values between two samples. NaN in a gap, across a scene cut and beyond the recording."""
    times = kinematics.times
    after = min(int(np.searchsorted(times, time_s - _SAME_TIME_S)), len(times) - 1)
    # A video's last frames may come after its last sample.
    if -_SAME_TIME_S <= time_s - times[after] <= (1 / kinematics.rate_hz if after == len(times) - 1 else _SAME_TIME_S):
        return np.asarray(values[after])
    inside = after > 0 and time_s < times[after]
    if not inside or any(times[after - 1] < cut <= times[after] for cut in kinematics.body.capture.cuts_s):
        return np.full(values.shape[1:], np.nan)
    share = (time_s - times[after - 1]) / (times[after] - times[after - 1])
    return np.asarray((1 - share) * values[after - 1] + share * values[after])


@dataclass(frozen=True, eq=False)
class Skeleton:
    """Joints as (right, down) in a picture."""

    placed: Mapping[str, Floats]  # every joint that has a place, guessed or seen
    seen: Mapping[str, Floats]

    @classmethod
    def of(cls, kinematics: Kinematics, points: Floats, time_s: float) -> Self:
        """From one frame's (joints, 2) points."""
        body = kinematics.body
        sure = at_time(kinematics, body.confidence, time_s) >= SEEN
        known = np.flatnonzero(np.isfinite(points).all(axis=1))
        return cls({body.joints[j]: points[j] for j in known}, {body.joints[j]: points[j] for j in known if sure[j]})

    @classmethod
    def as_filmed(cls, kinematics: Kinematics, time_s: float, size: tuple[int, int]) -> Self:
        """On the video's own frame, scaled to a width and height. A mirror image stays one, with true side names."""
        body = kinematics.body
        if body.pixels is None or not (body.capture.width_px and body.capture.height_px):
            return cls({}, {})
        shares = at_time(kinematics, body.pixels, time_s) / [body.capture.width_px, body.capture.height_px]
        if kinematics.mirrored:
            shares[:, 0] = 1 - shares[:, 0]
        return cls.of(kinematics, shares * size, time_s)

    def bones(self) -> Iterator[tuple[str, Floats, Floats, bool]]:
        """Each bone that was seen: its side, its two ends, and whether it is a finger's."""
        for start, end in BONES:
            if start in self.seen and end in self.seen:
                yield side_of(start, end), self.seen[start], self.seen[end], start in _FINGER_JOINTS

    def joints(self) -> Iterator[tuple[str, Floats]]:
        """Each large joint that was seen, with its side."""
        return ((side_of(joint), self.seen[joint]) for joint in LIMBS if joint in self.seen)

    def trunk_length(self) -> float:
        """The body's size. The longest of several estimates, since a bone that points at the camera looks short."""
        rulers = [(f"{side}_{a}", f"{side}_{b}", times) for side in SIDES for a, b, times in _RULERS]
        rulers.append(("left_shoulder", "right_shoulder", _SHOULDERS_PER_TRUNK))
        palms = [(f"{side}_hand_base", f"{side}_middle_1", _PALMS_PER_TRUNK) for side in SIDES]
        for candidates in (rulers, palms):
            lengths = [
                times * float(np.hypot(*(self.placed[a] - self.placed[b])))
                for a, b, times in candidates
                if a in self.placed and b in self.placed
            ]
            if lengths:
                return max(lengths)
        return 0.0

    def tags(self, radius: float, size: tuple[float, float]) -> dict[str, Floats]:
        """Where to put each side's round tag: beside its elbow, away from the other side, and inside the picture."""
        anchors, parts = {}, ["elbow", "hand_base", "wrist"]
        shoulders = [self.placed[joint] for joint in both("shoulder") if joint in self.placed]
        if len(shoulders) < 2 or np.hypot(*(shoulders[0] - shoulders[1])) > _SIDE_ON * self.trunk_length():
            parts.insert(1, "shoulder")  # from the side, a tag by the far shoulder would seem to name the near arm
        if not any(f"{side}_{part}" in self.seen for side in SIDES for part in parts):
            parts = ["knee"]
        for side in SIDES:
            names = (f"{side}_{part}" for part in parts)
            if name := next((name for name in names if name in self.seen), ""):
                anchors[side] = self.seen[name]
        middle = np.mean([point[0] for point in self.seen.values()]) if self.seen else 0
        outwards = {side: 1 if point[0] >= middle else -1 for side, point in anchors.items()}
        if len(anchors) == 2:
            outwards["left"] = 1 if anchors["left"][0] >= anchors["right"][0] else -1
            outwards["right"] = -outwards["left"]
        return {
            side: np.clip(point + np.array([2 * radius * outwards[side], 0]), radius, np.array(size) - radius)
            for side, point in anchors.items()
        }
