"""The desk's notes, such as corrections, and the history of every change."""

import datetime
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import Connection, func, select

from gongdan.store.bulk import KEYS_A_QUERY, chunks, insert_rows
from gongdan.store.schema import changes, earlier, notes

Value = dict[str, Any]
REVIEW, CORRECTION, MARK, QUESTION = NOTE_KINDS = ("review", "correction", "mark", "question")
CASE = "case"  # the kind of a case's entries in the history
_encode = json.JSONEncoder(ensure_ascii=False).encode


class Note(NamedTuple):
    key: str
    time: str
    value: Value


@dataclass(frozen=True)
class Change:
    number: int
    time: str
    action: str
    count: int


class Entry(NamedTuple):
    """`value` is what the change replaced: None where there was nothing."""

    kind: str
    key: str
    value: Value | None


class Journal:
    """Within one transaction. A base in format 1 has no journal, and reads as an empty one."""

    def __init__(self, connection: Connection, present: bool) -> None:
        self._connection, self._present = connection, present
        self._now = datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds")

    def count(self, kind: str) -> int:
        found = self._rows(select(func.count()).where(notes.c.kind == kind))
        return found[0][0] if found else 0

    def notes(self, kind: str, offset: int = 0, limit: int | None = None) -> list[Note]:
        """Oldest first."""
        query = select(notes).where(notes.c.kind == kind).order_by(notes.c.place)
        rows = self._rows(query.offset(offset).limit(limit))
        return [Note(row.key, row.time, json.loads(row.value)) for row in rows]

    def values(self, kind: str, keys: Sequence[str]) -> dict[str, Value]:
        query = select(notes.c.key, notes.c.value).where(notes.c.kind == kind)
        found = (self._rows(query.where(notes.c.key.in_(chunk))) for chunk in chunks(keys))
        return {key: json.loads(value) for rows in found for key, value in rows}

    def put(self, kind: str, values: Mapping[str, Value | None]) -> list[Entry]:
        """None removes a note. Returns what was replaced, for `record`."""
        before = self.values(kind, list(values))
        changed = [key for key, value in values.items() if value != before.get(key)]
        for chunk in chunks([key for key in changed if key in before]):
            self._connection.execute(
                notes.delete().where(notes.c.kind == kind, notes.c.key.in_(chunk))
            )
        last = self._rows(select(func.max(notes.c.place)).where(notes.c.kind == kind))[0][0] or 0
        kept = enumerate((key for key in changed if values[key] is not None), last + 1)
        rows = ((kind, key, place, self._now, _encode(values[key])) for place, key in kept)
        insert_rows(self._connection, notes, rows)
        return [Entry(kind, key, before.get(key)) for key in changed]

    def record(self, action: str, entries: Sequence[Entry], count: int) -> int | None:
        """The new change's number; None if nothing changed."""
        if not entries:
            return None
        number = (self._rows(select(func.max(changes.c.number)))[0][0] or 0) + 1
        insert_rows(self._connection, changes, [(number, self._now, action, count)])
        rows = (
            (number, n, e.kind, e.key, e.value and _encode(e.value)) for n, e in enumerate(entries)
        )
        insert_rows(self._connection, earlier, rows)
        return number

    def changes(self, offset: int, limit: int) -> list[Change]:
        """Latest first."""
        query = select(changes).order_by(changes.c.number.desc()).offset(offset).limit(limit)
        return [Change(*row) for row in self._rows(query)]

    def entries(self, number: int, limit: int | None = None) -> list[Entry]:
        query = select(earlier).where(earlier.c.change == number).order_by(earlier.c.place)
        return _entries(self._rows(query.limit(limit)))

    def left_by(self, number: int, keys: Sequence[str]) -> dict[tuple[str, str], Value | None]:
        """For those keys that were changed again later: the value that this change left."""
        query = select(earlier).where(earlier.c.change > number).order_by(earlier.c.change.desc())
        if len(keys) <= KEYS_A_QUERY:
            query = query.where(earlier.c.key.in_(keys))
        return {(entry.kind, entry.key): entry.value for entry in _entries(self._rows(query))}

    def _rows(self, query: Any) -> Sequence[Any]:
        return self._connection.execute(query).all() if self._present else []


def _entries(rows: Iterable[Any]) -> list[Entry]:
    return [Entry(row.kind, row.key, row.value and json.loads(row.value)) for row in rows]
