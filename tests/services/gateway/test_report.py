import base64
import html
import re
import subprocess
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest

from rehabscope import v1
from rehabscope.motion import Kinematics, Visit
from rehabscope.testkit import Camera, simulate
from rehabscope_gateway.report import render, wording

CURL = v1.Exercise(id="arm_curl", name="Arm curl", angles=["elbow_flexion"])
MARKUP = '"><b id=typed>&'


def movement(camera=None, repetitions=2):
    motion = simulate("arm_curl", repetitions=repetitions, rate_hz=15)
    errors = {name: np.full(len(motion.times), 5.0) for name in motion.angles}
    return Kinematics(motion.track(camera), dict(motion.angles), errors, np.zeros(len(motion.times)))


def repetition(side, number, degrees=130.0, **flags):
    start = 3.5 * number - 2.5
    measure = v1.Measure(code="range_of_motion", angle="elbow_flexion", value=degrees, unit="deg", uncertainty=6.4)
    times = {"start_s": start, "peak_s": start + 1.5, "end_s": start + 3}
    return v1.Repetition(side=side, number=number, measures=[measure], **times, **flags)


def visit_of(kinematics=None, findings=(), **set_fields):
    kinematics = kinematics or movement()
    exercise_set = v1.Set(exercise=CURL, end_s=kinematics.times[-1], **set_fields)
    recording = v1.Recording(name="curl.mp4", sets=[exercise_set])
    return Visit(v1.Assessment(recordings=[recording], findings=findings), (kinematics,))


def text_of(page):
    return " ".join(html.unescape(re.sub(r"(?s)<style>.*?</style>|<[^>]*>", " ", page)).split())


def summary_of(page):
    return text_of(re.search(r'(?s)<section class="summary">.*?</section>', page)[0])


def showing(**kind):
    return render(visit_of(findings=[v1.Finding(code="acme.thing", label="yes", exhibits=[v1.Exhibit(**kind)])]))


def filmed(mirrored=False):
    kinematics = movement(Camera())
    noise = np.random.default_rng(0).integers(0, 256, (405, 720, 3), np.uint8)
    body = replace(kinematics.body, stills=(v1.Still(time_s=0.4, jpeg=cv2.imencode(".jpg", noise)[1].tobytes()),))
    return replace(kinematics, body=body.mirrored() if mirrored else body, mirrored=mirrored)


def tags_of(page):
    return {side: int(x) for side, x in re.findall(r'class="tag (\w+)" transform="translate\((\d+)', page)}


def test_summary_gives_the_count_then_headlines_and_the_advice_of_abstentions():
    findings = [
        v1.Finding(label="none", evidence="The sides are alike.", headline=True),
        v1.Finding(evidence="No score.", abstention=v1.Abstention(advice="Film from the front."), headline=True),
        v1.Finding(label="normal", evidence="A detail.", recording=1, set=1, side="left", joint="elbow"),
    ]
    page = render(
        visit_of(findings=findings, repetitions=[repetition(s, n) for s in ("left", "right") for n in (1, 2)])
    )
    assert summary_of(page) == (
        "Summary Arm curl: 2 repetitions on each side. The sides are alike. No score. Film from the front."
    )
    assert "Left elbow Normal A detail." in text_of(page)
    assert text_of(page).count("not a certified medical device") == 1


def test_partial_helped_and_still_are_told_and_a_partial_repetition_moves_no_value():
    done = [repetition("left", 1, 20, partial=True), repetition("left", 2, 130.4, helped=True)]
    text = text_of(render(visit_of(repetitions=done, still_sides=["right"])))
    for expected in ("1 was seen only in part", "may have helped", "(1) 2*", "Right did not move", "130° ±6 –"):
        assert expected in text


def test_simulation_is_announced_before_the_summary_and_only_then():
    visit = visit_of()
    assert "Simulated patient" not in render(visit)
    visit.assessment.recordings[0].capture.simulated = True
    body = text_of(render(visit).partition("<body>")[2])
    assert body.index("Simulated patient") < body.index("Summary")


def test_zero_repetitions_give_curves_advice_and_no_measures():
    problem = v1.CaptureProblem(description="The elbow is hidden.", advice="Move the chair.")
    page = render(visit_of(problems=[problem, problem]))
    assert "No repetition was found" in summary_of(page)
    assert 'class="line left"' in page
    assert "Left against right" not in page
    assert text_of(page).count("The elbow is hidden. Move the chair.") == 1


def test_each_recording_gets_its_own_findings_and_none_is_lost():
    one = visit_of(
        findings=[v1.Finding(recording=n, set=s, evidence=f"<{n}.{s}>") for n, s in [(2, 1), (1, 7), (9, 1)]]
    )
    one.assessment.recordings.append(v1.Recording(name="second.mp4", sets=one.assessment.recordings[0].sets))
    text = text_of(render(Visit(one.assessment, one.kinematics * 2)))
    places = [text.index(part) for part in ("<9.1>", "curl.mp4", "<1.7>", "second.mp4", "<2.1>")]
    assert places == sorted(places)


def test_a_gap_breaks_the_line_and_its_band_and_an_unseen_side_is_named():
    kinematics = movement()
    kinematics.angles["left_elbow_flexion"][40:50] = np.nan
    kinematics.angles["right_elbow_flexion"][:] = np.nan
    page = render(visit_of(kinematics))
    for kind in ("line", "band"):
        assert re.findall(f'class="{kind} left" d="([^"]*)"', page)[-1].count("M") == 2
    assert "Right not measured" in page
    assert 'class="line right"' not in page


def test_ten_minutes_stay_small_and_keep_a_peak_of_one_frame():
    kinematics = movement(repetitions=170)
    kinematics.angles["left_elbow_flexion"][4001] = 400
    page = render(visit_of(kinematics, repetitions=[repetition("left", n) for n in range(1, 171)]))
    heights = [
        np.cumsum([int(n) for n in re.findall(r"-?\d+", path)[1::2]]).min()
        for path in re.findall(r'class="line left" d="([^"h]*)"', page)
    ]
    assert len(heights) == 8
    assert sum(height < 50 for height in heights) == 1
    assert len(page) < 200_000


def test_body_map_faces_the_reader_and_lists_a_joint_that_it_cannot_place():
    marks = {"left_elbow": v1.Mark.MARK_ABNORMAL, "right_elbow": v1.Mark.MARK_NORMAL, "jaw": v1.Mark.MARK_BORDERLINE}
    page = showing(body_map=v1.BodyMap(joints=[{"name": name, "mark": mark} for name, mark in marks.items()]))
    spots = {
        name: (shape, int(x)) for shape, x, name in re.findall(r'"#([\w-]+)" x="(-?\d+)"[^>]*><title>(.*?):', page)
    }
    assert spots["Left elbow"] == ("abnormal", 60)
    assert spots["Right elbow"] == ("normal", -60)
    assert spots["Left knee"][0] == "not-assessed"
    assert "Jaw (not on the diagram): borderline" in text_of(page)


def test_an_unscored_item_is_not_a_zero():
    items = [{"name": "Reach", "score": 0, "maximum": 2}, {"name": "Grasp", "maximum": 2}]
    text = text_of(showing(form=v1.ScoredForm(items=items)))
    assert "Reach 0 / 2 Grasp Not scored" in text
    assert "Leaves out 1 item not scored, worth up to 2. 0 / 2" in text


@pytest.mark.parametrize(
    "kind",
    [
        {},
        {"curve": {}},
        {"curve": {"x": [1], "lines": [{"y": [2]}]}},
        {"curve": {"x": [0, 1, 2], "lines": [{"y": [np.nan, np.inf]}, {"y": [1, 2, 3, 4]}], "band_low": [0]}},
        {"table": {"columns": ["a"], "rows": [{"cells": ["1", "2"]}, {}]}},
        {"form": {}},
        {"body_map": {"joints": [{"name": "head", "mark": 99}]}},
    ],
)
def test_a_ragged_exhibit_does_not_cost_the_report(kind):
    assert not re.search(r"\b(nan|inf)\b", showing(**kind))


def test_a_value_of_zero_is_shown_with_its_unit_range_and_interval():
    spans = {"range": {"high": 50}, "uncertainty": {"high": 4.26}, "better": v1.Better.BETTER_HIGHER}
    text = text_of(render(visit_of(findings=[v1.Finding(value=0, unit="{points}", headline=True, **spans)])))
    assert "0 points Likely 0 to 4.3 points (9 times in 10), on a scale of 0 to 50 points, higher is better" in text


def test_text_from_users_and_plugins_stays_text():
    exhibits = [
        v1.Exhibit(title=MARKUP, body_map={"joints": [{"name": MARKUP, "note": MARKUP}]}),
        v1.Exhibit(curve={"x_label": MARKUP, "y_label": MARKUP, "lines": [{"label": MARKUP}]}),
        v1.Exhibit(table={"columns": [MARKUP], "rows": [{"cells": [MARKUP]}]}),
        v1.Exhibit(form={"items": [{"section": MARKUP, "name": MARKUP, "note": MARKUP}]}),
    ]
    words = dict.fromkeys(("model", "code", "label", "joint", "unit", "evidence"), MARKUP)
    findings = [v1.Finding(**words, value=1), v1.Finding(**words, headline=True, exhibits=exhibits)]
    visit = visit_of(findings=findings, problems=[{"description": MARKUP, "advice": MARKUP}])
    recording = visit.assessment.recordings[0]
    visit.assessment.patient = recording.name = recording.conditions.load = recording.sets[0].exercise.name = MARKUP
    page = render(visit)
    assert "<b id" not in page
    assert f"Patient {MARKUP}" in text_of(page)


def test_page_names_nothing_outside_itself():
    page = render(visit_of(filmed()))
    assert "default-src 'none'" in page
    assert not re.search(r"<script|url\(|@import|src=", page)
    assert all(link.startswith(("#", "data:")) for link in re.findall(r'href="([^"]*)', page))


def test_mirror_image_keeps_the_skeleton_on_the_picture_and_swaps_its_tags():
    plain, mirrored = (tags_of(render(visit_of(filmed(flag)))) for flag in (False, True))
    assert plain["left"] > plain["right"]
    assert mirrored == {"left": plain["right"], "right": plain["left"]}


def test_a_sensor_without_pixels_gets_a_skeleton_on_a_plain_ground():
    page = render(visit_of(), blur_faces=True)
    assert "<image" not in page
    assert tags_of(page)["left"] > tags_of(page)["right"]


def test_blurring_changes_the_embedded_picture_itself():
    kinematics = filmed()
    (jpeg,) = re.findall(r'base64,([^"]*)', render(visit_of(kinematics), blur_faces=True))
    picture = cv2.imdecode(np.frombuffer(base64.b64decode(html.unescape(jpeg)), np.uint8), cv2.IMREAD_GRAYSCALE)
    body = kinematics.body.select(["nose", "left_hip"]).pixels[6] * 720 / kinematics.body.capture.width_px
    face, hip = (picture[y - 6 : y + 6, x - 6 : x + 6].std() for x, y in body.astype(int))
    assert face < 3 < 20 < hip


def test_report_loads_no_heavy_library():
    check = "import sys, rehabscope_gateway.report; print({'cv2', 'scipy', 'matplotlib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == "set()"


@pytest.mark.parametrize(
    ("value", "unit", "written"),
    [(-0.04, "1", "−0.04"), (36.42, "%", "36.4%"), (30.0, "deg", "30°"), (163.7, "deg/s", "164°/s"), (-0.0, "", "0")],
)
def test_numbers_are_rounded_for_reading(value, unit, written):
    assert wording.quantity(value, unit) == written
