"""Written workbooks, as two independent readers see them."""

import datetime
import zipfile
from xml.etree import ElementTree

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

from gongdan.errors import OutputError
from gongdan.tables.writer import write_table, write_workbook

AWKWARD = [
    "_x0041_",
    "_x0041",
    "_",
    "\x01",
    "\r",
    "\n",
    " ",
    "&",
    "<r>",
    "]]>",
    "=",
    "😀",
    "\uffff",
]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.lists(st.sampled_from(AWKWARD) | st.text(max_size=3)).map("".join), min_size=1))
def test_any_text_comes_back(tmp_path_factory, texts):
    path = tmp_path_factory.mktemp("book") / "texts.xlsx"
    write_table(path, ["text", "row"], [[text, row] for row, text in enumerate(texts)])
    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            ElementTree.fromstring(archive.read(name))
    with CalamineWorkbook.from_path(path) as book:
        sheet = book.get_sheet_by_index(0, load_merged_cells=False)
        assert [row[0] for row in sheet.to_python()[1:]] == texts


def test_every_kind_of_value_keeps_its_kind_across_batches(tmp_path):
    values = [
        *("=1+1", "007", None, True, False, 0, -12, 999_999_999_999_999, 0.1 + 0.2, 1e-300),
        *(datetime.datetime(2024, 2, 29, 23, 59, 59), datetime.time(8, 30)),
        datetime.timedelta(hours=30),
    ]
    rows = [[values[row % len(values)], f"第{row}行", *[None] * 26, row] for row in range(1500)]
    write_table(tmp_path / "values.xlsx", [f"c{place}" for place in range(29)], rows)
    sheet = openpyxl.load_workbook(tmp_path / "values.xlsx").active
    found = [[*row] for row in sheet.iter_rows(min_row=2, values_only=True)]
    assert found == rows
    assert [type(row[0]) for row in found] == [type(row[0]) for row in rows]
    assert sheet["A2"].data_type == "s"
    assert (sheet.freeze_panes, sheet.auto_filter.ref) == ("A2", "A1:AC1501")
    assert sheet["A1"].font.b and not sheet["A2"].font.b


def test_sheets_may_be_empty_or_ragged_and_have_any_name(tmp_path):
    sheets = {"甲&\"乙's<": (["a", ""], [[1], [], [2, 3, 4]]), "空": (["a"], []), "无列": ([], [])}
    write_workbook(tmp_path / "book.xlsx", sheets)
    book = openpyxl.load_workbook(tmp_path / "book.xlsx")
    assert book.sheetnames == list(sheets)
    assert [*book.worksheets[0].values][1:] == [(1, None, None), (None,) * 3, (2, 3, 4)]
    assert [*book["空"].values] == [("a",)]


def test_a_cell_past_the_limit_is_named_by_its_row(tmp_path):
    rows = [["短"]] * 20_000 + [["长" * 32_768]]
    with pytest.raises(OutputError) as refusal:
        write_table(tmp_path / "long.xlsx", ["text"], rows)
    assert refusal.value.message.values["row"] == 20_001
    assert not list(tmp_path.iterdir())
