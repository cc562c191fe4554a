"""Passes over the sheets of .xls and .xlsb workbooks. extent.py says why they are needed.

The record numbers are those of Microsoft's [MS-XLS] and [MS-XLSB].
"""

import re
import struct
import zipfile
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from gongdan.tables.extent import SheetScan, zero_padded

# A walk costs as much as the reading, and a large file may take memory in proportion anyway.
_ALWAYS_WALKED_BYTES = 1 << 20
_PAIR, _CELL = struct.Struct("<HH"), struct.Struct("<HHH")
_EOF, _BOF, _SHEET, _FORMAT, _XF, _NUMBERS = 0x0A, 0x809, 0x85, 0x41E, 0xE0, 0xBD
_FILLED = {0x06, 0xD6, 0xFD, 0x203, 0x204, 0x205, 0x27E, _NUMBERS}
_DIMENSIONS = re.compile(rb"\x00\x02\x0e\x00.{4}(.{4})..(..)\x00\x00", re.DOTALL)
_B_ROW, _B_LAST_CELL, _B_FORMAT, _B_XF, _B_SHEET, _B_CELL_XFS = 0, 11, 44, 47, 156, 617
_B_DIMENSIONS = 148


def scan_xls(path: Path) -> list[SheetScan]:
    """Each sheet of an .xls or .et file, or none if there is no call to look."""
    import olefile

    with path.open("rb") as file, olefile.OleFileIO(file) as container:
        names = [name for name in ("Workbook", "Book") if container.exists(name)]
        stream = container.openstream(names[0]).read() if names else b""
    starts, codes, styles = [], {}, []
    for kind, at, size in _xls_records(stream):
        if kind == _SHEET:
            starts.append(int.from_bytes(stream[at : at + 4], "little"))
        elif kind == _FORMAT and size > 5:
            encoding = "utf-16-le" if stream[at + 4] & 1 else "latin-1"
            codes[stream[at : at + 2]] = stream[at + 5 : at + size].decode(encoding, "replace")
        elif kind == _XF:
            styles.append(stream[at + 2 : at + 4])
    padding = _padding(codes, styles)
    declared = sum(
        int.from_bytes(rows, "little") * int.from_bytes(columns, "little")
        for rows, columns in _DIMENSIONS.findall(stream)
    )
    if not padding and len(stream) > max(_ALWAYS_WALKED_BYTES, declared):
        return []
    scans, ends = [], dict(zip(ordered := sorted({*starts}), ordered[1:], strict=False))
    for start in dict.fromkeys(starts):
        scans.append(scan := SheetScan())
        sheet = stream[start : ends.get(start)]
        for kind, at, size in _xls_records(sheet):
            if kind in _FILLED:
                row, first, _ = _CELL.unpack_from(sheet, at)
                count = (size - 6) // 6 if kind == _NUMBERS else 1
                scan.reach(row, first + count - 1, count)
                for n in range(count if padding else 0):
                    if code := padding.get(_PAIR.unpack_from(sheet, at + 2 + 6 * n)[1]):
                        scan.formats[row, first + n] = code
    return scans


def scan_xlsb(archive: zipfile.ZipFile) -> list[SheetScan]:
    """Each sheet of an .xlsb archive."""
    codes, styles = {}, list[bytes]()
    listed = archive.read("xl/styles.bin") if "xl/styles.bin" in archive.namelist() else b""
    for kind, body in _xlsb_records(listed):
        if kind == _B_FORMAT:
            codes[body[:2]] = body[6:].decode("utf-16-le", "replace")
        elif kind == _B_CELL_XFS:
            styles = []
        elif kind == _B_XF:
            styles.append(body[2:4])
    padding, scans = _padding(codes, styles), []
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.bin.rels"))
    targets = {link.get("Id"): link.get("Target", "").removeprefix("/xl/") for link in links}
    for kind, body in _xlsb_records(archive.read("xl/workbook.bin")):
        if kind != _B_SHEET:
            continue
        scans.append(scan := SheetScan())
        link = body[12 : 12 + 2 * int.from_bytes(body[8:12], "little")].decode("utf-16-le")
        part, row = f"xl/{targets.pop(link, '')}", 0
        if "worksheets" not in part:
            continue
        sheet = archive.read(part)
        for record, cell in _xlsb_records(sheet):
            if record == _B_DIMENSIONS and not padding:
                _, bottom, _, right = struct.unpack_from("<4I", cell)
                if len(sheet) > max(_ALWAYS_WALKED_BYTES, (bottom + 1) * (right + 1)):
                    break
            elif record == _B_ROW:
                row = int.from_bytes(cell[:4], "little")
            elif 1 < record <= _B_LAST_CELL:
                scan.reach(row, column := int.from_bytes(cell[:4], "little"))
                if code := padding.get(int.from_bytes(cell[4:7], "little")):
                    scan.formats[row, column] = code
    return scans


def _padding(codes: dict[bytes, str], styles: list[bytes]) -> dict[int, str]:
    padded = {key: code for key, code in codes.items() if zero_padded(1, code)}
    return {number: padded[key] for number, key in enumerate(styles) if key in padded}


def _xls_records(stream: bytes) -> Iterator[tuple[int, int, int]]:
    """The kind, start and size of each record of one sheet, which may have charts inside it."""
    at = depth = 0
    while at + 4 <= len(stream):
        kind, size = _PAIR.unpack_from(stream, at)
        depth += (kind == _BOF) - (kind == _EOF)
        if depth == 0:
            return
        if depth == 1:
            yield kind, at + 4, size
        at += 4 + size


def _xlsb_records(stream: bytes) -> Iterator[tuple[int, bytes]]:
    at = 0
    while at < len(stream):
        kind, at = _seven_bits_a_byte(stream, at)
        size, at = _seven_bits_a_byte(stream, at)
        yield kind, stream[at : at + size]
        at += size


def _seven_bits_a_byte(stream: bytes, at: int) -> tuple[int, int]:
    number = 0
    for shift in (0, 7, 14, 21):
        number, at = number | (stream[at] & 0x7F) << shift, at + 1
        if stream[at - 1] < 0x80:
            break
    return number, at
