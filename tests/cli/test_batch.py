import csv
import json
import shutil

import pytest

from rehabscope import formats
from rehabscope.testkit import Impairment, simulate

RAISE = ("--exercise", "shoulder_abduction")


def summary(folder):
    with (folder / "summary.csv").open(encoding="utf-8-sig") as file:
        return {row["file"]: row for row in csv.DictReader(file)}


def test_a_folder_carries_on_past_a_bad_file(rehabscope, raise_video, raise_keypoints, tmp_path):
    (tmp_path / "clips/week 2").mkdir(parents=True)
    (tmp_path / "clips/=broken.MOV").write_text("not a video")
    (tmp_path / "clips/photo.jpg").write_text("passed over")
    shutil.copy(raise_video, tmp_path / "clips/raise.mp4")
    shutil.copy(raise_keypoints, tmp_path / "clips/raise.csv")
    shutil.copy(raise_keypoints, tmp_path / "clips/week 2/raise.csv")

    done = rehabscope("assess", "clips", *RAISE, "--side", "both", "--out", "clips/out", status=1)

    rows = summary(tmp_path / "clips/out")
    assert "not a video" in rows.pop("'=broken.MOV")["error"]
    assert "=broken.MOV" in done.stderr
    assert set(rows) == {"raise.mp4", "raise.csv", "week 2/raise.csv"}
    assert {(row["repetition_count"], row["affected_side"]) for row in rows.values()} == {("2", "right")}
    assert float(rows["raise.csv"]["right_shoulder_elevation_range_deg"]) == pytest.approx(0.45 * 140, abs=3)
    reports = {tmp_path / "clips/out" / row["report"] for row in rows.values()}
    assert len(reports) == 3
    assert all(report.is_file() for report in reports)


def test_earlier_output_inside_the_folder_is_not_taken_for_recordings(rehabscope, raise_keypoints, tmp_path):
    shutil.copy(raise_keypoints, tmp_path / "raise.csv")

    rehabscope("assess", ".", *RAISE, "--out", "first")
    rehabscope("assess", ".", *RAISE, "--out", "second")

    assert list(summary(tmp_path / "second")) == ["raise.csv"]


def test_a_manifest_joins_a_visits_recordings_and_drops_only_the_bad_one(rehabscope, tmp_path):
    for side in ("left", "right"):
        motion = simulate("arm_curl", repetitions=2, side=side, impairment=Impairment("left", 0.4))
        formats.write_tracks(tmp_path / f"{side}.csv", [motion.track()])
    (tmp_path / "list.csv").write_text(
        "Clinic list\n\nFile;Patient;Visit;Side\nleft.csv;../P1;1;L\ngone.mp4;../P1;1;\n"
        "right.csv;../P1;1;R\nright.csv;P2;1;R\n"
    )

    done = rehabscope("assess", "list.csv", "--exercise", "arm_curl", "--out", "out", "--json", status=1)

    first, second = json.loads(done.stdout)
    assert [recording["name"] for recording in first["recordings"]] == ["left.csv", "right.csv"]
    assert (first["patient"], first["findings"][0]["label"]) == ("../P1", "left")
    assert second["findings"][0]["abstention"]["reason"] == "one_side_only"
    assert "no such file" in summary(tmp_path / "out")["gone.mp4"]["error"]
    assert {path.name for path in (tmp_path / "out").iterdir()} == {"P1_1", "P2_1", "summary.csv"}


def test_a_folder_without_recordings_is_refused(rehabscope, tmp_path):
    (tmp_path / "empty").mkdir()

    assert "no videos or keypoint files" in rehabscope("assess", "empty", *RAISE, status=1).stderr
