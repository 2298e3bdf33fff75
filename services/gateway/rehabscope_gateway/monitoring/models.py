"""What each version of each model is given and what it says, counted in coarse bins so that drift can be seen.

There are counts alone. A sum would give one patient's score away between two scrapes.
"""

import bisect
import math
import re
import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence

from prometheus_client import Counter

from rehabscope.angles import sides_of
from rehabscope.exercises import typical
from rehabscope.motion import Kinematics, Visit
from rehabscope.services import Scoring
from rehabscope.v1 import Catalogue, Finding, Recording, Set

_FINDINGS = Counter("rehabscope_findings", "Findings, by how they ended.", ["model", "version", "outcome", "reason"])
_VALUES = Counter(
    "rehabscope_model_values", "A model's inputs and scores, in bins.", ["model", "version", "kind", "measure", "bin"]
)
_EDGES = {"range_of_motion": (30, 60, 90, 120), "duration": (1, 2, 4, 8), "uncertainty": (3, 6, 10, 15)}
_WORD = re.compile(r"[a-z0-9][a-z0-9_.+<>=-]{0,47}")
_MOST_WORDS = 40  # of one kind, from one model: a plugin's text is not bounded, and every word is a time series


class Counted:
    """A scoring service whose findings are counted."""

    def __init__(self, scoring: Scoring) -> None:
        self._scoring, self._lock = scoring, threading.Lock()
        self._words = defaultdict[tuple[str, ...], set[str]](set)

    def describe(self) -> Catalogue:
        return self._scoring.describe()

    def recognise(self, kinematics: Kinematics) -> list[Set]:
        return self._scoring.recognise(kinematics)

    def score(self, visit: Visit, models: Sequence[str]) -> list[Finding]:
        findings, seen = self._scoring.score(visit, models), set()
        for finding in findings:
            model, reason = finding.model, finding.abstention.reason
            author = model, finding.model_version and self._word(finding.model_version.lower(), model, "version")
            if finding.HasField("abstention"):
                outcome = "failed" if reason.endswith("_failed") else "abstained"
                _FINDINGS.labels(*author, outcome, self._word(reason, model, "reason")).inc()
            else:
                _FINDINGS.labels(*author, "answered", "").inc()
                code = self._word(finding.code, model, "code")
                _VALUES.labels(*author, "score", code, self._word(_score_bin(finding), model, "score", code)).inc()
            seen |= {(author, place) for place in _places(visit, finding)}
        for author, (number, set_number) in seen:
            recording = visit.assessment.recordings[number]
            for measure, value in _inputs(recording, recording.sets[set_number]):
                _VALUES.labels(*author, "input", measure, self._word(value, author[0], measure)).inc()
        return findings

    def _word(self, word: str, *kind: str) -> str:
        with self._lock:
            known = self._words[kind]
            if _WORD.fullmatch(word.lstrip("<>=-")) and len(known) < _MOST_WORDS:
                known.add(word)
            return word if word in known else "other"


def _places(visit: Visit, finding: Finding) -> Iterator[tuple[int, int]]:
    """The sets that a finding is about, counted from 0."""
    for number, recording in enumerate(visit.assessment.recordings):
        if finding.recording in (0, number + 1):
            yield from ((number, own) for own in range(len(recording.sets)) if finding.set in (0, own + 1))


def _inputs(recording: Recording, exercise_set: Set) -> Iterator[tuple[str, str]]:
    yield "exercise", exercise_set.exercise.id
    yield "view", exercise_set.view or "unknown"
    yield "source", recording.capture.source.lower().replace(" ", "_")
    angle = exercise_set.exercise.angles[0]
    for side in sides_of(angle):
        if reach := typical(exercise_set, side, "range_of_motion", angle):
            yield "range_of_motion", _bin(reach.value, _EDGES["range_of_motion"])
            yield "uncertainty", _bin(reach.uncertainty, _EDGES["uncertainty"])
        if duration := typical(exercise_set, side, "duration"):
            yield "duration", _bin(duration.value, _EDGES["duration"])


def _score_bin(finding: Finding) -> str:
    """The label; or the fifth of its range that the value is in; or with no range, its power of two."""
    if finding.HasField("label"):
        return finding.label
    low, high = finding.range.low, finding.range.high
    if math.isfinite(high - low) and high > low:
        return _bin(finding.value, [low + (high - low) * fifth / 5 for fifth in range(1, 5)])
    return _bin(finding.value, [0, *(2.0**power for power in range(-3, 11))])


def _bin(value: float, edges: Sequence[float]) -> str:
    place = bisect.bisect(edges, value)
    return f"<{edges[place]:.3g}" if place < len(edges) else f">={edges[-1]:.3g}"
