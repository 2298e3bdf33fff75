"""From a folder of clips to a reviewed sheet."""

import json

import openpyxl
import pytest

import rehabscope_local
from rehabscope import formats
from rehabscope.assessor import named
from rehabscope.testkit import MOVEMENTS, Camera, Fault, examine
from rehabscope.v1 import AssessOptions, RecordingOptions

BY_HAND = {
    "1": 2,
    "2": 2,
    "3": 1,
    "4": 1,
    "6": 1,
    "12": 1,
    "19": 1,
    "21": 1,
    "26": 1,
    "27": 1,
    "28": 1,
    "29": 1,
    "30": 1,
}


@pytest.fixture(scope="module")
def visit(tmp_path_factory):
    """The right arm makes half of every movement."""
    folder = tmp_path_factory.mktemp("visit")
    for movement in MOVEMENTS:
        pace = {"attempts": 5, "period_s": 1.5} if "nose" in movement else {"attempts": 1}
        for side, name in (("left", f"{movement}_left"), ("right", f"{movement.replace('_', ' ').upper()} (R)")):
            fault = Fault(range_scale=0.5, slowness=1.5) if side == "right" else None
            formats.write_tracks(folder / f"{name}.csv", [examine(movement, side, fault, **pace).track()])
    return folder


def findings(folder):
    return json.loads((folder / "assessment.json").read_text())["findings"]


def fill(sheet, scores, remark=""):
    book = openpyxl.load_workbook(sheet)
    for row in book.active.iter_rows(min_row=2):
        if str(row[1].value) in scores:
            row[4].value, row[5].value = scores[str(row[1].value)], remark
    book.save(sheet)


def test_folder_is_one_visit_whose_total_waits_for_the_examiner(visit, rehabscope, tmp_path):
    rehabscope("assess", visit, "--affected", "right", "--out", "out")
    out = tmp_path / "out/visit"
    (subtotal,) = (f for f in findings(out) if f["exhibits"])
    items = {item["id"]: item for item in subtotal["exhibits"][0]["form"]["items"]}

    assert {f["model"] for f in findings(out)} == {"fma_criteria"}
    assert (subtotal["code"], subtotal["side"], "label" in subtotal) == ("fma_subtotal", "right", False)
    assert f"could be from {subtotal['value']:.0f} to {subtotal['value'] + 26:.0f}" in subtotal["evidence"]
    assert [items[number].get("score") for number in ("1", "13", "18", "33")] == [None, 1, 0, 1]
    assert "for the examiner to confirm" in (out / "report.html").read_text()

    fill(out / "sheet.xlsx", BY_HAND | {"13": 0}, "<b>=1+1</b>")
    assert "holds an examiner's scores" in rehabscope("assess", visit, "--out", "out", status=1).stderr
    said = rehabscope("review", out, "--examiner", "A. Okafor").stdout
    (total,) = (f for f in findings(out) if f["exhibits"])
    (overruled,) = (f for f in findings(out) if (f["item"], f["side"]) == ("13", "right"))

    assert (total["code"], total["value"], total["label"]) == ("fma_total", subtotal["value"] + 15 - 1, "moderate")
    assert f"{total['value']:.0f} of 66, moderate" in said
    assert (overruled["value"], overruled["model"]) == (0, "examiner: A. Okafor")
    assert "By A. Okafor, who overruled an estimate of 1. &lt;b&gt;=1+1" in (out / "report.html").read_text()

    rehabscope("assess", visit, "--affected", "right", "--out", "later")
    assert (
        "until both visits' forms are complete"
        in rehabscope("review", "later/visit", "--examiner", "B", "--since", out).stdout
    )
    fill(tmp_path / "later/visit/sheet.xlsx", dict.fromkeys(list(BY_HAND)[:9], 2) | dict.fromkeys(list(BY_HAND)[9:], 1))
    change = rehabscope("review", "later/visit/sheet.xlsx", "--examiner", "B", "--since", out).stdout
    assert "changed by +8. That reaches the meaningful change for chronic stroke (7.25), and is less" in change


@pytest.fixture(scope="module")
def assessed(visit, tmp_path_factory):
    out = tmp_path_factory.mktemp("assessed")
    rehabscope_local.assess(visit / "FMA ABDUCTION 90 (R).csv", out=out)
    return out


@pytest.mark.parametrize(
    ("sheet", "cause"),
    [
        ("item,score\n1,1\n", "Item 1 cannot score 1. Give 0 or 2."),
        ("item,score\n13,3\n", "cannot score 3"),
        ("item,score\n34,2\n", "no item '34'"),
        ("item,score\n13,two\n", "Line 2 of the sheet has no whole number"),
        ("item,score\n13,1\n13,2\n", "a second time"),
        ("item,score\n18,2\n", "counts only when item 15 has its full score"),
        ("item,side,score\n13,left,2\n", "for the left side"),
        ("item,side,estimate,score\n15,right,2,\n", "Write it under Score"),
        ("item,score,assessment\n13,2,id-0000000000\n", "belongs to another assessment"),
        ("item,points\n13,2\n", "no column named 'score'"),
    ],
)
def test_bad_sheet_gets_one_line_and_changes_nothing(assessed, rehabscope, tmp_path, sheet, cause):
    before = (assessed / "assessment.json").read_bytes()
    (tmp_path / "sheet.csv").write_text(sheet)
    (line,) = rehabscope("review", assessed, "--sheet", "sheet.csv", "--examiner", "A", status=1).stderr.splitlines()

    assert cause in line
    assert (assessed / "assessment.json").read_bytes() == before


def test_clips_of_a_visit_share_their_bone_lengths(tmp_path):
    seen, suite = [], rehabscope_local.Suite()
    suite.scoring.score = lambda visit, models: seen.extend(k.bone_lengths_m for k in visit.kinematics) or []
    for movement, share in (("fma_abduction_90", 1), ("fma_flexion_90", 0.3), ("fma_synergies", 0.4)):
        formats.write_tracks(
            tmp_path / f"{movement}_left.csv", [examine(movement, "left", Fault(range_scale=share)).track(Camera())]
        )
    inputs = [named(path, RecordingOptions()) for path in sorted(tmp_path.iterdir())]

    suite.assess_visit(inputs, AssessOptions(), None)
    for each in inputs[:2]:
        suite.assess_visit([each], AssessOptions(), None)

    forearms = [round(lengths[1] / lengths[4], 4) for lengths in seen]
    assert forearms[0] == forearms[1] == forearms[2]
    assert forearms[3] != forearms[4]


def test_ordinary_exercise_gets_a_sheet_only_when_asked(visit):
    def codes(**options):
        path = visit / "fma_abduction_90_left.csv"
        return {
            f.code
            for f in rehabscope_local.assess(path, exercise="shoulder_abduction", side="left", **options).findings
        }

    assert "fma_item" in codes(models=["fma"]) - codes()


def test_a_review_reaches_the_kept_visit_and_assessing_again_does_not_undo_it(visit, rehabscope, tmp_path):
    options = ("--affected", "right", "--patient", "Reviewed", "--recorded-at", "2026-03-02")
    rehabscope("assess", visit, *options, "--out", "out")
    (sheet,) = (tmp_path / "out").rglob("sheet.xlsx")
    fill(sheet, BY_HAND)

    rehabscope("review", sheet, "--examiner", "B")
    rehabscope("assess", visit, *options, "--out", "again")

    (series,) = json.loads(rehabscope("progress", "Reviewed", "--json").stdout)["series"]
    (total,) = (f for f in findings(sheet.parent) if f["exhibits"])
    assert (series["code"], [point["value"] for point in series["points"]]) == ("total", [total["value"]])
