"""Rows of .xlsx, .xlsb, .xls, .et and .ods workbooks, through calamine."""

import struct
import zipfile
import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from decimal import Decimal
from operator import itemgetter
from pathlib import Path
from xml.etree.ElementTree import ParseError

from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from gongdan.errors import GongdanError, InputError, TooLargeError
from gongdan.tables.binary_scan import scan_xls, scan_xlsb
from gongdan.tables.cells import Cell, Record, is_blank
from gongdan.tables.extent import Position, SheetScan, check_extent, zero_padded
from gongdan.tables.xml_scan import XlsxScan, scan_ods

MAX_WORKBOOK_BYTES = 200 << 20
MAX_UNPACKED_BYTES = 2 << 30
_EXACT_WHOLE_NUMBERS = 2**53
_DAMAGE = (
    *(CalamineError, zipfile.BadZipFile, zlib.error, EOFError, ParseError, struct.error),
    *(LookupError, ValueError, RuntimeError, OSError),
)


class Workbook:
    """An open workbook. Its content decides its format, and not its extension."""

    def __init__(self, path: Path, archive: zipfile.ZipFile | None) -> None:
        entries, self._path, self._xlsx = archive.namelist() if archive else [], path, None
        if archive is None:
            scans = scan_xls(path)
        elif "content.xml" in entries:
            scans = scan_ods(archive)
        elif "xl/workbook.bin" in entries:
            scans = scan_xlsb(archive)
        else:
            scans, self._xlsx = [], XlsxScan(path, archive)
        check_extent(path, [(s.height, s.width) for s in scans], sum(s.cells for s in scans))
        with path.open("rb") as file:
            self._book = CalamineWorkbook.from_filelike(file)
        self._scans = dict(zip(self._book.sheet_names, scans, strict=False))
        sheets = [s for s in self._book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
        self.names = self._book.sheet_names
        self.visible = [s.name for s in sheets if s.visible == SheetVisibleEnum.Visible]
        self.hidden = [s.name for s in sheets if s.visible != SheetVisibleEnum.Visible]

    def records(self, name: str) -> list[Record]:
        """A sheet's filled rows, all of one width. A chart has none."""
        if name not in self.visible and name not in self.hidden:
            return []
        book, scan = self._book, self._scans.get(name, SheetScan())
        numbers: Sequence[int] = range(2**32)
        columns: Sequence[int] = numbers
        if self._xlsx:
            if compacted := self._xlsx.compacted(name):
                book, numbers, columns = (
                    CalamineWorkbook.from_filelike(compacted[0]),
                    *compacted[1:],
                )
            scan.formats = self._xlsx.formats(name)
        try:
            sheet = book.get_sheet_by_name(name, load_merged_cells=True)
            merged = sheet.merged_cell_ranges
        except MergedCellsNotSupported:
            sheet, merged = book.get_sheet_by_name(name, load_merged_cells=False), scan.merged
        rows: list[list[Cell]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
        for place in range(len(rows[0]) if rows else 0):
            if {float, CellError}.isdisjoint(map(type, map(itemgetter(place), rows))):
                continue
            for row in rows:
                if type(cell := row[place]) is float:
                    row[place] = whole_number(cell)
                elif type(cell) is CellError:
                    row[place] = cell.value

        def located(position: Position) -> tuple[list[Cell], int] | None:
            row, column = bisect_left(numbers, position[0]), bisect_left(columns, position[1])
            inside = row < len(rows) and column < len(rows[row])
            return (
                (rows[row], column)
                if inside and (numbers[row], columns[column]) == position
                else None
            )

        for position in (*scan.formats, *scan.shown):
            if found := located(position):
                row, place = found
                row[place] = scan.shown.get(position) or _shown(row[place], scan.formats[position])
        filled = [
            (number + 1, row)
            for number, row in zip(numbers, rows, strict=False)
            if (row and (type(row[0]) is not str or row[0].strip())) or _is_filled(row)
        ]
        # A cell merged down several rows, as categories often are, belongs to each of them.
        room, kept = len(filled) * sheet.total_width + len(filled), [n for n, _ in filled]
        for (top, left), (bottom, _) in merged:
            if found := located((top, left)):
                below = filled[bisect_right(kept, top + 1) : bisect_right(kept, bottom + 1)]
                if (room := room - len(below)) < 0:
                    raise InputError("tables.merges_overlap", path=self._path, sheet=name)
                for _, row in below:
                    row[found[1]] = found[0][found[1]]
        return filled


@contextmanager
def open_workbook(path: Path) -> Iterator[Workbook]:
    """The workbook at `path`. Damage found while it is open becomes an `InputError`."""
    check_size(path, MAX_UNPACKED_BYTES)
    with path.open("rb") as file, ExitStack() as stack:
        try:
            is_archive = file.read(2) == b"PK"
            yield Workbook(path, stack.enter_context(zipfile.ZipFile(file)) if is_archive else None)
        except GongdanError:
            raise
        except _DAMAGE as error:
            raise InputError("tables.damaged", path=path, cause=error) from error


def check_size(path: Path, unpacked: int, name: str = "") -> None:
    """Refuse a workbook past the limit, or an archive of more than `unpacked` bytes."""
    too_large = path.stat().st_size > MAX_WORKBOOK_BYTES
    # A file that is no archive is left to its reader.
    with (
        suppress(zipfile.BadZipFile, NotImplementedError, ValueError),
        zipfile.ZipFile(path) as archive,
    ):
        too_large |= sum(entry.file_size for entry in archive.infolist()) > unpacked
    if too_large:
        limits = {"limit": MAX_WORKBOOK_BYTES >> 20, "unpacked": unpacked >> 20}
        raise TooLargeError("tables.workbook_too_large", path=name or path, **limits)


def whole_number(number: float) -> float | int:
    """A whole number as an int, with the digits that a spreadsheet shows and no invented ones."""
    if not number.is_integer() or abs(number) >= 1e30:
        return number
    return int(number) if abs(number) < _EXACT_WHOLE_NUMBERS else int(Decimal(repr(number)))


def _shown(cell: Cell, code: str) -> Cell:
    padded = zero_padded(cell, code) if type(cell) is int else None
    return padded if padded and padded != str(cell) else cell


def _is_filled(row: list[Cell]) -> bool:
    return row.count("") < len(row) and not all(map(is_blank, row))
