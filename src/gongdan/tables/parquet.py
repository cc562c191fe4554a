"""Parquet files, through pyarrow."""

import datetime
import pickle
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from gongdan.errors import InputError
from gongdan.extras import require
from gongdan.tables.cells import Cell, Record, as_text, is_blank

_ROWS_A_GROUP = 32_768


def parquet_columns(path: Path) -> list[str]:
    """The names of a file's columns."""
    require("parquet", "Parquet")
    import pyarrow.parquet

    try:
        with path.open("rb") as file:
            return pyarrow.parquet.read_schema(file).names
    except (pyarrow.ArrowException, OSError) as error:
        raise _damaged(path, error) from error


def parquet_records(path: Path) -> Iterator[Record]:
    """A file's rows, numbered from 1."""
    import pyarrow.parquet

    try:
        with path.open("rb") as file:
            batches = pyarrow.parquet.ParquetFile(file).iter_batches(8192)
            columns = ([*map(_cells, batch.columns)] for batch in batches)
            # Tables written by pandas hold NaN where a cell was empty.
            rows = (
                [None if c != c else c for c in r] for b in columns for r in zip(*b, strict=True)
            )
            yield from enumerate(rows, 1)
    except (pyarrow.ArrowException, OSError) as error:
        raise _damaged(path, error) from error


def _cells(column: Any) -> list[Cell]:
    import pyarrow

    if pyarrow.types.is_timestamp(column.type) and column.type.unit == "ns":
        # Python's times stop at microseconds, and pyarrow would otherwise ask for pandas.
        column = column.cast(pyarrow.timestamp("us", column.type.tz), safe=False)
    return column.to_pylist()


def write_parquet(path: Path, names: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    """Write rows. A column keeps its type if that holds every cell exactly, and else is text."""
    import pyarrow.parquet

    pending, groups = iter(rows), 0
    found: list[dict[Any, Cell]] = [{} for _ in names]
    # A column's type is known only after its last row, so the rows wait in a file of their own.
    with tempfile.TemporaryFile(dir=path.parent) as waiting:
        while group := list(islice(pending, _ROWS_A_GROUP)):
            columns = list(zip(*group, strict=True))
            for examples, cells in zip(found, columns, strict=True):
                examples.update(_examples(cells))
            pickle.dump(columns, waiting)
            groups += 1
        waiting.seek(0)
        schema = pyarrow.schema(zip(names, map(_arrow_type, found), strict=True))
        with path.open("wb") as file, pyarrow.parquet.ParquetWriter(file, schema) as writer:
            for _ in range(groups):
                arrays = [*map(_array, pickle.load(waiting), schema.types)]
                writer.write_table(pyarrow.table(arrays, schema=schema))


def _examples(cells: Sequence[Cell]) -> dict[Any, Cell]:
    """One cell of each kind among these."""
    examples: dict[Any, Cell] = dict(zip(map(type, cells), cells, strict=True))
    examples.pop(type(None), None)
    if str in examples and all(is_blank(c) for c in cells if type(c) is str):
        del examples[str]
    if int in examples:
        largest = max(abs(cell) for cell in cells if type(cell) is int)
        if largest > 2**53:
            examples["long" if largest < 2**63 else str] = largest
    for kind in examples.keys() & {datetime.datetime, datetime.time}:
        del examples[kind]
        examples.update({(kind, str(c.tzinfo)): c for c in cells if type(c) is kind})
    return examples


def _arrow_type(examples: dict[Any, Cell]) -> Any:
    import pyarrow

    kinds, naive = set(examples), (datetime.datetime, "None")
    if kinds == {int, "long"}:
        return pyarrow.int64()
    if kinds == {int, float}:
        return pyarrow.float64()
    # A workbook gives a date for midnight, among the times of the same column.
    if kinds == {datetime.date, naive}:
        return pyarrow.timestamp("us")
    if len(kinds) == 1:
        ((kind, cell),) = examples.items()
        kept = (bool, int, float, datetime.date, datetime.timedelta, (datetime.time, "None"))
        if kind in kept or (type(cell) is datetime.datetime):
            return pyarrow.array([cell]).type
    return pyarrow.string()


def _array(cells: Sequence[Cell], kind: Any) -> Any:
    import pyarrow

    if kind == pyarrow.string():
        texts = [c if c is None else as_text(c).encode("utf-8", "backslashreplace") for c in cells]
        return pyarrow.array(texts, kind)
    filled = [None if type(cell) is str else cell for cell in cells]
    if pyarrow.types.is_timestamp(kind):
        midnight = datetime.time()
        filled = [
            datetime.datetime.combine(c, midnight) if type(c) is datetime.date else c
            for c in filled
        ]
    return pyarrow.array(filled, kind)


def _damaged(path: Path, error: Exception) -> InputError:
    return InputError("tables.bad_parquet", path=path, cause=error)
