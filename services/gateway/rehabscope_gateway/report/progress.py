"""A patient's history as charts."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rehabscope.angles import in_words
from rehabscope.v1 import Curve, Exhibit, History, HistoryPoint, HistorySeries
from rehabscope_gateway.report.wording import counted, quantity, title

_CHARTED = ("range_of_motion", "total", "quality_score")
_DAY_S = 86_400


@dataclass(frozen=True)
class Chart:
    exhibit: Exhibit
    sentence: str


def worth_showing(history: History) -> bool:
    return len({point.assessment_id for series in history.series for point in series.points} | set(history.undated)) > 1


def name(series: HistorySeries) -> str:
    code = "range" if series.code == "range_of_motion" else series.code
    what = f"{code} of {series.angle}" if series.angle and series.unit == "deg" else code
    return title(f"{series.exercise}: {f'{series.side} {in_words(what)}'.strip()}")


def circumstances(series: HistorySeries) -> str:
    own = series.conditions
    view, load, aid = series.view and f"{series.view} view", own.load and f"load {own.load}", own.help
    return ", ".join(filter(None, (view, own.posture, load, aid and f"help {aid}")))


def sentence(series: HistorySeries) -> str:
    """The latest visit against its baseline."""
    last = series.points[-1]
    first = next(point for point in reversed(series.points) if point.change == "baseline")
    now = f"{quantity(last.value, series.unit)} on {_day(last)}"
    if last.change == "baseline":
        renewed = "The version that measures it has changed, so this is a new baseline"
        return f"{now}. {renewed if last.new_version else 'No earlier visit was alike'}."
    noise = f"the noise of ±{quantity(last.threshold, series.unit, 0)}"
    verdict = {"": "Its noise between recordings is not known", "none": f"That is within {noise}"}.get(
        last.change, f"That is {last.change}, beyond {noise}"
    )
    version = " Visits before that were measured by another version, and are not compared." * first.new_version
    return f"{now}, from {quantity(first.value, series.unit)} on {_day(first)}. {verdict}.{version}"


def charts(history: History) -> Iterator[Chart]:
    for series in (series for series in history.series if series.code in _CHARTED and series.points[1:]):
        days = (
            np.array([point.recorded_at.seconds - series.points[0].recorded_at.seconds for point in series.points])
            / _DAY_S
        )
        baselines = np.maximum.accumulate([n * (point.change == "baseline") for n, point in enumerate(series.points)])
        values, widths = np.array([(point.value, point.threshold) for point in series.points]).T
        curve = Curve(x_label=f"Days since {_day(series.points[0])}", y_label=circumstances(series), x=days.tolist())
        for start in dict.fromkeys(baselines.tolist()):
            label = f"Version {series.points[start].version}" if baselines.any() else "Measured"
            curve.lines.add(label=label, y=np.where(baselines == start, values, np.nan).tolist())
        if widths.all():
            curve.MergeFrom(
                Curve(
                    band_low=(values[baselines] - widths).tolist(),
                    band_high=(values[baselines] + widths).tolist(),
                    band_label="No change",
                )
            )
        yield Chart(Exhibit(title=name(series), curve=curve), sentence(series))


def left_out(history: History) -> str:
    lone = {
        point.assessment_id
        for series in history.series
        if series.code in _CHARTED and not series.points[1:]
        for point in series.points
    }
    unlike = (
        f"Measures of {counted(len(lone), 'visit')} are not charted, "
        "since no other had the same exercise, view, load, help and posture. "
    )
    undated = f"{title(counted(len(history.undated), 'visit'))} had no filming time. Give --recorded-at."
    return (unlike * bool(lone) + undated * bool(history.undated)).strip()


def _day(point: HistoryPoint) -> str:
    day = point.recorded_at.ToDatetime()
    return f"{day.day} {day:%B %Y}"
