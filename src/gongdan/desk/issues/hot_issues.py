"""`HotIssues`: hot spots over a desk's stored tickets."""

import datetime
import time
from functools import cached_property
from typing import TYPE_CHECKING, Any

from sqlalchemy import func, select

from gongdan.desk.issues.day_span import EARLIEST, DaySpan, calendar_spans
from gongdan.desk.issues.issue_editor import IssueEditor, existing, label
from gongdan.desk.issues.issue_tickets import (
    LATEST_FIRST,
    MOST_READ,
    day_of_earliest,
    day_of_latest,
    with_issues,
)
from gongdan.desk.jobs import FAILED, Job, from_json
from gongdan.errors import InputError
from gongdan.messages import Language
from gongdan.store.issue_rows import EditedIssues, Standing
from gongdan.store.issue_schema import members, rankings
from gongdan.store.journal import acting
from gongdan.store.ticket_rows import TicketRow
from gongdan.store.ticket_schema import tickets

if TYPE_CHECKING:
    from gongdan.desk.desk import Desk
    from gongdan.desk.issues.issue_matching import IssueMatcher

RANKING_JOB, REPORT_JOB = "hotspots", "hotspot_report"

_RECENT_DAYS = (7, 30, 90)
_OLD_DAYS = 30
_ENOUGH_TO_RANK = 200  # tickets
_MOST_RANKED_UNASKED = 250_000  # tickets; a longer run waits for a click
_TICKETS_A_SECOND = 500  # of rest after a run, so that watching takes a small share of the time
_SECONDS_AFTER_FAILING = 300
_BURST_LEVEL = 0.001  # stricter than a ranking's flags, since everyone sees the first screen


class HotIssues:
    """The issues that many stored tickets report. An issue's `id` lasts from run to run.

    `editor` renames, merges, splits and hides them.

    Example:
        week = desk.hotspots.spans()["last_week"]
        job = desk.hotspots.rank(week)
        desk.hotspots.ranking(week)["issues"][0]["title"]  # once `job.finished`
    """

    def __init__(self, desk: "Desk") -> None:
        self._desk, self.editor = desk, IssueEditor(desk)

    def spans(self) -> dict[str, DaySpan]:
        """The usual periods. With tickets there are also `all`, `latest_week` and a `default`.

        The default ends with the latest ticket, and is the shortest that has enough to rank.
        Where all tickets are old, it holds them all, unless they are very many.
        """
        spans = calendar_spans(today := datetime.date.today())
        if not (last := day_of_latest(self._desk, today)):
            return spans
        every = DaySpan(day_of_earliest(self._desk) or last, last)
        recent = [DaySpan(max(EARLIEST, DaySpan.ending(last, d).first), last) for d in _RECENT_DAYS]
        enough = day_of_latest(self._desk, last, _ENOUGH_TO_RANK - 1)
        if (today - last).days > _OLD_DAYS and self._desk.tickets.totals()["tickets"] <= MOST_READ:
            enough = None
        default = next((span for span in recent if enough and span.first <= enough), every)
        return spans | {"all": every, "latest_week": recent[0], "default": default}

    def ranking(self, span: DaySpan) -> dict[str, Any]:
        """A period's issues as `rank` last found them, with the edits since.

        `state` is current; missing if it has not been ranked; or else outdated, or outdated_large
        where ranking it again takes long. `hidden` counts the issues that are left out.
        """
        standing, edited, kept = self._kept(span)
        if not self._desk.rows(with_issues(*span.holding).limit(1)):
            return span.as_dict() | {"state": "current", "tickets": 0, "issues": []}
        if not kept:
            return span.as_dict() | {"state": "missing"}
        large = kept.pop("read") > _MOST_RANKED_UNASKED
        current = Standing(*kept.pop("standing")) == standing
        state = "current" if current else "outdated_large" if large else "outdated"
        issues = _shown(kept["issues"], edited)
        about = {"state": state, "issues": issues, "hidden": len(kept["issues"]) - len(issues)}
        return span.as_dict() | kept | about | {"bursts": _shown(kept["bursts"], edited)}

    def rank(self, span: DaySpan) -> Job:
        """Start ranking a period, unless the caller has done so and that job is under way."""
        from gongdan.desk.issues.issue_ranking import rank_issues

        _ = self._desk.classifier
        order, jobs = {"period": str(span)}, self._desk.jobs
        own = (job for job in jobs.listed(RANKING_JOB) if job.who == (acting() or ""))
        same = next((job for job in own if job.order == order and not job.finished), None)
        return same or jobs.start(RANKING_JOB, rank_issues, order)

    def report(self, span: DaySpan, format: str = "html", language: str = Language.CHINESE) -> Job:
        """Start writing a period's report as `html`, or its tables as `xlsx`."""
        from gongdan.desk.issues.issue_ranking import write_issue_report

        _ = self._desk.classifier
        if format not in ("html", "xlsx"):
            raise InputError("issues.bad_format")
        order = {"period": str(span), "format": format, "language": Language(language)}
        return self._desk.jobs.start(REPORT_JOB, write_issue_report, order)

    def watch(self) -> dict[str, Any]:
        """The `bursts` of the latest day and week that have tickets, as far as they are known.

        If tickets have come since, this starts a run in the background, and says `updating`.
        """
        if not (span := self.spans().get("latest_week")):
            return {"bursts": [], "updating": False}
        standing, edited, kept = self._kept(span)
        sure = [burst for burst in kept.get("bursts", ()) if burst["p_value"] <= _BURST_LEVEL]
        bursts: dict[int, dict[str, Any]] = {}
        for burst in sorted(_shown(sure, edited), key=lambda burst: burst["p_value"]):
            bursts.setdefault(burst["id"], burst)
        jobs = self._desk.jobs.listed(RANKING_JOB)
        if all(job.finished for job in jobs) and _is_due(kept, standing, jobs):
            jobs = [self.rank(span)]
        updating = not all(job.finished for job in jobs)
        return span.as_dict() | {"bursts": [*bursts.values()], "updating": updating}

    def join(self, text: str) -> dict[str, Any] | None:
        """The issue that a new ticket joins, as `issue` gives it, or None."""
        with self._desk.tickets.reading() as table:
            standing, edited = Standing.read(table), EditedIssues.read(table)
        if not standing.grouping:
            return None
        issue = self._matcher.join(text, standing, edited)
        return self.issue(issue) if issue and issue not in edited.hidden else None

    def issue(self, issue: int, span: DaySpan | None = None) -> dict[str, Any]:
        """An issue's count of `tickets`, and its `first` and `last` day, in a period or in all."""
        with self._desk.tickets.reading() as table:
            edited = EditedIssues.read(table)
            issue = existing(table, edited, issue)
            columns = func.count(), func.min(tickets.c.time), func.max(tickets.c.time)
            ((count, *ends),) = table.run(with_issues(*_own(edited, issue, span), columns=columns))
            title = label(table, edited, issue)
        first, last = (end and end[:10] for end in ends)
        about = {"id": issue, "title": title, "hidden": issue in edited.hidden}
        return about | {"tickets": count, "first": first, "last": last}

    def tickets(
        self, issue: int, span: DaySpan | None = None, offset: int = 0, limit: int = 50
    ) -> dict[str, Any]:
        """The same, with a page of those tickets as `items`, the latest first."""
        about = self.issue(issue, span)
        with self._desk.tickets.reading() as table:
            own = _own(EditedIssues.read(table), about["id"], span)
            query = with_issues(*own, columns=[tickets]).order_by(*LATEST_FIRST)
            rows = [TicketRow(*row) for row in table.run(query.offset(offset).limit(limit))]
            return about | {"items": self._desk.tickets.lists.described(table, rows)}

    @cached_property
    def _matcher(self) -> "IssueMatcher":
        from gongdan.desk.issues.issue_matching import IssueMatcher

        return IssueMatcher(self._desk)

    def _kept(self, span: DaySpan) -> tuple[Standing, EditedIssues, dict[str, Any]]:
        with self._desk.tickets.reading() as table:
            found = table.run(select(rankings).where(rankings.c.period == str(span)))
            standing, edited = Standing.read(table), EditedIssues.read(table)
        return (
            standing,
            edited,
            from_json(found[0].value) | {"made": found[0].made} if found else {},
        )


def _own(edited: EditedIssues, issue: int, span: DaySpan | None) -> tuple[Any, ...]:
    return members.c.issue.in_(edited.family(issue)), *(span.holding if span else ())


def _shown(entries: list[dict[str, Any]], edited: EditedIssues) -> list[dict[str, Any]]:
    """Names and hiding need no new run."""
    return [
        entry | {"title": edited.names.get(entry["id"], entry["title"])}
        for entry in entries
        if edited.merged(entry["id"]) not in edited.hidden
    ]


def _is_due(kept: dict[str, Any], standing: Standing, jobs: list[Job]) -> bool:
    """Whether the latest week should be ranked again. Decisions change no burst."""
    if jobs and jobs[0].state == FAILED:
        started = datetime.datetime.fromisoformat(jobs[0].time).timestamp()
        if time.time() < started + _SECONDS_AFTER_FAILING:
            return False
    if not kept or (then := Standing(*kept["standing"])).grouping != standing.grouping:
        return True
    rested = abs(time.time() - kept["made"]) >= kept["read"] / _TICKETS_A_SECOND
    return rested and then.arrived != standing.arrived
