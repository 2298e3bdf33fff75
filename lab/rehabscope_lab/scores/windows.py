"""Recordings cut into pieces of a fixed length, as some papers do before they split."""

from dataclasses import replace

from rehabscope.plugin import Performance
from rehabscope.services import Signal
from rehabscope.v1 import Recording, Set


def spans(performance: Performance, window_s: float) -> list[tuple[float, float]]:
    """End to end, without the remainder. A set that is shorter than a window is one."""
    start, end = performance.set.start_s, performance.set.end_s
    count = int((end - start + 1.5 / performance.kinematics.rate_hz) / window_s)
    return [(start + n * window_s, start + (n + 1) * window_s) for n in range(count)] or [(start, end + window_s)]


def cut(performance: Performance, span: tuple[float, float], signal: Signal) -> Performance | None:
    """The frames from the span's start to just before its end, as a recording of their own. None without two."""
    whole = performance.kinematics
    frames = whole.frames(span[0], span[1] - 0.5 / whole.rate_hz)
    if len(whole.times[frames]) < 2:
        return None

    kinematics = replace(
        whole,
        body=whole.body.during(frames),
        angles={name: values[frames] for name, values in whole.angles.items()},
        uncertainty={name: values[frames] for name, values in whole.uncertainty.items()},
        camera_bearing=whole.camera_bearing[frames],
    )
    exercise, side = performance.set.exercise, performance.set.side
    sets = signal.segment(
        kinematics, [Set(exercise=exercise, side=side, start_s=kinematics.times[0], end_s=kinematics.times[-1])]
    )
    recording = Recording()
    recording.CopyFrom(performance.recording)
    recording.ClearField("sets")
    recording.sets.extend(sets)
    recording.repetition_count = sets[0].repetition_count
    return Performance(1, 1, recording, recording.sets[0], kinematics)
