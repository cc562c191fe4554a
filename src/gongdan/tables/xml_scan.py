"""Passes over the sheets of .xlsx and .ods workbooks. extent.py says why they are needed."""

import io
import re
import zipfile
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from xml.etree import ElementTree

from gongdan.tables.extent import Position, SheetScan, check_extent, zero_padded
from gongdan.tables.xlsx_writer import column_letters

_BLOCK_BYTES = 1 << 22
_SMALL_AREA = 300_000
_TAG = re.compile(rb"<((?:\w{1,20}:)?(?:c|row))(?=[\s/>])([^<>]*+)>")
_REFERENCE = re.compile(rb"""\sr\s*+=\s*+["']([A-Za-z]{0,4})(\d{1,10})["']""")
_STYLE = re.compile(rb"""\ss=["'](\d{1,6})["']""")
_ODS_PART = re.compile(rb"<table:table(-row)?(?=[\s>])([^<>]*+)>")
_ODS_CELL = re.compile(rb"<table:(?:covered-)?table-cell([^<>]*+)>(?:<text:p>([^<]*+))?")
_ODS_TELLING = re.compile(rb'<text:p>(?:0\d|#)|rows-spanned="(?!1")')


class XlsxScan:
    """An .xlsx archive's sheets, each scanned when it is asked for."""

    def __init__(self, path: Path, archive: zipfile.ZipFile) -> None:
        self._path, self._archive = path, archive
        self._entries = {name.lower().replace("\\", "/"): name for name in archive.namelist()}
        targets = {
            link.get("Id"): link.get("Target", "").lower().lstrip("/").removeprefix("xl/")
            for link in self._parsed("xl/_rels/workbook.xml.rels")
        }
        self._parts = {
            sheet.get("name"): self._entries.get(f"xl/{targets.get(value)}")
            for sheet in self._parsed("xl/workbook.xml").iterfind("{*}sheets/{*}sheet")
            for key, value in sheet.items()
            if key.endswith("}id")
        }
        styles = self._parsed("xl/styles.xml")
        codes = {
            entry.get("numFmtId"): entry.get("formatCode", "")
            for entry in styles.iterfind("{*}numFmts/{*}numFmt")
            if zero_padded(1, entry.get("formatCode", ""))
        }
        self._padding = {
            b"%d" % number: codes[style.get("numFmtId")]
            for number, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
            if style.get("numFmtId") in codes
        }
        self._sparse: list[SheetScan] = []

    def formats(self, sheet: str) -> dict[Position, str]:
        """The cells whose format pads them with zeros."""
        if not self._padding:
            return {}
        styled = re.compile(rb""" s=["'](%s)["']""" % b"|".join(self._padding))
        formats = {}
        for block in self._blocks(sheet):
            start = 0
            for found in styled.finditer(block):
                start = max(start, block.rfind(b"<", start, found.start()))
                tag = _TAG.match(block, start, found.end() + 200)
                if tag and (at := _REFERENCE.search(tag[2])) and at[1]:
                    formats[int(at[2]) - 1, _column(at[1])] = self._padding[found[1]]
                elif tag and tag[1].endswith(b"c"):
                    return self._formats_by_walking(sheet)
                start = found.end()
        return formats

    def compacted(self, sheet: str) -> tuple[io.BytesIO, list[int], list[int]] | None:
        """A copy without a sparse sheet's empty rows and columns, and the ones that it keeps.

        None if the sheet is dense enough to read as it is.
        """
        part = self._parts.get(sheet)
        if not part:
            return None
        allowed = _SMALL_AREA + self._archive.getinfo(part).file_size // 3
        if self._area_bound(sheet) <= allowed:
            return None
        scan, rows, columns = SheetScan(), set(), set()
        for _, tags in self._cells(sheet):
            for _, row, column in tags:
                rows.add(row)
                columns.add(column)
                scan.cells += 1
        if (max(rows, default=0) + 1) * (max(columns, default=0) + 1) <= allowed:
            return None
        scan.height, scan.width = len(rows), len(columns)
        self._sparse.append(scan)
        sizes = [(each.height, each.width) for each in self._sparse]
        check_extent(self._path, sizes, sum(each.cells for each in self._sparse))
        kept_rows, kept_columns = sorted(rows), sorted(columns)
        return self._renumbered(sheet, part, kept_rows, kept_columns), kept_rows, kept_columns

    def _area_bound(self, sheet: str) -> float:
        """At least the sheet's area, from a quick search for each cell that lies further out."""
        letters, digits, prefix = b"D", b"9", None
        for block in self._blocks(sheet):
            if prefix is None:
                root = re.search(rb"<(\w{1,20}:|)worksheet", block)
                prefix = root[1] if root else b""
            if re.search(
                rb"<(?!%s)(?:\w{1,20}:)?c[\s/>]" % prefix if prefix else rb":c[\s/>]", block
            ):
                return float("inf")
            start = 0
            while found := _outside(prefix, letters, digits).search(block, start):
                at = re.match(
                    rb' r="([A-Z]{1,3})([1-9]\d{0,6})"', block[found.end() : found.end() + 20]
                )
                if not at:
                    return float("inf")
                letters = max(letters, at[1][:1].ljust(len(at[1]), b"Z"), key=_column)
                digits = max(digits, at[2][:1].ljust(len(at[2]), b"9"), key=int)
                start = found.end()
        return (_column(letters) + 1) * int(digits)

    def _cells(self, sheet: str) -> Iterator[tuple[bytes, list[tuple[re.Match[bytes], int, int]]]]:
        """Each block, with the tag, row and column of its filled cells."""
        row = column = -1
        for block in self._blocks(sheet):
            tags = []
            for tag in _TAG.finditer(block):
                at = _REFERENCE.search(tag[2])
                if tag[1].endswith(b"row"):
                    row, column = int(at[2]) - 1 if at else row + 1, -1
                    continue
                column = _column(at[1]) if at else column + 1
                if not tag[2].endswith(b"/"):
                    tags.append((tag, int(at[2]) - 1 if at else row, column))
            yield block, tags

    def _formats_by_walking(self, sheet: str) -> dict[Position, str]:
        return {
            (row, column): self._padding[style[1]]
            for _, tags in self._cells(sheet)
            for tag, row, column in tags
            if (style := _STYLE.search(tag[2])) and style[1] in self._padding
        }

    def _renumbered(self, sheet: str, part: str, rows: list[int], columns: list[int]) -> io.BytesIO:
        numbers = {row: number for number, row in enumerate(rows, 1)}
        letters = {column: column_letters(c).encode() for c, column in enumerate(columns)}
        with zipfile.ZipFile(copy := io.BytesIO(), "w") as archive:
            for entry, name in self._entries.items():
                if re.fullmatch(r"(?:xl/)?(?:_rels/)?[^/]*\.(?:xml|rels)", entry) and name != part:
                    archive.writestr(name, self._archive.read(name))
            with archive.open(part, "w", force_zip64=True) as file:
                for block, tags in self._cells(sheet):
                    start = 0
                    for tag, row, column in tags:
                        moved = tag[1], letters[column], numbers[row], _REFERENCE.sub(b"", tag[2])
                        file.write(block[start : tag.start()] + b'<%s r="%s%d"%s>' % moved)
                        start = tag.end()
                    file.write(block[start:])
        copy.seek(0)
        return copy

    def _blocks(self, sheet: str) -> Iterator[bytes]:
        part = self._parts.get(sheet)
        return _blocks(self._archive, part, b"<") if part else iter(())

    def _parsed(self, entry: str) -> ElementTree.Element:
        try:
            return ElementTree.fromstring(self._archive.read(self._entries[entry]))
        except (KeyError, ElementTree.ParseError):
            return ElementTree.Element("missing")  # calamine says whether that matters


def scan_ods(archive: zipfile.ZipFile) -> list[SheetScan]:
    """Each sheet of an .ods archive, whose empty rows and cells are given as counts."""
    scans, row = [], 0
    for block in _blocks(archive, "content.xml", b"<table:table-row"):
        parts = _ODS_PART.split(block)
        for is_row, attributes, body in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
            if not is_row:
                scans.append(SheetScan())
                row = 0
                continue
            repeats = _ods_count(attributes, b"rows-repeated")
            last = max(body.rfind(b"office:value"), body.rfind(b"office:string-value"))
            if scans and last >= 0:
                filled = body[: body.find(b">", last)]
                cells = filled.count(b"<table:table-cell") + filled.count(b"<table:covered")
                spread = re.findall(rb"""columns-repeated\s*+=\s*+["'](\d{1,12})""", filled)
                width = cells + sum(map(int, spread)) - len(spread)
                scans[-1].reach(row + repeats - 1, width - 1, cells)
                if _ODS_TELLING.search(body):
                    _note_ods_cells(scans[-1], body, row)
            row += repeats
    return scans


def _note_ods_cells(scan: SheetScan, body: bytes, row: int) -> None:
    column = 0
    for attributes, text in _ODS_CELL.findall(body):
        padded = b'value-type="float"' in attributes and re.fullmatch(rb"0\d++", text)
        if padded or b'value-type="error"' in attributes:
            scan.shown[row, column] = text.decode("utf-8", "replace")
        if (down := _ods_count(attributes, b"rows-spanned")) > 1:
            scan.merged.append(((row, column), (row + down - 1, column)))
        column += _ods_count(attributes, b"columns-repeated")


def _ods_count(attributes: bytes, name: bytes) -> int:
    found = name in attributes and re.search(name + rb"""\s*+=\s*+["'](\d{1,12})""", attributes)
    return int(found[1]) if found else 1


def _blocks(archive: zipfile.ZipFile, part: str, boundary: bytes) -> Iterator[bytes]:
    """A part's bytes, cut only just before `boundary`."""
    with archive.open(part) as file:
        pending: list[bytes] = []
        while block := file.read(_BLOCK_BYTES):
            if (cut := block.rfind(boundary)) < 0:
                pending.append(block)
                continue
            yield b"".join([*pending, block[:cut]])
            pending = [block[cut:]]
        yield b"".join(pending)


@lru_cache(256)
def _outside(prefix: bytes, letters: bytes, digits: bytes) -> re.Pattern[bytes]:
    """Matches a cell's tag unless it lies within bounds such as CZ and 4999."""

    def up_to(bound: bytes, lowest: bytes, any_one: bytes) -> bytes:
        rest = len(bound) - 1
        shorter = b"|%s{1,%d}" % (any_one, rest) if rest else b""
        return b"(?:[%s-%s]%s{%d}%s)" % (lowest, bound[:1], any_one, rest, shorter)

    within = up_to(letters, b"A", b"[A-Z]") + up_to(digits, b"1", b"[0-9]")
    return re.compile(rb'<%sc(?! r="%s"|[A-Za-z])' % (prefix, within))


@lru_cache(1024)
def _column(letters: bytes) -> int:
    number = 0
    for letter in letters.upper():
        number = 26 * number + letter - 64
    return number - 1
