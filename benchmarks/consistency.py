"""Repetition counts on every real clip, and how far sampling and a mirror move the ranges of motion."""

import tempfile
from pathlib import Path

import av
import numpy as np

from references import video
from rehabscope.exercises import typical
from rehabscope.joints import SIDES
from rehabscope.v1 import Exercise, MeasureOptions, Set, TrackOptions
from rehabscope_local import Suite

# Each with its exercise and its model-labelled count of peak postures.
CLIPS = {
    "curl_front": ("arm_curl", 4),
    "curl_side": ("arm_curl", 3),
    "shoulder_press_front": ("shoulder_press", 4),
    "shoulder_press_side": ("shoulder_press", 2),
    "lateral_raise_front": ("shoulder_abduction", 6),
    "lateral_raise_side": ("shoulder_abduction", 3),
    "chest_press_seated": ("chest_press", 4),
    "shoulder_abduction_legs_cut_off": ("shoulder_abduction", 7),
    "elbow_flexion_arms_out": ("arm_curl", 7),
    "sit_to_stand_side_10bit": ("sit_to_stand", 5),
    "squat_oblique": ("squat", 5),
    "squat_5fps": ("squat", 3),
    "phone_hevc_rotated_person": ("shoulder_abduction", 1),
    "fist_open_close_left": ("hand_open_close", 7),
    "fist_open_close_fast_left": ("hand_open_close", 13),
    "wrist_flexion_left": ("wrist_flexion", 7),
}
suite = Suite()


def mirror_image(source: Path, path: Path) -> Path:
    """Encoded again, as a phone's editor would, with the same times."""
    with av.open(source) as original, av.open(path, "w") as copy:
        stream = None
        for frame in original.decode(video=0):
            picture = np.fliplr(np.rot90(frame.to_ndarray(format="rgb24"), frame.rotation // 90))
            if stream is None:
                stream = copy.add_stream("libx264", None, {"preset": "ultrafast", "crf": "14"})
                stream.cctx.height, stream.cctx.width = picture.shape[:2]
                stream.cctx.time_base = frame.time_base
            flipped = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture, np.uint8), format="rgb24")
            flipped.pts, flipped.time_base = frame.pts, frame.time_base
            copy.mux(stream.encode(flipped))
        assert stream
        copy.mux(stream.encode())
    return path


def segmented(path: Path, exercise: Exercise, every_frame: bool = False) -> Set:
    options = TrackOptions(sample_rate_hz=0 if every_frame else exercise.sample_rate_hz, hands=exercise.needs_hands)
    kinematics = suite.signal.measure(suite.pose.track(path, options), MeasureOptions())
    return suite.signal.segment(kinematics, [Set(exercise=exercise, side="both", end_s=kinematics.times[-1])])[0]


def largest_change(one: Set, other: Set, swapped: bool) -> str:
    pairs = [
        (typical(one, side, "range_of_motion", angle), typical(other, twin, "range_of_motion", angle))
        for side, twin in zip(SIDES, SIDES[::-1] if swapped else SIDES, strict=True)
        for angle in one.exercise.angles
    ]
    changes = [abs(first.value - second.value) for first, second in pairs if first and second]
    return f"{max(changes):.1f}°" if changes else ""


def main() -> None:
    exercises = {exercise.id: exercise for exercise in suite.catalogue().exercises}
    print(
        "| Clip | Peaks | Counted | Every frame | Its range moves | Mirrored | Its range moves |\n" + "|---" * 7 + "|"
    )
    with tempfile.TemporaryDirectory() as folder:
        for name, (exercise, count) in CLIPS.items():
            plain, every = (segmented(video(name), exercises[exercise], every) for every in (False, True))
            mirror = segmented(mirror_image(video(name), Path(folder, "mirror.mp4")), exercises[exercise])
            print(
                f"| `{name}` | {count} | {plain.repetition_count} "
                f"| {every.repetition_count} | {largest_change(plain, every, swapped=False)} "
                f"| {mirror.repetition_count} | {largest_change(plain, mirror, swapped=True)} |"
            )


if __name__ == "__main__":
    main()
