"""Whom a reference flags: how it tells incorrect recordings from correct ones, and how often it errs on the healthy."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rehabscope.motion import Floats
from rehabscope_lab.cohort import Cohort
from rehabscope_lab.confusion import auroc
from rehabscope_lab.listing import HEALTHY
from rehabscope_lab.results import estimate, grouped, ratio, weights_of
from rehabscope_lab.trial import Heard


@dataclass(frozen=True)
class Flagged:
    """One held-out recording."""

    view: str
    repeat: int
    fold: int
    person: str
    group: str
    movement: str
    recording: str  # its place in the data set
    correctness: str  # empty where the data set does not say
    duration_s: float
    severity: float  # the greatest of any joint; NaN where none was judged
    joints: int  # that were judged, each arm and phase on its own
    abnormal: int
    abstention: str

    @property
    def sound(self) -> bool:
        return self.group == HEALTHY and self.correctness != "incorrect"


def flagged(cohort: Cohort, heard: Heard, place: int) -> Flagged:
    entry, own = cohort.originals[place].entry, cohort.samples[place].performance.set
    joints = [f for f in heard.of(place) if f.code == "joint_abnormality" and f.HasField("label")]
    reasons = [f.abstention.reason for f in heard.of(place) if f.abstention.reason]
    return Flagged(
        heard.view,
        heard.fold.repeat,
        heard.fold.number,
        entry.person,
        cohort.groups.get(entry.person, ""),
        entry.classes.get("movement") or own.exercise.id,
        entry.place,
        entry.classes.get("correctness", ""),
        own.end_s - own.start_s,
        max((finding.value for finding in joints), default=np.nan),
        len(joints),
        sum(finding.label == "abnormal" for finding in joints),
        "" if joints else next(iter(reasons), "no_finding"),
    )


def summarise(rows: Sequence[Flagged], seed: int) -> dict[str, Any]:
    """For each movement, and their mean. Correctness is told among the patients, or where none has it among all."""
    people = sorted({row.person for row in rows})
    among_patients = any(row.group != HEALTHY and row.correctness for row in rows)
    movements, figures = {}, []
    for movement, own in sorted(grouped(rows, lambda row: row.movement).items()):
        rated = [row for row in own if row.joints and row.correctness and (row.group != HEALTHY or not among_patients)]
        weights = weights_of([row.person for row in rated], people, seed)
        wrong = np.array([row.correctness == "incorrect" for row in rated], bool)
        scores = np.reshape([(row.severity, row.duration_s) for row in rated], (-1, 2))
        figures.append([auroc(score, wrong, weights) for score in scores.T])
        movements[movement] = _figures(own, figures[-1], people, seed)
    told = [pair for pair in figures if np.isfinite(pair[0][0])] or figures
    return {"mean": _figures(rows, list(np.mean(told, axis=0)), people, seed), "movements": movements}


def _figures(rows: Sequence[Flagged], aurocs: Sequence[Floats], people: Sequence[str], seed: int) -> dict[str, Any]:
    sound = [row for row in rows if row.sound]
    counts = np.reshape([(row.abnormal, row.joints) for row in sound], (-1, 2))
    abnormal, joints = (weights_of([row.person for row in sound], people, seed) @ counts).T
    return {
        "recordings": len({row.recording for row in rows}),
        "abstained": round(sum(not row.joints for row in rows) / len(rows), 4),
        "auroc": estimate(aurocs[0]),
        "duration_auroc": estimate(aurocs[1]),
        "healthy_flagged": estimate(ratio(abnormal, joints)),
    }
