"""Sheets that systems export as a web page or as Excel 2003 XML, often under the name .xls."""

import email
import re
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

from gongdan.errors import InputError
from gongdan.tables.cells import Cell, Record, is_blank
from gongdan.tables.delimited import decoded
from gongdan.tables.extent import check_extent
from gongdan.tables.workbook import whole_number

_OPENING = re.compile(r"\s*+(?:<[!?a-z]|mime-version:)", re.IGNORECASE)
_EXCEL = "{urn:schemas-microsoft-com:office:spreadsheet}"
_LINE_BREAKS = {"br", "p", "div", "li"}


def is_markup(opening: bytes) -> bool:
    """Whether a file's first bytes are those of HTML, XML or a one-file web page."""
    return bool(_OPENING.match(opening.decode("ascii", "ignore").replace("\0", "")))


def markup_sheets(path: Path, encoding: str | None) -> tuple[dict[str, list[Record]], list[str]]:
    """The filled rows of each sheet or table by name, and the names of the hidden ones."""
    content = path.read_bytes()
    if content.lstrip()[:5].lower() == b"mime-":
        parts = email.message_from_bytes(content).walk()
        pages = (p.get_payload(decode=True) for p in parts if p.get_content_type() == "text/html")
        content = b"".join(page for page in pages if isinstance(page, bytes))
    text = decoded(content, path, encoding).lstrip("\ufeff \t\r\n")
    if re.search(r"<(?:\w{1,20}:)?Workbook[\s>]", text[:4096]):
        return _excel_sheets(text, path)
    page = _Page(path)
    page.feed(text)
    if page.open_tables or not page.tables:
        raise InputError("tables.cut_short" if page.tables else "tables.no_table", path=path)
    return {str(n): table.records() for n, table in enumerate(page.tables, 1)}, []


class _SpannedCells:
    """Rows whose cells may span several rows and columns. Each row spanned gets the value."""

    def __init__(self, path: Path) -> None:
        self._path, self._rows = path, list[Record]()
        self._above: dict[int, tuple[int, int, Cell]] = {}  # a span's last row, width and value
        self._width = self._cells = 0

    def add_row(self, number: int | None = None) -> None:
        self._rows.append((number or (self._rows[-1][0] + 1 if self._rows else 1), []))

    def add_cell(self, value: Cell, across: int, down: int, column: int | None = None) -> None:
        if not self._rows:
            self.add_row()
        number, row = self._rows[-1]
        self._cells += 1
        if (reach := (column or len(row)) + across) > self._width:
            self._width = reach
            self._check()
        while (carried := self._carried(len(row))) or len(row) < (column or 0):
            if column is not None and len(row) >= column:
                break
            row += carried or [""]
        if down > 1:
            self._above[len(row)] = (number + down - 1, across, value)
        row += [value] + [""] * (across - 1)
        if len(row) * len(self._rows) > 20 * self._cells:
            self._width = max(self._width, len(row))
            self._check()

    def end_row(self) -> None:
        if not (self._rows and self._above):
            return
        number, row = self._rows[-1]
        self._check()
        if not all(map(is_blank, row)):
            last = max(self._above)
            while len(row) <= last:
                row += self._carried(len(row)) or [""]
        self._above = {c: span for c, span in self._above.items() if span[0] > number}

    def records(self) -> list[Record]:
        rows = [(number, row) for number, row in self._rows if not all(map(is_blank, row))]
        self._width = width = max((len(row) for _, row in rows), default=0)
        self._check()
        return [(number, row + [""] * (width - len(row))) for number, row in rows]

    def _carried(self, column: int) -> list[Cell]:
        last, across, value = self._above.get(column, (0, 0, ""))
        return [value] + [""] * (across - 1) if last >= self._rows[-1][0] else []

    def _check(self) -> None:
        check_extent(self._path, [(len(self._rows), self._width)], self._cells)


class _Page(HTMLParser):
    """Collects a page's tables. End tags of rows and cells may be left out, as HTML allows."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path, self._hidden = path, False
        self.tables: list[_SpannedCells] = []
        self.open_tables: list[_SpannedCells] = []
        self._cell: tuple[list[str], int, int] | None = None

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._hidden = tag in ("script", "style")
        if tag in ("table", "tr", "td", "th"):
            self._end_cell()
        if tag == "table":
            self.tables.append(_SpannedCells(self._path))
            self.open_tables.append(self.tables[-1])
        elif tag == "tr" and self.open_tables:
            self.open_tables[-1].end_row()
            self.open_tables[-1].add_row()
        elif tag in ("td", "th") and self.open_tables:
            given = dict(attrs)
            self._cell = [], _count(given.get("colspan")) or 1, _count(given.get("rowspan")) or 1
        elif tag in _LINE_BREAKS and self._cell:
            self._cell[0].append("\n")

    def handle_endtag(self, tag: str) -> None:
        self._hidden = False
        if tag in ("table", "tr", "td", "th"):
            self._end_cell()
        if tag == "table" and self.open_tables:
            self.open_tables.pop().end_row()

    def handle_data(self, data: str) -> None:
        if self._cell and not self._hidden:
            self._cell[0].append(re.sub(r"[ \t\r\n]++", " ", data).replace("\xa0", " "))

    def _end_cell(self) -> None:
        if self._cell:
            pieces, across, down = self._cell
            text = "\n".join(line.strip() for line in "".join(pieces).split("\n")).strip()
            self.open_tables[-1].add_cell(text, across, down)
            self._cell = None


def _excel_sheets(text: str, path: Path) -> tuple[dict[str, list[Record]], list[str]]:
    try:
        root = ElementTree.fromstring(text)
    except ElementTree.ParseError as error:
        raise InputError("tables.damaged", path=path, cause=error) from error
    sheets, hidden = {}, []
    for number, sheet in enumerate(root.iter(f"{_EXCEL}Worksheet"), 1):
        table, name = _SpannedCells(path), sheet.get(f"{_EXCEL}Name") or str(number)
        for row in sheet.iter(f"{_EXCEL}Row"):
            table.add_row(_count(row.get(f"{_EXCEL}Index")))
            for cell in row.iter(f"{_EXCEL}Cell"):
                across, down, index = (
                    _count(cell.get(_EXCEL + key)) for key in ("MergeAcross", "MergeDown", "Index")
                )
                value = _excel_value(cell.find(f"{_EXCEL}Data"))
                table.add_cell(value, across + 1, down + 1, index - 1 if index else None)
            table.end_row()
        sheets[name] = table.records()
        if "Hidden" in sheet.findtext("{*}WorksheetOptions/{*}Visible", ""):
            hidden.append(name)
    return sheets, hidden


def _excel_value(data: ElementTree.Element | None) -> Cell:
    if data is None:
        return ""
    text, kind = "".join(data.itertext()), data.get(f"{_EXCEL}Type")
    if kind == "Number" and re.fullmatch(r"-?(?:0|[1-9]\d{0,29})", text):
        return int(text)
    if kind == "Number" and re.fullmatch(r"-?\d{1,30}\.\d{1,30}(?:E[-+]?\d\d?)?", text):
        return whole_number(float(text))
    if kind == "DateTime":
        return text.replace("T", " ").removesuffix(".000")
    return text == "1" if kind == "Boolean" else text


def _count(attribute: str | None) -> int:
    return int(attribute) if attribute and attribute.isdecimal() and len(attribute) < 10 else 0
