from collections import Counter

import numpy as np
import openpyxl
import pytest

from rehabscope.errors import RehabscopeError
from rehabscope_lab import cohort
from rehabscope_lab.importers import read_listing


def test_kimore_has_its_people_scores_and_gaps(kimore):
    assert (len(kimore.people), len(kimore.samples), kimore.scale) == (62, 305, (0, 50))
    assert Counter(kimore.left_out.values()) == {"It has no skeleton.": 5, "It has no score.": 5}
    assert set(kimore.groups.values()) == {"healthy", "back_pain", "parkinson", "stroke"}
    assert all(abs(sum(sample.parts.values()) - sample.label) < 0.7 for sample in kimore.samples)


def test_no_sample_carries_its_files_name(kimore):
    assert {sample.performance.recording.name for sample in kimore.samples} == {""}


@pytest.mark.parametrize("kind", ["uiprmd", "uiprmd-vicon"])
def test_uiprmd_scores_only_the_squat_and_correct_ones_higher(kind, unpacked):
    scored = [entry for entry in read_listing(f"{kind}:{unpacked('uiprmd')}").entries if entry.label is not None]
    assert {entry.options.exercise for entry in scored} == {"squat"}
    correct, wrong = ([e.label for e in scored if e.classes["correctness"] == c] for c in ("correct", "incorrect"))
    assert np.mean(correct) > np.mean(wrong) + 0.03


def test_uiprmd_offsets_become_a_body_that_squats(unpacked):
    squats = cohort.load(f"uiprmd:{unpacked('uiprmd')}")
    assert (len(squats.people), len(squats.samples)) == (10, 180)
    depths = [np.nanmax(sample.performance.kinematics.angles["left_knee_flexion"]) for sample in squats.samples]
    assert 80 < np.median(depths) < 140


def test_irds_left_gestures_move_the_left_arm(unpacked, tmp_path):
    for path in unpacked("irds").glob("10[12]_18_[45]_1_*.txt"):
        (tmp_path / path.name).write_bytes(path.read_bytes())
    samples = cohort.load(f"irds:{tmp_path}").samples
    assert {sample.performance.set.side for sample in samples} == {"left", "right"}
    for sample in samples:
        angles, side = sample.performance.kinematics.angles, sample.performance.set.side
        assert np.nanmax(angles[f"{side}_shoulder_elevation"]) > 80


@pytest.fixture
def manifest(clinic, tmp_path):
    """The clinic's manifest elsewhere, with each line changed."""

    def write(change):
        header, *rows = clinic.read_text().splitlines()
        lines = change([header, *(f"{clinic.parent}/{row}" for row in rows)])
        (tmp_path / "manifest.csv").write_text("\n".join(lines))
        return str(tmp_path / "manifest.csv")

    return write


def with_cell(line, column, value):
    def change(lines):
        cells = lines[line - 1].split(",")
        cells[column] = value
        return [*lines[: line - 1], ",".join(cells), *lines[line:]]

    return change


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (with_cell(4, 0, "gone.mp4"), "Line 4.*gone.mp4"),
        (with_cell(5, 4, "good"), "Line 5.*not a number"),
        (with_cell(5, 4, ""), "Line 5.*empty"),
        (with_cell(6, 4, "51"), "Line 6.*outside the scale"),
        (with_cell(3, 1, ""), "Line 3.*no person"),
        (with_cell(7, 2, "juggling"), "Line 7.*juggling"),
        (lambda lines: [*lines, lines[1].replace(",P0,", ",P99,")], "Line 26.*same recording to another person"),
        (lambda lines: lines[:7], "Line 2.*3 people, and 5 are needed"),
    ],
)
def test_bad_manifest_names_its_row_before_anything_is_measured(change, words, manifest):
    progress = []
    with pytest.raises(RehabscopeError, match=words):
        cohort.load(manifest(change), scale=(0, 50), least_people=5, on_progress=progress.append)
    assert not progress


def test_one_person_in_two_spellings_is_one(manifest):
    assert len({entry.person for entry in read_listing(manifest(with_cell(3, 1, " p0"))).entries}) == 12


def test_workbook_with_a_title_reads_as_the_csv(clinic, tmp_path):
    book = openpyxl.Workbook()
    header, *rows = (line.split(",") for line in clinic.read_text().splitlines())
    for row in (["Our cohort"], [], [name.title() for name in header]):
        book.active.append(row)
    for file, *cells, label, group in rows:
        book.active.append([str(clinic.parent / file), *cells, float(label), group])
    book.save(tmp_path / "cohort.xlsx")
    plain, saved = (read_listing(str(path)).entries for path in (clinic, tmp_path / "cohort.xlsx"))
    assert [(e.path, e.person, e.label) for e in saved] == [(e.path, e.person, e.label) for e in plain]
