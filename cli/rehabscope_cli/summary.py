"""The rows of a batch's summary table: one for each recording."""

from collections.abc import Iterator, Sequence

from rehabscope.angles import sided, sides_of
from rehabscope.exercises import typical
from rehabscope.v1 import Assessment, Set

type Row = dict[str, object]
_FIRST = ("file", "patient", "exercise", "recorded_at", "repetition_count", "affected_side")
_LAST = ("problems", "report", "error")


def columns(rows: Sequence[Row]) -> list[str]:
    measures = dict.fromkeys(name for row in rows for name in row if name not in (*_FIRST, *_LAST))
    return [*_FIRST, *measures, *_LAST]


def failed(file: str, patient: str, cause: str) -> Row:
    return {"file": file, "patient": patient, "error": cause}


def measured(files: Sequence[str], assessment: Assessment, folder: str) -> Iterator[Row]:
    affected = next((finding.label for finding in assessment.findings if finding.code == "affected_side"), "")
    for number, (file, recording) in enumerate(zip(files, assessment.recordings, strict=True), 1):
        main = max(recording.sets, key=lambda exercise_set: exercise_set.repetition_count, default=Set())
        row: Row = {
            "file": file,
            "patient": assessment.patient,
            "exercise": recording.exercise,
            "recorded_at": recording.recorded_at.ToJsonString() if recording.HasField("recorded_at") else "",
            "repetition_count": recording.repetition_count,
            "affected_side": affected,
            "problems": " ".join(dict.fromkeys(p.code for p in (*recording.capture.problems, *main.problems))),
            "report": f"{folder}/report.html",
        }
        for angle in main.exercise.angles:
            for side in sides_of(angle):
                found = typical(main, side, "range_of_motion", angle)
                row[f"{sided(angle, side)}_range_deg"] = round(found.value, 1) if found else None
        for finding in assessment.findings:
            if finding.headline and finding.HasField("value") and finding.recording == number:
                row["_".join(filter(None, (finding.model, finding.side, finding.code)))] = round(finding.value, 2)
        yield row
