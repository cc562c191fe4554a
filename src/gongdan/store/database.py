"""Opening the database, and its transactions."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from sqlalchemy import Connection, inspect
from sqlalchemy.exc import DBAPIError

from gongdan.errors import NoBaseError, StorageError
from gongdan.files import PathLike
from gongdan.store import migrations, schema
from gongdan.store.backends import POLL_SECONDS, backend_for
from gongdan.store.transaction import STATE_QUERY, Reader, State, Writer


class Database:
    """A SQLite file or a PostgreSQL URL. Nothing is created until a write asks for it."""

    def __init__(self, location: PathLike) -> None:
        self._backend, self._checked = backend_for(location), False
        # This process's writers queue here. The database makes them poll, and some would starve.
        self._turn = threading.Lock()

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return type(self), (self._backend.location,)

    def close(self) -> None:
        """Close the connections. A later transaction opens new ones."""
        self._backend.engine.dispose()

    def is_at(self, state: State) -> bool:
        """Whether no case or setting has changed, in a fraction of the time of `reading`.

        False on any failure, which `reading` will then report.
        """
        with suppress(Exception), closing(self._backend.engine.raw_connection()) as connection:
            [row] = connection.cursor().execute(STATE_QUERY).fetchall()
            return State(*row[: len(State._fields)]) == state
        return False

    @contextmanager
    def reading(self) -> Iterator[Reader]:
        """One consistent view. A database in an earlier format is read as it is."""
        with self._connected(create=False) as connection, connection.begin():
            self._backend.begin_reading(connection)
            self._check(connection, create=False)
            yield self._readable(Reader(connection))
        self._checked = True

    @contextmanager
    def writing(self, create: bool = False) -> Iterator[Writer]:
        """All or nothing, one writer at a time. An earlier format is migrated as part of it."""
        with (
            self._own_turn(),
            self._connected(create) as connection,
            connection.begin(),
            self._backend.writers_turn(connection),
        ):
            self._check(connection, create)
            self._readable(writer := Writer(connection))
            if migrations.migrate(connection, writer.state):
                writer = Writer(connection)
            yield writer
            writer.finish()
        self._checked = True

    def compact(self) -> None:
        """Rewrite the database so that no deleted text stays in its free space.

        Call it outside any transaction. It needs room for a second copy, and others wait for it.
        """
        with self.reading():
            pass  # refuses another program's file
        with self._own_turn(), self._connected(create=False) as connection:
            self._backend.compact(connection)

    @contextmanager
    def _own_turn(self) -> Iterator[None]:
        while not self._turn.acquire(timeout=POLL_SECONDS):
            pass  # on Windows, an endless wait would ignore Ctrl+C
        try:
            yield
        finally:
            self._turn.release()

    @contextmanager
    def _connected(self, create: bool) -> Iterator[Connection]:
        if not (self._checked or self._backend.reachable(create)):
            raise NoBaseError("store.no_base", name=self._backend.name)
        try:
            with self._backend.engine.connect() as connection:
                yield connection
        except (DBAPIError, sqlite3.Error) as error:
            raise self._backend.failure(getattr(error, "orig", error)) from None

    def _check(self, connection: Connection, create: bool) -> None:
        if self._checked:
            return
        tables = set(inspect(connection).get_table_names())
        if schema.state.name in tables:
            return
        if tables & schema.metadata.tables.keys() if self._backend.SHARED else tables:
            raise StorageError("store.not_a_base", name=self._backend.name)
        if not create:
            raise NoBaseError("store.no_base", name=self._backend.name)
        migrations.create(connection)

    def _readable(self, reader: Reader) -> Reader:
        if reader.state.format_version > schema.FORMAT_VERSION:
            raise StorageError("store.newer", name=self._backend.name)
        return reader
