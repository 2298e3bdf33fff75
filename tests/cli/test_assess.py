import csv
import json
import os
import pty
import shutil
import subprocess

import av
import pytest

from rehabscope import formats
from rehabscope.testkit import Camera, film, simulate
from rehabscope.v1 import KeypointHints

RAISE = ("--exercise", "shoulder_abduction")


def affected_side(assessment):
    return next(finding for finding in assessment["findings"] if finding["code"] == "affected_side")


def test_a_real_video_becomes_a_report_a_json_and_a_table_of_angles(rehabscope, shared_data, tmp_path):
    done = rehabscope("assess", shared_data / "videos/shoulder_press_front.mp4", "--exercise", "shoulder_press")

    out = tmp_path / "shoulder_press_front-assessment"
    assert {file.name for file in out.iterdir()} == {"report.html", "assessment.json", "angles.csv"}
    assessment = json.loads((out / "assessment.json").read_text())
    assert assessment["recordings"][0]["exercise"] == "shoulder_press"
    assert abs(assessment["recordings"][0]["repetition_count"] - 4) <= 1
    assert affected_side(assessment)["label"] == "none"
    with (out / "angles.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert next(iter(rows[0])) == "time_s"
    assert max(float(row["left_shoulder_elevation"] or 0) for row in rows) > 120
    assert "Range of shoulder elevation" in done.stdout
    assert done.stderr == ""


def test_json_has_the_protos_names_and_prints_zeros(rehabscope, tmp_path):
    formats.write_tracks(tmp_path / "still.csv", [simulate("arm_curl", repetitions=0).track()])

    assessment = json.loads(rehabscope("assess", "still.csv", "--exercise", "Arm curl", "--json").stdout)

    assert assessment["format_version"] == 1
    assert assessment["recordings"][0]["repetition_count"] == 0
    assert affected_side(assessment)["abstention"]["reason"] == "no_repetitions"
    assert {"label", "value"}.isdisjoint(affected_side(assessment))


def test_what_the_user_knows_is_kept_as_text(rehabscope, raise_keypoints, tmp_path):
    patient = "<b>[red]Zoë</b>"
    known = ("--patient", patient, "--recorded-at", "31 Mar 2026 14:30", "--load", "2 kg", "--affected", "Right")

    assessment = json.loads(rehabscope("assess", raise_keypoints, *RAISE, *known, "--json", "--out", "visit").stdout)

    assert (assessment["patient"], assessment["affected_side"]) == (patient, "right")
    assert assessment["recordings"][0]["recorded_at"] == "2026-03-31T14:30:00Z"
    assert assessment["recordings"][0]["conditions"]["load"] == "2 kg"
    assert "<b>[red]" not in (tmp_path / "visit/report.html").read_text()


def test_mirrored_swaps_the_affected_side(rehabscope, raise_video):
    plain, mirrored = (
        json.loads(rehabscope("assess", raise_video, *RAISE, "--side", "both", "--json", *flag).stdout)
        for flag in ((), ("--mirrored",))
    )

    assert (affected_side(plain)["label"], affected_side(mirrored)["label"]) == ("right", "left")


def test_a_second_run_never_replaces_the_first_unasked(rehabscope, raise_keypoints, tmp_path):
    for patient in "AB":
        rehabscope("assess", raise_keypoints, *RAISE, "--patient", patient)

    patients = [json.loads(file.read_text())["patient"] for file in sorted(tmp_path.glob("*/assessment.json"))]
    assert sorted(patients) == ["A", "B"]


def test_several_files_are_one_visit_with_every_export(rehabscope, raise_video, raise_keypoints, tmp_path):
    exports = [word for kind in ("trc", "mot", "c3d", "overlay") for word in ("--export", kind)]

    rehabscope("assess", raise_video, raise_keypoints, *RAISE, *exports, "--out", "visit")

    each = ("angles{}.csv", "angles{}.mot", "markers{}.trc", "markers{}.c3d")
    expected = {name.format(n) for name in each for n in ("", "-2")} | {"report.html", "assessment.json", "overlay.mp4"}
    assert {file.name for file in (tmp_path / "visit").iterdir()} == expected
    with av.open(tmp_path / "visit/overlay.mp4") as overlay:
        assert overlay.streams.video[0].cctx.name == "h264"


@pytest.mark.parametrize("name", ["患者 100%/体 %s.csv", os.fsdecode(b"odd/caf\xe9 \x1b[2J.csv")])
def test_any_file_name_is_read_and_shown_safely(rehabscope, raise_keypoints, tmp_path, name):
    (tmp_path / name).parent.mkdir()
    shutil.copy(raise_keypoints, tmp_path / name)

    done = rehabscope("assess", name, *RAISE)

    assert "right arm does worse" in done.stdout
    assert "\x1b" not in done.stdout


def test_a_terminal_shows_a_progress_bar(command, raise_video, tmp_path):
    screen, line = pty.openpty()
    words = [command, "assess", raise_video, *RAISE]
    with subprocess.Popen(
        words, stderr=line, stdout=subprocess.DEVNULL, cwd=tmp_path, env=os.environ | {"TERM": "xterm"}
    ):
        os.close(line)
        shown = b""
        with pytest.raises(OSError, match="Input/output"), os.fdopen(screen, "rb", 0) as terminal:  # noqa: PT012
            while True:
                shown += terminal.read(4096)

    assert "━".encode() in shown
    assert b"100%" in shown


@pytest.mark.parametrize("suffix", [".csv", ".trc", ".c3d"])
def test_what_pose_writes_can_be_assessed(rehabscope, raise_video, suffix):
    rehabscope("pose", raise_video, "--out", f"joints{suffix}")

    assessment = json.loads(rehabscope("assess", f"joints{suffix}", *RAISE, "--side", "both", "--json").stdout)

    assert assessment["recordings"][0]["repetition_count"] == 2
    assert affected_side(assessment)["label"] == "right"


def test_pose_samples_unless_every_frame_is_asked_for(rehabscope, tmp_path):
    motion = simulate("arm_curl", repetitions=0, rate_hz=30)
    film(tmp_path / "still.mp4", motion, camera=Camera(width_px=640, height_px=480))

    rehabscope("pose", "still.mp4", "--out", "some.csv")
    rehabscope("pose", "still.mp4", "--out", "all.csv", "--every-frame")

    some, every = (formats.read_keypoints(tmp_path / name, KeypointHints())[0] for name in ("some.csv", "all.csv"))
    assert len(every.times) == len(motion.times)
    assert len(some.times) == pytest.approx(len(motion.times) / 2, abs=1)


def test_models_and_exercises_are_listed(rehabscope):
    assert "side_comparison" in rehabscope("models").stdout
    listed = {exercise["id"] for exercise in json.loads(rehabscope("exercises", "--json").stdout)}
    assert {"arm_curl", "shoulder_press", "chest_press", "squat", "sit_to_stand", "kimore_1", "kimore_5"} <= listed
