"""The visits that a model is tried on. Each goes through the real signal service, and is made once."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np

from rehabscope.angles import in_words
from rehabscope.joints import both, hand, opposite
from rehabscope.motion import Kinematics, Track, Visit
from rehabscope.plugin import Performance
from rehabscope.v1 import Assessment, Exercise, MeasureOptions, Recording, RecordingOptions
from rehabscope_gateway.measuring import described, whole_span
from rehabscope_lab.conformance.movements import DEPTH, side_of, tracked
from rehabscope_signal.service import SignalService

TRUNK = both("shoulder", "hip")
RIGHT_LIMBS = (
    *(f"right_{part}" for part in ("elbow", "wrist", "palm", "fingertips", "thumb", "index", "little")),
    *(f"right_{part}" for part in ("knee", "ankle", "heel", "toe", "little_toe")),
    *hand("right"),
)
LEGS = both("hip", "knee", "ankle", "heel", "toe", "little_toe")


@dataclass(frozen=True)
class Take:
    """How one recording is made."""

    definition: bytes = field(repr=False)  # a serialized Exercise, since a message cannot be hashed
    sensor: str
    rate_hz: float
    hands: bool
    repetitions: int = 4
    cut_s: tuple[float, float] | None = None  # the part that is kept
    hidden: Collection[str] = ()
    hidden_s: tuple[float, float] = (0, np.inf)
    other_way_round: bool = False  # the person's mirror image, whose left side is the weak one
    selfie: bool = False  # the same person in a mirrored picture, which is declared

    @property
    def exercise(self) -> Exercise:
        return Exercise.FromString(self.definition)

    @property
    def weak_side(self) -> str:
        return "left" if self.other_way_round else "right"

    def __str__(self) -> str:
        sensor = "a depth sensor" if self.sensor == DEPTH else f"a camera's {in_words(self.sensor)} view"
        return f"{self.exercise.id} from {sensor}"


def visit_of(takes: Sequence[Take]) -> tuple[Visit, list[Performance]]:
    """Of several recordings the first is left unrecognised, so that a set's place in the list is not its number."""
    recordings, movements = zip(*map(recorded, takes), strict=True)
    visit = Visit(Assessment(recordings=recordings), movements)
    if len(takes) > 1:
        visit.assessment.recordings[0].ClearField("sets")
    return visit, [
        Performance(number, 1, recording, recording.sets[0], movements[number - 1])
        for number, recording in enumerate(visit.assessment.recordings, 1)
        if recording.sets
    ]


@cache
def recorded(take: Take) -> tuple[Recording, Kinematics]:
    exercise = take.exercise
    track = _spoiled(tracked(exercise, take.sensor, take.repetitions, take.rate_hz, take.hands), take)
    side = opposite(side_of(exercise)) if take.other_way_round else side_of(exercise)
    track = track.mirrored() if take.other_way_round or take.selfie else track
    kinematics = _signal().measure([track], MeasureOptions(mirrored=take.selfie))
    given = RecordingOptions(name="simulated", exercise=exercise.id, side=side)
    return described(given, kinematics, [whole_span(kinematics, exercise)], _signal()), kinematics


def _spoiled(track: Track, take: Take) -> Track:
    start_s, end_s = take.cut_s or (0, np.inf)
    kept, during = ((track.times >= a) & (track.times <= b) for a, b in ((start_s, end_s), take.hidden_s))
    gone = np.outer(during, [joint in take.hidden for joint in track.joints])
    return replace(
        track,
        times=track.times[kept] - start_s,
        confidence=np.where(gone, 0, track.confidence)[kept],
        pixels=None if track.pixels is None else np.where(gone[..., None], np.nan, track.pixels)[kept],
        positions=None if track.positions is None else np.where(gone[..., None], np.nan, track.positions)[kept],
    )


@cache
def _signal() -> SignalService:
    return SignalService()
