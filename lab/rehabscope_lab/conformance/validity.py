"""Whether findings keep the contract, and reach the report and FHIR whole."""

import json
import math
from collections.abc import Iterator, Sequence
from copy import deepcopy

from markupsafe import escape

from rehabscope.findings import check_finding
from rehabscope.forms import signed
from rehabscope.joints import SIDES
from rehabscope.motion import Visit
from rehabscope.plugin import Performance
from rehabscope.relevance import NOT_ASSESSED
from rehabscope.v1 import Exhibit, Finding, ModelInfo, Record, Standing
from rehabscope_gateway.fhir import bundle
from rehabscope_gateway.report import render


def faults_of(finding: Finding, performances: Sequence[Performance], namespace: str) -> Iterator[str]:
    """`performances` are those that the model was given."""
    try:
        check_finding(finding)
    except ValueError as error:
        yield f"The finding {finding.code!r} is refused: {error}."
        return
    for fault in (*_wording(finding, namespace), *_numbers(finding), *_references(finding, performances)):
        yield f"The finding {finding.code} {fault}."
    for exhibit in finding.exhibits:
        yield from (f"An exhibit of {finding.code} {fault}." for fault in _exhibit(exhibit))


def delivery_faults(findings: Sequence[Finding], visit: Visit, info: ModelInfo) -> Iterator[str]:
    assessment = deepcopy(visit.assessment)
    assessment.findings.extend(findings)
    for finding in assessment.findings:
        finding.model, finding.model_version = info.name, info.version
        signed(finding)
    try:
        page = render(Visit(assessment, visit.kinematics))
        sent = bundle(Record(assessment=assessment, standing=Standing.STANDING_PRELIMINARY), [], b"")
    except Exception as error:
        yield f"The report or the FHIR bundle cannot be made of its findings: {type(error).__name__} ({error})."
        return
    on_a_form = {(f.side, item.id) for f in findings for exhibit in f.exhibits for item in exhibit.form.items}
    for finding in findings:
        if not (finding.item and (finding.side, finding.item) in on_a_form) and escape(finding.evidence) not in page:
            yield f"The finding {finding.code} does not show in the report."
    methods = [entry["resource"].get("method", {}).get("text", "") for entry in json.loads(sent)["entry"]]
    if sum(f"by {info.name}," in method for method in methods) < sum(map(is_answer, findings)):
        yield (
            "Findings with the same code, recording, set, repetition, phase, side and joint become one in FHIR. "
            "Say what each is about."
        )


def is_answer(finding: Finding) -> bool:
    return not finding.HasField("abstention")


def _wording(finding: Finding, namespace: str) -> Iterator[str]:
    shared = finding.code == NOT_ASSESSED and not is_answer(finding)
    if namespace and not (finding.code.startswith(f"{namespace}.") or shared):
        yield f"needs a code that starts with '{namespace}.'"
    if not finding.evidence.strip():
        yield "has no evidence. Say in words what it rests on"
    if finding.HasField("label") and not finding.label.strip():
        yield "has an empty label"
    if not (is_answer(finding) or finding.abstention.reason):
        yield "abstains without a reason"
    if not finding.unit.isascii() or " " in finding.unit:
        yield f"has the unit {finding.unit!r}, which is not UCUM. Write such as deg, s, m/s or %"


def _numbers(finding: Finding) -> Iterator[str]:
    if (
        finding.HasField("value")
        and finding.HasField("range")
        and not finding.range.low <= finding.value <= finding.range.high
    ):
        yield "has a value outside its own range"
    if finding.uncertainty.low > finding.uncertainty.high:
        yield "has an uncertainty whose low end is above its high end"
    if not all(0 <= probability <= 1 for probability in finding.probabilities.values()):
        yield "has a probability outside 0 to 1"


def _references(finding: Finding, performances: Sequence[Performance]) -> Iterator[str]:
    if finding.side not in ("", *SIDES):
        yield f"has the side {finding.side!r}. Give left, right or none"
    if finding.joint.startswith(SIDES):
        yield f"has the joint {finding.joint!r}. Give the side apart from the joint"
    sets = [
        each.set
        for each in performances
        if finding.recording in (0, each.recording_number) and finding.set in (0, each.set_number)
    ]
    if not sets or (finding.set and not finding.recording):
        yield "names a recording or a set that the model was not given. Use `about(finding, performance)`"
        return
    repetitions = [
        r for own in sets for r in own.repetitions if not (r.side and finding.side) or r.side == finding.side
    ]
    if finding.repetition and finding.repetition not in {repetition.number for repetition in repetitions}:
        yield "names a repetition that there is not"
    if finding.phase and not any(finding.phase in own.exercise.phases for own in sets):
        yield f"names the phase {finding.phase!r}, which the exercise does not have"


def _exhibit(exhibit: Exhibit) -> Iterator[str]:
    curve, table = exhibit.curve, exhibit.table
    if not exhibit.WhichOneof("kind"):
        yield "is empty. Give it a body map, a curve, a table or a form"
    if any(len(line.y) != len(curve.x) for line in curve.lines) or not all(map(math.isfinite, curve.x)):
        yield "needs a finite x for each y of a line"
    if (len(curve.band_low), len(curve.band_high)) not in ((0, 0), (len(curve.x),) * 2):
        yield "needs both edges of its band at each x"
    if any(len(row.cells) != len(table.columns) for row in table.rows):
        yield "needs a cell in each row for each column"
    if not all(joint.name for joint in exhibit.body_map.joints):
        yield "marks a joint that has no name"
    ids = [item.id for item in exhibit.form.items if item.id]
    if len(set(ids)) < len(ids) or any(not set(item.only_after) <= set(ids) for item in exhibit.form.items):
        yield "has two items with one id, or an item that waits for one that there is not"
    if any(max(item.score, item.estimate) > item.maximum for item in exhibit.form.items):
        yield "scores an item above its maximum"
    if any(item.by_examiner for item in exhibit.form.items):
        yield "speaks for an examiner. Give a model's score as `estimate` too, and leave by_examiner alone"
