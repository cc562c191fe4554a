"""Fixtures that run a test on SQLite and on a real PostgreSQL."""

import os
import shutil
import socket
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import pytest
import sqlalchemy

from gongdan.files import is_url

PASSWORD = "s3cret-Pa55"
_names = count()


@dataclass
class Postgres:
    programs: Path
    folder: Path
    port: int

    def call(self, program, *arguments):
        # PostgreSQL refuses to run as root.
        user = "postgres" if hasattr(os, "geteuid") and os.geteuid() == 0 else None
        if user:
            shutil.chown(self.folder, user)
        command = [self.programs / program, "-D", self.folder / "data", *arguments]
        subprocess.run(command, user=user, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -c unix_socket_directories= -c fsync=off"
        self.call("pg_ctl", "-o", options, "-l", self.folder / "log", "start")

    def crash(self):
        self.call("pg_ctl", "-m", "immediate", "stop")

    def url(self, name):
        return f"postgresql://desk:{PASSWORD}@127.0.0.1:{self.port}/{name}"

    def execute(self, statement, name="postgres"):
        import psycopg

        with psycopg.connect(self.url(name), autocommit=True) as connection:
            connection.execute(statement)

    def new_database(self):
        self.execute(f"CREATE DATABASE {(name := f'desk{next(_names)}')}")
        return self.url(name)


def engine_for(location):
    url = location.replace("://", "+psycopg://") if is_url(location) else f"sqlite:///{location}"
    return sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool)


def copy_database(file, location):
    """Put a saved SQLite base at `location`, as the gongdan of its time would have made it."""
    if not is_url(location):
        shutil.copyfile(file, location)
        return
    with (
        closing(sqlite3.connect(f"{file.as_uri()}?immutable=1", uri=True)) as source,
        engine_for(location).begin() as target,
    ):
        listed = "SELECT type, name, sql FROM sqlite_master WHERE sql IS NOT NULL"
        for kind, name, statement in source.execute(listed).fetchall():
            statement = statement.replace("BLOB", "BYTEA").replace("WITHOUT ROWID", "")
            for key in ("serial", "number"):
                statement = statement.replace(f"{key} INTEGER", f"{key} BIGINT")
            target.exec_driver_sql(statement)
            for row in source.execute(f"SELECT * FROM {name}") if kind == "table" else ():
                marks = ", ".join(["%s"] * len(row))
                target.exec_driver_sql(f"INSERT INTO {name} VALUES ({marks})", row)


def schema_of(location):
    """Every table's columns, keys and indexes, as the database itself reports them."""
    with engine_for(location).connect() as connection:
        found = sqlalchemy.inspect(connection)
        return {
            name: (
                [column | {"type": str(column["type"])} for column in found.get_columns(name)],
                found.get_pk_constraint(name),
                found.get_unique_constraints(name),
                found.get_foreign_keys(name),
                str(sorted(map(_without_objects, found.get_indexes(name)))),
                None if is_url(location) else found.get_table_options(name),
            )
            for name in found.get_table_names()
        }


def _without_objects(index):
    conditions = map(str, index.get("dialect_options", {}).values())
    return index["name"], index["column_names"], index["unique"], [*conditions]


def content_of(location):
    """The schema and every row; for a file, its bytes."""
    if not is_url(location):
        return Path(location).read_bytes()
    tables = schema_of(location)
    with engine_for(location).connect() as connection:
        rows = [connection.exec_driver_sql(f"SELECT * FROM {name}").all() for name in tables]
    return tables, rows


@pytest.fixture(scope="session")
def postgres():
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        server = Postgres(Path(found).parent, Path(folder), port)
        (server.folder / "password").write_text(PASSWORD, encoding="ascii")
        access = ["-U", "desk", "--pwfile=password", "-A", "scram-sha-256"]
        server.call("initdb", *access, "-E", "UTF8", "--no-locale", "--no-sync")
        server.start()
        yield server
        server.crash()


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)])
def new_location(request, tmp_path):
    """Gives a place for a new base each time it is called."""
    if request.param == "postgres":
        return request.getfixturevalue("postgres").new_database
    return lambda: str(tmp_path / f"案例{next(_names)}.db")


@pytest.fixture
def location(new_location):
    return new_location()
