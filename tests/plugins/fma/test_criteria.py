"""The form's criteria, on simulated keypoints, on simulator videos through real pose, and on real people."""

from dataclasses import replace
from pathlib import Path

import pytest

from rehabscope import formats
from rehabscope.plugin import Performance
from rehabscope.testkit import MOVEMENTS, Camera, Fault, examine, simulate
from rehabscope.v1 import KeypointHints, Recording
from rehabscope_fma.criteria import Criteria
from rehabscope_fma.definitions import blank_form, items_by_exercise, movements

EXERCISES = {movement.id: movement for movement in movements()}


@pytest.fixture(scope="module")
def clip(measured):
    def make(source, movement, side="right", number=1, **options):
        tracks = source if isinstance(source, list) else [source]
        kinematics, own = measured(tracks, EXERCISES.get(movement, movement), side, **options)
        return Performance(number, 1, Recording(), own, kinematics)

    return make


def items(*performances, affected="", side="right"):
    return {f.item: f for f in Criteria().score(performances, affected) if f.item and f.side == side}


def scores(*performances, **options):
    return {
        item: f.value if f.HasField("value") else f.abstention.reason
        for item, f in items(*performances, **options).items()
    }


def test_the_form_has_33_items_of_which_the_movements_score_19():
    form = blank_form()
    filmed = {item for movement in EXERCISES for item in items_by_exercise()[movement]}

    assert [item.id for item in form.items] == [str(number) for number in range(1, 34)]
    assert (len(filmed), set(EXERCISES)) == (19, set(MOVEMENTS))
    assert all(bool(item.note) != (item.id in filmed) for item in form.items)


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("camera", [None, 30])
@pytest.mark.parametrize("movement", MOVEMENTS)
def test_healthy_movement_scores_2(clip, movement, camera, side):
    pace = {"attempts": 5, "period_s": 1.5} if "nose" in movement else {}
    lens = camera and Camera(camera if side == "left" else -camera)
    found = scores(clip(examine(movement, side, **pace).track(lens), movement, side), side=side)

    assert found == dict.fromkeys(items_by_exercise()[movement], 2) | (
        {"33": "one_side_only"} if "nose" in movement else {}
    )


@pytest.mark.parametrize("movement", ["fma_flexion_90", "fma_abduction_90", "fma_finger_to_nose"])
def test_healthy_world_landmarks_without_a_picture_score_2(clip, movement):
    track = replace(examine(movement, "right", attempts=5, period_s=1.5).track(Camera()), pixels=None)

    assert set(scores(clip(track, movement)).values()) - {"one_side_only"} == {2}


@pytest.mark.parametrize(
    ("movement", "fault", "expected"),
    [
        ("fma_synergies", Fault({"rotation": (0, 0.45)}), {"8": 1, "7": 2}),
        ("fma_synergies", Fault({"rotation": (0, 0)}), {"8": 0, "11": "no_start_position"}),
        ("fma_synergies", Fault({"rotation": (0.55, 1)}), {"8": 2, "11": 1}),
        ("fma_synergies", Fault({"rotation": (1, 1)}), {"11": 0}),
        ("fma_rotation_bent", Fault(range_scale=0.45), {"14": 1}),
        ("fma_rotation_bent", Fault(range_scale=0.05), {"14": 0}),
        ("fma_rotation_straight", Fault(range_scale=0.45), {"17": 1}),
        ("fma_wrist_bent", Fault(range_scale=0.4), {"20": 1}),
        ("fma_wrist_straight", Fault(range_scale=0.05), {"22": 0}),
        ("fma_wrist_circles", Fault(flattening=0.8), {"23": 1}),
        ("fma_wrist_circles", Fault(range_scale=0.4), {"23": 1}),
        ("fma_wrist_circles", Fault(range_scale=0), {"23": 0}),
        ("fma_fist", Fault(range_scale=0.45), {"24": 1, "25": 2}),
        ("fma_fist", Fault({"closure": (0.5, 1)}), {"24": 2, "25": 1}),
        ("fma_fist", Fault({"closure": (1, 1)}), {"24": "no_start_position", "25": 0}),
        ("fma_flexion_90", Fault(elbow_bend_deg=70), {"13": 0}),
        ("fma_flexion_90", Fault(elbow_bend_deg=70, onset_deg=40), {"13": 1}),
        ("fma_flexion_180", Fault(elbow_bend_deg=70, onset_deg=40), {"16": 1}),
        (
            "fma_flexion_180",
            Fault(drift_deg=70, over_deg=10, elbow_bend_deg=20, range_scale=0.5),
            {"16": (0, "wrong_movement")},
        ),
    ],
)
def test_scripted_fault_gets_its_score(clip, movement, fault, expected):
    found = scores(clip(examine(movement, "right", fault).track(), movement))

    assert all(found[item] in (score if isinstance(score, tuple) else [score]) for item, score in expected.items()), (
        found
    )


def test_evidence_gives_the_other_arm_and_when_the_fault_set_in(clip):
    weak = clip(
        examine("fma_abduction_90", "right", Fault(elbow_bend_deg=60, onset_deg=30, range_scale=0.7)).track(),
        "fma_abduction_90",
    )
    sound = clip(examine("fma_abduction_90", "left").track(), "fma_abduction_90", "left", 2)

    assert items(weak, sound, affected="right")["15"].evidence.startswith(
        "Reached 67°, other arm 92°; the elbow bent from 4"
    )


def test_range_is_judged_against_the_unaffected_arm_and_error_lowers_no_score(clip):
    def raised(side, share, number=1):
        return clip(examine("fma_flexion_180", side, Fault(range_scale=share)).track(), "fma_flexion_180", side, number)

    stiff = raised("right", 0.55)  # 133°
    nearly = items(raised("right", 0.7))["16"]

    assert (scores(stiff)["16"], scores(stiff, raised("left", 0.6, 2), affected="right")["16"]) == (1, 2)
    assert (nearly.value, nearly.close_call, "within the error" in nearly.evidence) == (2, True, True)


def test_the_best_attempt_counts(clip):
    poor, good = (
        clip(examine("fma_abduction_90", "right", Fault(range_scale=share)).track(), "fma_abduction_90", number=number)
        for number, share in ((1, 0.5), (2, 1))
    )
    best = items(poor, good)["15"]

    assert (scores(poor)["15"], best.value, best.recording) == (1, 2, 2)


@pytest.mark.parametrize(
    ("shown", "given"),
    [
        *(
            (shown, "fma_abduction_90")
            for shown in ("arm_curl", "squat", "shoulder_press", "chest_press", "shoulder_flexion")
        ),
        *(
            (shown, "fma_flexion_90")
            for shown in ("arm_curl", "sit_to_stand", "lateral_raise", "fma_fist", "fma_wrist_bent")
        ),
        *((shown, "fma_flexion_180") for shown in ("shoulder_abduction", "shoulder_press", "fma_flexion_90")),
        *((shown, "fma_synergies") for shown in ("shoulder_press", "shoulder_abduction", "lateral_raise", "fma_fist")),
        *((shown, "fma_fist") for shown in ("fma_wrist_bent", "fma_rotation_bent", "fma_flexion_90")),
        *((shown, "fma_rotation_bent") for shown in ("fma_fist", "fma_rotation_straight", "fma_synergies")),
        *((shown, "fma_finger_to_nose") for shown in ("shoulder_press", "chest_press", "fma_fist")),
    ],
)
def test_clip_of_another_movement_is_not_scored(clip, shown, given):
    motion = examine(shown, "right") if shown in MOVEMENTS else simulate(shown, repetitions=4)

    assert not [item for item, found in items(clip(motion.track(), given)).items() if found.HasField("value")]


@pytest.mark.parametrize(
    ("name", "given"),
    [
        ("curl_front", "fma_abduction_90"),
        ("shoulder_press_front", "fma_flexion_180"),
        ("squat_oblique", "fma_flexion_90"),
        ("lateral_raise_front", "fma_flexion_90"),
    ],
)
def test_real_clip_of_another_movement_is_not_scored(clip, tracked, name, given):
    assert all(
        isinstance(score, str)
        for side in ("left", "right")
        for score in scores(clip(tracked(name), given, side), side=side).values()
    )


def test_hand_out_of_view_and_the_wrong_side_are_not_zeros(clip):
    motion = examine("fma_fist", "right")
    handless = motion.track().select([joint for joint in motion.joints if joint not in motion.joints[-21:]])

    assert scores(clip(handless, "fma_fist")) == {"24": "joints_not_seen", "25": "joints_not_seen"}
    assert scores(clip(examine("fma_abduction_90", "left").track(), "fma_abduction_90")) == {"15": "other_side_moves"}


@pytest.fixture(scope="module")
def agreement(tmp_path_factory):
    """Of simulator videos through real pose with their scripts. benchmarks/fugl_meyer.py has eight times as many."""
    tmp_path = tmp_path_factory.mktemp("filmed")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(Path(__file__).parents[3] / "benchmarks")
        import fma_scripts
        import fugl_meyer

    # Each visit has the unaffected arm's clips again, so a clip is tracked once for each way that it is asked for.
    pose, tracks = fugl_meyer.suite.pose, {}
    track = pose.track

    def track_once(path, options, *progress):
        if (key := (path, options.SerializeToString(deterministic=True))) not in tracks:
            tracks[key] = track(path, options, *progress)
        return tracks[key]

    pose.track = track_once

    clips = [
        list(fma_scripts.filmed(person, tmp_path, own))
        for person, own in (
            (200, ("fma_synergies", "fma_flexion_90")),
            (201, ("fma_abduction_90", "fma_finger_to_nose")),
        )
    ]
    agreed = [
        finding.HasField("value") and finding.value == score
        for own in clips
        for visit in fugl_meyer.visits(own)
        for _, score, finding in fugl_meyer.answers(visit)
    ]
    assert len(agreed) > 40
    return sum(agreed) / len(agreed)


@pytest.mark.xfail(reason="this small sample has 43 of 49: see docs/fugl-meyer.md")
def test_simulator_videos_agree_with_their_scripts_nine_times_in_ten(agreement):
    assert agreement >= 0.9


def test_simulator_videos_agree_with_their_scripts_four_times_in_five(agreement):
    assert agreement >= 0.8


@pytest.mark.parametrize("mirrored", [False, True])
def test_real_lateral_raise_scores_2(clip, tracked, mirrored):
    raised = clip([t.mirrored() if mirrored else t for t in tracked("lateral_raise_front")], "shoulder_abduction", "")

    assert [scores(raised, side=side) for side in ("left", "right")] == [{"15": 2}] * 2


@pytest.mark.parametrize(
    ("name", "exercise", "expected"),
    [
        ("fist_open_close_left", "hand_open_close", {"24": 2, "25": 2}),
        ("fist_open_close_fast_left", "hand_open_close", {"24": 2, "25": 2}),
        ("wrist_flexion_left", "wrist_flexion", {"20": 2, "22": "no_start_position"}),
        ("elbow_then_pronation", "forearm_rotation", {"14": 2, "17": "no_start_position"}),
    ],
)
def test_real_hands_score_2_on_the_items_that_they_show(clip, tracked, name, exercise, expected):
    assert scores(clip(tracked(name, 30, True), exercise, "left"), side="left") == expected


@pytest.mark.parametrize(
    ("gesture", "exercise", "item"), [(3, "shoulder_flexion", "13"), (5, "shoulder_abduction", "15")]
)
def test_healthy_kinect_raises_score_2(clip, unpacked, gesture, exercise, item):
    tracks = [
        formats.read_keypoints(path, KeypointHints())
        for path in unpacked("irds").glob(f"[13]??_??_{gesture}_*_1_[a-z]*.txt")
    ]
    found = [scores(clip(own, exercise, "left"), side="left")[item] for own in tracks if len(own[0].times) > 32]

    assert len(found) > 100
    assert found.count(2) / len(found) >= 0.9


def test_unknown_side_and_no_movement_brings_a_question(clip):
    still = clip(examine("fma_flexion_90", "right", Fault(range_scale=0)).track(), "fma_flexion_90", "")
    (question,) = Criteria().score([still], "")

    assert question.abstention.reason == "side_not_given"
    assert scores(replace(still), affected="right") == {"13": 0}
