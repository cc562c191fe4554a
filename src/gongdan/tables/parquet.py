"""Parquet files, through pyarrow."""

import datetime
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from gongdan.errors import InputError, OutputError
from gongdan.extras import require
from gongdan.tables.cells import Cell, Record, as_text, is_blank

_ROWS_A_GROUP = 32_768
_KEPT_TYPES = ({bool}, {int}, {float}, {int, float}, {datetime.datetime}, {datetime.date})


def parquet_columns(path: Path) -> list[str]:
    require("parquet", "Reading Parquet")
    import pyarrow.parquet

    try:
        with path.open("rb") as file:
            return pyarrow.parquet.read_schema(file).names
    except (pyarrow.ArrowException, OSError) as error:
        raise _damaged(path, error) from error


def parquet_records(path: Path) -> Iterator[Record]:
    import pyarrow.parquet

    try:
        with path.open("rb") as file:
            batches = pyarrow.parquet.ParquetFile(file).iter_batches(8192)
            columns = ([column.to_pylist() for column in batch.columns] for batch in batches)
            # Tables written by pandas hold NaN where a cell was empty.
            rows = (
                [None if c != c else c for c in r] for b in columns for r in zip(*b, strict=True)
            )
            yield from enumerate(rows, 1)
    except (pyarrow.ArrowException, OSError) as error:
        raise _damaged(path, error) from error


def write_parquet(path: Path, names: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    """A column keeps its type if its first rows all have that one, and is text otherwise."""
    import pyarrow.parquet

    pending = iter(rows)
    group = list(islice(pending, _ROWS_A_GROUP))
    kinds = [_kind([row[place] for row in group]) for place in range(len(names))]
    schema = pyarrow.schema(zip(names, kinds, strict=True))
    with path.open("wb") as file, pyarrow.parquet.ParquetWriter(file, schema) as writer:
        while group:
            arrays = [*map(_array, zip(*group, strict=True), kinds, names)]
            writer.write_table(pyarrow.table(arrays, schema=schema))
            group = list(islice(pending, _ROWS_A_GROUP))


def _kind(cells: Sequence[Cell]) -> Any:
    import pyarrow

    filled = [cell for cell in cells if not is_blank(cell)]
    if {*map(type, filled)} not in _KEPT_TYPES or any(
        type(cell) is int and abs(cell) >= 2**63 for cell in filled
    ):
        return pyarrow.string()
    return pyarrow.infer_type(filled)


def _array(cells: Sequence[Cell], kind: Any, name: str) -> Any:
    import pyarrow

    if kind == pyarrow.string():
        return pyarrow.array(
            [c if c is None else as_text(c).encode("utf-8", "backslashreplace") for c in cells],
            kind,
        )
    filled = [None if is_blank(cell) else cell for cell in cells]
    try:
        if any(isinstance(cell, str) for cell in filled):
            raise TypeError
        return pyarrow.array(filled).cast(kind)
    except (pyarrow.ArrowException, OverflowError, TypeError) as error:
        raise OutputError(
            f"The column {name} changes type part-way, which Parquet cannot hold. "
            "Write .csv or .jsonl instead."
        ) from error


def _damaged(path: Path, error: Exception) -> InputError:
    return InputError(f"{path} is damaged or not a Parquet file ({error}). Export it again.")
