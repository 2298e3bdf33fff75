"""Damaged input is measured or refused in words. It never raises anything else, nor one of numpy's warnings."""

import json
import shutil
import zipfile
from dataclasses import replace

import numpy as np
import pytest

from rehabscope import formats, wire
from rehabscope.formats.layouts import LAYOUTS
from rehabscope.formats.sensor_table import KINECT_V2
from rehabscope.formats.sheets import read_sheet
from rehabscope.formats.tables import read_lines, write_table
from rehabscope.joints import BLAZEPOSE
from rehabscope.testkit import Camera, examine, simulate
from rehabscope.v1 import Assessment, KeypointHints, MeasureOptions, Set, motion_pb2
from rehabscope_exercises import rehabscope_exercises
from rehabscope_lab.importers import read_listing, uiprmd
from rehabscope_signal.service import SignalService

EXERCISES = {exercise.id: exercise for exercise in rehabscope_exercises()}
SIGNAL = SignalService()
MOTION = simulate("shoulder_abduction", repetitions=1, period_s=1, rate_hz=10)
HAND = examine("fma_fist", "left", attempts=1, period_s=1, rate_hz=8)
KEYPOINTS = (
    *("own.csv", "own.xlsx", "hands.csv", "sensor.csv", "mediapipe.csv", "kinect.csv"),
    *("pifpaf.json", "openpose.zip", "array.npy", "markers.trc", "markers.c3d"),
)
MANIFEST = """\
file,person,label,exercise,side,mirrored,track,recorded_at,frame_rate,picture_size,group,fugl_meyer,item 13
own.csv,A,10,arm_curl,left,no,1,2024-01-31 14:30+01:00,30,1280x720,stroke,40,1
sensor.csv,B,20,squat,both,yes,,31 January 2024 2:30 PM,,,healthy,66,2
"""


def sighted(track, joints):
    """(frames, joints, 3): x, y and confidence, with zeros for a joint that the simulator lacks."""
    own = track.select([joint or "none" for joint in joints])
    return np.nan_to_num(np.dstack([own.pixels, own.confidence])).astype(float).round(2)


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder, filmed = tmp_path_factory.mktemp("samples"), MOTION.track(Camera())
    formats.write_tracks(folder / "own.csv", [filmed, MOTION.moved([1, 0, 0]).track(Camera())])
    formats.write_tracks(folder / "hands.csv", [replace(HAND.track(Camera()), positions=None)])
    formats.write_tracks(folder / "sensor.csv", [MOTION.track()])
    for name in ("markers.trc", "markers.c3d"):
        formats.write_markers(folder / name, SIGNAL.measure([MOTION.track()], MeasureOptions()))

    header = ["time_s", *(f"{field}{number}" for number in range(33) for field in "xyv")]
    landmarks = (sighted(filmed, BLAZEPOSE) / [1280, 720, 1]).reshape(len(filmed.times), -1)
    write_table(folder / "mediapipe.csv", header, np.c_[filmed.times, landmarks].round(4).tolist())
    joints = np.nan_to_num(MOTION.moved([0, 1, 3]).track().select(KINECT_V2).positions * [-1, -1, 1])
    np.savetxt(folder / "kinect.csv", np.insert(joints, 3, 2, axis=2).reshape(len(joints), -1), "%.3f", ",")

    np.save(folder / "array.npy", sighted(filmed, LAYOUTS["coco_18"]))
    people = [[{"keypoints": each.ravel().tolist()}] for each in sighted(filmed, LAYOUTS["coco_17"])]
    records = (json.dumps({"frame": frame, "predictions": own}) for frame, own in enumerate(people))
    (folder / "pifpaf.json").write_text("\n".join(records))
    with zipfile.ZipFile(folder / "openpose.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for frame, each in enumerate(sighted(filmed, LAYOUTS["body_25"])):
            person = {"pose_keypoints_2d": each.ravel().tolist(), "hand_left_keypoints_2d": [0.0] * 63}
            archive.writestr(f"clip_{frame}_keypoints.json", json.dumps({"people": [person]}))

    (folder / "manifest.csv").write_text(MANIFEST)
    (folder / "sheet.csv").write_text("Side,Item,Estimate,Score,Remark\nleft,13,1,2,slow\nright,24.,,0,\n")
    for source, name in (("sensor", "own"), ("manifest", "manifest"), ("sheet", "sheet")):
        header, *rows = (cells for _, cells in read_lines(folder / f"{source}.csv"))
        write_table(folder / f"{name}.xlsx", header, rows)
    return folder


def damaged(sample, mutator):
    aware = {".json": "json", ".zip": "zip", ".xlsx": "zip", ".npy": "npy", ".c3d": "bytes"}.get(sample.suffix, "table")
    path = sample.with_stem("damaged")
    path.write_bytes(getattr(mutator, mutator.choice((aware, aware, "bytes")))(sample.read_bytes()))
    return path


def counted(kinematics, exercise="shoulder_abduction"):
    span = Set(exercise=EXERCISES[exercise], start_s=kinematics.times[0], end_s=kinematics.times[-1])
    return SIGNAL.segment(kinematics, [span])[0].repetition_count


def assessed(path, exercise):
    tracks = formats.read_keypoints(path, KeypointHints(frame_rate_hz=10, width_px=1280, height_px=720))
    return counted(SIGNAL.measure(tracks, MeasureOptions()), exercise)


@pytest.mark.parametrize("name", KEYPOINTS)
def test_damaged_keypoint_file_is_measured_or_refused(samples, fuzz, name):
    own = "hand_open_close" if name == "hands.csv" else "shoulder_abduction"
    assert assessed(samples / name, own) == 1

    fuzz(lambda mutator: assessed(damaged(samples / name, mutator), mutator.choice([own, *EXERCISES])), 15)


@pytest.mark.parametrize("name", ["manifest.csv", "manifest.xlsx"])
def test_damaged_manifest_is_read_or_refused(samples, fuzz, name):
    assert len(read_listing(str(samples / name)).entries) == 2

    fuzz(lambda mutator: read_listing(str(damaged(samples / name, mutator))), 40)


@pytest.mark.parametrize("name", ["sheet.csv", "sheet.xlsx"])
def test_damaged_examiners_sheet_is_read_or_refused(samples, fuzz, name):
    assert [entry.score for entry in read_sheet(samples / name, Assessment())] == [2, 0]

    fuzz(lambda mutator: read_sheet(damaged(samples / name, mutator), Assessment()), 40)


def test_damaged_uiprmd_recording_is_measured_or_refused(tmp_path, fuzz):
    paths = tmp_path / "Positions/m01_positions.txt", tmp_path / "Angles/m01_angles.txt"
    for path in paths:
        path.parent.mkdir()
        np.savetxt(path.with_stem("whole"), np.random.default_rng(0).normal(20, 5, (40, 66)), "%.2f", ",")

    def attempt(mutator):
        for path in paths:
            shutil.copy(path.with_stem("whole"), path)
        damaged(path := mutator.choice(paths), mutator).replace(path)
        counted(SIGNAL.measure(uiprmd.kinect_tracks(paths[0]), MeasureOptions()))

    fuzz(attempt, 15)


def sent(kind, data, mutator):
    if mutator.random() < 0.2:
        return mutator.bytes(data)
    mutator.message(message := kind.FromString(data))
    return message.SerializeToString()


def test_damaged_tracks_from_the_wire_are_measured_or_refused(fuzz):
    crowd = [MOTION.track(Camera()), MOTION.moved([1, 0, 0]).track(Camera())]
    for track in crowd:
        track.capture.cuts_s.append(1.5)
    visits = [wire.encode_tracks(tracks) for tracks in (crowd, [MOTION.track()], [HAND.track(Camera())])]

    def attempt(mutator):
        tracks = wire.decode_tracks(sent(motion_pb2.Tracks, mutator.choice(visits), mutator))
        counted(SIGNAL.measure(tracks, MeasureOptions(each_scene=mutator.random() < 0.5)))

    fuzz(attempt, 40)


def test_damaged_kinematics_and_spans_from_the_wire_are_segmented_or_refused(fuzz):
    data = wire.encode_kinematics(SIGNAL.measure([MOTION.track(Camera())], MeasureOptions()))

    def attempt(mutator):
        span = Set(exercise=EXERCISES[mutator.choice(["shoulder_abduction"] * 15 + list(EXERCISES))], end_s=3)
        if mutator.random() < 0.3:
            mutator.message(mutator.choice((span, span.exercise)))
            SIGNAL.segment(wire.decode_kinematics(data), [span])
        else:
            SIGNAL.segment(wire.decode_kinematics(sent(motion_pb2.Kinematics, data, mutator)), [span])

    fuzz(attempt, 60)
