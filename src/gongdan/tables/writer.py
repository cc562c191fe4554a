"""Writing a table in the format that its extension names."""

import csv
import datetime
import json
import math
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from gongdan.errors import OutputError
from gongdan.extras import require
from gongdan.files import PathLike, protect_inputs, written_aside
from gongdan.tables.cells import Cell, as_text, escape_formula
from gongdan.tables.parquet import write_parquet

Rows = Iterable[Sequence[Cell]]
Sheets = Mapping[str, tuple[Sequence[str], Rows]]

_EXCEL_ROWS = 1_048_576
_EXCEL_COLUMNS = 16_384
_EXCEL_CELL_CHARACTERS = 32_767
_EXCEL_DIGITS = 15


def check_output(path: Path, *inputs: PathLike | None) -> None:
    """Refuse a bad output path before the work that would fill it."""
    protect_inputs(path, *inputs)
    if path.suffix.lower() not in _WRITERS:
        raise OutputError("tables.unknown_output", path=path, suffixes=list(_WRITERS))
    if path.suffix.lower() == ".parquet":
        require("parquet", "Parquet")


def with_added(columns: Sequence[str], added: Sequence[str]) -> list[str]:
    """The added columns keep their names; an input column of the same name is marked."""
    return [f"{name}_input" if name in added else name for name in columns] + list(added)


def distinct_names(columns: Sequence[str]) -> list[str]:
    """The names, with _ added to each that an earlier one has taken."""
    names: dict[str, None] = {}
    latest: dict[str, str] = {}
    for given in columns:
        name = latest.get(given, given)
        while name in names:
            name += "_"
        names[name], latest[given] = None, name
    return list(names)


def write_table(path: PathLike, columns: Sequence[str], rows: Rows) -> None:
    """Write rows in the format that the extension names: all of them, or no file at all."""
    path = Path(path)
    check_output(path)
    with written_aside(path) as draft:
        _WRITERS[path.suffix.lower()](draft, columns, rows)


def write_workbook(path: PathLike, sheets: Sheets) -> None:
    """Write an .xlsx from `{sheet name: (columns, rows)}`. Names are made legal and distinct."""
    with written_aside(Path(path)) as draft:
        _write_xlsx(draft, sheets)


def write_dicts(path: PathLike, rows: Sequence[Mapping[str, Cell]]) -> None:
    """`write_table` for rows that name their own columns."""
    names = list({name: None for row in rows for name in row})
    write_table(path, names, ([row.get(name) for name in names] for row in rows))


def _write_delimited(path: Path, columns: Sequence[str], rows: Rows, separator: str) -> None:
    # Without the byte-order mark, Excel reads the file in the system's code page.
    with path.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as file:
        writer = csv.writer(file, delimiter=separator)
        writer.writerow(map(_inert, columns))
        writer.writerows(map(_inert, row) for row in rows)


def _inert(cell: Cell) -> Cell:
    if type(cell) is str:
        return escape_formula(cell)
    if type(cell) is bool:
        return "true" if cell else "false"
    return cell if type(cell) in (float, int) else escape_formula(as_text(cell))


def _write_json_lines(path: Path, columns: Sequence[str], rows: Rows) -> None:
    keys = distinct_names(columns)
    encode = json.JSONEncoder(ensure_ascii=False, default=as_text).encode
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
        file.writelines(encode(dict(zip(keys, row, strict=True))) + "\n" for row in rows)


def _write_xlsx(path: Path, sheets: Sheets) -> None:
    import xlsxwriter

    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
        path.open("wb") as file,
        xlsxwriter.Workbook(file, {"constant_memory": True, "tmpdir": scratch}) as book,
    ):
        book.use_zip64()
        for title, (columns, rows) in zip(_sheet_titles(sheets), sheets.values(), strict=True):
            _write_sheet(book, title, columns, rows)


def _sheet_titles(names: Iterable[str]) -> Iterator[str]:
    """Names as Excel takes them: at most 31 characters, some signs barred, and no two alike."""
    taken = {"history"}  # Excel's own
    for name in names:
        legal = re.sub(r"[\[\]:*?/\\\x00-\x1f\ud800-\udfff\ufffe\uffff]", "_", name)
        for copy in count(1):
            ending = f" ({copy})" * (copy > 1)
            units = legal.encode("utf-16-le")[: 2 * (31 - len(ending))]
            title = (units.decode("utf-16-le", "ignore").strip("' ") or "_") + ending
            if title.lower() not in taken:
                break
        taken.add(title.lower())
        yield title


def _write_sheet(book: Any, title: str, columns: Sequence[str], rows: Rows) -> None:
    sheet = book.add_worksheet(title)
    time_formats = {
        datetime.datetime: book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"}),
        datetime.date: book.add_format({"num_format": "yyyy-mm-dd"}),
        datetime.time: book.add_format({"num_format": "hh:mm:ss"}),
        datetime.timedelta: book.add_format({"num_format": "[h]:mm:ss"}),
    }
    whole, bold = book.add_format({"num_format": "0"}), book.add_format({"bold": True})
    sheet.freeze_panes(1, 0)
    sheet.set_column(0, len(columns) - 1, 20)
    for column, name in enumerate(columns):
        sheet.write_string(0, column, name, bold)
    number = 0
    for number, row in enumerate(rows, 1):
        if number >= _EXCEL_ROWS or len(row) > _EXCEL_COLUMNS:
            raise OutputError("tables.past_excel_rows", rows=_EXCEL_ROWS, columns=_EXCEL_COLUMNS)
        for column, cell in enumerate(row):
            kind = type(cell)
            if kind is bool:
                sheet.write_boolean(number, column, cell)
            elif kind is float and math.isfinite(cell):
                sheet.write_number(number, column, cell)
            elif kind is int and abs(cell) < 10**_EXCEL_DIGITS:
                sheet.write_number(number, column, cell, whole)
            elif kind in time_formats and _is_excel_time(cell):
                sheet.write_datetime(number, column, cell, time_formats[kind])
            elif (text := _excel_text(cell)) is None:
                raise OutputError(
                    "tables.past_excel_cell", limit=_EXCEL_CELL_CHARACTERS, row=number
                )
            elif text.startswith("<r>") and text.endswith("</r>"):
                # XlsxWriter would copy such a string into the file as its own markup.
                sheet.write_rich_string(number, column, text[:1], text[1:2], text[2:])
            elif text:
                sheet.write_string(number, column, text)
    sheet.autofilter(0, 0, number, len(columns) - 1)


def _is_excel_time(cell: Cell) -> bool:
    """Excel has no time zones and no dates before 1900, so those are written as text."""
    return getattr(cell, "tzinfo", None) is None and getattr(cell, "year", 1901) > 1900


def _excel_text(cell: Cell) -> str | None:
    """None if it is too long for Excel, which counts an emoji as two characters."""
    text = cell if type(cell) is str else as_text(cell)
    try:
        units = len(text.encode("utf-16-le")) // 2
    except UnicodeError:  # half of an emoji, which a cut-off export leaves
        return _excel_text(text.encode("utf-8", "backslashreplace").decode("utf-8"))
    return text if units <= _EXCEL_CELL_CHARACTERS else None


_WRITERS: dict[str, Callable[[Path, Sequence[str], Rows], None]] = {
    ".xlsx": lambda path, columns, rows: _write_xlsx(path, {"Sheet1": (columns, rows)}),
    ".csv": partial(_write_delimited, separator=","),
    ".tsv": partial(_write_delimited, separator="\t"),
    ".jsonl": _write_json_lines,
    ".parquet": lambda path, columns, rows: write_parquet(path, distinct_names(columns), rows),
}
