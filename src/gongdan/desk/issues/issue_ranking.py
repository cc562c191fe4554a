"""The jobs that rank a period's issues, for the page and for the report."""

import datetime
import time
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from sqlalchemy import select

from gongdan.desk.issues.day_span import DaySpan
from gongdan.desk.issues.issue_grouping import group_tickets, id_of
from gongdan.desk.issues.issue_tickets import IssueTicket, tickets_in, with_history
from gongdan.desk.jobs import Report, to_json
from gongdan.errors import InputError
from gongdan.hotspots.issues import describe_issues
from gongdan.hotspots.results import Hotspots, Issue, Tally
from gongdan.hotspots.trends import Burst, Periods
from gongdan.messages import Language, Message
from gongdan.store.issue_rows import EditedIssues, Standing, put_titles
from gongdan.store.issue_schema import LONE, rankings
from gongdan.store.ticket_rows import TicketRows

if TYPE_CHECKING:
    from gongdan.desk.desk import Desk

MOST_RANKED = 300
_PERIODS_KEPT = 40
_CALLERS, _LONGEST_NAME = 5, 40
_FEWEST_BARS, _MOST_BARS = 28, 62


def rank_issues(desk: "Desk", folder: Path, report: Report, period: str) -> dict[str, Any]:
    """The job behind `HotIssues.rank`. What it finds is kept in the database."""
    span = DaySpan.parsed(period)
    while True:
        standing, edited, rows = _grouped(desk, span, report)
        whole = _described(rows, edited, span)
        ranking = _ranking(rows, whole, span, edited) | {"standing": standing, "read": len(rows)}
        if _keep(desk, span, ranking, {id_of(issue): issue.title for issue in whole.issues}):
            return span.as_dict()


def write_issue_report(
    desk: "Desk", folder: Path, report: Report, period: str, format: str, language: str
) -> dict[str, Any]:
    """The job behind `HotIssues.report`."""
    span = DaySpan.parsed(period)
    _, edited, rows = _grouped(desk, span, report)
    if not rows or rows[-1].day < span.first:
        raise InputError("issues.no_tickets")
    found = _described(rows, edited, span, desk.categories.departments(), edited.hidden)
    for issue in found.issues:
        issue.title = edited.names.get(id_of(issue), issue.title)
    title = Message("issues.report_file").say(Language(language))
    path = folder / f"hotspots-{span.first}-{span.last}.{format}"
    if format == "html":
        found.write_report(path, language, by_period=span.previous is not None)
    else:
        found.write_workbook(path, language)
    return {"file": path.name, "name": path.name.replace("hotspots", title)}


def _grouped(
    desk: "Desk", span: DaySpan, report: Report
) -> tuple[Standing, EditedIssues, list[IssueTicket]]:
    """The span's tickets after those that it is compared with, each with its issue."""
    with desk.tickets.reading() as table:
        before = Standing.read(table)
    report(share=0.05, stage=Message("issues.stage_grouping"))
    read = with_history(desk, span)
    group_tickets(desk, read, lambda share: report(share=0.1 + 0.7 * share))
    report(share=0.8, stage=Message("issues.stage_ranking"))
    with desk.tickets.reading() as table:
        standing = before._replace(grouping=Standing.read(table).grouping)
        edited = EditedIssues.read(table)
    return standing, edited, [*tickets_in(desk, read)]


def _described(
    rows: Sequence[IssueTicket],
    edited: EditedIssues,
    span: DaySpan,
    departments: dict[str, str] | None = None,
    left_out: Collection[int] = (),
) -> Hotspots:
    issues, people = [edited.merged(row.issue or LONE) for row in rows], [r.person for r in rows]
    sizes = Counter(issues)
    return describe_issues(
        [row.text for row in rows],
        [LONE if issue in left_out or sizes[issue] < 2 else issue for issue in issues],
        dates=[row.day for row in rows],
        people=people if any(people) else None,
        categories=[row.category for row in rows],
        departments=[departments.get(row.category or "") for row in rows] if departments else None,
        period=span.period,
        until=span.last,
    )


def _ranking(
    rows: list[IssueTicket], whole: Hotspots, span: DaySpan, edited: EditedIssues
) -> dict[str, Any]:
    """The span's own tickets decide the order. Titles and flags come from the `whole`."""
    own = [row for row in rows if row.time >= str(span.first)]
    if not own:
        return {"tickets": 0, "issues": [], "bursts": []}
    current = _described(own, edited, span) if len(own) < len(rows) else whole
    over_time, bars = {issue.key: issue for issue in whole.issues}, _bars(span)
    days, previous = np.array([row.day.toordinal() for row in rows]), span.previous

    just_before = np.zeros(len(rows), bool)
    if previous:
        just_before = (days >= previous.first.toordinal()) & (days <= previous.last.toordinal())

    def entry(issue: Issue) -> dict[str, Any]:
        longer = over_time[issue.key]
        return _about(issue, own) | {
            "title": longer.title,
            "since": longer.first,
            "previous": int(just_before[longer.rows].sum()) if previous else None,
            "series": bars.counts(days[longer.rows]),
            "burst": _flag(longer.burst),
        }

    wanted = {issue.key for issue in (*current.issues[:MOST_RANKED], *whole.flagged)}
    bursts = [*whole.bursts(1, span.last), *((i, i.bursts[-1]) for i in whole.flagged)]
    return {
        "tickets": len(own),
        "previous": previous and previous.as_dict() | {"tickets": int(just_before.sum())},
        "since": rows[0].day,
        "by_people": current.tickets.people is not None,
        "found": len(current.issues),
        "bars": [DaySpan(*bars.span(at)).as_dict() for at in range(len(bars))],
        "bar_days": bars.days,
        "volume": bars.counts(days),
        "issues": [entry(issue) for issue in current.issues if issue.key in wanted],
        "categories": sorted(
            (_tally(one, span) for one in whole.categories), key=lambda one: -one["tickets"]
        ),
        "bursts": [{"id": i.key, "title": i.title, **(_flag(b) or {})} for i, b in bursts],
    }


def _about(issue: Issue, rows: list[IssueTicket]) -> dict[str, Any]:
    callers = issue.repeat_callers
    return {
        "id": issue.key,
        "people": issue.people,
        "tickets": issue.size,
        "first": issue.first,
        "last": issue.last,
        "reasons": issue.reasons,
        "examples": issue.examples,
        "repeat_callers": len(callers),
        "callers": [
            {"person": (rows[own[0]].person or "")[:_LONGEST_NAME], "tickets": len(own)}
            for own in callers[:_CALLERS]
        ],
    }


def _tally(tally: Tally, span: DaySpan) -> dict[str, Any]:
    counts = (tally.current, tally.previous) if span.previous else (tally.total, None)
    about = {"name": tally.name, "burst": _flag(tally.burst)}
    return about | dict(zip(("tickets", "previous"), counts, strict=True))


def _flag(burst: Burst | None) -> dict[str, Any] | None:
    return {"kind": burst.kind, "reason": burst.reason, "p_value": burst.p_value} if burst else None


def _bars(span: DaySpan) -> Periods:
    """A chart's steps, of days or whole weeks. They cover the span and as much before it."""
    shown = max(_FEWEST_BARS, span.days * (2 if span.previous else 1))
    step = 1 if shown <= _MOST_BARS else 7 * -(-shown // (7 * _MOST_BARS))
    end = (span.last + datetime.timedelta(1)).toordinal()
    return Periods(np.arange(end, end - shown - step, -step)[::-1], step)


def _keep(desk: "Desk", span: DaySpan, ranking: dict[str, Any], titles: dict[int, str]) -> bool:
    """False if a ticket that it may quote has been removed meanwhile."""
    value = to_json(ranking).decode("ascii")
    with desk.database.writing(create=True) as writer:
        if Standing.read(TicketRows(writer)).gone != ranking["standing"].gone:
            return False
        latest = select(rankings.c.period).order_by(rankings.c.made.desc()).limit(_PERIODS_KEPT)
        outdated = (rankings.c.period == str(span)) | rankings.c.period.not_in(latest)
        writer.connection.execute(rankings.delete().where(outdated))
        writer.connection.execute(rankings.insert().values((str(span), time.time(), value)))
        put_titles(writer.connection, titles)
    return True
