"""Scores a set, and says where its points were lost."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from rehabscope.cards import Card
from rehabscope.findings import abstain
from rehabscope.joints import SIDES
from rehabscope.motion import Floats
from rehabscope.networks.scores import CODE, scored
from rehabscope.plugin import Performance
from rehabscope.v1 import Exhibit, Finding, Interval, Table
from rehabscope_quality.rubric.fitted import Fitted, FittedExercise, instrument, strangeness
from rehabscope_quality.rubric.measures import MEASURES, Measure, comparable, measure
from rehabscope_quality.rubric.picture import Picture, picture_of, scored_repetitions

_NAMED = 3
_WORTH_NAMING = 0.01  # of the scale
_ARMS_HELD_DEG = 45  # of shoulder elevation; KIMORE's squat holds them at 90°, and people who tire sink towards this
_MOST_RECLINE_DEG = 30
_TITLE = "Where the most points were lost, against the best-scored training sets"


class RubricScorer:
    def __init__(self, folder: Path, card: Card) -> None:
        self._card, self._fitted = card, Fitted.read(folder)
        self.scopes = {name: exercise.scope for name, exercise in self._fitted.exercises.items()}

    def judge(self, performance: Performance) -> Finding:
        exercise = performance.set.exercise
        if not scored_repetitions(performance.set):
            return abstain(CODE, "no_repetitions", "No whole repetition was found to score.", exercise.description)
        picture, own = picture_of(performance), self._fitted.exercises.get(exercise.id)
        if not own:  # a squat, for a model of KIMORE's
            if not _arms_held_up(picture):
                why = "The quality score knows only a squat in which the arms are held forwards throughout."
                return abstain(CODE, "other_movement", why, "For a score, film that from the front.")
            own = self._fitted.exercises["kimore_5"]
        values = measure(picture, exercise)
        measures = comparable(values)
        if picture.recline_deg > _MOST_RECLINE_DEG or strangeness(own.weights, measures) > own.strangest:
            why = "This movement is unlike any that the model was fitted on."
            return abstain(CODE, "unlike_training", why, f"Check the exercise. {exercise.description}")

        least, most = self._fitted.labels  # it has no grounds for a score that nobody was given
        score = min(max(float(own.weights.score(measures)), least), most)
        low, high = self._fitted.margins[instrument(performance.recording.capture.depth_measured)].around(score)
        finding = scored(score, self._card, "A trained model", Interval(low=max(low, least), high=min(high, most)))
        if losses := _losses(own, values, _WORTH_NAMING * (most - least)):
            finding.evidence += f" It lost most on: {'; '.join(row[0][0].lower() + row[0][1:] for row in losses)}."
            columns = ["Measure", "This set", "Best-scored sets", "Points, with related measures"]
            table = Table(columns=columns, rows=[Table.Row(cells=row) for row in losses])
            finding.exhibits.append(Exhibit(title=_TITLE, table=table))
        return finding


def _arms_held_up(picture: Picture) -> bool:
    lowest = [np.median(picture.angles[f"{side}_shoulder_elevation"].min(axis=-1)) for side in SIDES]
    return bool(np.fmax(*lowest) >= _ARMS_HELD_DEG)


def _losses(fitted: FittedExercise, values: Floats, least: float) -> list[list[str]]:
    """The topics that cost the most, each told by its costliest measure."""
    lost = np.where(np.isnan(values), 0, fitted.best_points - fitted.weights.points(comparable(values)))
    topics = defaultdict(list)
    for place, each in enumerate(MEASURES):
        # Nobody could act on a correlation between two curves, or should be told to vary more.
        if each.family != "coordination" and (each.topic != "consistency" or values[place] > fitted.best[place]):
            topics[each.topic].append(place)
    rows = []
    for places in sorted(topics.values(), key=lambda places: -lost[places].sum())[:_NAMED]:
        if (total := lost[places].sum()) >= least:
            worst = max(places, key=lost.item)
            figures = (_figure(MEASURES[worst], source[worst]) for source in (values, fitted.best))
            rows.append([MEASURES[worst].words.capitalize(), *figures, f"−{total:.2g}"])
    return rows


def _figure(of: Measure, value: float) -> str:
    number = f"{value:.{1 if of.unit in ('s', '×') else 0}f}".replace("-", "−")
    return f"{number}{' ' * (of.unit == 's')}{of.unit}"
