"""Where a desk keeps its parts: in one folder, or wherever each was given."""

import json
import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy import make_url

from gongdan.cases.view import store_snapshot
from gongdan.errors import ConflictError, InputError, NoBaseError, StorageError
from gongdan.files import is_url, unwritable, written_aside
from gongdan.store import copying, schema
from gongdan.store.database import Database
from gongdan.store.model_schema import put_setting, setting

FORMAT_VERSION = 1
DESCRIPTION, DATABASE, LOCK = "desk.json", "desk.db", "desk.lock"
SERVED, MODELS, MATCHER = "model", "models", "matcher"

_NOT_CONTENT = {LOCK, "desktop.ini", "Thumbs.db", ".DS_Store", "lost+found"}


@dataclass(frozen=True)
class DeskParts:
    """Absolute paths, or URLs. `records` is the database of tickets, corrections and accounts."""

    folder: str | None = None
    classifier: str | None = None
    cases: str | None = None
    matcher: str | None = None
    records: str | None = None


@dataclass(frozen=True)
class Description:
    """What desk.json holds. `id` is in the database too, and no URL here has its password."""

    id: str
    database: str | None = None
    taken_over: list[str] = field(default_factory=list)
    complete: bool = True
    format_version: int = FORMAT_VERSION

    @classmethod
    def read(cls, folder: Path) -> "Description":
        """The description of the desk in a folder."""
        try:
            saved = json.loads((folder / DESCRIPTION).read_bytes())
            if saved["format_version"] > FORMAT_VERSION:
                raise StorageError("folder.newer", folder=folder)
            return cls(**saved)
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise StorageError("folder.damaged", folder=folder, name=DESCRIPTION) from error

    def write(self, folder: Path) -> None:
        """Replace the folder's desk.json."""
        with written_aside(folder / DESCRIPTION) as draft:
            draft.write_text(json.dumps(asdict(self), indent=1), encoding="ascii")


def open_folder(folder: Path, given: DeskParts, database: str | None) -> DeskParts:
    """The parts of the desk in `folder`, which is made if it is new and takes over any `given`."""
    if database and given.cases == database:
        given = replace(given, cases=None)
    named = [_without_password(part) for part in asdict(given).values() if part]
    if not is_desk(folder):
        from gongdan.desk.maintenance.takeover import take_over

        make_desk(folder, database, lambda: take_over(folder, given), named)
    described = Description.read(folder)
    if late := [part for part in named if part not in described.taken_over]:
        raise InputError("folder.takes_over_once", folder=folder, part=late[0])
    location = _checked_database(folder, described, database)
    matcher = str(folder / MATCHER) if (folder / MATCHER).is_dir() else None
    return DeskParts(str(folder), str(folder / SERVED), location, matcher, location)


def is_desk(folder: Path) -> bool:
    """Whether a desk has been made there."""
    return (folder / DESCRIPTION).is_file() and Description.read(folder).complete


def make_desk(
    folder: Path, database: str | None, fill: Callable[[], None], taken_over: list[str]
) -> None:
    """Make a desk in a new or empty folder, or leave the folder as it was.

    `fill` may put a database, a served model, earlier models and a matcher there.
    """
    from gongdan.desk.training.model_shelf import ModelShelf

    if database and not is_url(database):
        raise InputError("folder.not_a_url")
    stored = Database(database or folder / DATABASE)
    existed = _check_empty(folder)
    described = Description(secrets.token_hex(12), database and _without_password(database))
    try:
        with held(folder), closing(stored), _emptied_on_failure(folder):
            # If the power fails from here on, the next start knows that the files are its own.
            replace(described, complete=False).write(folder)
            fill()
            if database:
                _move_into(stored, folder / DATABASE)
            with stored.writing(create=True) as writer:
                put_setting(writer.connection, "id", described.id)
                if "indexed_cases" not in writer.settings:
                    store_snapshot(writer)  # or the first search would report a lost index
            ModelShelf(folder, stored).publish()
            replace(described, taken_over=taken_over).write(folder)
    except OSError as error:
        raise unwritable(folder, error) from error
    finally:
        if not (existed or (folder / DESCRIPTION).exists()):
            with suppress(OSError):
                (folder / LOCK).unlink(missing_ok=True)
                folder.rmdir()


@contextmanager
def held(folder: Path) -> Iterator[None]:
    """Keep a second server out. The system frees the lock however the process ends."""
    lock = FileLock(folder / LOCK, timeout=0, thread_local=False)
    try:
        lock.acquire()
    except Timeout:
        raise ConflictError("folder.in_use", folder=folder) from None
    try:
        yield
    finally:
        lock.release()


def _check_empty(folder: Path) -> bool:
    """Returns whether the folder was there already."""
    if not folder.exists():
        return False
    if not folder.is_dir():
        raise InputError("folder.is_a_file", folder=folder)
    if is_desk(folder):
        raise InputError("folder.has_a_desk", folder=folder)
    present = {entry.name for entry in folder.iterdir()} - _NOT_CONTENT
    if present and DESCRIPTION not in present:
        raise InputError("folder.not_empty", folder=folder, name=min(present))
    return True


@contextmanager
def _emptied_on_failure(folder: Path) -> Iterator[None]:
    def empty() -> None:
        for name in (SERVED, MODELS, MATCHER):
            shutil.rmtree(folder / name, ignore_errors=True)
        for file in (*folder.glob(f"{DATABASE}*"), folder / DESCRIPTION):
            with suppress(OSError):
                file.unlink()

    _check_empty(folder)  # another process may have finished while this one took the lock
    empty()
    try:
        yield
    except BaseException:
        empty()
        raise


def _move_into(database: Database, file: Path) -> None:
    """A case base that is in the database already stays there, if nothing has to replace it."""
    if _id_in(database):
        raise ConflictError("folder.database_in_use")
    if file.exists():
        with closing(Database(file)) as source:
            copying.load(source, database)
        file.unlink()


def _checked_database(folder: Path, described: Description, given: str | None) -> str:
    if given and not described.database:
        raise InputError("folder.has_a_database", folder=folder)
    location = given or described.database or str(folder / DATABASE)
    with closing(Database(location)) as database:
        try:
            found = _id_in(database)
        except StorageError as error:
            if described.database and not given:
                raise StorageError("folder.database_refused", cause=error) from None
            raise
    if found != described.id:
        raise StorageError("folder.other_database", folder=folder, name=_without_password(location))
    return location


def _id_in(database: Database) -> str | None:
    with suppress(NoBaseError), database.reading() as reader:
        if reader.state.format_version >= schema.FORMAT_VERSION:
            return setting(reader.connection, "id")
    return None


def _without_password(location: str) -> str:
    if not is_url(location):
        return location
    Database(location)  # refuses a malformed URL without quoting it
    url = make_url(location).difference_update_query(["password", "sslpassword"])
    return url._replace(password=None).render_as_string()
