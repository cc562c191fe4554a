"""What differs between SQLite and PostgreSQL: finding the database, and taking turns in it."""

import re
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, inspect, make_url
from sqlalchemy.exc import ArgumentError

from gongdan.errors import StorageError
from gongdan.extras import require
from gongdan.files import PathLike, is_url
from gongdan.messages import Message
from gongdan.store.schema import metadata

WAIT_SECONDS = 600
# Waits are made of pieces this long, because Ctrl+C is noticed only between them.
POLL_SECONDS = 0.2
# PostgreSQL ends the transaction of a writer that it has not heard from for this long.
SILENCE_SECONDS = 60
_NAME_IN_FOLDER = "cases.db"
_WRITERS_LOCK = int.from_bytes(b"gongdan")
_SQLITE_FAILURES = {
    sqlite3.SQLITE_NOTADB: "store.not_a_base",
    sqlite3.SQLITE_FULL: "store.disk_full",
    sqlite3.SQLITE_BUSY: "store.busy",
    sqlite3.SQLITE_READONLY: "store.read_only",
    sqlite3.SQLITE_CORRUPT: "store.damaged",
}
_POSTGRES_FAILURES = {"53100": "store.disk_full", "55P03": "store.busy"}


class Sqlite:
    """A database in one file."""

    SHARED = False  # with other programs' tables

    def __init__(self, location: PathLike) -> None:
        path = Path(location)
        if (path / _NAME_IN_FOLDER).exists() or (path.is_dir() and not any(path.iterdir())):
            path /= _NAME_IN_FOLDER
        self.path, self.name, self.location = path.absolute(), str(path), str(path.absolute())
        self.engine: Engine = create_engine(
            URL.create("sqlite", database=self.location),
            connect_args={"timeout": POLL_SECONDS, "isolation_level": None},
            max_overflow=-1,
            hide_parameters=True,
        )
        event.listen(self.engine, "connect", _configure)

    def reachable(self, create: bool) -> bool:
        """Whether to connect, which would leave an empty file at a mistyped path."""
        if self.path.is_dir():
            raise StorageError("store.not_a_base", name=self.name)
        if create:
            self.path.parent.mkdir(parents=True, exist_ok=True)
        return create or self.path.exists()

    def begin_reading(self, connection: Connection) -> None:
        """Start a consistent view, once no writer is committing."""
        driver = _driver(connection)
        driver.execute("BEGIN")
        _patiently(driver, "PRAGMA schema_version")  # the first read takes the lock

    @contextmanager
    def writers_turn(self, connection: Connection) -> Iterator[None]:
        """Keep other writers out, and commit if the block succeeds."""
        driver = _driver(connection)
        _patiently(driver, "BEGIN IMMEDIATE")
        yield
        _patiently(driver, "COMMIT")

    def compact(self, connection: Connection) -> None:
        """Write the file anew, without its free pages and the unused parts of its pages."""
        _patiently(_driver(connection), "VACUUM")

    def failure(self, error: BaseException) -> StorageError:
        """The driver's error, as the user should read it."""
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        return _failure(_SQLITE_FAILURES.get(code, "store.sqlite_failed"), self.name, error)


class Postgres:
    """A database on a PostgreSQL server."""

    SHARED = True

    def __init__(self, location: str) -> None:
        url = _parsed(location)
        require("postgres", Message("store.in_postgres"))
        self.location = location
        self.name = URL.create(
            "postgresql", url.username, None, url.host, url.port, url.database
        ).render_as_string()
        # Without these, a cut cable would hold a call for hours.
        patience = {"connect_timeout": 10, "keepalives_idle": 30, "tcp_user_timeout": 60_000}
        self.engine: Engine = create_engine(
            url.set(drivername="postgresql+psycopg"),
            connect_args={name: v for name, v in patience.items() if name not in url.query}
            | {"client_encoding": "utf8", "prepare_threshold": None},
            pool_size=10,
            pool_timeout=WAIT_SECONDS,
            pool_pre_ping=True,
            hide_parameters=True,
        )

    def reachable(self, create: bool) -> bool:
        """Always: connecting creates nothing."""
        return True

    def begin_reading(self, connection: Connection) -> None:
        """Start a consistent view."""
        connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")

    @contextmanager
    def writers_turn(self, connection: Connection) -> Iterator[None]:
        """Keep other writers out, for as long as this one shows the server that it is alive."""
        # Only the server can free the lock of a client that has vanished or is frozen.
        connection.exec_driver_sql(
            "SET TRANSACTION ISOLATION LEVEL READ COMMITTED;"
            f"SET LOCAL lock_timeout = '{WAIT_SECONDS}s';"
            f"SET LOCAL idle_in_transaction_session_timeout = '{SILENCE_SECONDS}s';"
            f"SET LOCAL tcp_user_timeout = '{SILENCE_SECONDS}s';"
            "SET LOCAL tcp_keepalives_idle = 30; SET LOCAL tcp_keepalives_interval = 5;"
            f"SELECT pg_advisory_xact_lock({_WRITERS_LOCK})"
        )
        done = threading.Event()
        heart = threading.Thread(target=_beat, args=(_driver(connection), done), daemon=True)
        heart.start()
        try:
            yield
        finally:
            done.set()
            heart.join()

    def compact(self, connection: Connection) -> None:
        """Write each table anew without its dead rows, and renew the samples in its statistics."""
        connection.execution_options(isolation_level="AUTOCOMMIT")
        for name in sorted(metadata.tables.keys() & inspect(connection).get_table_names()):
            connection.exec_driver_sql(f"VACUUM (FULL, ANALYZE) {name}")

    def failure(self, error: BaseException) -> StorageError:
        """The driver's error, as the user should read it."""
        code = _POSTGRES_FAILURES.get(getattr(error, "sqlstate", ""), "store.postgres_failed")
        return _failure(code, self.name, error)


def backend_for(location: PathLike) -> Sqlite | Postgres:
    """PostgreSQL for a URL, and SQLite for a path."""
    return Postgres(str(location)) if is_url(location) else Sqlite(location)


def _failure(code: str, name: str, error: BaseException) -> StorageError:
    cause = str(error).partition("\n")[0].rstrip(".")  # later lines may quote a row
    return StorageError(code, name=name, cause=cause)


def _driver(connection: Connection) -> Any:
    return connection.connection.dbapi_connection


def _beat(driver: Any, done: threading.Event) -> None:
    """A writer may compute for minutes between two statements."""
    with suppress(driver.Error):  # the writer's next statement will meet it too
        while not done.wait(SILENCE_SECONDS / 6):
            if driver.info.transaction_status.name == "INTRANS":  # and not within a statement
                driver.execute("SELECT 1")


def _patiently(driver: sqlite3.Connection, statement: str) -> None:
    """Run a statement that takes a lock. SQLite's own waiting ignores Ctrl+C."""
    deadline = time.monotonic() + WAIT_SECONDS
    while True:
        try:
            driver.execute(statement).fetchall()
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise


def _parsed(location: str) -> URL:
    """No message repeats the URL: where it cannot be parsed, any part may be the password."""
    try:
        url = make_url(location)
    except (ArgumentError, ValueError):
        url = None
    if (
        url is None
        or not re.fullmatch(r"postgres(ql)?(\+\w+)?", url.drivername)
        or location.count("@") > 1
        or "@" in f"{url.host}{url.database}{url.query}"
    ):
        raise StorageError("store.bad_url")
    return url


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    # The rollback journal stays: write-ahead logging is unsafe on the shared drives that desks
    # use. Keeping an import in memory until it commits lets searches go on meanwhile.
    _patiently(connection, "PRAGMA cache_spill = OFF")
    _patiently(connection, "PRAGMA cache_size = -32768")
