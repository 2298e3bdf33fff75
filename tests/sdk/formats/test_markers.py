from dataclasses import replace

import ezc3d
import numpy as np
import pytest
from trc import TRCData

from rehabscope.errors import NothingToMeasure, UnreadableInput
from rehabscope.formats import read_keypoints, write_angles, write_markers
from rehabscope.formats.markers import joint_centres, to_tracks
from rehabscope.v1 import KeypointHints

ARM, LEG = ("shoulder", "elbow", "wrist"), ("hip", "knee", "ankle")


@pytest.mark.parametrize(
    "axes",
    [
        [[1, 0, 0], [0, -1, 0], [0, 0, -1]],
        [[0, 0, -1], [1, 0, 0], [0, -1, 0]],
        [[0, -1, 0], [0.6, 0, 0.8], [-0.8, 0, 0.6]],
        [[1, 0, 0], [0, -1, 0], [0, 0, 1]],
    ],
    ids=["y up", "z up", "x up and turned", "left-handed"],
)
def test_any_laboratorys_axes_give_a_person_who_faces_the_camera(pose, axes):
    points = np.array([list(pose.values())]) @ np.transpose(axes)
    [track] = to_tracks("trc", list(pose), points, np.zeros(1))
    for joint, expected in pose.items():
        assert track.position(joint)[0] == pytest.approx(expected, abs=1e-6)


def test_person_who_turns_round_is_not_taken_for_a_mirror_image(pose):
    facing = np.array(list(pose.values()))
    away = facing * [-1, 1, -1]
    away[[joint == "nose" or joint.endswith("toe") for joint in pose]] = np.nan
    [track] = to_tracks("trc", list(pose), np.array([facing, away, away]), np.arange(3.0))
    assert (track.position("left_wrist") - track.position("left_elbow"))[2] == pytest.approx([0, 0, -0.25])


def test_each_subject_gets_a_track_and_a_prop_gets_none(pose):
    labels = [f"{subject}:{joint}" for subject in "AB" for joint in pose] + ["Chair:seat"]
    points = np.array([[*pose.values(), *(np.add(point, [1, 0, 0]) for point in pose.values()), [1, 1, 1]]])
    assert [track.position("pelvis")[0, 0] for track in to_tracks("c3d", labels, points, np.zeros(1))] == [0, 1]


def test_skin_markers_become_joint_centres():
    marks = {"LASI": (0, 0.1, 1), "RASI": (0, -0.1, 1), "SACR": (-0.2, 0, 1), "LSHO": (0, 0.2, 1.5)}
    marks |= {"RSHO": (0, -0.2, 1.5), "LKNE": (0, 0.15, 0.5), "RKNE": (0, -0.15, 0.5), "RKNM": (0, -0.03, 0.5)}
    joints = joint_centres(list(marks), np.array([list(marks.values())], float))
    assert joints["left_hip"][0] == pytest.approx([-0.038, 0.072, 0.94])
    assert joints["left_shoulder"][0] == pytest.approx([0, 0.2, 1.432])
    assert joints["left_knee"][0] == pytest.approx([0, 0.095, 0.5])
    assert joints["right_knee"][0] == pytest.approx([0, -0.09, 0.5])


def test_unknown_marker_names_and_a_wrong_unit_are_refused(pose):
    points = np.array([list(pose.values())])
    with pytest.raises(UnreadableInput, match="markers' names"):
        to_tracks("c3d", [f"*{number}" for number in range(len(pose))], points, np.zeros(1))
    with pytest.raises(UnreadableInput, match="unit of length"):
        to_tracks("c3d", list(pose), points / 1000, np.zeros(1))


def test_another_library_reads_our_trc_with_y_up(tmp_path, kinematics):
    write_markers(tmp_path / "out.trc", kinematics)
    trc = TRCData()
    trc.load(tmp_path / "out.trc")
    assert (trc["DataRate"], trc["Units"], trc["Time"]) == (25, "m", [0, 0.04, 0.08, 0.12])
    assert trc["left_wrist"][0] == [-2.75, 0.2, -0.2]
    assert np.isnan(trc["right_wrist"]).all(1).tolist() == [False, False, True, False]


def test_another_library_reads_our_c3d_with_z_up(tmp_path, kinematics):
    write_markers(tmp_path / "out.c3d", kinematics)
    file = ezc3d.c3d(str(tmp_path / "out.c3d"))
    facts = file["parameters"]["POINT"]
    paths = dict(zip(facts["LABELS"]["value"], file["data"]["points"][:3].transpose(1, 2, 0), strict=True))
    assert (facts["RATE"]["value"][0], facts["UNITS"]["value"]) == (25, ["mm"])
    assert paths["left_wrist"][0] == pytest.approx([-2750, 200, 200])
    assert np.isnan(paths["right_wrist"]).all(1).tolist() == [False, False, True, False]


@pytest.mark.parametrize("suffix", [".trc", ".C3D"])
def test_our_markers_read_back_unchanged(tmp_path, kinematics, flexion, suffix):
    write_markers(tmp_path / f"out{suffix}", kinematics)
    [track] = read_keypoints(tmp_path / f"out{suffix}", KeypointHints())
    np.testing.assert_allclose(track.select(kinematics.body.joints).positions, kinematics.body.positions, atol=1e-5)
    assert track.times == pytest.approx(kinematics.times)
    assert flexion(track, "left", *ARM) == pytest.approx(90)


@pytest.mark.parametrize(("suffix", "kept"), [(".trc", -100), (".c3d", 2200)])
def test_marker_file_that_is_cut_off_is_refused(tmp_path, kinematics, suffix, kept):
    write_markers(path := tmp_path / f"out{suffix}", kinematics)
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(UnreadableInput, match=r"does not match|cut short"):
        read_keypoints(path, KeypointHints())


def test_flat_track_gives_no_markers(tmp_path, kinematics):
    flat = replace(kinematics.body, pixels=kinematics.body.positions[..., :2], positions=None)
    with pytest.raises(NothingToMeasure, match="no 3D positions"):
        write_markers(tmp_path / "out.trc", replace(kinematics, body=flat))


def test_angle_csv_is_empty_where_nothing_was_measured(tmp_path, kinematics):
    write_angles(tmp_path / "angles.csv", kinematics)
    assert (tmp_path / "angles.csv").read_text().splitlines() == [
        "time_s,right_elbow_flexion,left_elbow_flexion",
        "0.000000,0.00,90.13",
        "0.040000,0.00,90.13",
        "0.080000,,90.13",
        "0.120000,-12.50,90.13",
    ]


def test_mot_states_its_size_and_unit(tmp_path, kinematics):
    write_angles(tmp_path / "angles.mot", kinematics)
    header, body = (tmp_path / "angles.mot").read_text().split("endheader\n")
    assert {"version=2", "nRows=4", "nColumns=3", "inDegrees=yes"} <= set(header.split())
    table = np.genfromtxt(body.splitlines(), names=True, delimiter="\t")
    np.testing.assert_array_equal(table["right_elbow_flexion"], [0, 0, np.nan, -12.5])
    assert table["time"][-1] == 0.12


def test_real_squat_bends_the_knee_as_far_as_opensim_found(unpacked, flexion):
    [track] = read_keypoints(unpacked("keypoints") / "trc" / "opencap_markers.trc", KeypointHints())
    opensim = np.genfromtxt(unpacked("keypoints") / "mot" / "squats.mot", skip_header=10, names=True)["knee_angle_r"]
    knee = flexion(track, "right", *LEG)
    assert [knee.min(), knee.max()] == pytest.approx([opensim.min(), opensim.max()], abs=7)
    assert track.times[-1] == pytest.approx(8.6)


@pytest.mark.parametrize(
    ("archive", "name", "rate_hz"),
    [("keypoints", "c3d/qualisys.c3d", 200), ("ground_truth", "balance_triangulated.trc", 60)],
)
def test_real_markers_stand_upright_and_face_the_camera(unpacked, archive, name, rate_hz):
    [track] = read_keypoints(unpacked(archive) / name, KeypointHints())
    assert np.diff(track.times) == pytest.approx(1 / rate_hz)
    assert 0.3 < np.median(track.position("left_knee") - track.position("left_hip"), 0)[1] < 0.5
    assert np.median(track.position("left_hip") - track.position("right_hip"), 0)[0] > 0.1
    assert np.median(track.position("left_toe") - track.position("left_heel"), 0)[2] < -0.05
