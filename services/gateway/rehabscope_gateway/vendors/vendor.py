"""One vendor's scoring service. It is told no more than it needs, and believed only about its own names."""

import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from fnmatch import fnmatchcase

from rehabscope.errors import Busy, Disconnected, RehabscopeError, TimedOut
from rehabscope.exercises import check_exercise
from rehabscope.findings import check_finding
from rehabscope.motion import Visit
from rehabscope.relevance import NOT_ASSESSED, failure, is_default_for
from rehabscope.rpc.remote import RemoteScoring
from rehabscope.v1 import Assessment, Catalogue, Finding, ModelInfo

_log = logging.getLogger(__name__)
_PAUSES_S = (0.2, 1.0)  # before it is tried again, where a replica is being replaced


class Vendor:
    def __init__(self, name: str, address: str, allowed: Sequence[str], timeout_s: float) -> None:
        self.name, self.address, self._allowed = name, address, allowed
        self._remote, self.answers = RemoteScoring(address, timeout_s), True
        # Until it has answered, a request may still name its models, and gets an abstention for each.
        self.catalogue = Catalogue(
            models=[ModelInfo(name=each) for each in allowed if self._owns(each) and not set(each) & set("*?[")],
            broken_plugins={name: "The vendor's scoring service has not answered yet."},
        )

    @property
    def is_allowed(self) -> bool:
        """Whether any model of its could be."""
        return any(fnmatchcase(self.name, pattern.partition(".")[0]) for pattern in self._allowed)

    def refresh(self) -> None:
        """While it is down, what it last offered stands, so that reports say what is missing."""
        try:
            offered = self._remote.describe()
        except RehabscopeError as error:
            if self.answers:
                _log.warning("The vendor %s does not answer: %s", self.name, error.reason)
            self.answers = False
            return
        models = {info.name: info for info in offered.models if self._owns(info.name) and self._allows(info.name)}
        exercises = {}
        for exercise in (each for each in offered.exercises if models and self._owns(each.id)):
            with suppress(RehabscopeError):
                check_exercise(exercise)
                exercises[exercise.id] = exercise
        broken = {f"{self.name}: {plugin}": cause for plugin, cause in offered.broken_plugins.items()}
        self.catalogue = Catalogue(models=models.values(), exercises=exercises.values(), broken_plugins=broken)
        self.answers = True

    def score(self, visit: Visit, info: ModelInfo, by_default: bool) -> list[Finding]:
        shown, places = _shown(visit, info, by_default)
        if not places:
            return []
        try:
            findings = [self._checked(finding, places) for finding in self._ask(shown, info.name)]
        except (RehabscopeError, ValueError, LookupError) as error:
            _log.error("The model %s failed with %s", info.name, type(error).__name__)
            what = "did not answer" if isinstance(error, RehabscopeError) else "gave an invalid finding"
            findings = [failure(f"{what} in time" if isinstance(error, TimedOut) else what)]
        for finding in findings:
            finding.model, finding.model_version = info.name, finding.model_version or info.version
        return findings

    def _ask(self, visit: Visit, model: str) -> list[Finding]:
        for pause_s in _PAUSES_S:
            try:
                return self._remote.score(visit, [model])
            except (Busy, Disconnected) as error:
                if isinstance(error, Disconnected) and error.midway:  # it may be this visit that kills it
                    raise
                time.sleep(pause_s)
        return self._remote.score(visit, [model])

    def _checked(self, finding: Finding, places: Sequence[tuple[int, list[int]]]) -> Finding:
        """With the visit's own numbers for its recording and set."""
        check_finding(finding)
        if not (self._owns(finding.code) or (finding.code == NOT_ASSESSED and finding.HasField("abstention"))):
            raise ValueError("a vendor's code must start with its name")
        if any(item.by_examiner for exhibit in finding.exhibits for item in exhibit.form.items):
            raise ValueError("a model cannot speak for an examiner")
        if finding.recording:
            finding.recording, sets = places[finding.recording - 1]
            finding.set = finding.set and sets[finding.set - 1]
        elif finding.set:
            raise ValueError("a set is one of a recording")
        return finding

    def _owns(self, name: str) -> bool:
        return name.startswith(f"{self.name}.")

    def _allows(self, model: str) -> bool:
        return any(fnmatchcase(model, pattern) for pattern in self._allowed)


def _shown(visit: Visit, info: ModelInfo, by_default: bool) -> tuple[Visit, list[tuple[int, list[int]]]]:
    """The recordings that concern a model, without patient, names, dates or pictures; and each one's numbers."""
    assessment = Assessment(affected_side=visit.assessment.affected_side, versions=visit.assessment.versions)
    movements, places = [], []
    for number, (recording, movement) in enumerate(zip(visit.assessment.recordings, visit.kinematics, strict=True), 1):
        sets = {
            n: own for n, own in enumerate(recording.sets, 1) if not by_default or is_default_for(info, own.exercise)
        }
        if sets:
            (copy := assessment.recordings.add()).CopyFrom(recording)
            for field in ("name", "recorded_at", "sets"):
                copy.ClearField(field)
            copy.sets.extend(sets.values())
            movements.append(replace(movement, body=replace(movement.body, stills=())))
            places.append((number, list(sets)))
    return Visit(assessment, tuple(movements)), places
