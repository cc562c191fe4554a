"""Backing a desk up into one file while it runs, and making a desk from such a file.

A backup is a zip of a desk's folder with its data in SQLite, wherever the desk keeps it.
"""

import json
import tempfile
import zipfile
import zlib
from collections.abc import Callable
from contextlib import closing
from dataclasses import asdict
from pathlib import Path, PurePosixPath

from sqlalchemy import select

from gongdan.desk.folder import (
    DATABASE,
    DESCRIPTION,
    FORMAT_VERSION,
    MATCHER,
    MODELS,
    Description,
    DeskParts,
    is_desk,
    make_desk,
    open_folder,
)
from gongdan.errors import InputError, StorageError
from gongdan.files import PathLike, written_aside
from gongdan.messages import Message
from gongdan.store import copying
from gongdan.store.database import Database
from gongdan.store.model_schema import versions

Progress = Callable[[float, Message], None]


def back_up(
    folder: PathLike,
    output: PathLike,
    *,
    database: str | None = None,
    progress: Progress = lambda share, stage: None,
) -> None:
    """Write all that a desk holds, as it is at one moment, to a zip file.

    Args:
        folder: The desk, which may be running.
        output: The file to write. Only an earlier backup is replaced.
        database: For a desk in PostgreSQL, its URL with the password.
        progress: Is given the share that is done, and the stage.

    Example:
        back_up("desk", "desk-2025-03-01.zip")
    """
    desk, target = Path(folder).absolute(), Path(output)
    if not is_desk(desk):
        raise InputError("backups.no_desk", folder=folder)
    if target.is_file() and not _is_backup(target):
        raise InputError("backups.would_replace", path=output)
    location = open_folder(desk, DeskParts(), database).records
    assert location
    with (
        written_aside(target) as draft,
        tempfile.TemporaryDirectory(prefix=".gongdan-", dir=draft.parent) as scratch,
    ):
        progress(0.05, Message("backups.stage_copying"))
        with closing(Database(location)) as source:
            copying.snapshot(source, copy := Path(scratch, DATABASE))
        files = {DATABASE: copy} | _model_files(desk, copy)
        sizes = {name: file.stat().st_size for name, file in files.items()}
        done = 0
        with zipfile.ZipFile(
            draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
        ) as archive:
            archive.writestr(
                DESCRIPTION, json.dumps(asdict(Description(Description.read(desk).id)))
            )
            for name, file in files.items():
                progress(0.3 + 0.7 * done / sum(sizes.values()), Message("backups.stage_packing"))
                archive.write(file, name)
                done += sizes[name]


def restore(backup: PathLike, folder: PathLike, *, database: str | None = None) -> None:
    """Make a desk from a backup.

    Args:
        backup: A file that `back_up` wrote.
        folder: A new or empty folder.
        database: The URL of an empty PostgreSQL database, to keep the data there.

    Example:
        restore("desk-2025-03-01.zip", "desk-again")
    """
    source, target = Path(backup), Path(folder).absolute()
    if not _is_backup(source):
        raise InputError("backups.not_a_backup", path=backup)

    def unpack() -> None:
        try:
            with zipfile.ZipFile(source) as archive:
                if json.loads(archive.read(DESCRIPTION))["format_version"] > FORMAT_VERSION:
                    raise StorageError("folder.newer", folder=backup)
                archive.extractall(target, [*filter(_is_content, archive.namelist())])
        except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, KeyError) as error:
            raise StorageError("backups.damaged", path=backup) from error

    make_desk(target, database, unpack, [])


def _model_files(desk: Path, copy: Path) -> dict[str, Path]:
    """A shelved model never changes. The served one is left out, as it is made from the others."""
    with closing(Database(copy)) as database, database.reading() as reader:
        numbers = reader.connection.scalars(select(versions.c.number)).all()
    folders = [desk / MATCHER, *(desk / MODELS / str(number) for number in numbers)]
    files = (file for folder in folders for file in sorted(folder.rglob("*")) if file.is_file())
    return {file.relative_to(desk).as_posix(): file for file in files}


def _is_backup(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return {DESCRIPTION, DATABASE} <= set(archive.namelist())
    except (OSError, zipfile.BadZipFile):
        return False


def _is_content(name: str) -> bool:
    return name == DATABASE or PurePosixPath(name).parts[:1] in ((MODELS,), (MATCHER,))
