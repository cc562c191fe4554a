"""Writing .xlsx workbooks of plain sheets: a bold, frozen header with a filter over rows of values.

The XML is made a column of a batch at a time, which is ten times as quick as a library's call for
each cell. Text is always an inline string, so it never becomes a formula, a link or a number.
"""

import datetime
import math
import re
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import count, islice, zip_longest
from pathlib import Path
from typing import IO, Any

from gongdan.errors import OutputError
from gongdan.tables.cells import Cell, as_text

Rows = Iterable[Sequence[Cell]]
Sheets = Mapping[str, tuple[Sequence[str], Rows]]

_EXCEL_ROWS = 1_048_576
_EXCEL_COLUMNS = 16_384
_EXCEL_CELL_CHARACTERS = 32_767
_EXCEL_WHOLE_NUMBERS = 10**15
_EPOCH, _DAY = datetime.datetime(1899, 12, 30), datetime.timedelta(days=1)
_BATCH_CELLS = 16_384
_BYTES_IN_MEMORY = 64 << 20

# Excel writes what XML cannot hold as _x001F_, so text that looks like that is escaped too.
_BARRED = "\x00-\x08\x0b-\x1f\ufffe\uffff"
_CODED = re.compile(f"[{_BARRED}]|_(?=x[0-9A-Fa-f]{{4}}[_{_BARRED}])")
_SPECIAL = re.compile(f"[&<>_\ud800-\udfff{_BARRED}]")

# A cell is `<c r="B2`, and then its ending. The styles' numbers are places in `_STYLES`.
_BLANK, _YES_NO = '"/>', ('" t="b"><v>0</v></c>', '" t="b"><v>1</v></c>')
_BOLD, _WHOLE, _DATE_TIME, _DATE, _TIME, _DURATION = range(1, 7)
_TIME_FORMATS = ("yyyy-mm-dd hh:mm:ss", "yyyy-mm-dd", "hh:mm:ss", "[h]:mm:ss")

_DECLARATION = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f'xmlns="{_SCHEMAS}/spreadsheetml/2006/main"'
_RELATIONS = f"{_SCHEMAS}/officeDocument/2006/relationships"
_FONT = '<sz val="11"/><name val="Calibri"/><family val="2"/>'
_STYLES = "".join(
    [
        f'<styleSheet {_MAIN}><numFmts count="4">',
        *(f'<numFmt numFmtId="{n}" formatCode="{f}"/>' for n, f in enumerate(_TIME_FORMATS, 164)),
        f'</numFmts><fonts count="2"><font>{_FONT}</font><font><b/>{_FONT}</font></fonts>',
        '<fills count="2"><fill><patternFill patternType="none"/></fill>',
        '<fill><patternFill patternType="gray125"/></fill></fills>',
        '<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>',
        '<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/>',
        '</cellStyleXfs><cellXfs count="7">',
        *(
            f'<xf numFmtId="{shown}" fontId="{font}" fillId="0" borderId="0" xfId="0"'
            f' applyNumberFormat="{min(shown, 1)}" applyFont="{font}"/>'
            for shown, font in [(0, 0), (0, 1), (1, 0), (164, 0), (165, 0), (166, 0), (167, 0)]
        ),
        '</cellXfs><cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/>',
        "</cellStyles></styleSheet>",
    ]
)


def write_xlsx(path: Path, sheets: Sheets) -> None:
    """Write `{sheet name: (columns, rows)}`. Names are made legal and distinct."""
    sheets = sheets or {"Sheet1": ([], [])}
    parts = [f"worksheets/sheet{number}.xml" for number in range(1, len(sheets) + 1)]
    # Stronger compression takes three times as long, for a file a fifth smaller.
    with (
        path.open("wb") as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        for name, content in _package(parts).items():
            archive.writestr(name, _DECLARATION + content)
        corners = [
            _write_sheet(archive, f"xl/{part}", *sheet)
            for part, sheet in zip(parts, sheets.values(), strict=True)
        ]
        archive.writestr("xl/workbook.xml", _DECLARATION + _workbook(sheets, corners))


def column_letters(place: int) -> str:
    """A for column 0, and AA for column 26."""
    return (column_letters(place // 26 - 1) if place >= 26 else "") + chr(65 + place % 26)


def _package(sheets: list[str]) -> dict[str, str]:
    """The parts that say what the archive holds, and the styles."""

    def links(targets: list[tuple[str, str]]) -> str:
        listed = "".join(
            f'<Relationship Id="rId{number}" Type="{_RELATIONS}/{kind}" Target="{part}"/>'
            for number, (part, kind) in enumerate(targets, 1)
        )
        schema = f"{_SCHEMAS}/package/2006/relationships"
        return f'<Relationships xmlns="{schema}">{listed}</Relationships>'

    parts = [*((sheet, "worksheet") for sheet in sheets), ("styles.xml", "styles")]
    media = "application/vnd.openxmlformats"
    types = "".join(
        f'<Override PartName="/xl/{part}"'
        f' ContentType="{media}-officedocument.spreadsheetml.{kind}+xml"/>'
        for part, kind in [("workbook.xml", "sheet.main"), *parts]
    )
    return {
        "[Content_Types].xml": f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
        f'<Default Extension="rels" ContentType="{media}-package.relationships+xml"/>'
        f'<Default Extension="xml" ContentType="application/xml"/>{types}</Types>',
        "_rels/.rels": links([("xl/workbook.xml", "officeDocument")]),
        "xl/_rels/workbook.xml.rels": links(parts),
        "xl/styles.xml": _STYLES,
    }


def _workbook(names: Iterable[str], corners: list[tuple[str, int]]) -> str:
    sheets = filters = ""
    for place, (title, (letters, row)) in enumerate(zip(_titles(names), corners, strict=True)):
        title = _escaped(title).replace('"', "&quot;")
        sheets += f'<sheet name="{title}" sheetId="{place + 1}" r:id="rId{place + 1}"/>'
        area = "'" + title.replace("'", "''") + f"'!$A$1:${letters}${row}"
        filters += f'<definedName name="_xlnm._FilterDatabase" localSheetId="{place}" hidden="1">'
        filters += f"{area}</definedName>"
    return (
        f'<workbook {_MAIN} xmlns:r="{_RELATIONS}"><bookViews><workbookView/></bookViews>'
        f"<sheets>{sheets}</sheets><definedNames>{filters}</definedNames></workbook>"
    )


def _titles(names: Iterable[str]) -> Iterator[str]:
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


def _write_sheet(
    archive: zipfile.ZipFile, part: str, columns: Sequence[str], rows: Rows
) -> tuple[str, int]:
    """Returns the sheet's last column and row."""
    # The sheet's extent comes before its rows, and only a known size can do without ZIP64,
    # which older programs cannot open.
    with tempfile.SpooledTemporaryFile(_BYTES_IN_MEMORY) as body:
        width, height = _write_rows(body, columns, iter(rows))
        last = column_letters(width - 1)
        area, selected = f"A1:{last}{height}", int(part.endswith("sheet1.xml"))
        opening = (
            f'{_DECLARATION}<worksheet {_MAIN}><dimension ref="{area}"/><sheetViews>'
            f'<sheetView tabSelected="{selected}" workbookViewId="0">'
            '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>'
            '<selection pane="bottomLeft"/></sheetView></sheetViews>'
            '<sheetFormatPr defaultRowHeight="15"/><cols>'
            f'<col min="1" max="{width}" width="20.7109375" customWidth="1"/></cols><sheetData>'
        )
        body.write(f'</sheetData><autoFilter ref="{area}"/></worksheet>'.encode())
        with archive.open(part, "w", force_zip64=body.tell() > 0.95 * zipfile.ZIP64_LIMIT) as file:
            file.write(opening.encode())
            body.seek(0)
            shutil.copyfileobj(body, file, 1 << 20)
    return last, height


def _write_rows(
    body: IO[bytes], columns: Sequence[str], rows: Iterator[Sequence[Cell]]
) -> tuple[int, int]:
    """Returns how many columns and rows there are."""
    width, height = max(len(columns), 1), 1
    _check_extent(width, height)
    body.write(_rows_xml([[f'" s="{_BOLD}{_text(name, 0)}'] for name in columns], 1, 1))
    while batch := list(islice(rows, max(_BATCH_CELLS // width, 16))):
        width = max(width, max(map(len, batch)))
        _check_extent(width, height + len(batch))
        endings = [_endings(cells, height) for cells in zip_longest(*batch)]
        body.write(_rows_xml(endings, height + 1, len(batch)))
        height += len(batch)
    return width, height


def _check_extent(width: int, height: int) -> None:
    if height > _EXCEL_ROWS or width > _EXCEL_COLUMNS:
        raise OutputError("tables.past_excel_rows", rows=_EXCEL_ROWS, columns=_EXCEL_COLUMNS)


def _rows_xml(endings: list[list[str]], first: int, height: int) -> bytes:
    """Rows from number `first`, from the endings of each column's cells."""
    numbers = [*map(str, range(first, first + height))]
    columns = [['<row r="'] * height, numbers, ['">'] * height]
    for place, own in enumerate(endings):
        if own.count(_BLANK) < height:
            columns += [f'<c r="{column_letters(place)}'] * height, numbers, own
    pieces = ["</row>"] * (height * (len(columns) + 1))
    for place, column in enumerate(columns):
        pieces[place :: len(columns) + 1] = column
    return "".join(pieces).encode()


def _endings(cells: Sequence[Any], first: int) -> list[str]:
    """The endings of a column's cells. `first` numbers the first of them for an error."""
    kinds = set(map(type, cells))
    if kinds == {str} and _are_plain(cells):
        return [f'" t="inlineStr"><is><t>{c}</t></is></c>' if c else _BLANK for c in cells]
    return [
        _ENDING_OF.get(type(cell), _text)(cell, number) for number, cell in enumerate(cells, first)
    ]


def _are_plain(texts: Sequence[str]) -> bool:
    short = 2 * max(map(len, texts)) <= _EXCEL_CELL_CHARACTERS
    return short and not _SPECIAL.search("".join(texts)) and (*map(str.strip, texts),) == texts


def _text(cell: Cell, row: int) -> str:
    text = cell if type(cell) is str else as_text(cell)
    if special := _SPECIAL.search(text):
        # A cut-off export leaves half of an emoji.
        text = text.encode("utf-8", "backslashreplace").decode("utf-8")
    # Excel counts an emoji as two characters.
    limit = _EXCEL_CELL_CHARACTERS
    if 2 * len(text) > limit and len(text.encode("utf-16-le")) > 2 * limit:
        raise OutputError("tables.past_excel_cell", limit=limit, row=row)
    text = _escaped(text) if special else text
    return f'" t="inlineStr"><is><t xml:space="preserve">{text}</t></is></c>' if text else _BLANK


def _escaped(text: str) -> str:
    coded = _CODED.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
    return coded.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _whole(cell: int, row: int) -> str:
    exact = abs(cell) < _EXCEL_WHOLE_NUMBERS
    return f'" s="{_WHOLE}"><v>{cell}</v></c>' if exact else _text(cell, row)


def _decimal(cell: float, row: int) -> str:
    return f'"><v>{cell!r}</v></c>' if math.isfinite(cell) else _text(cell, row)


# Excel has no time zones and no dates before 1900, so those are written as text.


def _date_time(cell: datetime.datetime, row: int) -> str:
    if cell.tzinfo or cell.year <= 1900:
        return _text(cell, row)
    return f'" s="{_DATE_TIME}"><v>{(cell - _EPOCH) / _DAY!r}</v></c>'


def _date(cell: datetime.date, row: int) -> str:
    days = cell.toordinal() - _EPOCH.toordinal()
    return f'" s="{_DATE}"><v>{days}</v></c>' if cell.year > 1900 else _text(cell, row)


def _time(cell: datetime.time, row: int) -> str:
    if cell.tzinfo:
        return _text(cell, row)
    return f'" s="{_TIME}"><v>{(datetime.datetime.combine(_EPOCH, cell) - _EPOCH) / _DAY!r}</v></c>'


_ENDING_OF: dict[type, Callable[[Any, int], str]] = {
    type(None): lambda _, row: _BLANK,
    bool: lambda cell, row: _YES_NO[cell],
    int: _whole,
    float: _decimal,
    datetime.datetime: _date_time,
    datetime.date: _date,
    datetime.time: _time,
    datetime.timedelta: lambda cell, row: f'" s="{_DURATION}"><v>{cell / _DAY!r}</v></c>',
}
