"""Assesses a folder or a manifest: a report for each visit, and one table of them all."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from rehabscope import formats
from rehabscope.assessor import Assessor, Input, named, text_of, to_json
from rehabscope.errors import BadRequest, RehabscopeError, UnreadableInput
from rehabscope.files import staged
from rehabscope.formats.manifest import is_manifest, read_manifest
from rehabscope.formats.tables import write_table
from rehabscope.services import OnProgress, share_of
from rehabscope.v1 import Assessment, AssessOptions, Catalogue, RecordingOptions
from rehabscope_cli import summary, terminal
from rehabscope_gateway.checks import as_named, check_options, check_recording

_VIDEO_SUFFIXES = (".3gp", ".avi", ".m4v", ".mkv", ".mov", ".mp4", ".webm")


@dataclass
class _Visit:
    name: str
    options: AssessOptions
    inputs: list[Input] = field(default_factory=list)
    declared: str = ""  # the affected side that its rows give


def is_batch(path: Path) -> bool:
    return not formats.is_keypoint_file(path) if path.is_dir() else path.is_file() and is_manifest(path)


def run(
    assessor: Assessor, source: Path, each: RecordingOptions, options: AssessOptions, out: Path, as_json: bool
) -> bool:
    """Whether every recording was assessed. One that fails gets its cause in the table, and the rest go on."""
    catalogue = assessor.catalogue()
    check_options(options, catalogue)
    visits = (
        _in_folder(source, each, options, out, catalogue)
        if source.is_dir()
        else _in_manifest(source, each, options, catalogue)
    )
    root, rows, assessments = source if source.is_dir() else source.parent, list[summary.Row](), []
    try:
        with terminal.progress_bar() as on_progress:
            for number, (visit, folder) in enumerate(zip(visits, _folders(visits), strict=True), 1):
                assessment, faults = _assess(assessor, visit, out / folder, share_of(on_progress, number, len(visits)))
                rows += [summary.failed(_shown(path, root), visit.options.patient, fault) for path, fault in faults]
                if assessment:
                    assessments.append(assessment)
                    rows += summary.measured([_shown(i.path, root) for i in visit.inputs], assessment, folder)
    finally:  # what was finished before an interruption is kept
        if rows:
            with staged(out, [source]) as scratch:
                write_table(scratch / "summary.csv", summary.columns(rows), rows)
    if as_json:
        print(json.dumps([json.loads(to_json(assessment)) for assessment in assessments], indent=2, ensure_ascii=False))
    terminal.show_batch(rows, out / "summary.csv", to_stderr=as_json)
    return not any(row.get("error") for row in rows)


def _assess(
    assessor: Assessor, visit: _Visit, out: Path, on_progress: OnProgress
) -> tuple[Assessment | None, list[tuple[Path, str]]]:
    """The visit without the recordings that fail, which are taken out of `visit.inputs`, and their causes."""
    faults: list[tuple[Path, str]] = []
    while visit.inputs:
        try:
            return assessor.assess_visit(visit.inputs, visit.options, out, on_progress), faults
        except RehabscopeError as error:
            if not error.about_input:
                raise
            for place in [error.recording - 1] if error.recording else [0] * len(visit.inputs):
                faults.append((visit.inputs.pop(place).path, str(error)))
    return None, faults


def _in_folder(
    folder: Path, each: RecordingOptions, options: AssessOptions, out: Path, catalogue: Catalogue
) -> list[_Visit]:
    """Clips in one folder that are named after an examination's movements are one visit.

    Any other recording is a visit of its own, since nothing says that they show one patient.
    """
    inputs = [named(path, each) for path in _recordings(folder, out.resolve())]
    if not inputs:
        raise UnreadableInput(f"{folder}: There are no videos or keypoint files in this folder.")
    examined = [recording.path for recording in inputs if as_named(recording.options, catalogue) != recording.options]
    check_recording(each, catalogue)
    visits: dict[Path, _Visit] = {}
    for recording in inputs:
        place = recording.path.parent if recording.path in examined else recording.path
        name = "visit" if place == folder else str(place.relative_to(folder).with_suffix(""))
        visits.setdefault(place, _Visit(name, options)).inputs.append(recording)
    return list(visits.values())


def _recordings(folder: Path, out: Path) -> Iterator[Path]:
    try:
        paths = sorted(path for path in folder.iterdir() if not path.name.startswith((".", "~$")))
    except OSError as error:
        raise UnreadableInput(f"{folder}: The folder cannot be read ({error.strerror}).") from error
    for path in paths:
        if path.suffix.lower() in _VIDEO_SUFFIXES or (formats.is_keypoint_file(path) and not is_batch(path)):
            yield path
        elif path.is_dir() and not path.is_symlink() and path.resolve() != out and not _is_output(path):
            yield from _recordings(path, out)


def _is_output(folder: Path) -> bool:
    of_a_batch = (folder / "summary.csv").is_file() and any(folder.glob("*/assessment.json"))
    return of_a_batch or (folder / "assessment.json").is_file()


def _in_manifest(manifest: Path, each: RecordingOptions, options: AssessOptions, catalogue: Catalogue) -> list[_Visit]:
    """Rows that share a patient and a visit are assessed together, as are one day's movements of an examination.

    A cell wins over the command's option.
    """
    visits: dict[object, _Visit] = {}
    for row in read_manifest(manifest, each):
        patient = row.patient or options.patient
        examined = as_named(row.options, catalogue).exercise in {e.id for e in catalogue.exercises if e.examination}
        day = row.options.recorded_at.ToDatetime().date()
        key = (patient, row.visit) if row.visit else (patient, day) if examined else row.line
        if key not in visits:
            visits[key] = _Visit(
                " ".join(filter(None, (patient, row.visit or ("visit" if examined else row.path.stem)))),
                AssessOptions(),
            )
            visits[key].options.CopyFrom(options)
            visits[key].options.patient = patient
        visit = visits[key]
        if row.affected_side:
            if visit.declared not in ("", row.affected_side):
                raise BadRequest(f"Line {row.line} of the manifest gives another affected side than its visit's first.")
            visit.declared = visit.options.affected_side = row.affected_side
        visit.inputs.append(Input(row.path, row.options))
    return list(visits.values())


def _folders(visits: list[_Visit]) -> Iterator[str]:
    """A safe name for each visit's folder, distinct also where letter case is ignored."""
    taken = set[str]()
    for number, visit in enumerate(visits, 1):
        name = re.sub(r"[^\w-]+", "_", text_of(visit.name)).strip("_")[:60] or "visit"
        while name.casefold() in taken:
            name = f"{name}-{number}"
        taken.add(name.casefold())
        yield name


def _shown(path: Path, root: Path) -> str:
    return text_of(str(path.relative_to(root) if path.is_relative_to(root) else path))
