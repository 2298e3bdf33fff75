import csv
from dataclasses import replace

import numpy as np
import pytest

from rehabscope.errors import BadRequest, UnreadableInput
from rehabscope.formats import read_keypoints, write_tracks
from rehabscope.formats.tables import to_number, write_table
from rehabscope.motion import Track
from rehabscope.v1 import Capture, CaptureProblem, KeypointHints


@pytest.fixture
def tracks():
    problem = CaptureProblem(code="cut_short", description='It ends early, at "3 s".', advice="Copy it again.")
    capture = Capture(
        source="blazepose", width_px=1280, height_px=720, cuts_s=[0.05, 0.06, 9], simulated=True, problems=[problem]
    )
    random = np.random.default_rng(0)
    pixels, positions = random.uniform(-50, 1300, (5, 3, 2)), random.normal(size=(5, 3, 3))
    pixels[1, 2] = positions[1, 2] = np.nan
    joints = ("nose", "left_little", "left_little_toe")
    first = Track(capture, joints, np.arange(5) / 29.97, random.random((5, 3)), pixels, positions)
    return [first, replace(first, pixels=pixels[::-1], positions=None)]


@pytest.fixture
def rows(tmp_path, tracks):
    write_tracks(tmp_path / "original.csv", tracks)
    return list(csv.reader((tmp_path / "original.csv").read_text().splitlines()))


def assert_holds(path, tracks):
    for read, written in zip(read_keypoints(path, KeypointHints()), tracks, strict=True):
        assert (read.capture, read.joints) == (written.capture, written.joints)
        np.testing.assert_allclose(read.times, written.times, rtol=1e-14)
        np.testing.assert_allclose(read.pixels, written.pixels, atol=1e-4, rtol=0)
        np.testing.assert_allclose(read.confidence, written.confidence, atol=1e-5)
        if written.positions is None:
            assert read.positions is None
        else:
            np.testing.assert_allclose(read.positions, written.positions, atol=1e-6)


def save(path, rows, **dialect):
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, **dialect).writerows(rows)
    return path


def test_people_and_their_capture_come_back(tmp_path, tracks):
    write_tracks(tmp_path / "out.CSV", tracks)
    assert_holds(tmp_path / "out.CSV", tracks)


def test_sensor_track_comes_back_without_pixels(tmp_path, tracks):
    write_tracks(tmp_path / "out.csv", [replace(tracks[0], capture=Capture(depth_measured=True), pixels=None)])
    [track] = read_keypoints(tmp_path / "out.csv", KeypointHints())
    assert track.pixels is None
    assert track.capture == Capture(depth_measured=True)


def test_sorted_table_with_semicolons_and_decimal_commas_reads_the_same(tmp_path, rows, tracks):
    local = [[cell if to_number(cell) is None else cell.replace(".", ",") for cell in row] for row in rows]
    assert_holds(save(tmp_path / "saved.csv", [["Visit 3"], [], local[0], *local[:0:-1]], delimiter=";"), tracks)


def test_workbook_reads_the_same(tmp_path, rows, tracks):
    typed = [[(cell or None) if to_number(cell) is None else to_number(cell) for cell in row] for row in rows[1:]]
    write_table(tmp_path / "saved.xlsx", rows[0], typed)
    assert_holds(tmp_path / "saved.xlsx", tracks)


@pytest.mark.parametrize(("shown", "width"), [("1,280", 1280), ("1.280", 1280), ("1280.00", 1280), ("2,000", 2000)])
def test_picture_size_survives_a_number_format(tmp_path, rows, shown, width):
    rows[1][rows[0].index("width_px")] = shown
    assert read_keypoints(save(tmp_path / "saved.csv", rows), KeypointHints())[0].capture.width_px == width


@pytest.mark.parametrize(
    ("column", "cell", "message"),
    [
        ("rehabscope_format", "2", "Line 3 is in keypoint format 2"),
        ("nose_x_px", "1,234", "point on line 2 and a comma on line 3"),
        ("nose_x_px", "#REF!", "Line 3 has text"),
        ("nose_confidence", "98765", "drops decimal points"),
        ("time_s", "0", "repeated"),
    ],
)
def test_spoilt_cell_is_refused_with_its_cause(tmp_path, rows, column, cell, message):
    rows[2][rows[0].index(column)] = cell
    with pytest.raises(UnreadableInput, match=message):
        read_keypoints(save(tmp_path / "saved.csv", rows), KeypointHints())


def test_unknown_ending_is_refused(tmp_path, tracks):
    with pytest.raises(BadRequest, match=r"\.csv"):
        write_tracks(tmp_path / "out.json", tracks)
