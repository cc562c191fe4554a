"""What differs between SQLite and PostgreSQL: finding the database, and taking turns in it."""

import re
import sqlite3
from pathlib import Path

from sqlalchemy import URL, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError

from gongdan.errors import StorageError
from gongdan.extras import require
from gongdan.files import PathLike, is_url

WAIT_SECONDS = 600
_NAME_IN_FOLDER = "cases.db"
_WRITERS_LOCK = int.from_bytes(b"gongdan")


class Sqlite:
    READ, WRITE = "BEGIN", "BEGIN IMMEDIATE"
    ADVICE = "Check the disk and the file's permissions; restore a copy if it is damaged."
    SHARED = False  # with other programs' tables

    def __init__(self, location: PathLike) -> None:
        path = Path(location)
        if (path / _NAME_IN_FOLDER).exists() or (path.is_dir() and not any(path.iterdir())):
            path /= _NAME_IN_FOLDER
        self.path, self.name, self.location = path.absolute(), str(path), str(path.absolute())
        self.engine: Engine = create_engine(
            URL.create("sqlite", database=self.location),
            connect_args={"timeout": WAIT_SECONDS, "isolation_level": None},
            max_overflow=-1,
            hide_parameters=True,
        )
        event.listen(self.engine, "connect", _configure)

    def reachable(self, create: bool) -> bool:
        """Asked first, since connecting would leave an empty file at a mistyped path."""
        if self.path.is_dir():
            raise foreign(self.name)
        if create:
            self.path.parent.mkdir(parents=True, exist_ok=True)
        return create or self.path.exists()


class Postgres:
    READ = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY"
    WRITE = (
        "SET TRANSACTION ISOLATION LEVEL READ COMMITTED;"
        f"SET LOCAL lock_timeout = '{WAIT_SECONDS}s';"
        f"SELECT pg_advisory_xact_lock({_WRITERS_LOCK})"
    )
    ADVICE = "Check the server and the URL, then try again; repeating a change does no harm."
    SHARED = True

    def __init__(self, location: str) -> None:
        url = _parsed(location)
        require("postgres", "A case base in PostgreSQL")
        self.location = location
        self.name = URL.create(
            "postgresql", url.username, None, url.host, url.port, url.database
        ).render_as_string()
        # Without these, a cut cable would hold a call, and the writers' lock, for hours.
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
        return True


def backend_for(location: PathLike) -> Sqlite | Postgres:
    return Postgres(str(location)) if is_url(location) else Sqlite(location)


def foreign(name: str) -> StorageError:
    return StorageError(f"{name} is not a case base. Check the path.")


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
        raise StorageError(
            "A database URL must have the form postgresql://USER@HOST:5432/NAME, with any "
            "password after USER and a colon. Write an @ in a password as %40."
        )
    return url


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    # The rollback journal stays: write-ahead logging is unsafe on the shared drives that desks
    # use. Keeping an import in memory until it commits lets searches go on meanwhile.
    connection.execute("PRAGMA cache_spill = OFF")
    connection.execute("PRAGMA cache_size = -32768")
