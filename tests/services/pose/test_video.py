"""Files as phones, webcams and browsers write them, through the real networks."""

from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from rehabscope.errors import NothingToMeasure
from rehabscope.testkit import simulate
from rehabscope.v1 import TrackOptions
from rehabscope_pose.sampling import Sampler
from rehabscope_pose.video import open_video

SAME_DEG = 3


def assert_same_raises(result, plain):
    assert result.sides == plain.sides == ["left", "left"]
    for code in ("least_angle", "greatest_angle"):
        assert result.typical("left", code) == pytest.approx(plain.typical("left", code), abs=SAME_DEG)
    peaks = [[repetition.peak_s for repetition in one.set.repetitions] for one in (result, plain)]
    assert peaks[0] == pytest.approx(peaks[1], abs=0.15)
    assert result.problems == plain.problems


def frame_times(path, rate_hz=0):
    with open_video(path, rate_hz) as video:
        return np.array([picture.time for picture in video.pictures()]), video.capture


def test_plain_video_gives_the_simulated_movement(raises):
    result = raises.result
    assert result.typical("left") == pytest.approx(80, abs=8)
    assert [repetition.peak_s for repetition in result.set.repetitions] == pytest.approx([2.0, 4.4], abs=0.15)
    assert (list(result.set.still_sides), result.set.view, result.problems) == (["right"], "front", set())


@pytest.mark.parametrize("turn", [90, 180, 270])
def test_rotation_tag_gives_the_upright_angles(turn, raises, write_video, assessed, tmp_path):
    stored = [np.rot90(picture[:, 20:-20], -turn // 90) for picture in raises.pictures]
    result = assessed(write_video(tmp_path / "turned.mp4", stored, turn=turn))
    assert_same_raises(result, raises.result)
    track, plain = result.tracks[0], raises.result.tracks[0]
    assert (track.capture.width_px, track.capture.height_px, track.capture.mirror_flag) == (440, 480, False)
    assert np.median(np.abs(track.pixels + np.array([20, 0]) - plain.pixels)) < 2  # sideways frames track well too


@pytest.mark.parametrize(("ending", "turn"), [("mp4", 0), ("mp4", 90), ("mkv", 0)])
def test_non_square_pixels_are_not_squashed(ending, turn, raises, write_video, assessed, tmp_path):
    stored = [cv2.resize(np.rot90(picture, -turn // 90), (320, 480)) for picture in raises.pictures]
    result = assessed(write_video(tmp_path / f"narrow.{ending}", stored, turn=turn, pixel_shape=Fraction(3, 2)))
    assert (result.tracks[0].capture.width_px, result.tracks[0].capture.height_px) == (480, 480)
    assert_same_raises(result, raises.result)


@pytest.mark.parametrize(("rows", "columns"), [(0, 187), (187, 0)], ids=["16:9", "9:16"])
def test_padding_a_square_picture_changes_no_angle(rows, columns, raises, write_video, assessed, tmp_path):
    padded = [np.pad(picture, [(rows, rows), (columns, columns), (0, 0)]) for picture in raises.pictures]
    assert_same_raises(assessed(write_video(tmp_path / "padded.mp4", padded)), raises.result)


@pytest.mark.parametrize(
    ("ending", "codec"),
    [("MOV", "libx264"), ("mkv", "libx264"), ("webm", "libvpx"), ("avi", "mjpeg"), ("avi", "mpeg4")],
)
def test_every_container_gives_the_same_movement(ending, codec, raises, write_video, assessed, tmp_path):
    assert_same_raises(assessed(write_video(tmp_path / f"clip.{ending}", raises.pictures, codec=codec)), raises.result)


def test_path_with_cjk_a_space_and_a_percent_sign_is_read(raises, assessed, tmp_path):
    path = tmp_path / "患者 100%" / "재활 %03d: a.mp4"
    path.parent.mkdir()
    path.write_bytes(raises.path.read_bytes())
    assert assessed(path).set == raises.result.set


def test_variable_frame_rate_keeps_real_times(filmed, write_video, assessed, raises, tmp_path):
    motion = simulate("lateral_raise", repetitions=2, side="left", period_s=2, rest_s=0.4, rate_hz=30)
    kept = [frame for frame in range(len(motion.times)) if frame < 96 or frame % 2 == 0]
    pictures, times = filmed(motion), motion.times[kept]
    path = write_video(tmp_path / "variable.mp4", [pictures[frame] for frame in kept], rate=30, times=times)
    for rate_hz in (0, 15):
        result = assessed(path, rate_hz=rate_hz)
        assert result.tracks[0].times == pytest.approx(motion.times[::2] if rate_hz else times, abs=1e-4)
        assert_same_raises(result, raises.result)


def test_ntsc_rate_is_not_rounded(write_video, tmp_path):
    path = write_video(tmp_path / "ntsc.mp4", np.zeros((600, 16, 16, 3), np.uint8), rate=Fraction(30000, 1001))
    assert frame_times(path)[0] == pytest.approx(np.arange(600) * 1001 / 30000)
    assert frame_times(path, 15)[0] == pytest.approx(np.arange(300) * 2002 / 30000)


@pytest.mark.parametrize(("rate", "sampled"), [(10, 10), (24, 12), (25, 12.5), (50, 50 / 3), (60, 15), (120, 15)])
def test_sampling_takes_evenly_spaced_frames(rate, sampled, write_video, tmp_path):
    path = write_video(tmp_path / "clip.mp4", np.zeros((rate, 16, 16, 3), np.uint8), rate=rate)
    assert np.diff(frame_times(path, 15)[0]) == pytest.approx(1 / sampled)


def test_browser_recording_with_repeated_timestamps_is_read(shared_data):
    path = shared_data / "videos/browser_no_duration_no_person.webm"
    with av.open(path) as video:
        stamps = {frame.pts for frame in video.decode(video=0)}
    times, capture = frame_times(path)
    assert len(times) == len(stamps)
    assert (np.diff(times) > 0).all()
    assert not capture.problems


def test_edit_list_is_obeyed_and_is_no_damage(shared_data):
    times, capture = frame_times(shared_data / "videos/squat_oblique.mp4")
    assert (len(times), times[0]) == (832 - 25, 0)
    assert not capture.problems


@pytest.mark.parametrize(("ending", "muxing"), [("mp4", {"movflags": "faststart"}), ("mkv", {}), ("avi", {})])
def test_cut_off_file_gives_what_is_readable(ending, muxing, raises, write_video, assessed, tmp_path):
    path = write_video(tmp_path / f"cut.{ending}", raises.pictures, **muxing)
    with av.open(path) as video:
        middle_of_a_frame = [packet.pos + packet.size // 2 for packet in video.demux(video=0) if packet.size][52]
    path.write_bytes(path.read_bytes()[:middle_of_a_frame])
    result = assessed(path)
    assert result.kinematics.times[-1] == pytest.approx(52 / 15, abs=0.2)
    assert (result.sides, result.problems) == (["left"], {"cut_short"})


def test_sound_that_comes_first_and_outlasts_the_picture_is_no_damage(tmp_path):
    for ending in ("mp4", "mkv", "avi"):
        with av.open(tmp_path / f"talk.{ending}", "w") as container:
            sound = container.add_stream("aac", 8000, layout="mono")
            pictures = container.add_stream("mpeg4", 15, width=16, height=16)
            silence = av.AudioFrame.from_ndarray(np.zeros((1, 4 * 8000), np.float32), "fltp", "mono")
            silence.sample_rate, silence.pts = 8000, 0
            for _ in range(30):
                container.mux(pictures.encode(av.VideoFrame.from_ndarray(np.zeros((16, 16, 3), np.uint8))))
            container.mux([*pictures.encode(), *sound.encode(silence), *sound.encode()])
        times, capture = frame_times(tmp_path / f"talk.{ending}")
        assert (len(times), list(capture.problems)) == (30, []), ending


def test_selfie_gives_the_real_side_with_the_option(raises, write_video, assessed, tmp_path):
    path = write_video(tmp_path / "selfie.mp4", [picture[:, ::-1] for picture in raises.pictures])
    assert assessed(path).sides == ["right", "right"]
    result = assessed(path, mirrored=True)
    assert result.kinematics.mirrored
    assert_same_raises(result, raises.result)


@pytest.mark.parametrize(("turn", "option"), [(0, False), (0, True), (90, False)])
def test_selfie_gives_the_real_side_with_the_flag(turn, option, raises, write_video, assessed, tmp_path):
    """The front camera stores what it saw, and tells the player to show a mirror image."""
    stored = [np.rot90(picture, -turn // 90) for picture in raises.pictures]
    result = assessed(write_video(tmp_path / "selfie.mp4", stored, turn=turn, flip=True), mirrored=option)
    assert result.tracks[0].capture.mirror_flag
    assert_same_raises(result, raises.result)


@pytest.mark.parametrize("frames", [1, 5, 15])
def test_a_few_frames_are_too_short(frames, raises, write_video, assessed, tmp_path):
    with pytest.raises(NothingToMeasure, match="too short"):
        assessed(write_video(tmp_path / "short.mp4", raises.pictures[:frames], rate=30))


def test_progress_rises_to_the_end(raises, pose_service):
    reports = []
    pose_service.track(raises.path, TrackOptions(sample_rate_hz=2), reports.append)
    fractions = [report.fraction for report in reports]
    assert fractions == sorted(fractions)
    assert (fractions[0], fractions[-1]) == (0, pytest.approx(1, abs=0.15))


@pytest.mark.parametrize("name", ["squat_oblique", "curl_side", "chest_press_seated"])
def test_frames_left_undecoded_change_no_sampled_picture(name, shared_data):
    def pictures(rate_hz):
        with open_video(shared_data / "videos" / f"{name}.mp4", rate_hz) as video:
            return {picture.time: picture.upright(96).tobytes() for picture in video.pictures()}

    every, sampler = pictures(0), Sampler(15)
    assert pictures(15) == {time: pixels for time, pixels in every.items() if sampler.takes(time)}


@pytest.mark.parametrize(("layers", "skips"), [("0", True), ("3", False)])
def test_hevc_frames_are_left_undecoded_only_where_nothing_refers_to_them(layers, skips, raises, tmp_path):
    with av.open(str(path := tmp_path / "clip.mp4"), "w") as container:
        options = {"preset": "ultrafast", "x265-params": f"log-level=none:bframes=3:temporal-layers={layers}"}
        stream = container.add_stream("libx265", 30, options, width=480, height=480)
        for picture in raises.pictures[:41]:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
        container.mux(stream.encode())

    def pictures(rate_hz):
        with open_video(path, rate_hz) as video:
            return video._foresees, [picture.upright(96).tobytes() for picture in video.pictures()]

    assert pictures(15) == (skips, pictures(0)[1][::2])
