"""Opening any supported file, or a folder of them, as a table."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from pathlib import Path

from gongdan.errors import InputError
from gongdan.files import PathLike
from gongdan.messages import Message
from gongdan.tables import delimited
from gongdan.tables.cells import Cell, Record, as_text, is_blank, plain
from gongdan.tables.header import find_header
from gongdan.tables.parquet import parquet_columns, parquet_records
from gongdan.tables.workbook import chosen_sheet

MAX_LOADED_BYTES = 1 << 30
_WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
_JSON_LINES = {".jsonl", ".ndjson"}
_DELIMITED = {".csv", ".tsv", ".tab", ".txt", ""}
SUFFIXES = _WORKBOOKS | _JSON_LINES | _DELIMITED | {".parquet"}
_HEAD_ROWS = 200
_CLOSING_FENCE = ["```"]  # under a table that was copied from a chat or a wiki


@dataclass(frozen=True)
class Table:
    """Named columns over rows that are read on demand, each as wide as the header."""

    path: Path
    columns: list[str]
    records: Callable[[], Iterator[Record]]
    parts: Sequence["Table"] = ()  # a folder's files
    sheet: str | None = None  # the sheet that was read
    sheets: Sequence[str] = ()  # every visible sheet
    notes: list[Message] = field(default_factory=list)  # what was skipped or joined

    def head(self) -> list[Record]:
        return list(islice(self.records(), _HEAD_ROWS))

    def load(self) -> list[Record]:
        if sum(part.path.stat().st_size for part in self.parts or [self]) > MAX_LOADED_BYTES:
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
    if path.is_dir():
        files = [f for f in sorted(path.absolute().iterdir()) if _is_table(f)]
        parts = [read_table(f, sheet=sheet, encoding=encoding, wanted=names) for f in files]
        return _joined(path, parts)
    if not path.is_file():
        cause = "is not a file" if path.exists() else "does not exist"
        raise InputError(f"{path} {cause}. Give the path of a table.")
    if suffix in _WORKBOOKS:
        used, sheets, records = chosen_sheet(path, sheet, names)
        table = _under_header(path, lambda: iter(records), records, names)
        return replace(table, sheet=used, sheets=sheets)
    if suffix == ".parquet":
        return Table(path, parquet_columns(path), partial(parquet_records, path))
    if suffix not in SUFFIXES:
        raise InputError(
            f"Cannot read {path}. Use .xlsx, .xls, .ods, .csv, .tsv, .jsonl, .txt or .parquet."
        )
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


def _is_table(path: Path) -> bool:
    """Not a note, a hidden file, Excel's lock file or an exporter's _SUCCESS."""
    named = path.suffix.lower() in SUFFIXES - {"", ".txt"} and path.name[0] not in "._~"
    return named and path.is_file()


def _joined(folder: Path, parts: list[Table]) -> Table:
    """A folder's files in order of name, each with its columns in the first one's order."""
    if not parts:
        raise InputError(f"The folder {folder} holds no table, such as a .csv or .parquet file.")
    first = parts[0]
    aligned = [_in_order_of(first, part) for part in parts]
    return Table(folder, first.columns, lambda: (r for p in aligned for r in p.records()), aligned)


def _in_order_of(first: Table, part: Table) -> Table:
    wanted, own = [*map(plain, first.columns)], [*map(plain, part.columns)]
    if own == wanted:
        return part
    if sorted(own) != sorted(wanted) or len(set(own)) < len(own):
        raise InputError(
            f"{part.path} has the columns {', '.join(part.columns)}, and {first.path.name} has "
            f"{', '.join(first.columns)}. Every table in a folder needs the same columns."
        )
    order = [*map(own.index, wanted)]
    return Table(
        part.path,
        first.columns,
        lambda: ((n, [row[p] for p in order]) for n, row in part.records()),
    )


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
