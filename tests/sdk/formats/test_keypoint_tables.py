import numpy as np
import pytest

from rehabscope.errors import BadRequest, UnreadableInput
from rehabscope.formats import read_keypoints
from rehabscope.formats.sensor_table import KINECT_V2
from rehabscope.joints import BLAZEPOSE
from rehabscope.v1 import KeypointHints

NO_HINTS = KeypointHints()
WIDE = KeypointHints(frame_rate_hz=10, width_px=1600, height_px=900)


@pytest.fixture
def read(tmp_path):
    def write_and_read(lines, hints=NO_HINTS):
        (tmp_path / "upload.csv").write_text("\n".join(lines))
        return read_keypoints(tmp_path / "upload.csv", hints)

    return write_and_read


def mediapipe(points, name="lm_{0}_{2}", clock="frame", ticks=(1, 2, 4)):
    header = [name.format(n, n + 1, field, (BLAZEPOSE[n] or f"face{n}").upper()) for n in range(33) for field in "xyzv"]
    row = ",".join(str(value) for joint in BLAZEPOSE for value in (*points.get(joint, (0, 0, 0)), 0.5))
    return [",".join([clock, *header]), *(f"{tick},{row}" for tick in ticks)]


def normalised(pose):
    return {joint: (0.5 + x * 300 / 1600, 0.5 + y * 300 / 900, z - 3) for joint, (x, y, z) in pose.items()}


def kinect(pose, shift=0):
    points = [pose.get(joint, pose["pelvis"]) for joint in KINECT_V2]
    states = [{"left_knee": 1, "right_knee": 0}.get(joint, 2) for joint in KINECT_V2]
    return "".join(f"{shift - x},{-y},{z},{state}," for (x, y, z), state in zip(points, states, strict=True))


@pytest.mark.parametrize("name", ["lm_{0}_{2}", "{2}{1}", "Landmark {0} {2}", "{3}.{2}"])
def test_mediapipe_fractions_become_pixels_whatever_the_columns_are_called(read, pose, name):
    [track] = read(mediapipe(normalised(pose), name), WIDE)
    elbow = track.select(["left_elbow", "left_thumb"])
    np.testing.assert_allclose(elbow.pixels[0], [[860, 390], [np.nan, np.nan]])
    assert elbow.confidence[0].tolist() == [0.5, 0]
    assert track.times.tolist() == [0, 0.1, 0.3]


def test_mediapipe_fractions_need_the_picture_size(read, pose):
    with pytest.raises(BadRequest, match="--picture-size WIDTHxHEIGHT"):
        read(mediapipe(normalised(pose)), KeypointHints(frame_rate_hz=10))


@pytest.mark.parametrize(("clock", "ticks"), [("timestamp_ms", (40, 80, 160)), ("Time", (2, 2.04, 2.12))])
def test_mediapipe_world_landmarks_with_times_need_no_options(read, pose, clock, ticks):
    [track] = read(
        mediapipe({joint: point - pose["pelvis"] for joint, point in pose.items()}, clock=clock, ticks=ticks)
    )
    assert track.times == pytest.approx([0, 0.04, 0.12])
    assert track.position("left_wrist")[0] == pytest.approx([0.2, -0.2, -0.25])
    assert not track.capture.depth_measured


def test_kinect_is_turned_to_our_axes_and_a_blank_row_is_a_gap(read, pose):
    [track] = read(["", "", kinect(pose), kinect(pose), "", kinect(pose)])
    assert track.times == pytest.approx([0, 1 / 30, 3 / 30])
    assert track.position("left_wrist")[0] == pytest.approx([0.2, -0.2, 2.75])
    assert track.select(["left_hip", "left_knee", "right_knee"]).confidence[0].tolist() == [1, 0.25, 0]
    assert np.isnan(track.position("right_knee")).all()
    assert (track.capture.source, track.capture.depth_measured) == ("kinect", True)


def test_blank_line_after_every_kinect_row_does_not_halve_the_rate(read, pose):
    assert read([kinect(pose), ""] * 3)[0].times == pytest.approx([0, 1 / 30, 2 / 30])


def test_kinect_bodies_that_change_places_in_a_row_keep_their_tracks(read, pose):
    patient, helper = kinect(pose), kinect(pose, shift=1)
    first, second = read([patient, helper + patient, patient + helper])
    assert first.position("pelvis")[:, 0].tolist() == [0, 0, 0]
    np.testing.assert_array_equal(second.position("pelvis")[:, 0], [np.nan, -1, -1])


def test_kinect_row_that_is_cut_short_is_named(read, pose):
    with pytest.raises(UnreadableInput, match="Line 2 has 2 values"):
        read([kinect(pose), "0.1,0.2"])


def test_table_of_kinects_width_that_is_not_in_metres_is_refused(read, pose):
    with pytest.raises(UnreadableInput, match="no body in metres"):
        read([kinect({joint: 100 * point for joint, point in pose.items()})])


def test_real_mediapipe_table_is_read(unpacked):
    hints = KeypointHints(frame_rate_hz=30, width_px=720, height_px=1280)
    [track] = read_keypoints(unpacked("keypoints") / "mediapipe" / "lateral_raise_side.csv", hints)
    assert track.select(["right_elbow"]).pixels[0, 0] == pytest.approx([173.2, 601.4], abs=0.1)


@pytest.mark.parametrize(
    ("archive", "pattern", "frames"),
    [("kimore", "**/JointPosition040716_112610.csv", 441), ("irds", "101_18_0_1_1_stand.txt", None)],
)
def test_real_kinect_person_faces_the_camera_with_their_left_at_larger_x(unpacked, archive, pattern, frames):
    [path] = unpacked(archive).glob(pattern)
    track = read_keypoints(path, NO_HINTS)[0]
    assert len(track.times) == (frames or len(path.read_text().split()))
    assert np.median(track.position("left_shoulder") - track.position("right_shoulder"), 0)[0] > 0.2
    assert np.median(track.position("pelvis") - track.position("head"), 0)[1] > 0.4
    assert np.median(track.position("left_toe") - track.position("left_ankle"), 0)[2] < 0


def test_real_vicon_abduction_raises_the_right_arm(unpacked):
    path = unpacked("uiprmd") / "Segmented Movements/Vicon/Positions/m07_s01_e05_positions.txt"
    [track] = read_keypoints(path, KeypointHints(frame_rate_hz=100))
    assert np.ptp(track.position("right_wrist")[:, 1]) > 0.8
    assert np.ptp(track.position("left_wrist")[:, 1]) < 0.1
    assert np.min(track.position("right_wrist") - track.position("right_shoulder"), 0)[0] < -0.4


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("Segmented Movements/Kinect/Positions/m01_s01_e01_positions.txt", "offsets from the parent joint"),
        ("Reduced/Correct Movements/e01_r1.txt", "angles have as many"),
        ("Reduced/scores.csv", "holds no keypoints"),
    ],
)
def test_real_uiprmd_files_without_positions_are_refused_with_their_cause(unpacked, name, cause):
    with pytest.raises(UnreadableInput, match=cause):
        read_keypoints(unpacked("uiprmd") / name, NO_HINTS)
