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
from gongdan.tables.cells import Cell, as_text
from gongdan.tables.parquet import write_parquet

Rows = Iterable[Sequence[Cell]]
Sheets = Mapping[str, tuple[Sequence[str], Rows]]

_EXCEL_ROWS = 1_048_576
_EXCEL_COLUMNS = 16_384
_EXCEL_CELL_CHARACTERS = 32_767
_EXCEL_DIGITS = 15
_FORMULA_SIGNS = "=+-@＝＋－＠"
_FORMULA_STARTS = frozenset(_FORMULA_SIGNS + " \t\r\n")
_FORMULA = re.compile(rf"\s*(?![+-]?[\d.]*\s*\Z)[{re.escape(_FORMULA_SIGNS)}]")


def check_output(path: Path, *inputs: PathLike | None) -> None:
    """Refuse a bad output path before the work that would fill it."""
    protect_inputs(path, *inputs)
    if path.suffix.lower() not in _WRITERS:
        raise OutputError(f"Cannot write {path}. End its name in {', '.join(_WRITERS)}.")
    if path.suffix.lower() == ".parquet":
        require("parquet", "Writing Parquet")


def with_added(columns: Sequence[str], added: Sequence[str]) -> list[str]:
    """The added columns keep their names; an input column of the same name is marked."""
    return [f"{name}_input" if name in added else name for name in columns] + list(added)


def distinct_names(columns: Sequence[str]) -> list[str]:
    names: list[str] = []
    for name in columns:
        while name in names:
            name += "_"
        names.append(name)
    return names


def write_table(path: PathLike, columns: Sequence[str], rows: Rows) -> None:
    path = Path(path)
    check_output(path)
    with written_aside(path) as draft:
        _WRITERS[path.suffix.lower()](draft, columns, rows)


def write_workbook(path: PathLike, sheets: Sheets) -> None:
    """Write an .xlsx from `{sheet name: (columns, rows)}`. Names are made legal and distinct."""
    with written_aside(Path(path)) as draft:
        _write_xlsx(draft, sheets)


def write_dicts(path: PathLike, rows: Sequence[Mapping[str, Cell]]) -> None:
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
        return f"'{cell}" if cell[:1] in _FORMULA_STARTS and _FORMULA.match(cell) else cell
    if type(cell) is bool:
        return "true" if cell else "false"
    return cell if type(cell) is float else as_text(cell)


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
            raise _past_excel(f"{_EXCEL_ROWS:,} rows or {_EXCEL_COLUMNS:,} columns")
        for column, cell in enumerate(row):
            kind = type(cell)
            if kind is bool:
                sheet.write_boolean(number, column, cell)
            elif kind is float and math.isfinite(cell):
                sheet.write_number(number, column, cell)
            elif kind is int and abs(cell) < 10**_EXCEL_DIGITS:
                sheet.write_number(number, column, cell, whole)
            elif kind in time_formats:
                sheet.write_datetime(number, column, cell, time_formats[kind])
            elif len(text := as_text(cell)) > _EXCEL_CELL_CHARACTERS:
                raise _past_excel(f"{_EXCEL_CELL_CHARACTERS:,} characters in row {number}")
            elif text.startswith("<r>") and text.endswith("</r>"):
                # XlsxWriter would copy such a string into the file as its own markup.
                sheet.write_rich_string(number, column, text[:1], text[1:2], text[2:])
            elif text:
                sheet.write_string(number, column, text)
    sheet.autofilter(0, 0, number, len(columns) - 1)


def _past_excel(limit: str) -> OutputError:
    return OutputError(f"The result passes Excel's limit of {limit}. Write .csv or .jsonl instead.")


_WRITERS: dict[str, Callable[[Path, Sequence[str], Rows], None]] = {
    ".xlsx": lambda path, columns, rows: _write_xlsx(path, {"Sheet1": (columns, rows)}),
    ".csv": partial(_write_delimited, separator=","),
    ".tsv": partial(_write_delimited, separator="\t"),
    ".jsonl": _write_json_lines,
    ".parquet": lambda path, columns, rows: write_parquet(path, distinct_names(columns), rows),
}
