"""The scoring service's logic. Whatever a plugin does wrong costs its own findings and nothing else."""

import logging
import traceback
from collections import defaultdict
from collections.abc import Iterator, Sequence
from copy import deepcopy
from functools import partial

from rehabscope.cards import proven
from rehabscope.exercises import check_exercise
from rehabscope.findings import abstain, check_finding, choose_models
from rehabscope.forms import signed
from rehabscope.motion import Kinematics, Visit
from rehabscope.plugin import Host, Model, Names, Performance, Plugins, Recognising
from rehabscope.relevance import NOT_ASSESSED, failure, is_default_for
from rehabscope.v1 import Catalogue, Exercise, Finding, ModelInfo, Set
from rehabscope_scoring.folders import Carded, admit_folders
from rehabscope_scoring.needs import screened
from rehabscope_scoring.time_limit import Overdue, TimeLimit

_log = logging.getLogger(__name__)


class ScoringService:
    def __init__(self, plugins: Plugins) -> None:
        self._models: dict[str, Model] = {}
        self._infos: list[ModelInfo] = []
        self._guests = defaultdict[str, set[tuple[str, str]]](set)  # each host's, who may sign their own findings
        self._exercises: dict[str, Exercise] = {}
        self._names, self._limit = Names("model name"), TimeLimit()
        for offers, admit in (
            (plugins.offers("rehabscope_models", self._names), self._admit_model),
            (plugins.offers("rehabscope_exercises"), self._admit_exercise),
        ):
            for plugin, offered in offers:
                try:
                    admit(offered)
                except Exception as error:
                    plugins.reject(plugin, error)
        admit_folders(plugins, self._admit_folder)
        self._broken = dict(plugins.broken)

    def describe(self) -> Catalogue:
        return Catalogue(models=self._infos, exercises=self._exercises.values(), broken_plugins=self._broken)

    def recognise(self, kinematics: Kinematics) -> list[Set]:
        spans: list[Set] = []
        for info in self._infos:
            if info.default and isinstance(model := self._models[info.name], Recognising):
                try:
                    found = self._limit.run(info.name, partial(self._spans, model, kinematics))
                except (Exception, SystemExit) as error:
                    _log.error("The model %s failed with %s at %s", info.name, type(error).__name__, _place(error))
                    continue
                spans = [
                    Set(exercise=own, start_s=start, end_s=end, recognised=True) for own, start, end in found
                ] or spans
                if any(span.HasField("exercise") for span in spans):
                    break
        return spans

    def score(self, visit: Visit, models: Sequence[str]) -> list[Finding]:
        performances = [
            Performance(recording_number, set_number, recording, exercise_set, visit.kinematics[recording_number - 1])
            for recording_number, recording in enumerate(visit.assessment.recordings, 1)
            for set_number, exercise_set in enumerate(recording.sets, 1)
        ]
        findings = []
        for info in choose_models(self._infos, models):
            relevant = [p for p in performances if models or is_default_for(info, p.set.exercise)]
            for finding in self._run(info, relevant, visit.assessment.affected_side):
                if (finding.model, finding.model_version) not in self._guests.get(info.name, ()):
                    finding.model, finding.model_version = info.name, info.version
                findings.append(signed(finding))
        for plugin in () if models else self._broken:  # one of its models may have been due
            advice = "`rehabscope models` shows the cause."
            findings.append(abstain(NOT_ASSESSED, "plugin_failed", "This plugin could not be loaded.", advice))
            findings[-1].model = plugin
        return findings

    def _spans(self, model: Recognising, kinematics: Kinematics) -> list[tuple[Exercise | None, float, float]]:
        return [(self._exercises.get(s.exercise.id), s.start_s, s.end_s) for s in model.recognise(deepcopy(kinematics))]

    def _run(self, info: ModelInfo, performances: list[Performance], affected_side: str) -> Iterator[Finding]:
        accepted, refusals = screened(info.needs, performances)
        yield from refusals
        if not accepted:
            return
        model = self._models[info.name]
        try:
            findings = self._limit.run(info.name, lambda: list(map(deepcopy, model.score(accepted, affected_side))))
            for finding in findings:
                check_finding(finding)
        except Overdue:
            _log.error("The model %s did not answer in time", info.name)
            findings = [failure("did not answer in time")]
        except (Exception, SystemExit) as error:
            # An exception's text may quote a patient's data, so only its kind and place are passed on.
            kind = type(error).__name__
            _log.error("The model %s failed with %s at %s", info.name, kind, _place(error))
            findings = [failure(f"failed ({kind})")]
        yield from findings

    def _admit_model(self, model: Model) -> None:
        info = ModelInfo()
        info.CopyFrom(model.info)
        self._models[info.name] = model
        self._infos.append(info)

    def _admit_folder(self, guest: Carded) -> None:
        """A proven model works inside its family's default where that can take it, and then not beside it too."""
        self._names.claim(guest.info.name, f"the model folder {guest.folder.name}")
        self._admit_model(guest)
        *others, own = self._infos
        for info in others if proven(guest.card) else ():
            host = self._models[info.name]
            willing = info.default and info.family == own.family
            if willing and isinstance(host, Host) and (joined := host.adopting(guest.folder, guest.card)):
                self._models[info.name], own.default = joined, False
                self._guests[info.name].add((own.name, own.version))
                info.version += f"+{own.name}.{own.version}"
                info.needs.CopyFrom(joined.info.needs)

    def _admit_exercise(self, exercise: Exercise) -> None:
        check_exercise(exercise)
        self._exercises[exercise.id] = exercise


def _place(error: BaseException) -> str:
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{frame.filename}:{frame.lineno}"
