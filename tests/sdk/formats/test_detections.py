import json
import zipfile

import numpy as np
import pytest

from rehabscope import limits
from rehabscope.errors import BadRequest, NothingToMeasure, OverLimit, UnreadableInput
from rehabscope.formats import is_keypoint_file, read_keypoints
from rehabscope.formats.layouts import LAYOUTS
from rehabscope.v1 import KeypointHints

AT_25_HZ = KeypointHints(frame_rate_hz=25)


def triples(pose, layout, shift=0, hidden=()):
    """The pose at 300 px a metre, with the pelvis at (640, 360)."""
    lost = [joint not in pose or joint in hidden for joint in LAYOUTS[layout]]
    points = [
        (0, 0, 0) if gone else (640 + shift + 300 * pose[joint][0], 360 + 300 * pose[joint][1], 0.9)
        for joint, gone in zip(LAYOUTS[layout], lost, strict=True)
    ]
    return np.ravel(points).tolist()


def openpose(folder, frames, stem="clip"):
    folder.mkdir(exist_ok=True)
    for number, people in frames.items():
        record = {"version": 1.3, "people": [{"pose_keypoints_2d": person} for person in people]}
        (folder / f"{stem}_{number}_keypoints.json").write_text(json.dumps(record))
    return folder


def pixel(track, joint, frame=0):
    return track.pixels[frame, track.joints.index(joint)].tolist()


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layout_is_found_from_the_body(tmp_path, pose, layout):
    [track] = read_keypoints(openpose(tmp_path, {0: [triples(pose, layout)]}), AT_25_HZ)
    assert pixel(track, "left_elbow") == [700, 300]
    assert pixel(track, "right_knee") == [610, 495]


def test_25_points_without_face_or_feet_need_their_layout_named(tmp_path, pose):
    person = triples(pose, "body_25b", hidden=("nose", "left_heel", "right_heel"))
    openpose(tmp_path, {0: [person]})
    with pytest.raises(BadRequest, match="--layout body_25 or --layout body_25b"):
        read_keypoints(tmp_path, AT_25_HZ)
    [track] = read_keypoints(tmp_path, KeypointHints(frame_rate_hz=25, layout="BODY-25B"))
    assert pixel(track, "left_elbow") == [700, 300]


@pytest.mark.parametrize(
    ("hints", "message"),
    [
        ({}, "--frame-rate"),
        ({"frame_rate_hz": float("nan")}, "--frame-rate"),
        ({"frame_rate_hz": 25, "layout": "body_25"}, "Give --layout body_25b"),
        ({"frame_rate_hz": 25, "layout": "coco_18"}, "has 25 points"),
        ({"frame_rate_hz": 25, "width_px": 480, "height_px": 800}, "--picture-size"),
    ],
)
def test_missing_or_contradicted_option_is_named(tmp_path, pose, hints, message):
    with pytest.raises(BadRequest, match=message):
        read_keypoints(openpose(tmp_path, {0: [triples(pose, "body_25b")]}), KeypointHints(**hints))


def test_people_keep_their_tracks_when_the_file_reorders_them(tmp_path, pose):
    left, right = (triples(pose, "body_25", shift) for shift in (-300, 300))
    tracks = read_keypoints(openpose(tmp_path, {8: [right, left], 9: [left, right], 11: [left]}), AT_25_HZ)
    assert tracks[0].times.tolist() == [0, 0.04, 0.12]
    np.testing.assert_array_equal([track.pixels[:, 0, 0] for track in tracks], [[340] * 3, [940, 940, np.nan]])


def test_person_seen_from_one_side_is_kept_and_the_far_side_stays_missing(tmp_path, pose):
    person = triples(pose, "body_25", hidden=[joint for joint in pose if joint.startswith("right")])
    [track] = read_keypoints(openpose(tmp_path, {0: [person], 1: [person]}), AT_25_HZ)
    assert pixel(track, "left_hip") == [670, 360]
    assert np.isnan(pixel(track, "right_hip")).all()


def test_only_one_recordings_frames_make_a_keypoint_folder(tmp_path, pose):
    assert is_keypoint_file(openpose(tmp_path / "动作 100%", {0: []}))
    for name in ("clip1.mp4", "clip1.json", "clip2.json", "clip3.csv"):
        (tmp_path / name).write_text('{"frame": 1, "predictions": []}')
    assert not is_keypoint_file(tmp_path)
    assert is_keypoint_file(tmp_path / "absent.TRC")
    assert not is_keypoint_file(tmp_path / "clip1.mp4")


def test_folder_of_two_recordings_or_of_nobody_is_refused(tmp_path):
    with pytest.raises(NothingToMeasure, match="nobody"):
        read_keypoints(openpose(tmp_path, {0: []}), AT_25_HZ)
    with pytest.raises(UnreadableInput, match="more than one recording"):
        read_keypoints(openpose(tmp_path, {1: []}, stem="other"), AT_25_HZ)


def test_zip_from_a_mac_is_read(tmp_path, pose):
    record = json.dumps({"people": [{"pose_keypoints": triples(pose, "coco_18")}]})
    with zipfile.ZipFile(tmp_path / "upload.ZIP", "w", zipfile.ZIP_DEFLATED) as archive:
        for number in (10, 9):
            archive.writestr(f"out/clip_{number}.json", record)
            archive.writestr(f"__MACOSX/out/._clip_{number}.json", b"\0\5")
    [track] = read_keypoints(tmp_path / "upload.ZIP", AT_25_HZ)
    assert track.times.tolist() == [0, 0.04]
    assert pixel(track, "left_shoulder") == [700, 210]


@pytest.mark.parametrize(("files", "size"), [(1, 5 * 2**20), (12, 2**20)])
def test_zip_that_unpacks_past_a_limit_is_refused(tmp_path, monkeypatch, files, size):
    monkeypatch.setattr(limits, "KEYPOINT_BYTES", 10 * 2**20)
    with zipfile.ZipFile(tmp_path / "upload.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for number in range(files):
            archive.writestr(f"{number}.json", b" " * size)
    with pytest.raises(OverLimit):
        read_keypoints(tmp_path / "upload.zip", AT_25_HZ)


@pytest.mark.parametrize("join", ["\n".join, lambda records: f"[{','.join(records)}]"], ids=["lines", "list"])
def test_openpifpaf_is_timed_by_its_frame_numbers(tmp_path, pose, join):
    records = [json.dumps({"frame": n, "predictions": [{"keypoints": triples(pose, "coco_17")}]}) for n in (1, 3)]
    (tmp_path / "upload.json").write_text(join(records))
    [track] = read_keypoints(tmp_path / "upload.json", AT_25_HZ)
    assert (track.capture.source, track.times.tolist()) == ("openpifpaf", [0, 0.08])


@pytest.mark.parametrize("suffix", [".json", ".zip", ".npy", ".c3d", ".trc", ".csv", ".xlsx", ".mot"])
@pytest.mark.parametrize("content", [b"", b"{}", bytes(range(256)) * 9, b"[" * 50_000], ids=len)
def test_junk_is_refused_without_the_files_name(tmp_path, suffix, content):
    (path := tmp_path / f"smith{suffix}").write_bytes(content)
    with pytest.raises(UnreadableInput) as refusal:
        read_keypoints(path, AT_25_HZ)
    assert "smith" not in str(refusal.value)


def test_real_body_25b_is_not_taken_for_body_25(unpacked):
    tracks = read_keypoints(unpacked("ground_truth") / "openpose_body25b_cam1", KeypointHints(frame_rate_hz=60))
    bystander, subject = tracks
    assert pixel(subject, "left_shoulder") == pytest.approx([521, 495], abs=1)
    assert pixel(bystander, "left_shoulder") == pytest.approx([116, 395], abs=1)
    assert subject.confidence.any(1).all()


def test_real_hands_are_at_their_own_wrists(unpacked):
    [track] = read_keypoints(unpacked("keypoints") / "openpose_body25_hands_face", AT_25_HZ)
    for side in ("left", "right"):
        assert pixel(track, f"{side}_hand_base", 4) == pytest.approx(pixel(track, f"{side}_wrist", 4), abs=40)


@pytest.mark.parametrize(
    ("archive", "name", "frames", "nose"),
    [
        ("keypoints", "openpose_body25_gait", 401, [121.886, 93.927]),
        ("keypoints", "openpose_coco18_old_key_curl", 114, [709.726, 94.518]),
        ("keypoints", "openpifpaf/daily_activity.mp4.openpifpaf.json", 110, [473.86, 67.46]),
    ],
)
def test_real_files_are_read(unpacked, archive, name, frames, nose):
    track = read_keypoints(unpacked(archive) / name, AT_25_HZ)[-1]
    assert len(track.times) == frames
    assert pixel(track, "nose", 2) == pytest.approx(nose, abs=0.001)


def test_real_array_is_read_as_coco_18(unpacked):
    path = unpacked("pose_trainer") / "bicep" / "bicep_good_1.npy"
    [track] = read_keypoints(path, AT_25_HZ)
    assert pixel(track, "right_elbow") == pytest.approx(np.load(path)[0, 3, :2])


def test_single_picture_is_refused(unpacked):
    with pytest.raises(NothingToMeasure, match="one picture"):
        read_keypoints(unpacked("keypoints") / "openpifpaf" / "image_predictions.json", AT_25_HZ)
