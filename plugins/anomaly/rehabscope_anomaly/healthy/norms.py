"""What healthy people do in one exercise as one kind of recording shows it, and how far a limb is from that."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from rehabscope.geometry import length
from rehabscope.motion import Floats
from rehabscope.series import middle
from rehabscope_anomaly.healthy.measures import Traces

# No healthy group is taken to be more alike than this, since another clinic's people will not be:
# degrees, lengths of the limb, and shares of the movement.
_LEAST_SPREAD = {"range": 8.0, "end": 6.0, "held": 6.0, "travel": 0.1, "path": 0.05, "timing": 0.03}
# In lengths of the limb. A phone that is nearer, higher or more turned than expected draws the same path otherwise.
_PERSPECTIVE = {"travel": 0.15, "path": 0.08}
_TIMED_DEG = 30  # a smaller movement is too rough to have a rhythm
_PHASES = (0, 1)


@dataclass(frozen=True)
class Norms:
    """Plain values, to be stored as JSON. Each list is for the way out and the way back."""

    directions: dict[str, list[float]]  # 1 where an angle rises, and -1 where it falls
    progress: list[list[float]]  # the share of the main angle's movement that is made at each step
    paths: dict[str, list[list[list[float]]]]
    centres: dict[str, list[float]] = field(default_factory=dict)  # by measure
    spreads: dict[str, list[float]] = field(default_factory=dict)

    @classmethod
    def of(cls, group: Sequence[Traces]) -> Self:
        exercise = group[0].limb.performance.set.exercise

        def usual(curves: Iterator[Floats]) -> Floats:
            return np.nan_to_num(middle(np.stack(list(curves)))).round(3)

        shapes = cls(
            {
                name: [
                    float(np.sign(usual(middle(np.diff(t.angles[name][p][:, [0, -1]])) for t in group))[0])
                    for p in _PHASES
                ]
                for name in exercise.angles
            },
            [usual(middle(_progress(t.angles[exercise.angles[0]][p])) for t in group).tolist() for p in _PHASES],
            {name: [usual(t.usual_paths[name][p] for t in group).tolist() for p in _PHASES] for name in group[0].paths},
        )
        measured, centres, spreads = [shapes.measures(traces) for traces in group], {}, {}
        for name in measured[0]:
            values = np.array([own[name] for own in measured])
            if np.isfinite(values).mean(axis=0).min() > 0.5:
                low, centre, high = np.nanquantile(values, [0.16, 0.5, 0.84], axis=0)  # a sensor's glitches lie beyond
                centres[name] = centre.round(3).tolist()
                spreads[name] = np.maximum((high - low) / 2, _LEAST_SPREAD[name.partition(" ")[0]]).round(3).tolist()
        return replace(shapes, centres=centres, spreads=spreads)

    def measures(self, traces: Traces) -> dict[str, Floats]:
        """For each phase, the median of the repetitions. They are signed so that more is worse."""
        phases = [dict(self._measures(traces, phase)) for phase in _PHASES]
        return {name: np.array([middle(own[name]) for own in phases]) for name in phases[0]}

    def deviations(self, traces: Traces, reach: float = 1) -> dict[str, Floats]:
        """In standard deviations of the healthy people and of the measurement together.

        `reach` is the share of the healthy people's range that the limb was meant to cover.
        """
        found: dict[str, Floats] = {}
        for name, values in self.measures(traces).items():
            if name in self.centres:
                kind, _, subject = name.partition(" ")
                error = {"range": 2**0.5, "end": 1, "held": 1}.get(kind, 0) * traces.errors.get(subject, 0)
                error += _PERSPECTIVE.get(kind, 0) * (traces.limb.setup != "depth")
                found[name] = (values - self.expected(name, reach)) / np.hypot(self.spreads[name], error)
        return found

    def expected(self, name: str, reach: float = 1) -> Floats:
        kind, _, subject = name.partition(" ")
        centres = np.array(self.centres[name])
        if kind == "end" and f"range {subject}" in self.centres:  # the way out stops sooner; the way back does not
            return np.asarray(centres - (1 - reach) * np.array([self.centres[f"range {subject}"][0], 0]))
        return reach * centres if kind in ("range", "travel") else centres

    def _measures(self, traces: Traces, phase: int) -> Iterator[tuple[str, Floats]]:
        exercise = traces.limb.performance.set.exercise
        for name in exercise.angles:
            onwards = self.directions[name][phase] * traces.angles[name][phase]
            yield f"range {name}", -np.ptp(onwards, axis=1)
            yield f"end {name}", -onwards.max(axis=1)
        for name in exercise.held_angles:
            yield f"held {name}", np.median(traces.angles[name][phase], axis=1)
        progress = _progress(traces.angles[exercise.angles[0]][phase])
        yield f"timing {exercise.angles[0]}", np.sqrt(((progress - self.progress[phase]) ** 2).mean(axis=1))
        for name, paths in traces.paths.items():
            # To the nearest point of the healthy path, so that a short movement along it is not counted twice.
            yield f"path {name}", length(paths[phase][:, :, None] - self.paths[name][phase]).min(axis=2).mean(axis=1)
        if "wrist" in traces.paths:
            yield "travel wrist", -traces.travels[phase]


def _progress(angles: Floats) -> Floats:
    made = angles - angles[:, :1]
    return np.asarray(made / np.where(np.abs(made[:, -1:]) >= _TIMED_DEG, made[:, -1:], np.nan))
