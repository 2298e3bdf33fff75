"""Inputs that crash a reader, or cost far more than their size, unless they are guarded against."""

from dataclasses import replace

import numpy as np
import pytest

from rehabscope import formats, limits, wire
from rehabscope.errors import BadRequest, OverLimit, UnreadableInput
from rehabscope.files import check_input
from rehabscope.formats.tables import read_table
from rehabscope.linking import Sighting, link
from rehabscope.series import lowpass
from rehabscope.testkit import Camera, examine, simulate
from rehabscope.v1 import Capture, KeypointHints
from rehabscope_lab.importers.uiprmd import kinect_tracks

RAISE = simulate("shoulder_abduction", repetitions=2, period_s=1.5, rate_hz=15)


@pytest.mark.parametrize("row", ["," * limits.COLUMNS, "," * 2**23], ids=["wide", "long"])
def test_endless_row_is_refused(tmp_path, row):
    (tmp_path / "table.csv").write_text(f"file{row}\n")

    with pytest.raises(OverLimit, match="row is too long"):
        read_table(tmp_path / "table.csv")


def test_short_rows_under_a_wide_header_count_at_their_padded_size(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "KEYPOINT_BYTES", 2**20)
    (tmp_path / "table.csv").write_text(",".join(f"c{n}" for n in range(1000)) + "\nx" * 1000)

    with pytest.raises(OverLimit):
        read_table(tmp_path / "table.csv")


def test_name_that_no_file_can_have_is_refused(tmp_path):
    with pytest.raises(UnreadableInput):
        check_input(tmp_path / ("a" * 999))


def test_passers_by_in_a_long_empty_recording_do_not_fill_the_memory(monkeypatch):
    monkeypatch.setattr(limits, "KEYPOINT_BYTES", 2**21)
    track = RAISE.track(Camera())
    crowd = [Sighting(track.pixels[0] + 2000 * place, track.confidence[0]) for place in range(30)]

    tracks = link(Capture(), track.joints, np.arange(1000) / 30, [crowd])

    assert 0 < sum(each.pixels.nbytes + each.confidence.nbytes for each in tracks) <= 2**21


def test_points_that_all_but_coincide_are_nobody():
    track = RAISE.track(Camera())
    speck, person = (Sighting(track.pixels[0].astype(float) * size, track.confidence[0]) for size in (1e-320, 1))

    (found,) = link(Capture(), track.joints, np.arange(2.0), [[speck], [person]])

    assert found.confidence[:, 0].tolist() == [0, 1]


def test_trc_with_a_senseless_rate_is_timed_by_its_time_column(tmp_path, measured):
    formats.write_markers(path := tmp_path / "markers.trc", measured([RAISE.track()], "shoulder_abduction")[0])
    path.write_text(path.read_text().replace("\n15.000000\t", "\n1e-320\t"))

    assert "1e-320" in path.read_text()
    assert formats.read_keypoints(path, KeypointHints())[0].times[15] == pytest.approx(1, abs=0.01)


def test_huge_number_in_uiprmd_is_a_lost_point(tmp_path):
    offsets = np.ones((3, 66))
    offsets[1, -1] = 1e300
    for name, values in (("Positions/m_positions.txt", offsets), ("Angles/m_angles.txt", np.zeros((3, 66)))):
        (tmp_path / name).parent.mkdir()
        np.savetxt(tmp_path / name, values)

    (track,) = kinect_tracks(tmp_path / "Positions/m_positions.txt")

    assert np.argwhere(~np.isfinite(track.positions).all(-1)).tolist() == [[1, 21]]


@pytest.mark.parametrize(
    "change",
    [
        lambda t: replace(t, positions=t.positions + np.inf),
        lambda t: replace(t, times=t.times * 1e-300),
        lambda t: replace(t, times=t.times * 1e300),
        lambda t: replace(t, joints=(), confidence=t.confidence[:, :0], positions=t.positions[:, :0]),
    ],
    ids=["infinite", "instant", "eternal", "jointless"],
)
def test_senseless_track_from_the_wire_is_refused(change):
    with pytest.raises(BadRequest, match="valid Tracks message"):
        wire.decode_tracks(wire.encode_tracks([change(RAISE.track())]))


def test_claim_of_depth_without_positions_is_refused(measured):
    track = replace(RAISE.track(Camera()), positions=None, capture=Capture(depth_measured=True))

    with pytest.raises(UnreadableInput, match="no 3D positions"):
        measured([track], "shoulder_abduction")


def test_hand_that_lacks_its_thumb_is_still_counted(measured):
    track = examine("fma_fist", "left", period_s=1.5, rate_hz=15).track(Camera())
    partial = track.select([joint for joint in track.joints if joint != "left_thumb_tip"])

    assert measured([partial], "hand_open_close", "left")[1].repetition_count == 2


def test_one_stray_time_is_refused_and_not_filled_with_an_hour_of_frames(measured):
    track = RAISE.track(Camera())

    with pytest.raises(UnreadableInput, match="stray time"):
        measured([replace(track, times=np.r_[track.times[:-1], 3599])], "shoulder_abduction")


def test_people_with_frames_of_their_own_are_not_spliced_across_a_cut(measured):
    patient, other = RAISE.track(Camera()), simulate("squat", repetitions=0, rate_hz=10).track(Camera())
    other.capture.cuts_s.append(1.0)

    kinematics, found = measured([other, patient], "shoulder_abduction", each_scene=True)

    assert (kinematics.person, found.repetition_count) == (2, 2)


@pytest.mark.parametrize("joints", [slice(None), slice(5, 7)], ids=["trunk", "shoulders"])
def test_joints_that_coincide_give_finite_measures(measured, joints):
    track = simulate("arm_curl", repetitions=2, period_s=1.5, rate_hz=15).track()
    positions = track.positions.copy()
    moving = [place for place, joint in enumerate(track.joints) if joint.endswith(("elbow", "wrist"))]
    positions[:, joints] = track.positions[0, 5]
    positions[:, moving] = track.positions[:, moving]

    _, found = measured([replace(track, positions=positions)], "arm_curl")

    assert found.repetitions
    assert all(np.isfinite(each.value) for repetition in found.repetitions for each in repetition.measures)


def test_points_absurdly_far_from_the_body_get_no_angle(measured):
    track = examine("fma_fist", "left", attempts=1, period_s=1, rate_hz=8).track(Camera())
    pixels = track.pixels.copy()
    pixels[3:23, 2:31] = 1e8

    kinematics, _ = measured([replace(track, pixels=pixels)], "shoulder_abduction")

    assert np.isnan(kinematics.angles["left_elbow_flexion"][3:23]).all()


def test_filter_holds_at_any_sampling_rate():
    assert lowpass(np.full(5000, 7.0), 50_000, 2) == pytest.approx(7, rel=0.01)
