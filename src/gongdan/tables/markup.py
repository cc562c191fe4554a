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
_LONE_BRACKET = re.compile(r"<(?!!--|(?:/?[a-zA-Z]|\?|!(?i:doctype))[^<>]*+>)")
_LINE_BREAKS = {"br", "p", "div", "li"}


def is_markup(opening: bytes) -> bool:
    """Whether a file's first bytes are those of HTML, XML or a one-file web page."""
    return bool(_OPENING.match(opening.decode("ascii", "ignore").replace("\0", "")))


class MarkupBook:
    """A markup file's sheets, offered as a `Workbook`'s are. A page's tables are called 1, 2, 3."""

    def __init__(self, path: Path, encoding: str | None) -> None:
        content = path.read_bytes()
        if content[:512].lstrip()[:5].lower() == b"mime-":
            parts = email.message_from_bytes(content).walk()
            pages = (
                p.get_payload(decode=True) for p in parts if p.get_content_type() == "text/html"
            )
            content = b"".join(page for page in pages if isinstance(page, bytes))
        text = decoded(content, path, encoding).lstrip("\ufeff \t\r\n")
        is_excel = re.search(r"<(?:\w{1,20}:)?Workbook[\s>]", text[:4096])
        tables, self.hidden = (
            _excel_sheets(text, path) if is_excel else (_page_tables(text, path), [])
        )
        check_extent(path, [t.size for t in tables.values()], sum(t.cells for t in tables.values()))
        self._tables, self.names = tables, list(tables)
        self.visible = [name for name in tables if name not in self.hidden]

    def records(self, name: str) -> list[Record]:
        """A sheet's filled rows, all of one width."""
        return self._tables[name].records()


class _SpannedCells:
    """Rows whose cells may span several rows and columns. Each row spanned gets the value."""

    def __init__(self, path: Path) -> None:
        self._path, self.cells = path, 0
        self._rows: list[tuple[int, dict[int, Cell]]] = []
        self._above: dict[int, tuple[int, int, Cell]] = {}  # a span's last row, width and value
        self._width = self._next = 0

    @property
    def size(self) -> tuple[int, int]:
        return len(self._rows), self._width

    def add_row(self, number: int | None = None) -> None:
        number = number or (self._rows[-1][0] + 1 if self._rows else 1)
        self._rows.append((number, {}))
        self._next = 0
        if self._above:
            check_extent(self._path, [self.size], self.cells)
            self._above = {c: span for c, span in self._above.items() if span[0] >= number}

    def add_cell(self, value: Cell, across: int, down: int, column: int | None = None) -> None:
        if not self._rows:
            self.add_row()
        number, row = self._rows[-1]
        place = self._next if column is None else column
        while place in self._above and column is None:
            place += self._above[place][1]
        if not is_blank(value):
            if not row:
                row.update({c: span[2] for c, span in self._above.items()})
            row[place] = value
        if down > 1:
            self._above[place] = (number + down - 1, across, value)
        if down > 1 or place in row:
            self._width = max(self._width, place + 1)
        self._next, self.cells = place + across, self.cells + 1

    def records(self) -> list[Record]:
        columns = range(self._width)
        return [(number, [row.get(c, "") for c in columns]) for number, row in self._rows if row]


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
            self.open_tables.pop()

    def handle_data(self, data: str) -> None:
        if self._cell and not self._hidden:
            self._cell[0].append(re.sub(r"[ \t\r\n]++", " ", data).replace("\xa0", " "))

    def _end_cell(self) -> None:
        if self._cell:
            pieces, across, down = self._cell
            text = "\n".join(line.strip() for line in "".join(pieces).split("\n")).strip()
            self.open_tables[-1].add_cell(text, across, down)
            self._cell = None


def _page_tables(text: str, path: Path) -> dict[str, _SpannedCells]:
    page = _Page(path)
    # A lone < is text, as in 油温<80 or a<b. The parser would take quadratic time over it.
    page.feed(_LONE_BRACKET.sub("&lt;", text))
    if page.open_tables or not page.tables:
        raise InputError("tables.cut_short" if page.tables else "tables.no_table", path=path)
    return {str(number): table for number, table in enumerate(page.tables, 1)}


def _excel_sheets(text: str, path: Path) -> tuple[dict[str, _SpannedCells], list[str]]:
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
        sheets[name] = table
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
