"""Augmentation of real videos and of skeletons, and the cache in front of pose."""

import numpy as np
import pytest

from rehabscope.exercises import typical
from rehabscope_lab import cohort
from rehabscope_local import Suite


@pytest.fixture(scope="module")
def videos(shared_data, tmp_path_factory):
    """Two real clips from the side, in which only the right arm shows."""
    path = tmp_path_factory.mktemp("videos") / "manifest.csv"
    clips = shared_data / "videos"
    path.write_text(
        "file,person,exercise,side,label\n"
        f"{clips}/curl_side.mp4,A,arm_curl,right,1\n{clips}/shoulder_press_side.mp4,B,shoulder_press,right,2\n"
    )
    return str(path)


def range_of(performance):
    found = performance.set
    return typical(found, found.side, "range_of_motion", found.exercise.angles[0]).value


def test_video_is_flipped_and_rotated_and_tracked_again(videos):
    for sample in cohort.load(videos, copies=["flip", "rotate:1", "camera:1"]).samples:
        assert {name: copy.set.side for name, copy in sample.copies.items()} == {"flip": "left", "rotate:1": "right"}
        for copy in sample.copies.values():
            assert 0 < abs(range_of(copy) - range_of(sample.performance)) < 6  # pose saw other pictures


def test_second_run_skips_pose_and_a_damaged_cache_is_made_anew(videos, tmp_path, monkeypatch):
    suite, calls = Suite(), []
    track = suite.pose.track
    monkeypatch.setattr(suite.pose, "track", lambda *arguments: calls.append(1) or track(*arguments))

    def ranges():
        return [range_of(sample.performance) for sample in cohort.load(videos, suite=suite, cache=tmp_path).samples]

    first = ranges()
    assert (ranges(), len(calls)) == (first, 2)
    stored = next(tmp_path.glob("*.tracks"))
    assert stored.stat().st_mode & 0o077 == 0
    stored.write_bytes(stored.read_bytes()[:-9])
    assert (ranges(), len(calls)) == (first, 3)


def test_skeleton_copies_keep_the_movement(clinic_cohort):
    sample = clinic_cohort.with_copies(["flip", "frontal", "camera:1"]).samples[0]

    def tops(performance):
        return [np.nanmax(performance.kinematics.angles[f"{side}_shoulder_elevation"]) for side in ("left", "right")]

    assert tops(sample.copies["flip"])[::-1] == pytest.approx(tops(sample.performance), abs=0.1)
    for name in ("frontal", "camera:1"):
        assert not sample.copies[name].recording.capture.depth_measured
        assert tops(sample.copies[name]) == pytest.approx(tops(sample.performance), abs=15)
