"""Opening any supported file, or a folder of them, as a table."""

import logging
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

from gongdan.errors import InputError
from gongdan.files import PathLike
from gongdan.messages import Message
from gongdan.tables import delimited, workbook
from gongdan.tables.cells import Cell, Record, plain
from gongdan.tables.extent import check_extent
from gongdan.tables.grid import Grid
from gongdan.tables.markup import MarkupBook, is_markup
from gongdan.tables.parquet import parquet_columns, parquet_records
from gongdan.tables.sheet_choice import ALL_SHEETS, is_notes_name, table_of_sheets
from gongdan.tables.table import HEAD_ROWS, Table

__all__ = ["SUFFIXES", "WORKBOOKS", "Table", "read_table", "word_list_rows"]

log = logging.getLogger(__name__)

WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".et", ".ods"}
_MARKUP = {".xml", ".html", ".htm", ".mht"}
_JSON_LINES = {".jsonl", ".ndjson"}
_DELIMITED = {".csv", ".tsv", ".tab", ".txt", ""}
SUFFIXES = WORKBOOKS | _MARKUP | _JSON_LINES | _DELIMITED | {".parquet"}
_PERHAPS_NOTES = _MARKUP | {".txt", ""}
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_NAMES_LISTED = 20

Book = workbook.Workbook | MarkupBook


def read_table(
    path: PathLike,
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    wanted: Sequence[str | None] = (),
) -> Table:
    """Open a file or a folder as a table, and log which sheet was used and what was skipped.

    `sheet` is a name, a number from 1, or "all" for every sheet with the same columns. `encoding`
    is for text that is not UTF-8, GBK, Big5 or UTF-16. `wanted` are column names that help to
    tell the header from a title.

    >>> table = read_table("工单.xlsx")  # doctest: +SKIP
    >>> table.sheet, table.columns  # doctest: +SKIP
    ('一月', ['编号', '受理内容'])
    """
    path, names = Path(path), [name for name in wanted if name]
    read = partial(_from_file, sheet=sheet, encoding=encoding, wanted=names)
    table = _from_folder(path, read) if path.is_dir() else read(path)
    for part in table.parts or [table]:
        if part.sheet:
            log.info(Message("tables.sheet_used", path=part.path, sheet=part.sheet))
    for note in table.notes:
        log.info(note)
    return table


def word_list_rows(path: Path, encoding: str | None = None) -> list[list[Cell]]:
    """Every filled row of a workbook's one sheet of words, which need have no header."""
    with _sheets_of(path, encoding) as book:
        if book is None:
            return [
                cells for _, cells in delimited.plain_records(delimited.open_text(path, encoding))
            ]
        filled = {name: rows for name in book.visible if (rows := book.records(name))}
    names = [name for name in filled if not is_notes_name(name)] or list(filled)
    if len(names) > 1:
        raise InputError("tables.several_word_lists", path=path, sheets=names)
    return [cells for name in names for _, cells in filled[name]]


def _from_file(path: Path, sheet: str | None, encoding: str | None, wanted: list[str]) -> Table:
    suffix = path.suffix.lower()
    if not path.is_file():
        raise InputError("tables.not_a_file" if path.exists() else "tables.missing", path=path)
    if suffix == ".parquet":
        return Table(path, parquet_columns(path), partial(parquet_records, path))
    if suffix not in SUFFIXES:
        raise InputError("tables.unknown_format", path=path)
    with _sheets_of(path, encoding) as book:
        if book:
            return _from_sheets(path, book, sheet, wanted)
    if suffix in WORKBOOKS and path.stat().st_size:
        return _from_misnamed_text(path, encoding, wanted)
    text = delimited.open_text(path, encoding)
    return _from_json(text) if suffix in _JSON_LINES else _from_text(text, wanted)


@contextmanager
def _sheets_of(path: Path, encoding: str | None) -> Iterator[Book | None]:
    """None for plain text. Systems name an export .xls or .csv whatever is in it."""
    suffix = path.suffix.lower()
    with path.open("rb") as file:
        opening = file.read(512)
    archive = opening[:2] == b"PK" and (suffix in WORKBOOKS or zipfile.is_zipfile(path))
    if archive or opening.startswith(_COMPOUND_FILE):
        with workbook.open_workbook(path) as book:
            yield book
    elif suffix in _MARKUP or (suffix in WORKBOOKS and is_markup(opening)):
        workbook.check_size(path, workbook.MAX_UNPACKED_BYTES)
        yield MarkupBook(path, encoding)
    else:
        yield None


def _from_sheets(path: Path, book: Book, sheet: str | None, wanted: list[str]) -> Table:
    names, visible, hidden = book.names, book.visible, book.hidden
    by_position = {str(position): name for position, name in enumerate(names, 1)}
    named = (by_position | {plain(name): name for name in names}).get(plain(sheet))
    named = sheet if sheet in names else named
    if sheet is not None and named is None and plain(sheet) not in ALL_SHEETS:
        raise InputError("tables.no_sheet", path=path, sheet=sheet, sheets=names)
    filled = {
        name: rows for name in ([named] if named else visible) if (rows := book.records(name))
    }
    table = table_of_sheets(path, filled, wanted, every=sheet is not None)
    if hidden and not named:
        table.notes.append(Message("tables.hidden_sheets", path=path, sheets=hidden))
    return replace(table, sheets=visible)


def _from_misnamed_text(path: Path, encoding: str | None, wanted: list[str]) -> Table:
    """Delimited text under a workbook's name, but not an error page or a broken download."""
    try:
        text = delimited.open_text(path, encoding)
    except InputError as error:
        raise InputError("tables.not_a_workbook", path=path) from error
    table = _from_text(text, wanted)
    headless = any(note.code == "tables.no_header" for note in table.notes)
    if not table.head() or (headless and len(table.columns) == 1):
        raise InputError("tables.not_a_workbook", path=path)
    return table


def _from_text(file: delimited.TextFile, wanted: list[str]) -> Table:
    dialect = delimited.find_dialect(file, wanted)
    if dialect is None:
        return Table(file.path, ["text"], partial(delimited.plain_records, file))

    def parsed() -> Iterator[Record]:
        return dialect.records(file.lines, file.path)

    filled = (r for r in parsed() if "".join(r[1]).strip() and not r[1][0].startswith("sep="))
    grid = Grid(file.path, list(islice(filled, HEAD_ROWS)), wanted)
    return grid.streamed(file.path, parsed, dialect.separator, file.has_utf8_mark())


def _from_json(file: delimited.TextFile) -> Table:
    found: dict[str, Cell] = {}
    rows = cells = 0
    for _, row in delimited.json_objects(file):
        found.update(row)
        rows, cells = rows + 1, cells + len(row)
    keys = list(found)
    check_extent(file.path, [(rows, len(keys))], cells)
    if not keys:
        raise InputError("tables.empty", path=file.path)

    def records() -> Iterator[Record]:
        for number, row in delimited.json_objects(file):
            yield number, [row.get(key) for key in keys]

    return Table(file.path, keys, records)


def _from_folder(folder: Path, read: Callable[[Path], Table]) -> Table:
    """A folder's files in order of name, each with its columns in the first one's order."""
    entries = [entry for entry in sorted(folder.absolute().iterdir()) if not _is_litter(entry)]
    files = [
        f for f in entries if f.is_file() and f.suffix.lower() in SUFFIXES and f.name[0] not in "_~"
    ]
    tables = {file: read(file) for file in files if file.suffix.lower() not in _PERHAPS_NOTES}
    if not tables:
        raise InputError("tables.empty_folder", path=folder)
    columns = sorted(map(plain, next(iter(tables.values())).columns))
    for file in (file for file in files if file not in tables and len(columns) > 1):
        # A file that may be a note is a table only if it has the same header as the others.
        with suppress(InputError):
            if sorted(map(plain, (table := read(file)).columns)) == columns:
                tables[file] = table
    first = tables[min(tables)]
    parts = [_in_order_of(first, tables[file]) for file in sorted(tables)]
    notes = [Message("tables.files_joined", path=folder, count=len(parts))]
    if passed := [entry.name + "/" * entry.is_dir() for entry in entries if entry not in tables]:
        listed = passed[:_NAMES_LISTED] + ["…"] * (len(passed) > _NAMES_LISTED)
        notes.append(Message("tables.files_skipped", path=folder, files=listed))
    notes += [note for part in parts for note in part.notes]

    def records() -> Iterator[Record]:
        for part in parts:
            yield from part.records()
            notes.extend(note for note in part.notes if note not in notes)

    return Table(folder, first.columns, records, parts, notes=notes)


def _is_litter(path: Path) -> bool:
    """A hidden file, Excel's lock file or an exporter's _SUCCESS, which nobody needs told of."""
    return path.name.startswith((".", "~$")) or path.name in (
        "_SUCCESS",
        "Thumbs.db",
        "desktop.ini",
    )


def _in_order_of(first: Table, part: Table) -> Table:
    wanted, own = [*map(plain, first.columns)], [*map(plain, part.columns)]
    if own == wanted:
        return part
    if sorted(own) != sorted(wanted) or len(set(own)) < len(own):
        raise InputError(
            "tables.columns_differ",
            path=part.path,
            columns=part.columns,
            first=first.path.name,
            expected=first.columns,
        )
    order = [*map({name: place for place, name in enumerate(own)}.__getitem__, wanted)]

    def records() -> Iterator[Record]:
        return ((number, [row[place] for place in order]) for number, row in part.records())

    return replace(part, columns=first.columns, records=records)
