import json
import subprocess
from dataclasses import replace

import numpy as np
import pytest

import rehabscope_local
from rehabscope import formats
from rehabscope.testkit import EXERCISES, Camera, Fault, Impairment, examine, simulate, weakened
from rehabscope.v1 import MeasureOptions

CLIPS = {
    "curl_front": "arm_curl",
    "curl_side": "arm_curl",
    "elbow_flexion_arms_out": "arm_curl",
    "shoulder_press_front": "shoulder_press",
    "shoulder_press_side": "shoulder_press",
    "lateral_raise_front": "shoulder_abduction",
    "lateral_raise_side": "shoulder_abduction",
    "shoulder_abduction_legs_cut_off": "shoulder_abduction",
    "chest_press_seated": "chest_press",
    "squat_oblique": "squat",
    "squat_5fps": "squat",
    "sit_to_stand_side_10bit": "sit_to_stand",
}
SUITE = rehabscope_local.Suite()


def names(*tracks):
    return [span.exercise.id for span in SUITE.scoring.recognise(SUITE.signal.measure(tracks, MeasureOptions()))]


def in_turn(*motions):
    positions = np.concatenate([motion.positions for motion in motions])
    return replace(motions[0], times=np.arange(len(positions)) * motions[0].times[1], positions=positions)


@pytest.mark.parametrize(("clip", "exercise"), CLIPS.items())
def test_real_clip_is_named(tracked, clip, exercise):
    assert names(*tracked(clip)) == [exercise]


@pytest.mark.parametrize("clip", ["sit_stand_arms_out_front", "balance_cam1", "two_people_and_bystander"])
def test_real_clip_of_no_one_exercise_gets_no_name(tracked, clip):
    assert not any(names(*tracked(clip)))


@pytest.mark.parametrize("share", [0, 0.5])
@pytest.mark.parametrize("clip", ["elbow_flexion_arms_out", "shoulder_press_front", "lateral_raise_front"])
def test_real_clip_is_named_with_one_weak_arm(tracked, clip, share):
    body = SUITE.signal.measure(tracked(clip), MeasureOptions()).body
    assert names(weakened(body, "left", share)) == [CLIPS[clip]]


@pytest.mark.parametrize("camera", [None, Camera(), Camera(40)])
@pytest.mark.parametrize("exercise", EXERCISES)
def test_simulated_exercise_is_named(exercise, camera):
    track = simulate(exercise, repetitions=3, rate_hz=15).track(camera)
    assert names(track) == [exercise.replace("lateral_raise", "shoulder_abduction")]


@pytest.mark.parametrize(
    "exercise", ["arm_curl", "shoulder_press", "chest_press", "shoulder_abduction", "shoulder_flexion", "squat"]
)
def test_half_the_range_is_still_named(exercise):
    side = "both" if exercise == "squat" else "right"
    assert names(
        simulate(exercise, repetitions=3, side=side, rate_hz=15, impairment=Impairment("right", 0.5)).track()
    ) == [exercise]


@pytest.mark.parametrize("movement", ["fma_synergies", "fma_flexion_180"])
def test_movement_outside_the_catalogue_is_unknown(movement):
    assert not any(names(examine(movement, "left", Fault(), attempts=4).track()))


def test_long_recording_is_split_into_sets_and_each_is_assessed(tmp_path):
    parts = [("shoulder_abduction", 4), ("squat", 0), ("shoulder_flexion", 3), ("arm_curl", 5), ("squat", 3)]
    formats.write_tracks(
        tmp_path / "long.csv", [in_turn(*(simulate(e, repetitions=n, rate_hz=15) for e, n in parts)).track()]
    )

    assessment = rehabscope_local.assess(tmp_path / "long.csv", out=tmp_path / "out")

    (recording,) = assessment.recordings
    assert [(own.exercise.id, own.repetition_count) for own in recording.sets] == [part for part in parts if part[1]]
    assert (recording.exercise, recording.repetition_count) == ("arm_curl", 5)
    assert {f.set for f in assessment.findings if f.code == "joint_abnormality" and f.label} == {1, 2, 3, 4}


def test_three_real_clips_joined_come_back_as_three_sets(shared_data, program, rehabscope, tmp_path):
    clips = {"curl_front": 4, "lateral_raise_front": 6, "squat_oblique": 5}
    fitted = "scale=720:720:force_original_aspect_ratio=decrease,pad=720:720:-1:-1,setsar=1,fps=30"
    graph = "".join(f"[{n}:v]{fitted}[v{n}];" for n in range(3)) + "[v0][v1][v2]concat=n=3"
    inputs = [word for name in clips for word in ("-i", shared_data / "videos" / f"{name}.mp4")]
    subprocess.run(
        [
            program("ffmpeg"),
            "-v",
            "error",
            *inputs,
            "-filter_complex",
            graph,
            "-an",
            "-preset",
            "ultrafast",
            tmp_path / "three.mp4",
        ],
        check=True,
    )

    (recording,) = json.loads(rehabscope("assess", "three.mp4", "--json").stdout)["recordings"]

    assert [own["exercise"]["id"] for own in recording["sets"]] == [CLIPS[name] for name in clips]
    assert [own["repetition_count"] for own in recording["sets"]] == pytest.approx(list(clips.values()), abs=1)


def test_hand_is_looked_at_only_when_the_body_does_nothing_known(shared_data):
    (recording,) = rehabscope_local.assess(shared_data / "videos/fist_open_close_left.mp4").recordings
    assert (recording.exercise, recording.repetition_count) == ("hand_open_close", pytest.approx(7, abs=1))


def test_unknown_movement_gets_a_report_that_says_so(rehabscope, tmp_path):
    formats.write_tracks(tmp_path / "still.csv", [simulate("squat", repetitions=0).track()])
    said = rehabscope("assess", "still.csv", "--out", "out").stdout
    assessment = json.loads((tmp_path / "out/assessment.json").read_text())

    assert (assessment["recordings"][0]["exercise"], assessment["findings"]) == ("unknown", [])
    assert "assess it with --exercise" in said
    assert "No exercise was recognised" in (tmp_path / "out/report.html").read_text()


@pytest.mark.parametrize(("label", "doubted"), [("shoulder_press", True), ("squat", True), ("arm_curl", False)])
def test_label_that_plainly_disagrees_is_kept_and_doubted(tmp_path, label, doubted):
    formats.write_tracks(tmp_path / "curl.csv", [simulate("arm_curl", repetitions=3).track()])
    assessment = rehabscope_local.assess(tmp_path / "curl.csv", exercise=label)

    (finding,) = (f for f in assessment.findings if f.code == "exercise")
    assert (assessment.recordings[0].exercise, finding.label, finding.headline) == (label, "arm_curl", doubted)


def test_condition_is_guessed_only_by_name_and_says_how_often_it_is_right(unpacked):
    path = next(unpacked("kimore").glob("GPP/Stroke/*/Es2/Raw/JointPosition*"))

    def guesses(*models):
        return [
            f
            for f in rehabscope_local.assess(path, exercise="kimore_2", models=models).findings
            if f.code == "condition"
        ]

    assert not guesses() + guesses("classifiers")
    assert all(
        "For research" in f.evidence and "On unseen people its balanced accuracy was 4" in f.evidence
        for f in guesses("condition")
    )
    assert guesses("condition")
    assert rehabscope_local.assess(path).recordings[0].exercise == "kimore_2"
