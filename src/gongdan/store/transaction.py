"""Every query that a case base makes."""

import json
import uuid
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from sqlalchemy import BindParameter, Connection, Executable, Row, bindparam, func, select

from gongdan.store.case import Case
from gongdan.store.schema import cases, codes, files, removals, state

_PART_BYTES = 16 << 20
_KEYS_A_QUERY = 900  # under the lowest limit on bound parameters
_KEYS: BindParameter[Any] = bindparam("keys", expanding=True)

_STATE = select(state.c.revision, state.c.generation, state.c.last_serial, state.c.settings)
_BY_ID = select(cases).where(cases.c.id.in_(_KEYS))
_AFTER = select(cases).where(cases.c.serial > bindparam("after")).order_by(cases.c.serial)
_CODES_AFTER = select(codes).where(codes.c.serial > bindparam("after"))
_REMOVED_SINCE = select(removals.c.serial).where(removals.c.revision > bindparam("since"))
_encode_fields = json.JSONEncoder(ensure_ascii=False).encode


class State(NamedTuple):
    revision: int
    generation: str
    last_serial: int
    settings: str


def as_case(row: Sequence[Any]) -> Case:
    _, case_id, text, answer, fields = row
    return Case(text, answer, case_id, {} if fields == "{}" else json.loads(fields))


class Reader:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        # Not a cached_property: in Python 3.11 those share a lock, and waiting for the database
        # while holding it deadlocks.
        self.state = State(*connection.execute(_STATE).one())

    @cached_property
    def settings(self) -> dict[str, Any]:
        return json.loads(self.state.settings)

    def count(self) -> int:
        return self._connection.execute(select(func.count()).select_from(cases)).scalar_one()

    def rows_after(self, serial: int) -> Sequence[Row]:
        return self._connection.execute(_AFTER, {"after": serial}).all()

    def rows_by_id(self, ids: Sequence[str]) -> dict[str, Row]:
        found = (self._connection.execute(_BY_ID, {"keys": chunk}).all() for chunk in _chunks(ids))
        return {row[1]: row for rows in found for row in rows}

    def removed_since(self, revision: int) -> Sequence[int]:
        return self._connection.execute(_REMOVED_SINCE, {"since": revision}).scalars().all()

    def codes_after(self, serial: int) -> dict[int, bytes]:
        rows = self._connection.execute(_CODES_AFTER, {"after": serial}).all()
        return {row[0]: row[1] for row in rows}

    def folder(self, folder: str) -> dict[str, bytes] | None:
        """A folder's files; None if any part of one is damaged."""
        parts: dict[str, list[bytes]] = {}
        query = select(files).where(files.c.folder == folder).order_by(files.c.name, files.c.part)
        for row in self._connection.execute(query).all():
            if zlib.crc32(row.data) != row.crc32:
                return None
            parts.setdefault(row.name, []).append(row.data)
        return {name: b"".join(pieces) for name, pieces in parts.items()}


class Writer(Reader):
    """Change `settings` in place; `finish` stores them."""

    def __init__(self, connection: Connection) -> None:
        super().__init__(connection)
        self._revision = self.state.revision + 1

    def insert(self, new: Sequence[Case]) -> range:
        """Returns the new rows' serials."""
        serials = range(self.state.last_serial + 1, self.state.last_serial + 1 + len(new))
        rows = [
            {
                "serial": serial,
                "id": case.id,
                "text": case.text,
                "answer": case.answer,
                "fields": _encode_fields(case.fields) if case.fields else "{}",
            }
            for serial, case in zip(serials, new, strict=True)
        ]
        self._insert(cases.insert(), rows)
        self._changed(last_serial=serials.stop - 1)
        return serials

    def delete(self, serials: Sequence[int]) -> None:
        for chunk in _chunks(serials):
            for table in (cases, codes):
                self._connection.execute(table.delete().where(table.c.serial.in_(chunk)))
        self._insert(
            removals.insert(), [{"serial": s, "revision": self._revision} for s in serials]
        )
        self._changed()

    def put_codes(self, serials: Iterable[int], data: Iterable[bytes]) -> None:
        rows = [{"serial": s, "data": d} for s, d in zip(serials, data, strict=True)]
        self._insert(codes.insert(), rows)

    def clear_codes(self) -> None:
        self._connection.execute(codes.delete())

    def clear_removals(self) -> None:
        self._connection.execute(removals.delete())

    def put_folder(self, folder: str, content: Mapping[str, bytes]) -> None:
        """Replace a folder, which makes every process load the base anew."""
        self._connection.execute(files.delete().where(files.c.folder == folder))
        for name, whole in content.items():
            for part, start in enumerate(range(0, len(whole), _PART_BYTES)):
                data = whole[start : start + _PART_BYTES]
                row = {"folder": folder, "name": name, "part": part, "crc32": zlib.crc32(data)}
                self._insert(files.insert(), [row | {"data": data}])
        self._changed(generation=uuid.uuid4().hex)

    def finish(self) -> None:
        if self.settings != json.loads(self.state.settings):
            self._changed(settings=json.dumps(self.settings, ensure_ascii=False))
        if self.state.revision == self._revision:
            self._connection.execute(state.update(), self.state._asdict())

    def _changed(self, **changes: Any) -> None:
        self.state = self.state._replace(revision=self._revision, **changes)

    def _insert(self, statement: Executable, rows: list[dict[str, Any]]) -> None:
        if rows:
            self._connection.execute(statement, rows)


def _chunks(keys: Sequence[Any]) -> Iterator[Sequence[Any]]:
    return (keys[start : start + _KEYS_A_QUERY] for start in range(0, len(keys), _KEYS_A_QUERY))
