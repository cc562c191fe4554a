"""Where a desk keeps its parts: in one folder, or wherever each was given."""

from dataclasses import dataclass
from pathlib import Path

from gongdan.store.database import Database


@dataclass(frozen=True)
class DeskParts:
    """Absolute paths, or URLs. `records` is the database of tickets, corrections and accounts."""

    folder: str | None = None
    classifier: str | None = None
    cases: str | None = None
    matcher: str | None = None
    records: str | None = None


def open_folder(folder: Path, given: DeskParts, database: str | None) -> DeskParts:
    """The parts of the desk in `folder`, which is made if it is new and takes over any `given`."""
    location = database or str(folder / "desk.db")
    with Database(location).writing(create=True):
        pass
    return DeskParts(str(folder), str(folder / "model"), location, given.matcher, location)


def is_desk(folder: Path) -> bool:
    """Whether `open_folder` has made a desk there."""
    return (folder / "desk.db").is_file()
