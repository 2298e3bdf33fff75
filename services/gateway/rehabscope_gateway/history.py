"""One patient's measures over their visits, and which differences are more than the noise between recordings."""

from collections.abc import Iterator, Mapping
from math import hypot

from rehabscope.angles import sides_of
from rehabscope.exercises import typical
from rehabscope.forms import forms_of
from rehabscope.v1 import Assessment, Conditions, History, HistoryPoint, HistorySeries, Recording, Set

_DEVIATIONS = 2.8  # of the noise in a difference. A history has several series and visits, and each may err.
# Most of an angle's stated error is the same in two recordings that are made alike.
_OWN_SHARE, _LEAST_DEG = 0.4, 4.0
_ANGLES = ("range_of_motion", "greatest_angle")
_WITHOUT_NOISE = ("duration", "sparc", "trunk_lean")  # shown, but never called a change
_FINDINGS = ("quality_score", "abnormality_rate")


def history_of(visits: Mapping[str, Assessment]) -> History:
    """`visits` are by id. Only like visits share a series, and a new version of what measures starts a new baseline."""
    history, alike = History(), dict[bytes, tuple[HistorySeries, list[tuple[HistoryPoint, float]]]]()
    for visit_id, assessment in visits.items():
        if not all(recording.HasField("recorded_at") for recording in assessment.recordings):
            history.undated.append(visit_id)
        for recording, series, point, noise in _readings(assessment):
            if recording.HasField("recorded_at"):
                point.assessment_id = visit_id
                point.recorded_at.CopyFrom(recording.recorded_at)
                alike.setdefault(series.SerializeToString(deterministic=True), (series, []))[1].append((point, noise))
    for series, readings in alike.values():
        readings.sort(key=lambda reading: reading[0].recorded_at.ToMicroseconds())
        baseline, baseline_noise = readings[0]
        for point, noise in readings:
            if point.version != baseline.version:
                baseline, baseline_noise, point.new_version = point, noise, True
            point.threshold = _DEVIATIONS * hypot(noise, baseline_noise)
            if point is baseline:
                point.change = "baseline"
            elif point.threshold:
                moved = point.value - baseline.value
                point.change = "none" if abs(moved) < point.threshold else "higher" if moved > 0 else "lower"
            series.points.append(point)
        history.series.append(series)
    return history


def _readings(assessment: Assessment) -> Iterator[tuple[Recording, HistorySeries, HistoryPoint, float]]:
    """Each with one standard deviation of its noise, or 0 where that is not known."""
    angles = assessment.versions.get("kinematics", "")
    for number, recording in enumerate(assessment.recordings, 1):
        for place, own in enumerate(recording.sets, 1):
            if own.exercise.examination:
                continue
            wanted = [(code, angle) for angle in own.exercise.angles for code in _ANGLES] + [
                (code, "") for code in _WITHOUT_NOISE
            ]
            for code, angle in wanted:
                for side in sides_of(own.exercise.angles[0]):
                    if measure := typical(own, side, code, angle):
                        noise = max(_OWN_SHARE * measure.uncertainty, _LEAST_DEG) if angle else 0
                        point = HistoryPoint(
                            value=measure.value, version=f"{recording.capture.source}, angles {angles}"
                        )
                        yield recording, _series(recording, own, side, code, angle, measure.unit), point, noise
            for finding in assessment.findings:
                if (
                    finding.code in _FINDINGS
                    and finding.HasField("value")
                    and (finding.recording, finding.set) == (number, place)
                ):
                    series = _series(recording, own, finding.side, finding.code, finding.model, finding.unit)
                    yield recording, series, HistoryPoint(value=finding.value, version=finding.model_version), 0
    for sheet in forms_of(assessment):
        form = sheet.exhibits[0].form
        if sheet.code == f"{form.code}_total":
            least = min(form.meaningful_changes.values(), default=0) / (_DEVIATIONS * hypot(1, 1))
            series = HistorySeries(exercise=form.name, side=sheet.side, code="total")
            yield assessment.recordings[0], series, HistoryPoint(value=sheet.value, version=sheet.model_version), least


def _series(recording: Recording, own: Set, side: str, code: str, angle: str, unit: str) -> HistorySeries:
    given = recording.conditions
    conditions = Conditions(load=_plain(given.load), help=_plain(given.help), posture=given.posture)
    view = "depth" if recording.capture.depth_measured else own.view
    return HistorySeries(
        exercise=own.exercise.name, side=side, code=code, angle=angle, unit=unit, view=view, conditions=conditions
    )


def _plain(words: str) -> str:
    """ "2 kg" and "2KG" are one load."""
    return "".join(words.casefold().split())
