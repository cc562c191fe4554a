"""Opening the database, and its transactions."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Connection, inspect
from sqlalchemy.exc import DBAPIError

from gongdan.errors import NoBaseError, StorageError
from gongdan.files import PathLike
from gongdan.store import migrations, schema
from gongdan.store.backends import backend_for, foreign
from gongdan.store.transaction import Reader, Writer


class Database:
    """Nothing is created until the first write that asks for it."""

    def __init__(self, location: PathLike) -> None:
        self._backend, self._checked = backend_for(location), False
        # This process's writers queue here. The database makes them poll, and some would starve.
        self._turn = threading.Lock()

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return type(self), (self._backend.location,)

    def close(self) -> None:
        self._backend.engine.dispose()

    @contextmanager
    def reading(self) -> Iterator[Reader]:
        """One consistent view."""
        with self._transaction(self._backend.READ, create=False) as connection:
            yield self._readable(Reader(connection))

    @contextmanager
    def writing(self, create: bool = False) -> Iterator[Writer]:
        """All or nothing, one writer at a time."""
        with self._turn, self._transaction(self._backend.WRITE, create) as connection:
            self._readable(writer := Writer(connection))
            yield writer
            writer.finish()

    @contextmanager
    def _transaction(self, begin: str, create: bool) -> Iterator[Connection]:
        name = self._backend.name
        if not (self._checked or self._backend.reachable(create)):
            raise self._missing()
        try:
            with self._backend.engine.begin() as connection:
                connection.exec_driver_sql(begin)
                if not self._checked:
                    self._check(connection, create)
                yield connection
        except DBAPIError as error:
            if getattr(error.orig, "sqlite_errorcode", None) == sqlite3.SQLITE_NOTADB:
                raise foreign(name) from error
            cause = str(error.orig).partition("\n")[0].rstrip(".")  # later lines may quote a row
            raise StorageError(
                f"Cannot use the case base {name}: {cause}. {self._backend.ADVICE}"
            ) from None
        self._checked = True

    def _check(self, connection: Connection, create: bool) -> None:
        tables = set(inspect(connection).get_table_names())
        if schema.state.name in tables:
            return
        if tables & schema.metadata.tables.keys() if self._backend.SHARED else tables:
            raise foreign(self._backend.name)
        if not create:
            raise self._missing()
        migrations.create(connection)

    def _readable(self, reader: Reader) -> Reader:
        if reader.state.format_version > schema.FORMAT_VERSION:
            raise StorageError(
                f"{self._backend.name} was saved by a newer gongdan. Upgrade gongdan."
            )
        return reader

    def _missing(self) -> NoBaseError:
        return NoBaseError(
            f"There is no case base at {self._backend.name}. Check the path, or make one with "
            "`gongdan cases add`."
        )
