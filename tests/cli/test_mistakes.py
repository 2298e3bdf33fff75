import shutil
import signal
import subprocess
import time

import pytest

from rehabscope.testkit import Camera, film, simulate

CURL = ("--exercise", "arm_curl")


@pytest.fixture
def refused(rehabscope, tmp_path):
    """The one line that a mistake brings. Nothing may be left behind."""

    def run(*arguments, status=1, **options):
        before = set(tmp_path.rglob("*"))
        done = rehabscope(*arguments, status=status, **options)
        assert set(tmp_path.rglob("*")) == before
        assert done.stdout == ""
        (line,) = done.stderr.splitlines()
        return line

    return run


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "no such file"), (b"", "is empty"), (b"Dear colleague,\n" * 99, "not a video")]
)
def test_a_file_that_is_no_video_is_named_with_its_cause(refused, tmp_path, content, cause):
    if content is not None:
        (tmp_path / "clip.mp4").write_bytes(content)

    for command in (("assess", "clip.mp4", *CURL, "--out", "a/b"), ("pose", "clip.mp4", "--out", "a/b.csv")):
        line = refused(*command)
        assert line.startswith("Error: clip.mp4: ")
        assert cause in line


@pytest.mark.parametrize("name", ["no_person_stray_hand.mp4", "browser_no_duration_no_person.webm"])
def test_a_clip_with_nobody_in_it_is_refused(refused, shared_data, name):
    assert "Nobody was found" in refused("assess", shared_data / "videos" / name, *CURL)


def test_a_clip_too_short_to_measure_is_refused(refused, tmp_path, program):
    film(tmp_path / "long.mp4", simulate("arm_curl", repetitions=0), camera=Camera(width_px=640, height_px=480))
    subprocess.run(
        [program("ffmpeg"), "-v", "error", "-i", "long.mp4", "-t", "0.4", "short.mp4"], cwd=tmp_path, check=True
    )

    assert "too short" in refused("assess", "short.mp4", *CURL)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--exercise", "arm_kurl"), "Did you mean arm_curl?"),
        ((*CURL, "--side", "up"), "must be both, left, right or alternating"),
        (("--exercise", "squat", "--side", "left"), "both sides at once"),
        ((*CURL, "--affected", "none"), "must be left, right or both"),
        ((*CURL, "--model", "oracle"), "no model 'oracle'"),
        ((*CURL, "--export", "pdf"), "must be trc, mot, c3d or overlay"),
        ((*CURL, "--export", "overlay"), "keypoint files have none"),
        ((*CURL, "--recorded-at", "01/02/2026"), "day"),
        ((*CURL, "--person", "3"), "no person 3"),
        ((*CURL, "--picture-size", "large"), "WIDTHxHEIGHT"),
        ((*CURL, "--device", "tpu"), "Use cpu or cuda"),
        ((*CURL, "--server", "somewhere"), "HOST:PORT"),
        ((*CURL, "--out", "/dev/null/out"), "cannot be written"),
    ],
)
def test_a_wrong_option_is_explained(refused, raise_keypoints, options, cause):
    assert cause in refused("assess", raise_keypoints, *options)


def test_an_unknown_option_is_one_line_too(refused):
    assert "--exercize" in refused("assess", "clip.mp4", "--exercize", "squat", status=2)


def test_a_bad_second_file_costs_no_earlier_report(refused, rehabscope, raise_keypoints, tmp_path):
    rehabscope("assess", raise_keypoints, *CURL, "--out", "visit")
    report = (tmp_path / "visit/report.html").read_bytes()
    (tmp_path / "bad.mp4").write_text("text")

    assert refused("assess", raise_keypoints, "bad.mp4", *CURL, "--out", "visit").startswith("Error: bad.mp4: ")
    assert (tmp_path / "visit/report.html").read_bytes() == report


def test_an_output_never_replaces_the_input(refused, raise_keypoints, tmp_path):
    shutil.copy(raise_keypoints, tmp_path / "joints.csv")

    assert "would replace an input" in refused("pose", "joints.csv", "--out", "joints.csv")


@pytest.mark.parametrize("address", ["0.0.0.0:50051", "[::]:50051"])
def test_serve_refuses_to_listen_beyond_loopback_without_tls(refused, address):
    assert "Off loopback this service requires TLS" in refused("serve", "--listen", address)


def test_being_stopped_leaves_no_output(command, raise_video, tmp_path):
    with subprocess.Popen(
        [command, "assess", *[raise_video] * 50, *CURL], cwd=tmp_path, stderr=subprocess.PIPE
    ) as process:
        while not any(tmp_path.glob("*/.unfinished-*")):
            assert process.poll() is None
            time.sleep(0.05)
        time.sleep(0.5)
        process.send_signal(signal.SIGTERM)
        assert process.stderr.read() == b""

    assert process.returncode == 130
    assert not any(tmp_path.iterdir())
