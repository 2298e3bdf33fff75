import csv
import subprocess
import sys
from datetime import UTC, datetime

import numpy as np
import openpyxl
import pytest

from rehabscope.errors import BadRequest, UnreadableInput
from rehabscope.formats.manifest import is_manifest, parse_time, read_manifest
from rehabscope.formats.tables import Row, read_table, write_table
from rehabscope.v1 import Conditions, KeypointHints, RecordingOptions

FORMULAS = ["=1+1", "+A1", "-A1", "@SUM(A1)", " =A1", "\t=A1", "a;=A1"]


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        (tmp_path / "list.csv").write_bytes(text.encode(encoding))
        return tmp_path / "list.csv"

    return save


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_table_is_read_past_its_title_and_empty_rows(saved, separator):
    text = '\ufeffWard 3~~\r\n\r\n Subject ID~AGE~Note\r\nZoë~61~"a, b;\nc"\r\n~~\r\nLi~47\r\n'.replace("~", separator)
    assert read_table(saved(text)) == [
        Row(4, {"subject_id": "Zoë", "age": "61", "note": "a, b;\nc"}),
        Row(7, {"subject_id": "Li", "age": "47", "note": ""}),
    ]


def test_users_text_never_becomes_a_formula_in_csv(tmp_path):
    write_table(tmp_path / "out.csv", ["=name", "value"], [[text, np.float32(-1.5)] for text in FORMULAS])
    header, *rows = csv.reader((tmp_path / "out.csv").read_text().splitlines())
    assert header == ["'=name", "value"]
    assert [row[0] for row in rows] == ["'=1+1", "'+A1", "'-A1", "'@SUM(A1)", "' =A1", "\t'=A1", "a;'=A1"]
    assert {row[1] for row in rows} == {"-1.5"}


def test_users_text_never_becomes_a_formula_in_a_workbook(tmp_path):
    write_table(tmp_path / "out.xlsx", ["name", "value"], [{"name": text, "value": np.nan} for text in FORMULAS])
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert [(cell.data_type, cell.value) for cell in sheet["A"][1:]] == [("s", text) for text in FORMULAS]
    assert sheet["B2"].value is None


def test_every_column_of_a_manifest_reaches_its_option(saved, tmp_path):
    path = saved(
        "File;Visit;Patient ID;Affected side;Exercise;Side;Mirrored;Track;Person;Recorded at;Load;Help;Posture;"
        "Frame rate;Picture size;Layout\n"
        "clips\\a.zip;2;007;R;Arm curl;Left;TRUE;2;Anna;31.01.2024 14:30;1,5 kg;none;Sitting;29,97;1280x720;BODY_25\n"
    )
    [row] = read_manifest(path)
    assert (row.line, row.path) == (2, tmp_path / "clips" / "a.zip")
    assert (row.visit, row.patient, row.affected_side) == ("2", "007", "right")
    assert row.options == RecordingOptions(
        name="a.zip",
        exercise="arm_curl",
        side="left",
        mirrored=True,
        person=2,
        recorded_at=datetime(2024, 1, 31, 14, 30, tzinfo=UTC),
        conditions=Conditions(load="1,5 kg", help="none", posture="sitting"),
        hints=KeypointHints(frame_rate_hz=29.97, width_px=1280, height_px=720, layout="body_25"),
    )


def test_a_list_of_files_is_a_manifest_even_if_they_are_missing(saved):
    path = saved("My clips\nfile\na.mp4\nb.mp4\n")
    assert is_manifest(path)
    assert [(row.line, row.options.name) for row in read_manifest(path)] == [(3, "a.mp4"), (4, "b.mp4")]


def test_workbooks_dates_are_read_from_the_sheet_that_lists_files(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read this first"])
    sheet = book.create_sheet()
    sheet.append(["file", "recorded_at", "track"])
    sheet.append(["a.mp4", datetime(2024, 2, 1), 2])
    book.save(tmp_path / "list.xlsx")
    assert is_manifest(tmp_path / "list.xlsx")
    [row] = read_manifest(tmp_path / "list.xlsx")
    assert (row.options.recorded_at.ToDatetime(), row.options.person) == (datetime(2024, 2, 1), 2)


@pytest.mark.parametrize("header", ["1,2,3", ",".join(["file", *(f"{axis}{n}" for n in range(33) for axis in "xy")])])
def test_keypoint_table_is_no_manifest(saved, header):
    assert not is_manifest(saved(header))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("file,side\na.mp4,left\nb.mp4,up", "Line 3 .* 'side'"),
        ("file,side\n,left", "Line 2 .* no file"),
        ("file,track\na.mp4,0", "Count from 1"),
        ("file,recorded_at\na.mp4,01/02/2024", "Line 2 .* ambiguous"),
        ("file,mirored\na.mp4,yes", "'mirrored' misspelt"),
        ("file,side,Side\na.mp4,left,right", "same name"),
        ("file,load\na.mp4,1,5", "Line 2 has more cells"),
        ('file,load\na.mp4,"1 kg\nb.mp4,2 kg', "quotation mark"),
        ("file\nZoë.mp4", "CSV UTF-8"),
        ("clip,side\na.mp4,left", "no column named 'file'"),
        ("file,side", "no recordings"),
    ],
)
def test_faulty_manifest_is_refused_with_its_cause(saved, text, message):
    with pytest.raises(UnreadableInput, match=message):
        read_manifest(saved(text, "cp1252"))


@pytest.mark.parametrize(
    ("text", "iso"),
    [
        ("2024-02-01", "2024-02-01T00:00Z"),
        ("20240201", "2024-02-01T00:00Z"),
        ("2024-02-01T09:05:00+01:00", "2024-02-01T08:05Z"),
        ("2024-02-01 09:05:00-05:00", "2024-02-01T14:05Z"),
        ("2024/2/1 9:05", "2024-02-01T09:05Z"),
        ("13/02/2024", "2024-02-13T00:00Z"),
        ("2/13/2024 12:05 AM", "2024-02-13T00:05Z"),
        ("02.02.2024", "2024-02-02T00:00Z"),
        ("1 Feb 2024", "2024-02-01T00:00Z"),
        ("Thursday, February 1st, 2024, 2:30 pm", "2024-02-01T14:30Z"),
    ],
)
def test_filming_time_is_read_as_typed(text, iso):
    assert parse_time(text) == datetime.fromisoformat(iso)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("01/02/2024", "day or the month"),
        ("13/02/24", "four digits"),
        ("2024-02-30", "not a date"),
        ("45323", "not a date"),
        ("0024-02-01", "year cannot be right"),
    ],
)
def test_ambiguous_or_impossible_date_is_refused(text, cause):
    with pytest.raises(BadRequest, match=cause):
        parse_time(text)


def test_importing_the_package_loads_no_heavy_library():
    script = "import sys, rehabscope.formats; print({'numpy', 'google.protobuf', 'openpyxl'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
