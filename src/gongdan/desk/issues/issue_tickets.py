"""Reading stored tickets with their issues, and no more of them than a period needs."""

import datetime
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from sqlalchemy import Select, select, tuple_

from gongdan.desk.issues.day_span import EARLIEST, DaySpan
from gongdan.store.issue_schema import members
from gongdan.store.ticket_schema import WITHDRAWN, tickets

if TYPE_CHECKING:
    from gongdan.desk.desk import Desk

MOST_READ = 100_000  # tickets, unless a period and the one before it have more
_READ_AT_ONCE = 5000

_LISTED = tickets.c.state != WITHDRAWN
_PASTED = tickets.c.batch.is_(None) & tickets.c.number.is_(None)
_BY_TIME = tickets.c.time, tickets.c.serial
LATEST_FIRST = tickets.c.time.desc(), tickets.c.serial.desc()


class IssueTicket(NamedTuple):
    """What hot spots needs of a ticket. `issue` is None until a run has seen it."""

    serial: int
    text: str
    time: str
    person: str | None
    category: str | None
    issue: int | None

    @property
    def day(self) -> datetime.date:
        """The day of its `time`."""
        return datetime.date.fromisoformat(self.time[:10])


def with_issues(*conditions: Any, columns: Sequence[Any] = ()) -> Select[Any]:
    """The query for the listed tickets that meet the conditions; by default, as `IssueTicket`s."""
    usual = *tickets.c["serial", "text", "time", "person", "label"], members.c.issue
    joined = tickets.outerjoin(members, members.c.serial == tickets.c.serial)
    return select(*columns or usual).select_from(joined).where(_LISTED, *conditions)


def read_tickets(desk: "Desk", query: Select[Any]) -> list[IssueTicket]:
    """The answer to a query from `with_issues`."""
    return [IssueTicket(*row) for row in desk.rows(query)]


def tickets_in(desk: "Desk", span: DaySpan) -> Iterator[IssueTicket]:
    """In order of time. Each portion is a transaction of its own, so writers are not held up."""
    start, end = span.holding
    while portion := read_tickets(
        desk, with_issues(start, end).order_by(*_BY_TIME).limit(_READ_AT_ONCE)
    ):
        yield from portion
        start = tuple_(*_BY_TIME) > tuple_(portion[-1].time, portion[-1].serial)


def day_of_earliest(desk: "Desk") -> datetime.date | None:
    """The day of the earliest ticket that a period can hold."""
    query = select(tickets.c.time).where(_LISTED, tickets.c.time >= str(EARLIEST))
    return _first_day(desk, query.order_by(*_BY_TIME))


def day_of_latest(desk: "Desk", last: datetime.date, skipped: int = 0) -> datetime.date | None:
    """The day of the latest ticket up to `last`, once so many have been skipped.

    Pasted tickets do not count, or trying one text would make a desk's latest week an empty one.
    """
    query = select(tickets.c.time).where(_LISTED, ~_PASTED, *DaySpan(EARLIEST, last).holding)
    return _first_day(desk, query.order_by(*LATEST_FIRST).offset(skipped))


def with_history(desk: "Desk", span: DaySpan) -> DaySpan:
    """The span with the earlier days that it is compared with: a year, or twelve of its length."""
    if not span.previous:
        return span
    first = span.first - datetime.timedelta(max(366, 12 * span.days))
    if crowded := day_of_latest(desk, span.last, MOST_READ):
        first = min(max(first, crowded), span.previous.first)
    return DaySpan(first, span.last)


def _first_day(desk: "Desk", times: Select[Any]) -> datetime.date | None:
    found = desk.rows(times.limit(1))
    return datetime.date.fromisoformat(found[0].time[:10]) if found else None
