"""Sorting stored tickets into issues that keep their ids, and the edits made to them.

A run groups old and new tickets afresh. An issue that nobody has edited follows the new grouping.
One that somebody has edited keeps every ticket that it has, and only gains.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from typing import TYPE_CHECKING

from gongdan.desk.issues import issue_tickets
from gongdan.desk.issues.day_span import EARLIEST, LATEST, DaySpan
from gongdan.desk.issues.issue_tickets import IssueTicket, read_tickets, tickets_in, with_issues
from gongdan.hotspots.issues import describe_issues, find_hotspots
from gongdan.hotspots.results import Issue
from gongdan.hotspots.tracking import IssueIndex, carried_ids
from gongdan.store.issue_rows import EditedIssues, Standing, new_issue_ids, regrouped
from gongdan.store.issue_schema import LONE, members
from gongdan.store.ticket_rows import TicketRows

if TYPE_CHECKING:
    from gongdan.desk.desk import Desk

_REMINDERS = 30  # tickets of each edited issue, by which a run of any period recognises it


def group_tickets(desk: "Desk", span: DaySpan, progress: Callable[[float], None]) -> None:
    """Give each ticket of the span its issue. If all have one, nothing changes."""
    while desk.rows(with_issues(*span.holding, members.c.issue.is_(None)).limit(1)):
        with desk.tickets.reading() as table:
            before, edited = Standing.read(table), EditedIssues.read(table)
        small = before.arrived - before.gone <= issue_tickets.MOST_READ
        rows = [*tickets_in(desk, DaySpan(min(EARLIEST, span.first), LATEST) if small else span)]
        rows += [] if small else _reminders(desk, edited.touched, rows)
        numbers = find_hotspots([row.text for row in rows], progress=progress).numbers.tolist()
        issues = _continued(rows, numbers, edited.touched)
        with desk.database.writing(create=True) as writer:
            now = Standing.read(table := TicketRows(writer))
            edits = EditedIssues.read(table).edits
            if (now.gone, now.grouping, edits) != (before.gone, before.grouping, edited.edits):
                continue  # somebody has changed what this was worked out from
            new = sorted({issue for issue in issues if issue < 0}, reverse=True)
            ids = dict(zip(new, new_issue_ids(writer.connection, len(new)), strict=True))
            pairs = zip(rows, issues, strict=True)
            moved = {row.serial: ids.get(to, to) for row, to in pairs if to != row.issue}
            regrouped(writer.connection, moved)
            return


def id_of(issue: Issue) -> int:
    """The stored id of an issue that `describe_issues` gave."""
    assert isinstance(issue.key, int)
    return issue.key


def _reminders(desk: "Desk", issues: Collection[int], rows: list[IssueTicket]) -> list[IssueTicket]:
    """The latest tickets of each of these issues, but for those among `rows`."""
    read, latest = {row.serial for row in rows}, members.c.serial.desc()
    queries = (with_issues(members.c.issue == i).order_by(latest).limit(_REMINDERS) for i in issues)
    return [row for query in queries for row in read_tickets(desk, query) if row.serial not in read]


def _continued(rows: list[IssueTicket], numbers: list[int], edited: Collection[int]) -> list[int]:
    """Each row's issue after a run that gave `numbers`. One that needs a new id is negative."""
    carried = carried_ids([row.issue or None for row in rows], numbers)
    groups = defaultdict[int, list[IssueTicket]](list)
    for row, number in zip(rows, numbers, strict=True):
        groups[number].append(row)
    issue_of: dict[int, int] = {}
    for number, group in groups.items():
        kept = [row for row in group if row.issue in edited]
        free = [row for row in group if row.issue not in edited]
        issue = carried.get(number, -number) if number else LONE
        # A run may part an edited issue in two, and then only one part carries its id.
        other_part = issue < 0 and len(kept) > sum(bool(row.issue) for row in free)
        chosen = _nearest(kept, free) if issue in edited or other_part else [issue] * len(free)
        issue_of.update(zip((row.serial for row in free), chosen, strict=True))
    return [issue_of.get(row.serial, row.issue or LONE) for row in rows]


def _nearest(kept: Sequence[IssueTicket], free: Sequence[IssueTicket]) -> list[int]:
    """For each free ticket, one of the edited issues that the run has put in its group."""
    sizes = Counter(row.issue or LONE for row in kept)
    largest = sizes.most_common(1)[0][0]
    if len(sizes) == 1 or not free:
        return [largest] * len(free)
    parts = describe_issues([row.text for row in kept], [row.issue for row in kept])
    joined = IssueIndex(parts).join([row.text for row in free])
    return [id_of(issue) if issue else largest for issue in joined]
