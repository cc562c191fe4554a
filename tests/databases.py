"""Fixtures that run a test on SQLite and on a real PostgreSQL."""

import os
import shutil
import socket
import subprocess
import tempfile
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import pytest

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
