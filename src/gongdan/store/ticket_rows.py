"""The queries on tickets. Every write goes through here, which keeps the counts and the feed."""

import json
import time
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from operator import attrgetter
from typing import Any

from sqlalchemy import ARRAY, BigInteger, Connection, Text, bindparam, func, literal, select

from gongdan.store import schema
from gongdan.store.bulk import KEYS_A_QUERY, insert_rows
from gongdan.store.ticket_schema import QUEUED, WAITING, counts, ledger, tickets
from gongdan.store.transaction import Reader

EVERY = "all"  # the scope that counts every ticket
LAST_CHANGE = select(func.coalesce(func.max(schema.changes.c.number), 0))


@dataclass(slots=True)
class TicketRow:
    """A row of `tickets`: what came in, what the model said, and how it stands."""

    serial: int  # in order of arrival
    id: str
    number: str | None  # as its sender gave it
    batch: int | None
    place: int | None  # among its batch's rows, from 1
    text: str
    key: str  # shared by repeats of the text; empty for a text with no words
    cells: str  # JSON: a sheet's row as a list, or a posted ticket's fields as an object
    time: str  # local, without a zone: the ticket's own date, else `received`
    person: str | None
    received: str
    model: str = ""  # which training answered
    rules: str = ""  # the same, with the danger words and categories of that moment
    predicted: str | None = None
    predicted_second: str | None = None
    confidence: float = 0.0
    evidence: str = ""  # JSON: the reason, the phrases, and the second problem's phrases
    cause: str | None = None  # JSON: the message that says why the model may not route it
    danger: bool = False
    drawn: bool = False  # for a random check
    state: str = WAITING
    label: str | None = None
    second: str | None = None
    who: str | None = None
    decided_at: str | None = None
    revision: int = 0  # its place in the feed of changes

    def take_answer(self, other: "TicketRow") -> None:
        """Copy what the model said."""
        for name in _NAMES[_NAMES.index("model") : _NAMES.index("state")]:
            setattr(self, name, getattr(other, name))


@dataclass
class Ledger:
    """The one row of `ledger`."""

    last_serial: int = 0
    last_batch: int = 0
    revision: int = 0
    applied: int = 0
    waiting_texts: int = 0


_NAMES = [column.name for column in tickets.columns]
_CHANGING = ["batch", "place", "cells", *_NAMES[_NAMES.index("model") :]]
_values, _changing = attrgetter(*_NAMES), attrgetter(*_CHANGING)
_counted = attrgetter("batch", "received", "state", "label")
_LEDGER = select(ledger)


def batch_scope(number: int) -> str:
    """The scope that counts a batch's own tickets."""
    return f"batch {number}"


def day_scope(day: str) -> str:
    """The scope that counts the tickets that arrived on a day, given as 2025-01-31."""
    return f"day {day}"


class TicketRows:
    """The tickets within one transaction. A database that has no tables for them reads as empty."""

    def __init__(self, reader: Reader | None) -> None:
        self.reader = reader
        self._present = bool(reader and reader.state.format_version >= schema.FORMAT_VERSION)
        stored = self.run(_LEDGER)
        self.ledger, self.begun = Ledger(*stored[0]) if stored else Ledger(), bool(stored)

    @property
    def connection(self) -> Connection:
        """For a write."""
        assert self.reader
        return self.reader.connection

    def run(self, query: Any, **values: Any) -> Sequence[Any]:
        """The result of any query on the desk's tables."""
        return self.connection.execute(query, values).all() if self._present else []

    def where(
        self, *conditions: Any, order: Any = None, limit: int | None = None
    ) -> list[TicketRow]:
        """The tickets that meet the conditions."""
        query = select(tickets).where(*conditions).order_by(order).limit(limit)
        return [TicketRow(*row) for row in self.run(query)]

    def having(self, column: str, values: Collection[Any]) -> list[TicketRow]:
        """The tickets that have any of these values in an indexed column."""
        return self.where(self.among(tickets.c[column], values)) if values else []

    def among(self, column: Any, values: Collection[Any]) -> Any:
        """IN for any number of values, which go to the database as one parameter."""
        if len(values) <= KEYS_A_QUERY or not self.reader:
            return column.in_([*values])
        if self.connection.dialect.name == "postgresql":
            plain = Text if isinstance(column.type, Text) else BigInteger
            return column.in_(select(func.unnest(literal([*values], ARRAY(plain)))))
        return column.in_(select(func.json_each(json.dumps([*values])).table_valued("value")))

    def portions(self, *conditions: Any, size: int = 5000) -> Iterator[list[TicketRow]]:
        """`where` in order of arrival, some at a time. The caller may change them meanwhile."""
        after, serial = 0, tickets.c.serial
        while rows := self.where(serial > after, *conditions, order=serial, limit=size):
            after = rows[-1].serial
            yield rows

    def count(self, *conditions: Any) -> int:
        """How many tickets meet the conditions. Unlike `counts`, it has to read them."""
        return sum(n for (n,) in self.run(select(func.count(tickets.c.serial)).where(*conditions)))

    def counts(self, scope: str = EVERY) -> Counter[tuple[str, str]]:
        """How many tickets have each (state, label). No label is the empty one."""
        query = select(*counts.c["state", "label", "tickets"]).where(counts.c.scope == scope)
        return Counter({(state, label): number for state, label, number in self.run(query)})

    def add(self, rows: Sequence[TicketRow]) -> None:
        """Store new tickets, whose serials go on from `ledger.last_serial`."""
        if not rows:
            return
        queued = {row.key for row in rows if row.state in QUEUED}
        self.ledger.waiting_texts += len(queued - {""}) - self._waiting(queued)
        self.ledger.last_serial = rows[-1].serial
        self._revise(rows)
        if self.connection.dialect.name == "postgresql":
            self._copy(rows)
        else:
            insert_rows(self.connection, tickets, map(_values, rows))
        self._recount(Counter(map(_counted, rows)))

    @contextmanager
    def changing(self, rows: Sequence[TicketRow]) -> Iterator[None]:
        """Store what the block does to these tickets."""
        before, tally = [*map(_changing, rows)], Counter(map(_counted, rows))
        yield
        changed = [row for row, was in zip(rows, before, strict=True) if _changing(row) != was]
        if not changed:
            return
        self._revise(changed)
        values = [dict(zip(_CHANGING, _changing(r), strict=True), at=r.serial) for r in changed]
        with self._counting_texts(changed):
            update = tickets.update().where(tickets.c.serial == bindparam("at"))
            self.connection.execute(update, values)
        self._recount(Counter(map(_counted, rows)), less=tally)

    def delete(self, rows: Sequence[TicketRow]) -> None:
        """Remove tickets without a trace in the feed."""
        if not rows:
            return
        with self._counting_texts(rows):
            chosen = self.among(tickets.c.serial, [row.serial for row in rows])
            self.connection.execute(tickets.delete().where(chosen))
        self._recount(Counter(), less=Counter(map(_counted, rows)))

    def revisions(self, count: int) -> range:
        """Places at the feed's end. Writers take turns, so places are committed in order."""
        # Following the clock keeps a caller's cursor valid after an older backup is restored.
        first = max(self.ledger.revision + 1, time.time_ns() // 1000)
        self.ledger.revision = first + count - 1
        return range(first, first + count)

    def add_counts(self, changes: Counter[tuple[str, str, str]]) -> None:
        """Add to the counts of each (scope, state, label)."""
        for scope in {scope for (scope, *_), change in changes.items() if change}:
            stored = self.counts(scope)
            moved = {(s, label): n for (at, s, label), n in changes.items() if at == scope and n}
            if old := [{"s": s, "l": label} for s, label in moved.keys() & stored.keys()]:
                same = counts.c.state == bindparam("s"), counts.c.label == bindparam("l")
                self.connection.execute(counts.delete().where(counts.c.scope == scope, *same), old)
            new = ((scope, *pair, stored[pair] + change) for pair, change in moved.items())
            insert_rows(self.connection, counts, (row for row in new if row[-1]))

    def finish(self) -> None:
        """Store the ledger, at the end of a write."""
        statement = ledger.update() if self.begun else ledger.insert()
        self.connection.execute(statement, asdict(self.ledger))
        self.begun = True

    def _revise(self, rows: Sequence[TicketRow]) -> None:
        for row, revision in zip(rows, self.revisions(len(rows)), strict=True):
            row.revision = revision

    def _copy(self, rows: Iterable[TicketRow]) -> None:
        """COPY is many times quicker than INSERT."""
        from psycopg import Error
        from sqlalchemy.exc import DBAPIError

        driver: Any = self.connection.connection.dbapi_connection
        try:
            with driver.cursor() as cursor, cursor.copy(f"COPY {tickets.name} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(_values(row))
        except Error as error:
            raise DBAPIError(None, None, error) from None

    def _recount(self, more: Counter[Any], less: Counter[Any] | None = None) -> None:
        more.subtract(less or {})
        changes = Counter[tuple[str, str, str]]()
        for (batch, received, state, label), change in more.items():
            for scope in (
                EVERY,
                day_scope(received[:10]),
                *([batch_scope(batch)] if batch else []),
            ):
                changes[scope, state, label or ""] += change
        self.add_counts(changes)

    @contextmanager
    def _counting_texts(self, rows: Sequence[TicketRow]) -> Iterator[None]:
        keys = {row.key for row in rows}
        before = self._waiting(keys)
        yield
        self.ledger.waiting_texts += self._waiting(keys) - before

    def _waiting(self, keys: set[str]) -> int:
        """How many of these texts have a ticket that waits."""
        # A state in the WHERE would tempt the database to walk the whole queue.
        query = select(*tickets.c["key", "state"]).where(self.among(tickets.c.key, keys - {""}))
        return len({key for key, state in self.run(query.distinct()) if state in QUEUED})
