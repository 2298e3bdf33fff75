import subprocess
from dataclasses import replace
from fractions import Fraction

import av
import numpy as np
import pytest

from rehabscope import v1
from rehabscope.anonymity import hide_faces
from rehabscope.drawing import Skeleton
from rehabscope.motion import Kinematics
from rehabscope.testkit import Camera, film, simulate
from rehabscope_pose.annotation import Readout
from rehabscope_pose.overlay import render_overlay
from rehabscope_pose.video import open_video

SIZE = (1280, 720)
MOTION = simulate("arm_curl", repetitions=1, rate_hz=10, period_s=1)
CURL = v1.Set(exercise={"name": "Arm curl", "angles": ["elbow_flexion"]})
NOISE = np.random.default_rng(0).integers(0, 256, (720, 1280, 3), np.uint8)


@pytest.fixture
def kinematics():
    return Kinematics(MOTION.track(Camera()), MOTION.angles, {}, np.zeros(len(MOTION.times)))


def overlay(source, kinematics, folder, blur_faces=False):
    with open_video(source) as video:
        render_overlay(video, kinematics, [CURL], blur_faces, folder / "overlay.mp4")
    return folder / "overlay.mp4"


def frames_of(path):
    with av.open(path) as container:
        return [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]


def video_of(path, picture, times_ms):
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", options={"preset": "ultrafast"}, width=SIZE[0], height=SIZE[1])
        stream.codec_context.time_base = Fraction(1, 1000)
        for time_ms in times_ms:
            frame = av.VideoFrame.from_ndarray(picture, "rgb24")
            frame.pts, frame.time_base = time_ms, Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def is_sharp(picture, point):
    x, y = np.round(point).astype(int)
    return picture[y - 12 : y + 12, x - 12 : x + 12, 1].std() > 10


def test_phone_video_comes_out_upright_small_and_with_its_own_times(shared_data, kinematics, tmp_path):
    source = shared_data / "videos" / "phone_hevc_rotated_person.mp4"
    out = overlay(source, kinematics, tmp_path)
    with open_video(source) as before, av.open(out) as after:
        codec = after.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt, codec.width, codec.height) == ("h264", "yuv420p", 720, 1280)
        frames = list(after.decode(video=0))
        assert [frame.time for frame in frames] == pytest.approx([p.time for p in before.pictures()], abs=1e-4)
        assert frames[0].rotation == 0
    assert out.read_bytes().index(b"moov") < out.read_bytes().index(b"mdat")


def test_sound_and_tags_are_left_behind(program, kinematics, tmp_path):
    inputs = "-v error -f lavfi -i color=s=160x120:d=0.3 -f lavfi -i sine=d=0.3"
    tags = "-metadata location=+48.8577+002.2950/ -metadata title=Jane -metadata:s:v handler_name=Jane"
    subprocess.run([program("ffmpeg"), *inputs.split(), *tags.split(), tmp_path / "tagged.mp4"], check=True)
    out = overlay(tmp_path / "tagged.mp4", kinematics, tmp_path)
    with av.open(out) as container:
        assert [stream.type for stream in container.streams] == ["video"]
        assert set(container.metadata) == {"major_brand", "minor_version", "compatible_brands", "encoder"}
    assert b"Jane" not in out.read_bytes()


def test_overlay_of_a_simulation_is_still_known_as_one(kinematics, tmp_path):
    source = film(tmp_path / "source.mp4", MOTION, camera=Camera(width_px=160, height_px=90))
    with open_video(overlay(source, kinematics, tmp_path)) as video:
        assert video.capture.simulated


@pytest.mark.parametrize("mirrored", [False, True])
def test_left_is_blue_and_right_is_orange_on_the_picture_as_filmed(kinematics, tmp_path, mirrored):
    x, y = kinematics.body.select(["left_wrist"]).pixels[0, 0].round().astype(int)
    if mirrored:
        kinematics = replace(kinematics, body=kinematics.body.mirrored(), mirrored=True)
    source = video_of(tmp_path / "black.mp4", np.zeros_like(NOISE), [0])
    red, _, blue = frames_of(overlay(source, kinematics, tmp_path))[0][y, x].astype(int)
    assert (red - blue if mirrored else blue - red) > 100


def test_skeleton_moves_between_samples_but_not_across_a_cut(kinematics):
    wrist = kinematics.body.select(["left_wrist"]).pixels[:, 0]
    assert Skeleton.as_filmed(kinematics, 1.25, SIZE).seen["left_wrist"] == pytest.approx(wrist[12:14].mean(axis=0))
    kinematics.body.capture.cuts_s.append(kinematics.times[13])
    assert not Skeleton.as_filmed(kinematics, 1.25, SIZE).placed
    assert Skeleton.as_filmed(kinematics, 1.3, SIZE).placed


def test_a_guessed_joint_gets_no_bone(kinematics):
    whole = len(list(Skeleton.as_filmed(kinematics, 0, SIZE).bones()))
    kinematics.body.confidence[:, kinematics.body.joints.index("left_elbow")] = 0.1
    assert len(list(Skeleton.as_filmed(kinematics, 0, SIZE).bones())) == whole - 2


def test_count_rises_at_the_turn_and_an_unseen_side_gets_no_number(kinematics):
    exercise_set = v1.Set(exercise=CURL.exercise, repetitions=[{"side": "left", "peak_s": 1.5}])
    one_arm = replace(kinematics, angles={"left_elbow_flexion": MOTION.angles["left_elbow_flexion"]})
    before, at = ({r.name: dict(r.cells) for r in Readout(one_arm, [exercise_set]).rows(t)} for t in (1.4, 1.5))
    assert before["Repetitions"] == {"left": "0", "right": ""}
    assert at["Repetitions"] == {"left": "1", "right": ""}
    assert at["Elbow flexion"] == {"left": "135", "right": ""}


def test_blur_spares_only_the_body_below_the_neck(kinematics):
    skeleton = Skeleton.as_filmed(kinematics, 0, SIZE)
    hidden = hide_faces(NOISE, skeleton)
    assert all(is_sharp(hidden, skeleton.seen[joint]) for joint in ("left_hip", "right_knee", "left_wrist"))
    assert not is_sharp(hidden, skeleton.seen["nose"])
    assert not is_sharp(hidden, (200, 150))


@pytest.mark.parametrize("face_found", [True, False])
def test_head_stays_blurred_behind_a_hand(kinematics, face_found):
    joints = dict(Skeleton.as_filmed(kinematics, 0, SIZE).seen)
    nose = joints["left_wrist"] = joints["nose"]
    joints = {
        name: at for name, at in joints.items() if face_found or not name.endswith(("nose", "eye", "ear", "head"))
    }
    assert not is_sharp(hide_faces(NOISE, Skeleton(joints, joints)), nose)


def test_all_is_blurred_while_the_patient_is_not_tracked(kinematics, tmp_path):
    belly = kinematics.body.select(["left_shoulder", "right_hip"]).pixels[0].mean(axis=0)
    kinematics.body.pixels[5:8] = np.nan
    source = video_of(tmp_path / "noise.mp4", NOISE, [0, 600, 9000])
    tracked, lost, beyond = frames_of(overlay(source, kinematics, tmp_path, blur_faces=True))
    assert is_sharp(tracked, belly)
    assert max(lost[200:].std(axis=(0, 1)).max(), beyond[200:].std(axis=(0, 1)).max()) < 5


def test_from_the_side_a_hidden_arm_gets_no_tag(kinematics):
    body = MOTION.track(Camera(bearing_deg=-90))
    body.confidence[:, [body.joints.index(joint) for joint in ("left_elbow", "left_wrist")]] = 0.1
    assert list(Skeleton.as_filmed(replace(kinematics, body=body), 0, SIZE).tags(20, SIZE)) == ["right"]
