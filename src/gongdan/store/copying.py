"""Copying a database as it is at one moment, within or between SQLite and PostgreSQL."""

import sqlite3
from collections.abc import Collection, Iterable
from contextlib import closing
from pathlib import Path

from sqlalchemy import Connection, Table, func, inspect, select

from gongdan.errors import ConflictError, OutputError
from gongdan.store import schema
from gongdan.store.bulk import chunks, insert_rows
from gongdan.store.database import Database
from gongdan.store.ticket_schema import ledger

_ROWS_AT_ONCE = 5000


def snapshot(source: Database, path: Path) -> None:
    """Write a new SQLite file in today's format, with all that `source` holds. It is only read."""
    with closing(Database(path)) as copy:
        with source.reading() as reader:
            if reader.connection.dialect.name == "sqlite":
                _copy_pages(reader.connection, path)
            else:
                with copy.writing(create=True) as writer:
                    _copy_everything(reader.connection, writer.connection)
        with copy.writing():
            pass  # migrates it
        copy.compact()  # a copy of the pages has the free ones too, with what was deleted


def load(source: Database, target: Database) -> None:
    """Copy everything into a database that holds nothing yet, in one transaction."""
    with source.reading() as reader, target.writing(create=True) as writer:
        if any(_has_rows(writer.connection, table) for table in _content_tables()):
            raise ConflictError("folder.database_in_use")
        _copy_everything(reader.connection, writer.connection)


def merge_records(source: Database, target: Database, kinds: Collection[str], desk: bool) -> None:
    """Add the notes of some kinds, and with `desk` its tickets and accounts too.

    Of two notes on one text the later is kept. Both databases are in today's format.
    """
    notes = schema.notes
    with source.reading() as reader, target.writing(create=True) as writer:
        into = writer.connection
        for kind in kinds:
            query = select(notes).where(notes.c.kind == kind).order_by(notes.c.place)
            rows = [*into.execute(query), *reader.connection.execute(query)]
            latest = {row.key: row for row in sorted(rows, key=lambda row: row.time)}
            for keys in chunks([*latest]):
                into.execute(notes.delete().where(notes.c.kind == kind, notes.c.key.in_(keys)))
            numbered = enumerate(latest.values(), 1)
            insert_rows(into, notes, ((kind, r.key, n, r.time, r.value) for n, r in numbered))
        own = [table for table in _content_tables() if desk and table.name.startswith("desk_")]
        _replace_tables(reader.connection, into, own)
        if desk:  # the tickets now follow the history of `target`
            last = into.scalar(select(func.max(schema.changes.c.number))) or 0
            into.execute(ledger.update().values(applied=last))


def _copy_pages(connection: Connection, path: Path) -> None:
    """Writers wait only as long as copying the file takes."""
    driver = connection.connection.dbapi_connection
    assert isinstance(driver, sqlite3.Connection)
    try:
        with closing(sqlite3.connect(path)) as copy:
            driver.backup(copy)
    except sqlite3.Error as error:
        raise OutputError("folder.cannot_copy", path=path.parent, cause=error) from None


def _copy_everything(source: Connection, target: Connection) -> None:
    _replace_tables(source, target, schema.metadata.sorted_tables)
    # An earlier format only lacks tables and columns, and the copy has them all.
    target.execute(schema.state.update().values(format_version=schema.FORMAT_VERSION))


def _replace_tables(source: Connection, target: Connection, tables: Iterable[Table]) -> None:
    found = inspect(source)
    for table in tables:
        if not found.has_table(table.name):
            continue
        present = {column["name"] for column in found.get_columns(table.name)}
        query = select(*(column for column in table.columns if column.name in present))
        size = 1 if table is schema.files else _ROWS_AT_ONCE  # a file's part is megabytes long
        target.execute(table.delete())
        for rows in source.execute(query.execution_options(yield_per=size)).mappings().partitions():
            target.execute(table.insert(), [*map(dict, rows)])
        serial = table.autoincrement_column
        if serial is not None and target.dialect.name == "postgresql":
            sequence = func.pg_get_serial_sequence(table.name, serial.name)
            target.execute(select(func.setval(sequence, func.max(serial))))


def _content_tables() -> list[Table]:
    return [table for table in schema.metadata.sorted_tables if table is not schema.state]


def _has_rows(connection: Connection, table: Table) -> bool:
    return connection.execute(select(1).select_from(table).limit(1)).first() is not None
