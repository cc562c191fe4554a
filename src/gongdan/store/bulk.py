"""Many keys or rows, in portions that any database takes and that cost little memory."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from sqlalchemy import Connection, Table

KEYS_A_QUERY = 900  # under the lowest limit on bound parameters
_ROWS_A_CALL = 10_000


def chunks(keys: Sequence[Any]) -> Iterator[Sequence[Any]]:
    """The keys, in portions that one query can take."""
    return (keys[start : start + KEYS_A_QUERY] for start in range(0, len(keys), KEYS_A_QUERY))


def insert_rows(connection: Connection, table: Table, rows: Iterable[tuple[Any, ...]]) -> None:
    """Insert rows in the order of the table's columns, several times quicker than mappings."""
    mark = "?" if connection.dialect.paramstyle == "qmark" else "%s"
    statement = f"INSERT INTO {table.name} VALUES ({', '.join([mark] * len(table.columns))})"
    pending = iter(rows)
    while portion := list(islice(pending, _ROWS_A_CALL)):
        connection.exec_driver_sql(statement, portion)
