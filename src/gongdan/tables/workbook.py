"""Rows of xlsx, xls and ods workbooks."""

import zipfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetVisibleEnum,
)

from gongdan.errors import InputError, TooLargeError
from gongdan.tables.cells import Cell, Record, is_blank, plain
from gongdan.tables.header import named_columns

MAX_WORKBOOK_BYTES = 200 << 20
MAX_UNPACKED_BYTES = 2 << 30


def sheet_records(path: Path, sheet: str | None, wanted: Sequence[str]) -> list[Record]:
    return chosen_sheet(path, sheet, wanted)[2]


def chosen_sheet(
    path: Path, sheet: str | None, wanted: Sequence[str]
) -> tuple[str | None, list[str], list[Record]]:
    try:
        check_size(path, MAX_UNPACKED_BYTES)
        with path.open("rb") as file:
            # From the open file, so that the content decides the format and not the extension.
            book = CalamineWorkbook.from_filelike(file)
        visible = [e.name for e in book.sheets_metadata if e.visible == SheetVisibleEnum.Visible]
        if sheet is not None:
            name = _sheet_name(book, sheet, path)
            return name, visible, _records(book, name)
        sheets = {
            entry.name: _records(book, entry.name)
            for entry in book.sheets_metadata
            if entry.visible == SheetVisibleEnum.Visible
        }
    except CalamineError as error:
        raise InputError(
            f"{path} is damaged, locked with a password or not really a workbook ({error}). "
            "Open it in Excel or WPS and save it again as .xlsx."
        ) from error
    filled = {name: records for name, records in sheets.items() if records}
    with_columns = [
        name
        for name, records in filled.items()
        if any(named_columns(cells, wanted) for _, cells in records[:30])
    ]
    if len(with_columns) == 1:
        return with_columns[0], visible, filled[with_columns[0]]
    if len(filled) > 1:
        raise InputError("tables.several_sheets", path=path, sheets=list(filled))
    only = next(iter(filled), None)
    return only, visible, filled.get(only or "", [])


def check_size(path: Path, unpacked: int, name: str = "") -> None:
    too_large = path.stat().st_size > MAX_WORKBOOK_BYTES
    # A file that is no archive is left to its reader.
    with (
        suppress(zipfile.BadZipFile, NotImplementedError, ValueError),
        zipfile.ZipFile(path) as archive,
    ):
        too_large |= sum(entry.file_size for entry in archive.infolist()) > unpacked
    if too_large:
        raise TooLargeError(
            f"{name or path} is past the limit for a workbook: {MAX_WORKBOOK_BYTES >> 20} MB, or "
            f"{unpacked >> 20:,} MB unpacked. Save it as .csv, or split it."
        )


def _sheet_name(book: CalamineWorkbook, sheet: str, path: Path) -> str:
    by_position = {str(position): name for position, name in enumerate(book.sheet_names, 1)}
    names = by_position | {plain(name): name for name in book.sheet_names}
    if plain(sheet) not in names:
        raise InputError(f"{path} has no sheet {sheet}. It has: {', '.join(book.sheet_names)}.")
    return names[plain(sheet)]


def _records(book: CalamineWorkbook, name: str) -> list[Record]:
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        merged = sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        sheet, merged = book.get_sheet_by_name(name, load_merged_cells=False), []
    rows: list[list[Cell]] = [
        [_whole(cell) if type(cell) is float else cell for cell in row]
        for row in sheet.to_python(skip_empty_area=False)
    ]
    # A cell merged down several rows, as categories often are, belongs to each of them.
    for (top, left), (bottom, _) in merged:
        for row in rows[top + 1 : bottom + 1]:
            if left < len(row) and not all(map(is_blank, row)):
                row[left] = rows[top][left]
    return [(number, row) for number, row in enumerate(rows, 1) if not all(map(is_blank, row))]


def _whole(number: float) -> float | int:
    return int(number) if number.is_integer() and abs(number) < 1e21 else number
