"""Opening any supported file as a table."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from gongdan.errors import InputError
from gongdan.files import PathLike
from gongdan.tables import delimited
from gongdan.tables.cells import Cell, Record, as_text, is_blank
from gongdan.tables.header import find_header
from gongdan.tables.workbook import sheet_records

MAX_LOADED_BYTES = 1 << 30
_WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
_JSON_LINES = {".jsonl", ".ndjson"}
_DELIMITED = {".csv", ".tsv", ".tab", ".txt", ""}
_HEAD_ROWS = 200
_CLOSING_FENCE = ["```"]  # under a table that was copied from a chat or a wiki


@dataclass(frozen=True)
class Table:
    """Named columns over rows that are read on demand, each as wide as the header."""

    path: Path
    columns: list[str]
    records: Callable[[], Iterator[Record]]

    def head(self) -> list[Record]:
        return list(islice(self.records(), _HEAD_ROWS))

    def load(self) -> list[Record]:
        if self.path.stat().st_size > MAX_LOADED_BYTES:
            raise InputError(
                f"{self.path} is past the {MAX_LOADED_BYTES >> 30} GB limit for a table that is "
                "read whole. Use a part of it."
            )
        return list(self.records())

    def batches(self, size: int = 8192) -> Iterator[list[Record]]:
        records = self.records()
        while batch := list(islice(records, size)):
            yield batch


def read_table(
    path: PathLike,
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    wanted: Sequence[str | None] = (),
) -> Table:
    """Open a table. `wanted` are column names that help to tell the header from a title."""
    path, names = Path(path), [name for name in wanted if name]
    suffix = path.suffix.lower()
    if not path.is_file():
        cause = "is not a file" if path.exists() else "does not exist"
        raise InputError(f"{path} {cause}. Give the path of a table.")
    if suffix in _WORKBOOKS:
        records = sheet_records(path, sheet, names)
        return _under_header(path, lambda: iter(records), records, names)
    if suffix not in _JSON_LINES | _DELIMITED:
        raise InputError(f"Cannot read {path}. Use .xlsx, .xls, .ods, .csv, .tsv, .jsonl or .txt.")
    file = delimited.open_text(path, encoding)
    if suffix in _JSON_LINES:
        return _from_json(file)
    dialect = delimited.find_dialect(file, names)
    if dialect is None:
        return Table(path, ["text"], lambda: delimited.plain_records(file))

    def parsed() -> Iterator[Record]:
        return dialect.records(file.lines(), path)

    filled = (r for r in parsed() if "".join(r[1]).strip() and not r[1][0].startswith("sep="))
    return _under_header(path, parsed, list(islice(filled, _HEAD_ROWS)), names, ragged=True)


def _from_json(file: delimited.TextFile) -> Table:
    keys = list({key: None for _, row in delimited.json_objects(file) for key in row})
    if not keys:
        raise _empty(file.path)

    def records() -> Iterator[Record]:
        for number, row in delimited.json_objects(file):
            yield number, [row.get(key) for key in keys]

    return Table(file.path, keys, records)


def _under_header(
    path: Path,
    source: Callable[[], Iterator[Record]],
    sample: list[Record],
    wanted: Sequence[str],
    ragged: bool = False,
) -> Table:
    """`ragged` is for delimited text, where a cell past the header means a misplaced separator."""
    if not sample:
        raise _empty(path)
    position = find_header(sample[:_HEAD_ROWS], wanted)
    header_number, header = sample[position]
    used = [
        column
        for column in range(len(header))
        if any(column < len(row) and not is_blank(row[column]) for _, row in sample[position:])
    ]
    first, end = used[0], used[-1] + 1
    header = header[first:end]
    names = [as_text(cell).strip() or f"column_{i}" for i, cell in enumerate(header, 1)]
    padding: list[Cell] = [""] * len(names)

    def records() -> Iterator[Record]:
        for number, cells in source():
            # In a single column, a written-out empty cell is a ticket with no text.
            blank = ragged and not "".join(cells).strip() and not (cells == [""] == padding)
            if blank or number <= header_number or cells == _CLOSING_FENCE:
                continue
            if first or len(cells) != end:
                if not all(map(is_blank, cells[:first] + cells[end:])):
                    raise InputError(
                        f"{path}, line {number} has more cells than the header has names "
                        f"({', '.join(names)}). Put a text that holds the separator in "
                        "quotation marks, or name every column."
                    )
                cells = (cells[first:end] + padding)[: len(names)]
            # Exports that were joined end to end repeat their header.
            if cells != header or len(names) == 1:
                yield number, cells

    return Table(path, names, records)


def _empty(path: Path) -> InputError:
    return InputError(f"{path} is empty. Give a table with a header and rows.")
