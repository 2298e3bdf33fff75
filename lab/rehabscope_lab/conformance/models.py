"""The checks of a model. As in the scoring service, it gets copies, and never less than it needs."""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from typing import Any

from rehabscope.angles import JOINTS_OF
from rehabscope.errors import NothingToMeasure
from rehabscope.exercises import VIEWS
from rehabscope.joints import SIDES, VOCABULARY, both, hand, opposite
from rehabscope.motion import Kinematics
from rehabscope.plugin import UNKNOWN, Recognising
from rehabscope.v1 import Exercise, Finding, ModelInfo, Set
from rehabscope_lab.conformance.cases import LEGS, RIGHT_LIMBS, TRUNK, Take, visit_of
from rehabscope_lab.conformance.movements import DEPTH
from rehabscope_lab.conformance.outcome import (
    DEFINITION,
    DETERMINISM,
    FINDINGS,
    MIRRORED,
    MISSING,
    NEEDS,
    SHORT,
    TIME,
    Failed,
    Witness,
)
from rehabscope_lab.conformance.validity import delivery_faults, faults_of, is_answer
from rehabscope_scoring.needs import screened

_FOR_ANY_EXERCISE = ("shoulder_abduction", "squat", "hand_open_close", "kimore_2")  # arms, legs, fingers, trunk
_FINGERS = frozenset((*hand("left"), *hand("right")))
_LOWEST_HZ, _HIGHEST_HZ = 6.0, 240.0  # a poor webcam, and a phone's slow motion
_LONG_REPETITIONS = 34  # two minutes
# Chosen, not fitted: a value that has no stated uncertainty may differ by this share of its range, or of itself.
_MIRROR_SLACK = 0.05


class ModelTrial:
    def __init__(self, witness: Witness, model: Any, namespace: str, exercises: Mapping[str, Exercise]) -> None:
        self._witness, self._model, self._namespace, self._exercises = witness, model, namespace, exercises
        if not (isinstance(model.info, ModelInfo) and callable(getattr(model, "score", None))):
            witness.fault(DEFINITION, "A model needs `info`, a ModelInfo, and the method `score`.")
            raise Failed
        self._info: ModelInfo = model.info
        self._recognised = False

    def run(self, its_exercises: Sequence[str]) -> None:
        """Every exercise and sensor is tried as it should be filmed. The hard cases follow where the model answers."""
        if not self._declares_soundly():
            return
        names = self._info.needs.exercises or [*its_exercises, *_FOR_ANY_EXERCISE]
        first: dict[Take, list[Finding]] = {}
        failed = False
        for take in (self._take(name, sensor) for name in dict.fromkeys(names) for sensor in self._sensors(name)):
            try:
                if (findings := self._score(FINDINGS, "", take, delivered=True)) is not None:
                    first[take] = findings
            except Failed:
                failed = True
        if not first:
            if not failed:
                self._witness.fault(NEEDS, "No recording that the kit can simulate meets its needs. Ask for less.")
            return
        if not failed and all(take.sensor == DEPTH for take in first):
            why = "No video meets its needs: from a camera, only the limbs and the fingers have positions."
            self._witness.untried(NEEDS, why)
        answered = [take for take, findings in first.items() if any(map(is_answer, findings))]
        if not (answered or self._recognised or failed):
            why = "It gave no answer for any simulated recording, so the checks saw only how it abstains."
            self._witness.untried(FINDINGS, why)
        takes = answered or list(first)
        cameras, depths = ([take for take in takes if (take.sensor == DEPTH) == depth] for depth in (False, True))
        for take in (*depths, *cameras[:1]):  # fitting a body to a camera's picture takes several times as long
            self._strain(take, first[take])
        self._repeat(takes[0], first[takes[0]])

    def answer_again(self, exercise: str, sensor: str) -> None:
        take = self._take(exercise, sensor)
        self._tell_answer(take, self._score(DETERMINISM, "", take) or [])

    def _declares_soundly(self) -> bool:
        info, needs = self._info, self._info.needs
        self._witness.checked(DEFINITION)
        if not info.version:
            self._witness.fault(DEFINITION, "It has no version. Give one, and change it whenever the answers may.")
        faults = [
            f"It names the {kind} {name!r}, which {why}."
            for kind, named, known, why in (
                ("exercise", needs.exercises, self._exercises, "no installed plugin defines"),
                ("joint", needs.joints, VOCABULARY, "is not in rehabscope.joints.VOCABULARY"),
                ("view", needs.views, VIEWS, f"is none of {', '.join(VIEWS)}"),
                ("default exercise", info.default_exercises, needs.exercises or self._exercises, "it does not know"),
            )
            for name in named
            if name not in known
        ]
        if not 0 <= needs.sample_rate_hz <= _HIGHEST_HZ:
            faults.append(f"Its sampling rate must be from 0 to {_HIGHEST_HZ:g}.")
        for fault in faults:
            self._witness.fault(NEEDS, fault)
        return not faults

    def _sensors(self, exercise: str) -> list[str]:
        return [DEPTH, (self._info.needs.views or self._exercises[exercise].views)[0]]

    def _take(self, name: str, sensor: str) -> Take:
        exercise, needs = self._exercises[name], self._info.needs
        hands = exercise.needs_hands or bool(_FINGERS.intersection(needs.joints))
        return Take(exercise.SerializeToString(), sensor, max(exercise.sample_rate_hz, needs.sample_rate_hz), hands)

    def _strain(self, take: Take, usual: list[Finding]) -> None:
        for check, how, hard in self._hard_cases(take):
            with suppress(Failed):
                findings = self._score(check, how, hard) or []
                if hard.hidden == RIGHT_LIMBS and hard.hidden_s == take.hidden_s:
                    for finding in filter(_speaks_of_right_limbs, findings):
                        problem = f"The finding {finding.code} answers for what was never seen. Abstain."
                        self._witness.fault(check, problem, f"{take}, {how}")
        for how, mirrored in (
            ("in a mirrored picture that is declared as such", replace(take, selfie=True)),
            ("done by the person's mirror image", replace(take, other_way_round=True)),
        ):
            with suppress(Failed):
                if (reflected := self._score(MIRRORED, how, mirrored)) is not None:
                    for problem in _mirror_faults(usual, reflected, mirrored.other_way_round):
                        self._witness.fault(MIRRORED, problem, f"{take}, {how}")

    def _hard_cases(self, take: Take) -> Iterator[tuple[str, str, Take]]:
        needs = self._info.needs
        counted = both(*JOINTS_OF[take.exercise.angles[0]])
        undeclared = VOCABULARY - {*needs.joints, *TRUNK, *counted, *(_FINGERS if take.exercise.needs_hands else ())}
        yield NEEDS, "with only the joints that it and the count need", replace(take, hidden=undeclared)
        rate_hz = needs.sample_rate_hz or _LOWEST_HZ
        yield NEEDS, f"at {rate_hz:g} frames a second", replace(take, rate_hz=rate_hz)
        for view in (needs.views or VIEWS) if take.sensor != DEPTH else ():
            yield NEEDS, "which it accepts", replace(take, sensor=view)
        yield MISSING, "with the right arm and leg hidden", replace(take, hidden=RIGHT_LIMBS)
        yield MISSING, "with the hips and legs hidden", replace(take, hidden=LEGS)
        yield MISSING, "with nobody in view for two seconds", replace(take, hidden=VOCABULARY, hidden_s=(5, 7))
        yield SHORT, "with one repetition", replace(take, repetitions=1)
        yield SHORT, "with no movement", replace(take, repetitions=0)
        yield SHORT, "cut to part of one repetition", replace(take, cut_s=(1.5, 3))

    def _repeat(self, take: Take, usual: list[Finding]) -> None:
        with suppress(Failed):
            other = replace(take, other_way_round=True)
            self._score(FINDINGS, "in a visit of three recordings", take, take, other, delivered=True)
        with suppress(Failed):
            self._score(FINDINGS, "with the affected side stated", take, affected=take.weak_side, delivered=True)
        with suppress(Failed):
            self._score(TIME, "for two minutes", replace(take, repetitions=_LONG_REPETITIONS))
        if _digest(self._score(DETERMINISM, "for a second time", take) or []) == _digest(usual):
            self._tell_answer(take, usual)
        else:
            problem = "The findings differ from the first time. Fix every seed, and keep nothing between calls."
            self._witness.fault(DETERMINISM, problem, f"{take}, for a second time")

    def _tell_answer(self, take: Take, findings: list[Finding]) -> None:
        self._witness.tell("answer", setting=[take.exercise.id, take.sensor], digest=_digest(findings))

    def _score(
        self, check: str, how: str, *takes: Take, affected: str = "", delivered: bool = False
    ) -> list[Finding] | None:
        """The valid findings, or None where the service would not have called the model."""
        given = ", ".join(filter(None, (str(takes[0]), how)))
        self._witness.checked(check)
        try:
            visit, performances = visit_of(takes)
        except NothingToMeasure:
            return None
        if isinstance(self._model, Recognising):
            self._recognise(check, given, visit.kinematics[0])
        if not (accepted := screened(self._info.needs, performances)[0]):
            return None
        findings = self._witness.call(check, given, lambda: list(map(deepcopy, self._model.score(accepted, affected))))
        if not all(isinstance(finding, Finding) for finding in findings):
            self._witness.fault(check, "`score` gave something that is not a Finding.", given)
            raise Failed
        untouched = [each for each in performances if each.recording_number in {a.recording_number for a in accepted}]
        faults = [fault for finding in findings for fault in faults_of(finding, untouched, self._namespace)]
        if delivered and findings and not faults:
            faults += delivery_faults(findings, visit, self._info)
        for fault in faults:
            self._witness.fault(check, fault, given)
        return findings

    def _recognise(self, check: str, given: str, kinematics: Kinematics) -> None:
        spans = self._witness.call(check, given, lambda: list(self._model.recognise(deepcopy(kinematics))))
        reached_s, end_s = kinematics.times[0] - 1e-3, kinematics.times[-1] + 1e-3
        for span in spans:
            if not (isinstance(span, Set) and span.exercise.id in (UNKNOWN, *self._exercises)):
                self._witness.fault(check, "`recognise` must give Sets of an installed exercise, or UNKNOWN.", given)
                return
            if not reached_s <= span.start_s < span.end_s <= end_s:
                self._witness.fault(check, "`recognise` must give spans in order, within the recording.", given)
            reached_s = span.start_s
            self._recognised |= span.exercise.id != UNKNOWN


def _speaks_of_right_limbs(finding: Finding) -> bool:
    parts = ("", "forearm", "hand", *(joint.removeprefix("right_") for joint in RIGHT_LIMBS))
    return is_answer(finding) and finding.side == "right" and finding.joint in parts


def _mirror_faults(usual: Sequence[Finding], mirrored: Sequence[Finding], swapped: bool) -> Iterator[str]:
    """Left and right must change places for a mirror image, and stay for a picture that signal has turned back."""

    def turned(word: str) -> str:
        return opposite(word) if swapped else word

    def place(finding: Finding, side: str) -> tuple[object, ...]:
        return finding.code, side, finding.joint, finding.repetition, finding.phase, finding.item

    before = {place(f, turned(f.side)): f for f in usual if is_answer(f)}
    after = {place(f, f.side): f for f in mirrored if is_answer(f)}
    cure = "Treat left and right alike." if swapped else "The sides are already the person's own: do not swap them."
    for key in sorted(before.keys() | after.keys(), key=str):
        one, other = before.get(key), after.get(key)
        if not (one and other):
            yield f"The finding {key[0]} is given for one picture's side and not for the matching one. {cure}"
        elif _sided(one.label, turned) != other.label or not _close(one, other):
            yield f"The finding {one.code} does not match that of the plain picture. {cure}"


def _sided(label: str, turned: Callable[[str], str]) -> str:
    return "_".join(turned(word) if word in SIDES else word for word in label.split("_"))


def _close(one: Finding, other: Finding) -> bool:
    scale = one.range.high - one.range.low if one.HasField("range") else max(abs(one.value), abs(other.value))
    slack = (one.uncertainty.high - one.uncertainty.low) / 2 if one.HasField("uncertainty") else _MIRROR_SLACK * scale
    return abs(one.value - other.value) <= slack + 1e-3


def _digest(findings: Sequence[Finding]) -> str:
    return hashlib.sha256(b"\0".join(each.SerializeToString(deterministic=True) for each in findings)).hexdigest()
