"""The desk's notes, such as corrections, and the history of every change."""

import datetime
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, func, null, select

from gongdan.store.bulk import KEYS_A_QUERY, chunks, insert_rows
from gongdan.store.case import storable
from gongdan.store.note_keys import TWIN, keys_of, shared_key
from gongdan.store.schema import CASE as CASE
from gongdan.store.schema import CORRECTION as CORRECTION
from gongdan.store.schema import MARK as MARK
from gongdan.store.schema import NOTE_KINDS as NOTE_KINDS
from gongdan.store.schema import QUESTION as QUESTION
from gongdan.store.schema import REVIEW as REVIEW
from gongdan.store.schema import changes, earlier, notes
from gongdan.text.identity import KEYS_VERSION

Value = dict[str, Any]
UNDO = "undo "  # an undo's action is this and the number of the change that it undid
_encode = json.JSONEncoder(ensure_ascii=False).encode
_who: ContextVar[str | None] = ContextVar("who", default=None)

# Every ticket's routing runs these, and building a query takes longer than running it.
_OF_KIND = notes.c.kind == bindparam("kind")
_VALUES = select(notes.c.key, notes.c.value).where(_OF_KIND)
_BY_KEY = _VALUES.where(notes.c.key == bindparam("key"))
_BY_KEYS = _VALUES.where(notes.c.key.in_(bindparam("keys", expanding=True)))
_TWINS = _VALUES.where(notes.c.key >= TWIN).order_by(notes.c.place)
_IN_ORDER = select(notes).where(_OF_KIND).order_by(notes.c.place)
_PAGE = _IN_ORDER.offset(bindparam("offset")).limit(bindparam("limit"))
_ALL = 2**31 - 1


@contextmanager
def acting_as(name: str | None) -> Iterator[None]:
    """Record `name` as who made the changes within the block, in this thread or task."""
    token = _who.set(storable(name) if name else None)
    try:
        yield
    finally:
        _who.reset(token)


def acting() -> str | None:
    """The name that `acting_as` has set."""
    return _who.get()


class Note(NamedTuple):
    """A correction, a marked hit, or a ticket or question that waits."""

    key: str
    time: str
    value: Value


@dataclass(frozen=True)
class Change:
    """One line of the history. `undone_by` is the number of the undo that is in force."""

    number: int
    time: str
    action: str
    count: int
    who: str | None
    undone_by: int | None


class Entry(NamedTuple):
    """What a change replaced in one case or note. `value` is None where there was nothing."""

    kind: str
    key: str
    value: Value | None


class Journal:
    """Notes and history within one transaction. Format 1 has neither, and reads as empty."""

    def __init__(self, connection: Connection, format_version: int, keys_version: int) -> None:
        self._connection, self._format = connection, format_version
        self._old_keys = keys_version != KEYS_VERSION
        self._now = datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds")

    def count(self, kind: str) -> int:
        """How many notes of a kind there are."""
        found = self._rows(select(func.count()).where(notes.c.kind == kind))
        return found[0][0] if found else 0

    def notes(self, kind: str, offset: int = 0, limit: int | None = None) -> list[Note]:
        """The notes of a kind, oldest first."""
        rows = self._rows(_PAGE, kind=kind, offset=offset, limit=_ALL if limit is None else limit)
        return [Note(row.key, row.time, json.loads(row.value)) for row in rows]

    def values(self, kind: str, keys: Sequence[str]) -> dict[str, Value]:
        """The notes for keys that `text_keys` gives today, also in a base that has older keys."""
        if self._old_keys and kind in NOTE_KINDS:
            every = [note.value for note in self.notes(kind)]
            by_key = dict(zip(keys_of(kind, every), every, strict=True))
            return {key: by_key[key] for key in keys if key and key in by_key}
        twins = {shared_key(key): value for key, value in self._twins(kind, keys).items()}
        return twins | self.stored(kind, keys)

    def stored(self, kind: str, keys: Sequence[str]) -> dict[str, Value]:
        """The notes under exactly these keys, as the history names them."""
        if len(keys) == 1:
            found: Iterable[Sequence[Any]] = [self._rows(_BY_KEY, kind=kind, key=keys[0])]
        else:
            found = (self._rows(_BY_KEYS, kind=kind, keys=chunk) for chunk in chunks(keys))
        return {key: json.loads(value) for rows in found for key, value in rows}

    def put(self, kind: str, values: Mapping[str, Value | None]) -> list[Entry]:
        """Store notes; None removes one. Returns what was replaced, for `record`."""
        return self.restore(kind, {**dict.fromkeys(self._twins(kind, [*values])), **values})

    def restore(self, kind: str, values: Mapping[str, Value | None]) -> list[Entry]:
        """`put` for exactly these keys, as the history names them."""
        before = self.stored(kind, list(values))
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
        """Add a change to the history and return its number; None if nothing changed."""
        if not entries:
            return None
        number = self.record_final(action, count)
        rows = (
            (number, n, e.kind, e.key, e.value and _encode(e.value)) for n, e in enumerate(entries)
        )
        insert_rows(self._connection, earlier, rows)
        return number

    def record_final(self, action: str, count: int) -> int:
        """Add a change that keeps no earlier values, and so cannot be undone."""
        number = (self._rows(select(func.max(changes.c.number)))[0][0] or 0) + 1
        insert_rows(self._connection, changes, [(number, self._now, action, count, acting())])
        return number

    def changes(self, offset: int, limit: int) -> list[Change]:
        """A page of the history, latest first."""
        who = changes.c.who if self._format > 2 else null()
        query = select(*changes.c["number", "time", "action", "count"], who)
        rows = self._rows(query.order_by(changes.c.number.desc()).offset(offset).limit(limit))
        undone = self.undone(rows[-1].number) if rows else {}
        return [Change(*row, undone.get(row.number)) for row in rows]  # type: ignore[call-arg]

    def has_change(self, number: int) -> bool:
        """Whether the history has a change of this number."""
        query = select(changes.c.number).where(changes.c.number == number)
        return 0 < number < 2**63 and bool(self._rows(query))

    def undone(self, first: int) -> dict[int, int]:
        """For the changes from `first` on that are undone: the number of their undo."""
        query = select(changes.c.number, changes.c.action).order_by(changes.c.number.desc())
        query = query.where(changes.c.number > first, changes.c.action.startswith(UNDO))
        undone: dict[int, int] = {}
        for number, action in self._rows(query):
            if number not in undone and action.removeprefix(UNDO).isdecimal():
                undone.setdefault(int(action.removeprefix(UNDO)), number)
        return undone

    def entries(self, number: int, limit: int | None = None) -> list[Entry]:
        """What one change replaced."""
        query = select(earlier).where(earlier.c.change == number).order_by(earlier.c.place)
        return [*map(_entry, self._rows(query.limit(limit)))]

    def last_change_to(self, kind: str, key: str) -> int | None:
        """The number of the latest change to a case or note."""
        query = select(earlier.c.change).where(earlier.c.kind == kind, earlier.c.key == key)
        found = self._rows(query.order_by(earlier.c.change.desc()).limit(1))
        return found[0][0] if found else None

    def replaced_after(
        self, number: int, keys: Sequence[str]
    ) -> dict[tuple[str, str], list[tuple[int, Value | None]]]:
        """For each (kind, key): the later changes to it, in order, and what each replaced."""
        query = select(earlier).where(earlier.c.change > number).order_by(earlier.c.change)
        if len(keys) <= KEYS_A_QUERY:
            query = query.where(earlier.c.key.in_(keys))
        wanted, later = set(keys), defaultdict(list)
        for row in self._rows(query):
            if row.key in wanted:
                later[row.kind, row.key].append((row.change, _entry(row).value))
        return dict(later)

    def _twins(self, kind: str, keys: Iterable[str]) -> dict[str, Value]:
        twins, wanted = self._rows(_TWINS, kind=kind), set(keys)
        return {key: json.loads(value) for key, value in twins if shared_key(key) in wanted}

    def _rows(self, query: Any, /, **values: Any) -> Sequence[Any]:
        return self._connection.execute(query, values).all() if self._format > 1 else []


def _entry(row: Any) -> Entry:
    return Entry(row.kind, row.key, row.value and json.loads(row.value))
