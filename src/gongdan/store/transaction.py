"""The queries on cases, their codes and the stored files."""

import json
import uuid
import zlib
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from sqlalchemy import BindParameter, Connection, Row, bindparam, func, select

from gongdan.store.bulk import chunks, insert_rows
from gongdan.store.case import Case, storable
from gongdan.store.journal import Journal
from gongdan.store.schema import cases, codes, files, removals, state

_PART_BYTES = 16 << 20
_KEYS: BindParameter[Any] = bindparam("keys", expanding=True)

STATE_QUERY = f"SELECT * FROM {state.name}"  # its columns depend on the format
_BY_ID = select(cases).where(cases.c.id.in_(_KEYS))
_AFTER = select(cases).where(cases.c.serial > bindparam("after")).order_by(cases.c.serial)
_CODES_AFTER = select(codes).where(codes.c.serial > bindparam("after"))
_REMOVED_SINCE = select(removals.c.serial).where(removals.c.revision > bindparam("since"))
_encode_fields = json.JSONEncoder(ensure_ascii=False).encode


class State(NamedTuple):
    """The one row of `schema.state`."""

    format_version: int
    revision: int
    generation: str
    last_serial: int
    settings: str
    keys_version: int = 1


def as_case(row: Sequence[Any]) -> Case:
    """The case in a row of `schema.cases`."""
    _, case_id, text, answer, fields = row
    return Case(text, answer, case_id, {} if fields == "{}" else json.loads(fields))


class Reader:
    """What a transaction can read. `state.format_version` may be that of an earlier format."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        # Not a cached_property: in Python 3.11 those share a lock, and waiting for the database
        # while holding it deadlocks.
        self.state = State(*connection.exec_driver_sql(STATE_QUERY).one()[: len(State._fields)])

    @cached_property
    def settings(self) -> dict[str, Any]:
        """The base's dictionary, method and other settings."""
        return json.loads(self.state.settings)

    @property
    def journal(self) -> Journal:
        """The notes and the history."""
        return Journal(self.connection, self.state.format_version, self.state.keys_version)

    def count(self) -> int:
        """How many cases there are."""
        return self.connection.execute(select(func.count()).select_from(cases)).scalar_one()

    def rows_after(self, serial: int) -> Sequence[Row]:
        """The cases stored after `serial`, in order."""
        return self.connection.execute(_AFTER, {"after": serial}).all()

    def rows_by_id(self, ids: Sequence[str]) -> dict[str, Row]:
        """The cases that have these ids."""
        possible = ([*map(storable, chunk)] for chunk in chunks(ids))
        found = (self.connection.execute(_BY_ID, {"keys": chunk}).all() for chunk in possible)
        return {row[1]: row for rows in found for row in rows}

    def removed_since(self, revision: int) -> Sequence[int]:
        """The serials removed after `revision`, as far back as the last snapshot."""
        return self.connection.execute(_REMOVED_SINCE, {"since": revision}).scalars().all()

    def codes_after(self, serial: int) -> dict[int, bytes]:
        """What the fitted method computed for the cases stored after `serial`."""
        rows = self.connection.execute(_CODES_AFTER, {"after": serial}).all()
        return {row[0]: row[1] for row in rows}

    def folder(self, folder: str) -> dict[str, bytes] | None:
        """A folder's files; None if any part of one is damaged."""
        parts: dict[str, list[bytes]] = {}
        query = select(files).where(files.c.folder == folder).order_by(files.c.name, files.c.part)
        for row in self.connection.execute(query).all():
            if zlib.crc32(row.data) != row.crc32:
                return None
            parts.setdefault(row.name, []).append(row.data)
        return {name: b"".join(pieces) for name, pieces in parts.items()}


class Writer(Reader):
    """What a transaction can change. Change `settings` in place; `finish` stores them."""

    def __init__(self, connection: Connection) -> None:
        super().__init__(connection)
        self._revision = self.state.revision + 1

    def insert(self, new: Sequence[Case]) -> range:
        """Store cases whose ids are free, and return their serials."""
        serials = range(self.state.last_serial + 1, self.state.last_serial + 1 + len(new))
        rows = (
            (serial, str(c.id), c.text, c.answer, _encode_fields(c.fields) if c.fields else "{}")
            for serial, c in zip(serials, new, strict=True)
        )
        insert_rows(self.connection, cases, rows)
        self._changed(last_serial=serials.stop - 1)
        return serials

    def delete(self, serials: Sequence[int]) -> None:
        """Remove cases with their codes."""
        for chunk in chunks(serials):
            for table in (cases, codes):
                self.connection.execute(table.delete().where(table.c.serial.in_(chunk)))
        insert_rows(self.connection, removals, ((serial, self._revision) for serial in serials))
        self._changed()

    def put_codes(self, serials: Iterable[int], data: Iterable[bytes]) -> None:
        """Store what the fitted method computed for these cases."""
        insert_rows(self.connection, codes, zip(serials, data, strict=True))

    def clear_codes(self) -> None:
        """Remove every case's code."""
        self.connection.execute(codes.delete())

    def clear_removals(self) -> None:
        """Forget the removals, once a new snapshot has left those cases out."""
        self.connection.execute(removals.delete())

    def put_folder(self, folder: str, content: Mapping[str, bytes]) -> None:
        """Replace a folder, which makes every process load the base anew."""
        self.connection.execute(files.delete().where(files.c.folder == folder))
        for name, whole in content.items():
            for part, start in enumerate(range(0, len(whole), _PART_BYTES)):
                data = whole[start : start + _PART_BYTES]
                insert_rows(self.connection, files, [(folder, name, part, zlib.crc32(data), data)])
        self._changed(generation=uuid.uuid4().hex)

    def finish(self) -> None:
        """Store the settings and the new revision, if anything changed."""
        if self.settings != json.loads(self.state.settings):
            self._changed(settings=json.dumps(self.settings, ensure_ascii=False))
        if self.state.revision == self._revision:
            self.connection.execute(state.update(), self.state._asdict())

    def _changed(self, **changes: Any) -> None:
        self.state = self.state._replace(revision=self._revision, **changes)
