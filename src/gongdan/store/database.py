"""Opening the database, and its transactions."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import URL, Connection, create_engine, event, inspect, select
from sqlalchemy.exc import DBAPIError

from gongdan.errors import StorageError
from gongdan.files import PathLike
from gongdan.store import schema
from gongdan.store.transaction import Reader, Writer

_WAIT_SECONDS = 600
_NAME_IN_FOLDER = "cases.db"


class Database:
    """Nothing is created until the first write that asks for it."""

    def __init__(self, location: PathLike) -> None:
        self.path = Path(location)
        if (self.path / _NAME_IN_FOLDER).exists() or (
            self.path.is_dir() and not any(self.path.iterdir())
        ):
            self.path /= _NAME_IN_FOLDER
        self._checked = False
        self._engine = create_engine(
            URL.create("sqlite", database=str(self.path.absolute())),
            connect_args={"timeout": _WAIT_SECONDS, "isolation_level": None},
            max_overflow=-1,
        )
        event.listen(self._engine, "connect", _configure)

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def reading(self) -> Iterator[Reader]:
        """One consistent view."""
        with self._transaction("BEGIN", create=False) as connection:
            yield Reader(connection)

    @contextmanager
    def writing(self, create: bool = False) -> Iterator[Writer]:
        """All or nothing, one writer at a time."""
        with self._transaction("BEGIN IMMEDIATE", create) as connection:
            writer = Writer(connection)
            yield writer
            writer.finish()

    @contextmanager
    def _transaction(self, begin: str, create: bool) -> Iterator[Connection]:
        if not self._checked:
            if self.path.is_dir():
                raise self._foreign()
            if create:
                self.path.parent.mkdir(parents=True, exist_ok=True)
            elif not self.path.exists():
                raise self._missing()
        try:
            with self._engine.begin() as connection:
                connection.exec_driver_sql(begin)
                if not self._checked:
                    self._check(connection, create)
                yield connection
        except DBAPIError as error:
            if getattr(error.orig, "sqlite_errorcode", None) == sqlite3.SQLITE_NOTADB:
                raise self._foreign() from error
            raise StorageError(
                f"Cannot use the case base {self.path}: {error.orig}. Nothing was changed. Check "
                "the disk and the file's permissions; restore a copy if it is damaged."
            ) from error
        self._checked = True

    def _check(self, connection: Connection, create: bool) -> None:
        tables = inspect(connection).get_table_names()
        if not tables and create:
            schema.metadata.create_all(connection)
            connection.execute(
                schema.state.insert().values(
                    format_version=schema.FORMAT_VERSION,
                    revision=0,
                    generation="",
                    last_serial=0,
                    settings="{}",
                )
            )
        elif schema.state.name not in tables:
            raise self._foreign() if tables else self._missing()
        if connection.execute(select(schema.state.c.format_version)).scalar_one() > (
            schema.FORMAT_VERSION
        ):
            raise StorageError(f"{self.path} was saved by a newer gongdan. Upgrade gongdan.")

    def _missing(self) -> StorageError:
        return StorageError(
            f"There is no case base at {self.path}. Check the path, or make one with "
            "`gongdan cases add`."
        )

    def _foreign(self) -> StorageError:
        return StorageError(f"{self.path} is not a case base. Check the path.")


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    # The rollback journal stays: write-ahead logging is unsafe on the shared drives that desks
    # use. Keeping an import in memory until it commits lets searches go on meanwhile.
    connection.execute("PRAGMA cache_spill = OFF")
    connection.execute("PRAGMA cache_size = -32768")
