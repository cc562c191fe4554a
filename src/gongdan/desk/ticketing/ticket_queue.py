"""The review queue: who gets which ticket next, and keeping it in step with the model."""

import threading
import time
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any

from sqlalchemy import or_, select

from gongdan.desk.ticketing.ticket_lists import Slice, TicketFilter
from gongdan.desk.ticketing.ticket_states import settle
from gongdan.store.case import storable
from gongdan.store.ticket_rows import TicketRow, TicketRows
from gongdan.store.ticket_schema import CHECKING, DANGER, QUEUED, WAITING, leases, tickets

if TYPE_CHECKING:
    from gongdan.desk.desk import Desk
    from gongdan.desk.ticketing.served_routing import Routing

LEASE_SECONDS = 180
_RESCORED_AT_ONCE, _RESCORED_ON_THE_WAY = 500, 20


class ReviewQueue:
    """The tickets that wait, danger first and then the oldest, and the random checks."""

    def __init__(self, desk: "Desk") -> None:
        self._desk, self._following = desk, threading.Lock()
        # For these rules, each state's tickets have been rescored up to this serial.
        self._rules, self._reached = "", dict.fromkeys(QUEUED, 0)

    def take(
        self,
        holder: str,
        wanted: TicketFilter = TicketFilter(),  # noqa: B008 (it is frozen)
        skipped: Sequence[str] = (),
        *,
        again: str | None = None,
        check_first: bool = False,
    ) -> dict[str, Any]:
        """Hand `holder` the next ticket. Nobody else gets its text until the lease runs out.

        Args:
            holder: Any name that only this analyst's window uses. It holds one ticket at a time.
            wanted: Which tickets.
            skipped: Ids to pass over.
            again: The id of a ticket to hand back if it is still open, as after an undo.
            check_first: Put a random check before any ticket but a dangerous one.
        """
        log, holder = self._desk.tickets, storable(holder)
        order = (DANGER, CHECKING, WAITING) if check_first else (DANGER, WAITING, CHECKING)
        self.follow_model()
        routing = log.routing
        with log.writing() as (table, _):
            ended = or_(leases.c.holder == holder, leases.c.until < time.time())
            table.connection.execute(leases.delete().where(ended))
            held = table.run(select(leases))
            free = [
                tickets.c.key.not_in([lease.key for lease in held if lease.key]),
                tickets.c.serial.not_in([lease.serial for lease in held]),
            ]
            back = table.where(tickets.c.id == storable(again), *free) if again else []
            row = next((row for row in back if row.state in order), None)
            free.append(tickets.c.id.not_in([*map(storable, skipped)]))
            for left in reversed(range(0 if row else _RESCORED_ON_THE_WAY + 1)):
                row = _first(table, log.lists.slices(table, wanted, order), free)
                if not (row and left and row.state in QUEUED and row.rules != routing.rules):
                    break
                _rescore(table, routing, [row])  # which may route it, or take it out of the filter
            return self._handed(table, holder, row, log.lists.slices(table, wanted, order))

    def renew(self, holder: str, seconds: float = LEASE_SECONDS) -> bool:
        """Keep the ticket for longer, or with 0 give it up. False if the lease has been lost."""
        with self._desk.tickets.writing() as (table, _):
            mine = leases.update().where(leases.c.holder == storable(holder))
            until = time.time() + seconds if seconds else 0
            return bool(table.connection.execute(mine.values(until=until)).rowcount)

    def page(self, offset: int, limit: int) -> dict[str, Any]:
        """How many different texts wait, and the first ticket of some. No lease is taken."""
        self.follow_model()
        with self._desk.tickets.reading() as table:
            total = table.ledger.waiting_texts
            serials = [
                *islice(_first_of_each_text(table), min(offset, total), min(offset + limit, total))
            ]
            rows = {row.serial: row for row in table.having("serial", serials)}
            items = self._desk.tickets.lists.described(table, [rows[serial] for serial in serials])
        return {"total": total, "items": [item | {"time": item["received"]} for item in items]}

    def follow_model(self, seconds: float = 0) -> None:
        """Answer waiting tickets anew if the model has changed: some, and more for `seconds`."""
        if not self._desk.has_classifier or not self._following.acquire(blocking=False):
            return
        try:
            routing, deadline = self._desk.tickets.routing, time.monotonic() + seconds
            if routing.rules != self._rules:
                self._drop_old_checks(routing)
                self._rules, self._reached = routing.rules, dict.fromkeys(QUEUED, 0)
            for state in QUEUED:
                while self._follow_some(routing, state) and time.monotonic() < deadline:
                    pass
        finally:
            self._following.release()

    def _follow_some(self, routing: "Routing", state: str) -> bool:
        """Rescore the next stretch of one state, and say whether there may be more."""
        log, serial = self._desk.tickets, tickets.c.serial
        ahead = tickets.c.state == state, serial > self._reached[state]
        with log.reading() as table:
            query = select(serial, tickets.c.rules).where(*ahead).order_by(serial)
            stretch = table.run(query.limit(_RESCORED_AT_ONCE))
            stale = table.having("serial", [at for at, rules in stretch if rules != routing.rules])
        if stale:
            routing.answer(stale)  # the slow part, while nobody waits for it
            answered = {row.serial: row for row in stale}
            with log.writing() as (table, _):
                rows = [row for row in table.having("serial", answered) if row.state in QUEUED]
                with table.changing(rows):
                    for row in rows:
                        row.take_answer(answered[row.serial])
                    routing.route(table, rows)
        if stretch:
            self._reached[state] = stretch[-1].serial
        return len(stretch) == _RESCORED_AT_ONCE

    def _drop_old_checks(self, routing: "Routing") -> None:
        """They would say nothing about the new model, and leave no room for its own."""
        old = tickets.c.state == CHECKING, tickets.c.model != routing.model
        with self._desk.tickets.reading() as table:
            if not table.where(*old, limit=1):
                return
        with self._desk.tickets.writing() as (table, _), table.changing(rows := table.where(*old)):
            for row in rows:
                row.drawn = False
                settle(row)

    def _handed(
        self, table: TicketRows, holder: str, row: TicketRow | None, slices: Sequence[Slice]
    ) -> dict[str, Any]:
        left = {
            name: sum(one.size for one in slices if one.state in among)
            for name, among in (("waiting", QUEUED), ("danger", [DANGER]), ("checking", [CHECKING]))
        }
        left["waiting_texts"] = table.ledger.waiting_texts
        if not row:
            return left | {"ticket": None, "repeats": 0}
        lease = holder, row.serial, row.key, time.time() + LEASE_SECONDS
        table.connection.execute(leases.insert().values(lease))
        twins = select(tickets.c.state).where(tickets.c.key == row.key, tickets.c.id != row.id)
        repeats = sum(state in QUEUED for (state,) in table.run(twins)) if row.key else 0
        (ticket,) = self._desk.tickets.lists.described(table, [row])
        return left | {"ticket": ticket, "repeats": repeats}


def _first(table: TicketRows, slices: Sequence[Slice], free: Sequence[Any]) -> TicketRow | None:
    for state in dict.fromkeys(one.state for one in slices):
        # Checks go by their text's digest, so that those done are a fair sample if some never are.
        by = "key" if state == CHECKING else "serial"
        limit = None if state == CHECKING else 1
        parts = (one.conditions for one in slices if one.state == state)
        rows = [
            r for at in parts for r in table.where(*at, *free, order=tickets.c.serial, limit=limit)
        ]
        if rows:
            return min(rows, key=lambda row: getattr(row, by))
    return None


def _rescore(table: TicketRows, routing: "Routing", rows: Sequence[TicketRow]) -> None:
    with table.changing(rows):
        routing.answer(rows)
        routing.route(table, rows)


def _first_of_each_text(table: TicketRows) -> Iterator[int]:
    seen, serial = {""}, tickets.c.serial
    for state in QUEUED:
        query = select(serial, tickets.c.key).where(tickets.c.state == state).order_by(serial)
        after, size = 0, 100
        while rows := table.run(query.where(serial > after).limit(size)):
            for at, key in rows:
                if key not in seen:
                    seen.add(key)
                    yield at
            after, size = rows[-1].serial, 2 * size
