"""Finding and counting tickets, in a time that does not grow with how many are stored."""

import datetime
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import TYPE_CHECKING, Any, NamedTuple

from sqlalchemy import ColumnElement, and_, or_, select, tuple_

from gongdan.desk.ticketing.served_routing import cause_of, danger_word
from gongdan.desk.ticketing.spot_checks import SpotChecks
from gongdan.desk.ticketing.ticket_cells import local_time, unpack
from gongdan.desk.ticketing.ticket_states import DECIDED_BY, STATUS
from gongdan.store import ticket_schema as states
from gongdan.store.case import storable
from gongdan.store.ticket_rows import EVERY, TicketRow, TicketRows, batch_scope, day_scope
from gongdan.store.ticket_schema import LISTED, QUEUED, WITHDRAWN, batches, tickets
from gongdan.tables.cells import as_text
from gongdan.tables.writer import distinct_names

if TYPE_CHECKING:
    from gongdan.desk.desk import Desk

Ticket = dict[str, Any]
Condition = ColumnElement[bool]

SEARCHED_AT_ONCE = 10_000
_STREAMED_AT_ONCE = 2000
_DAYS_SHOWN = 7


@dataclass(frozen=True)
class TicketFilter:
    """Which tickets to show. `status` may also be danger, or checking for the random checks."""

    status: str | None = None
    batch: int | None = None
    category: str | None = None
    department: str | None = None


class Slice(NamedTuple):
    """Tickets of one state, which one index holds in order of arrival."""

    state: str
    conditions: list[Condition]
    size: int


class TicketBrief(NamedTuple):
    """A ticket as the analyses read it."""

    id: str
    serial: int
    key: str
    text: str
    time: datetime.datetime
    person: str | None
    category: str | None
    department: str | None
    status: str
    batch: int | None
    predicted: str | None
    fields: dict[str, str]


class TicketLists:
    """The lists of `desk.tickets`. Withdrawn tickets are in none of them."""

    def __init__(self, desk: "Desk") -> None:
        self._desk = desk
        self._departments: dict[str, str] = {}

    def read_departments(self) -> None:
        """Before a transaction: a second read within one could deadlock with a waiting writer."""
        self._departments = self._desk.categories.departments()

    def find(
        self, wanted: TicketFilter, words: str = "", before: int | None = None, limit: int = 50
    ) -> dict[str, Any]:
        """A page of tickets, the latest first. Pass its `next` as `before` for the page after.

        `words` are a ticket's number, or must all be in its text or columns. One call searches a
        stretch of the tickets, so a page may be short or empty and still have a `next`.
        """
        words, serial = storable(words).strip(), tickets.c.serial
        with self._desk.tickets.reading() as table:
            slices = self.slices(table, wanted)
            total, rows = sum(one.size for one in slices), []
            first, last = _serials(table, wanted.batch)
            top = min(before or last + 1, last + 1)
            floor = max(first, top - SEARCHED_AT_ONCE) if words else first
            numbered = self._numbered(table, words, slices) if words else []
            more = [serial >= floor, serial < top, *map(_holding, words.split())]
            for one in slices:
                rows += table.where(*one.conditions, *more, order=serial.desc(), limit=limit + 1)
            rows.sort(key=attrgetter("serial"), reverse=True)
            following = rows[limit - 1].serial if rows[limit:] else floor if floor > first else None
            shown = [*numbered * (before is None), *(r for r in rows[:limit] if r not in numbered)]
            items = self.described(table, shown)
        return {"total": None if words else total, "items": items, "next": following}

    def with_ids(self, ids: Sequence[str]) -> dict[str, Any]:
        """These tickets, in this order and in the form of `find`. Unknown ids are passed over."""
        with self._desk.tickets.reading() as table:
            found = {row.id: row for row in table.having("id", {*map(storable, ids)})}
            rows = [found[id] for id in ids if id in found and found[id].state != WITHDRAWN]
            return {"total": len(rows), "items": self.described(table, rows), "next": None}

    def overview(self) -> dict[str, Any]:
        """The totals of all tickets and of each recent day, and what the random checks found."""
        routing, today = self._desk.tickets.routing, datetime.date.today()
        days = [str(today - datetime.timedelta(back)) for back in range(_DAYS_SHOWN)]
        with self._desk.tickets.reading() as table:
            checks = routing.checks(table)
            return {
                "all": self.totals(table.counts()),
                "days": [{"day": day} | self.totals(table.counts(day_scope(day))) for day in days],
                "checks": checks.as_dict(),
                "checks_of_any_model": SpotChecks.read(table, checks.asked, None).as_dict(),
            }

    def between(
        self, start: datetime.date | None = None, end: datetime.date | None = None
    ) -> Iterator[TicketBrief]:
        """The tickets from `start` up to but not including `end`, in order of their time."""
        within = [tickets.c.time >= local_time(start)] if start else []
        within += [tickets.c.time < local_time(end)] if end else []
        return self._stream(within, ("time", "serial"))

    def since(self, serial: int) -> Iterator[TicketBrief]:
        """The tickets that arrived after the one with this serial."""
        return self._stream([tickets.c.serial > serial])

    def span(self) -> tuple[datetime.datetime, datetime.datetime] | None:
        """The earliest and the latest ticket's time."""
        with self._desk.tickets.reading() as table:
            orders, listed = (tickets.c.time, tickets.c.time.desc()), tickets.c.state != WITHDRAWN
            ends = [row for order in orders for row in table.where(listed, order=order, limit=1)]
        times = [datetime.datetime.fromisoformat(row.time) for row in ends]
        return (times[0], times[1]) if times else None

    def in_category(self, name: str) -> Iterator[TicketBrief]:
        """The tickets that have this category or are suggested for it, the latest first."""
        return self._stream([tickets.c.label == name], backwards=True)

    def unfamiliar(self) -> Iterator[TicketBrief]:
        """The tickets that were unlike any that the model had learned, the latest first."""
        return self._stream([tickets.c.cause.contains('"review.unfamiliar"')], backwards=True)

    def corrected(self) -> Iterator[TicketBrief]:
        """The tickets to which a person gave another category than the model, the latest first."""
        changed = [tickets.c.state == states.DECIDED, tickets.c.label != tickets.c.predicted]
        return self._stream(changed, backwards=True)

    def slices(
        self, table: TicketRows, wanted: TicketFilter, among: Sequence[str] = LISTED
    ) -> list[Slice]:
        """The slices that hold the wanted tickets, in the order of the states in `among`."""
        departments = self._departments
        sizes, within = Counter[tuple[str, str | None]](), []
        if wanted.batch:
            first, last = _serials(table, wanted.batch)
            within = [tickets.c.serial.between(first, last), tickets.c.batch == wanted.batch]
        scope = batch_scope(wanted.batch) if wanted.batch else EVERY
        for (state, label), size in table.counts(scope).items():
            fits = state in among and wanted.status in (None, STATUS[state], _FINER.get(state))
            fits = fits and wanted.department in (None, departments.get(label))
            if fits and wanted.category in (None, label):
                sizes[state, label if wanted.category or wanted.department else None] += size
        found = []
        for (state, name), size in sizes.items():
            labelled = [tickets.c.label == name] if name else []
            found.append(Slice(state, [tickets.c.state == state, *labelled, *within], size))
        return sorted(found, key=lambda one: among.index(one.state))

    def totals(self, counts: Counter[tuple[str, str]]) -> dict[str, Any]:
        """Counts by status and by category. `unaided` tickets needed no person."""
        by_state, by_label = Counter[str](), Counter[str]()
        totals = dict.fromkeys(STATUS.values(), 0)
        for (state, label), number in counts.items():
            if state != WITHDRAWN:
                by_state[state] += number
                totals[STATUS[state]] += number
                by_label[label] += number * (state != states.DISMISSED)
        ranked = sorted((+by_label).items(), key=lambda pair: (-pair[1], pair[0]))
        return totals | {
            "tickets": by_state.total(),
            "danger": by_state[states.DANGER],
            "checking": by_state[states.CHECKING],
            "unaided": totals["routed"] + by_state[states.REPEATED],
            "categories": [{"category": name, "rows": rows} for name, rows in ranked],
        }

    def described(self, table: TicketRows, rows: Sequence[TicketRow]) -> list[Ticket]:
        """The tickets as callers see them."""
        return [
            _described(row, fields, self._departments)
            for row, fields in zip(rows, _fields(table, rows), strict=True)
        ]

    def _numbered(self, table: TicketRows, number: str, slices: Sequence[Slice]) -> list[TicketRow]:
        """The wanted tickets that have this number, in any batch and however old."""
        in_batches = and_(tickets.c.id > f"{number}~", tickets.c.id < f"{number}~:")
        ids = or_(tickets.c.id == number, in_batches)
        found = select(tickets.c.serial).where(ids).limit(100)
        serials = tickets.c.serial.in_([serial for (serial,) in table.run(found)])
        rows = [row for one in slices for row in table.where(serials, *one.conditions)]
        return sorted((row for row in rows if number in (row.id, row.number)), key=_latest)

    def _stream(
        self, conditions: list[Condition], by: Sequence[str] = ("serial",), backwards: bool = False
    ) -> Iterator[TicketBrief]:
        """Each portion is a transaction of its own, so a slow reader holds up no writer."""
        columns, departments = [tickets.c[name] for name in by], self._desk.categories.departments()
        query = select(tickets).where(tickets.c.state != WITHDRAWN, *conditions)
        query = query.order_by(*(c.desc() if backwards else c for c in columns))
        following = query = query.limit(_STREAMED_AT_ONCE)
        while True:
            with self._desk.tickets.reading() as table:
                rows = [TicketRow(*row) for row in table.run(following)]
                fields = _fields(table, rows)
            for row, columns_of in zip(rows, fields, strict=True):
                time, status = datetime.datetime.fromisoformat(row.time), STATUS[row.state]
                about = row.id, row.serial, row.key, row.text, time, row.person, row.label
                rest = departments.get(row.label or ""), status, row.batch, row.predicted
                yield TicketBrief(*about, *rest, columns_of)
            if len(rows) < _STREAMED_AT_ONCE:
                return
            place, last = tuple_(*columns), tuple_(*(getattr(rows[-1], name) for name in by))
            following = query.where(place < last if backwards else place > last)


_FINER = {states.DANGER: "danger", states.CHECKING: "checking"}


def _latest(row: TicketRow) -> int:
    return -row.serial


def _holding(word: str) -> Condition:
    columns = tickets.c["text", "cells"]
    return or_(*(column.icontains(word, autoescape=True) for column in columns))


def _serials(table: TicketRows, batch: int | None) -> tuple[int, int]:
    """The first and last serial of a batch, or of all."""
    if not batch:
        return 1, table.ledger.last_serial
    found = table.run(
        select(*batches.c["first_serial", "last_serial"]).where(batches.c.number == batch)
    )
    return tuple(found[0]) if found else (1, 0)


def _fields(table: TicketRows, rows: Sequence[TicketRow]) -> list[dict[str, Any]]:
    """Each ticket's columns by name, without those that make up its text."""
    layouts, numbers = {}, {row.batch for row in rows if row.batch}
    query = select(*batches.c["number", "layout"]).where(batches.c.number.in_(numbers))
    for number, stored in table.run(query) if numbers else ():
        layout = json.loads(stored)
        names = enumerate(distinct_names(layout["columns"]))
        layouts[number] = [(at, name) for at, name in names if at not in layout["text"]]
    cells = [unpack(row.cells) for row in rows]
    return [
        {name: as_text(own[at]) for at, name in layouts.get(row.batch, ())} if row.batch else own
        for row, own in zip(rows, cells, strict=True)
    ]


def _described(row: TicketRow, fields: dict[str, Any], departments: dict[str, str]) -> Ticket:
    reason, phrases, second_phrases = unpack(row.evidence)
    plain = ("id", "number", "batch", "text", "time", "person", "received", "label", "second")
    return {name: getattr(row, name) for name in plain} | {
        "status": STATUS[row.state],
        "department": departments.get(row.label or ""),
        "second_department": departments.get(row.second or ""),
        "decided_by": DECIDED_BY.get(row.state),
        "who": row.who,
        "decided_at": row.decided_at,
        "fields": fields,
        "predicted": row.predicted,
        "predicted_second": row.predicted_second,
        "confidence": row.confidence,
        "needs_review": row.state in QUEUED,
        "reason": reason,
        "phrases": phrases,
        "second_phrases": second_phrases,
        "cause": cause_of(row.cause),
        "danger": row.danger,
        "danger_word": danger_word(row),
        "checking": row.state == states.CHECKING,
        "withdrawn": row.state == WITHDRAWN,
        "revision": row.revision,
    }
