"""The hot spots report as a page, and the same tables as a workbook."""

import datetime
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gongdan.errors import OutputError
from gongdan.files import PathLike
from gongdan.hotspots.results import Hotspots, Issue, Tally
from gongdan.hotspots.trends import Burst, worded_span
from gongdan.messages import Language, Message
from gongdan.report.bars import Bars
from gongdan.report.masking import masked
from gongdan.report.page import write_page
from gongdan.tables.cells import Cell
from gongdan.tables.writer import write_workbook

_PAGE_ROWS, _SHEET_ROWS = 12, 1000
_CHART_PERIODS = 60

_RANK = Message("hotspots_report.rank")
_ISSUE = Message("hotspots_report.issue")
_PEOPLE = Message("hotspots_report.people")
_TICKETS = Message("hotspots_report.tickets")
_WEIGHT = Message("hotspots_report.weight")
_CURRENT = Message("hotspots_report.current")
_CURRENT_PEOPLE = Message("hotspots_report.current_people")
_PREVIOUS = Message("hotspots_report.previous")
_TOTAL = Message("hotspots_report.total")
_CHANGE = Message("hotspots_report.change")
_TREND = Message("hotspots_report.trend")
_FIRST = Message("hotspots_report.first")
_LAST = Message("hotspots_report.last")
_PERIOD = Message("hotspots_report.period")
_EXPECTED = Message("hotspots_report.expected")
_SUBJECT = Message("hotspots_report.subject")
_PROBLEM = Message("hotspots_report.problem")
_WHY = Message("hotspots_report.why")
_TYPICAL = Message("hotspots_report.typical")
_WHO = Message("hotspots_report.who")
_NONE = Message("hotspots_report.none")


@dataclass(frozen=True)
class Listing:
    """One of the report's tables, worded."""

    title: str
    columns: list[str]
    rows: list[list[Cell]]
    total: int  # how many rows it would have if it were not cut short


def check_workbook(path: Path) -> None:
    """Refuse a name that is not a workbook's."""
    if path.suffix.lower() != ".xlsx":
        raise OutputError("hotspots.not_a_workbook", path=path)


def write_report(
    found: Hotspots, path: PathLike, language: Language, top: int, by_period: bool
) -> None:
    """Write the page."""
    periods, listings = found.periods, _Listings(found, language, _PAGE_ROWS)
    shown = range(len(periods))[-_CHART_PERIODS:] if periods else range(0)
    labels = [str(periods.span(at)[0]) for at in shown] if periods else []
    several = [issue for issue in found.issues if issue.people > 1]
    by_period = by_period and periods is not None
    write_page(
        Path(path),
        "hotspots.html",
        language,
        found=found,
        span=periods and worded_span(*periods.span()),
        volume=found.volume,
        by_period=by_period,
        issues=([issue for issue, _ in _busiest(found)] if by_period else several)[:top],
        several=several,
        bars=lambda counts: Bars(labels, counts[-_CHART_PERIODS:]),
        tables=listings.all(with_issues=False),
        change=_change,
        listed=listings.listed,
        word=lambda message: message.say(language),
    )


def write_tables(found: Hotspots, path: PathLike, language: Language) -> None:
    """Write the workbook."""
    check_workbook(Path(path))
    tables = _Listings(found, language, _SHEET_ROWS).all(with_issues=True)
    sheets = {
        table.title: (table.columns, table.rows)
        for name, table in tables.items()
        if table.rows or name == "issues"
    }
    write_workbook(path, sheets)


def _busiest(found: Hotspots) -> list[tuple[Issue, int]]:
    """The issues that several people reported in the latest period, with how many, most first."""
    tickets, periods = found.tickets, found.periods
    if not periods or tickets.days is None:
        return []
    now = (periods.of_days(tickets.days) == len(periods) - 1) & (found.numbers > 0)
    reports = set(zip(found.numbers[now].tolist(), tickets.senders[now].tolist(), strict=True))
    people = Counter(number for number, _ in sorted(reports))
    return [
        (found.issues[number - 1], count) for number, count in people.most_common() if count > 1
    ]


def _change(current: int, previous: int) -> str:
    if not previous or current == previous:
        return f"{current - previous:+,}" if current != previous else "0"
    return f"{current - previous:+,} ({current / previous - 1:+.0%})"


class _Listings:
    """Words the tables in one language, each with at most `most` rows."""

    def __init__(self, found: Hotspots, language: Language, most: int) -> None:
        self._found, self._language, self._most = found, language, most
        # Without senders, what is counted is tickets.
        by_people = found.tickets.people is not None
        self._count = _PEOPLE if by_people else _TICKETS

    def all(self, with_issues: bool) -> dict[str, Listing]:
        found = self._found
        return ({"issues": self._issues()} if with_issues else {}) | {
            "flagged": self._bursts(
                Message("hotspots_report.flagged"), [(i, i.bursts[-1]) for i in found.flagged]
            ),
            "current": self._current(),
            "categories": self._tallies(Message("hotspots_report.category"), found.categories),
            "departments": self._tallies(Message("hotspots_report.department"), found.departments),
            "earlier": self._earlier(),
            "repeats": self._repeats(),
            "volume": self._volume(),
            "notes": self._listing(
                Message("hotspots_report.notes"),
                [Message("hotspots_report.notes")],
                zip(found.notes),
            ),
        }

    def listed(self, words: Sequence[str]) -> str:
        return Message("hotspots_report.list", words=list(words)).say(self._language)

    def _listing(
        self,
        title: Message,
        columns: Sequence[Message],
        rows: Iterable[Iterable[Any]],
        total: int = 0,
    ) -> Listing:
        def said(cell: Cell | Message) -> Cell:
            return cell.say(self._language) if isinstance(cell, Message) else cell

        worded = [[*map(said, row)] for row in rows]
        names = [column.say(self._language) for column in columns]
        return Listing(title.say(self._language), names, worded, max(total, len(worded)))

    def _issues(self) -> Listing:
        tickets = self._found.tickets
        dated, issues = self._found.periods is not None, self._found.issues

        def cells(issue: Issue | None) -> list[tuple[Message, Cell | Message]]:
            named: list[tuple[Message, Cell | Message, bool]] = [
                (_RANK, issue and issue.number, True),
                (_ISSUE, issue and issue.title, True),
                (_PEOPLE, issue and issue.people, tickets.people is not None),
                (_TICKETS, issue and issue.size, True),
                (_WEIGHT, issue and issue.weight, tickets.weights is not None),
                (_CURRENT, issue and issue.series[-1] if dated else None, dated),
                (_PREVIOUS, issue and issue.series[-2] if dated else None, dated),
                (_TREND, issue and _trend(issue.burst), dated),
                (_FIRST, issue and issue.first, dated),
                (_LAST, issue and issue.last, dated),
                (_SUBJECT, issue and self.listed(issue.subject_words), True),
                (_PROBLEM, issue and self.listed(issue.problem_words), True),
                (_WHY, issue and " ".join(r.say(self._language) for r in issue.reasons), True),
                (_TYPICAL, issue and "\n".join(issue.examples), True),
            ]
            return [(name, cell) for name, cell, wanted in named if wanted]

        rows = ([cell for _, cell in cells(issue)] for issue in issues[: self._most])
        columns = [name for name, _ in cells(None)]
        return self._listing(Message("hotspots_report.issues"), columns, rows, len(issues))

    def _current(self) -> Listing:
        busy, by_people = _busiest(self._found), self._found.tickets.people is not None
        rows = (
            [issue.title, *[people] * by_people, *issue.series[:-3:-1], issue.size, issue.number]
            for issue, people in busy[: self._most]
        )
        columns = [_ISSUE, *[_CURRENT_PEOPLE] * by_people, _CURRENT, _PREVIOUS, _TOTAL, _RANK]
        return self._listing(Message("hotspots_report.busiest"), columns, rows, len(busy))

    def _bursts(self, title: Message, bursts: list[tuple[Issue, Burst]]) -> Listing:
        rows = (
            [
                issue.title,
                _trend(b),
                worded_span(b.first, b.last),
                b.people,
                b.expected,
                issue.number,
            ]
            for issue, b in bursts[: self._most]
        )
        columns = [_ISSUE, _TREND, _PERIOD, self._count, _EXPECTED, _RANK]
        return self._listing(title, columns, rows, len(bursts))

    def _earlier(self) -> Listing:
        """Each issue's surest burst before the latest period, so that one long wave is one row."""
        surest = [
            (issue, min(earlier, key=lambda burst: burst.p_value))
            for issue in self._found.issues
            if (earlier := [burst for burst in issue.bursts if burst is not issue.burst])
        ]
        surest.sort(key=lambda pair: pair[1].p_value)
        chosen = sorted(surest[: self._most], key=lambda pair: pair[1].first, reverse=True)
        return self._bursts(Message("hotspots_report.earlier"), chosen + surest[self._most :])

    def _tallies(self, name: Message, tallies: list[Tally]) -> Listing:
        dated, rows = self._found.periods is not None, []
        for at, one in enumerate(tallies):
            if at < 2 * self._most or one.burst:
                trend = [
                    one.current,
                    one.previous,
                    _change(one.current, one.previous),
                    _trend(one.burst),
                ]
                rows.append([masked(one.name) or _NONE, *trend * dated, one.total])
        columns = [name, *[_CURRENT, _PREVIOUS, _CHANGE, _TREND] * dated, _TOTAL]
        return self._listing(name, columns, rows, len(tallies))

    def _repeats(self) -> Listing:
        callers = [(issue, rows) for issue in self._found.issues for rows in issue.repeat_callers]
        callers.sort(key=lambda pair: -len(pair[1]))
        days, labels, rows = self._found.tickets.days, dict[int, int](), []
        for issue, own in callers[: self._most]:
            label = labels.setdefault(self._found.tickets.senders[own[0]], len(labels) + 1)
            row: list[Cell | Message] = [issue.title, Message("hotspots_report.caller", n=label)]
            if days is not None:
                dates = [datetime.date.fromordinal(day) for day in days[own] if day]
                row.append(worded_span(min(dates), max(dates)) if dates else "")
            rows.append([*row, len(own), issue.number])
        columns = [_ISSUE, _WHO, *[_PERIOD] * (days is not None), _TICKETS, _RANK]
        return self._listing(Message("hotspots_report.repeats"), columns, rows, len(callers))

    def _volume(self) -> Listing:
        periods = self._found.periods
        rows = (
            [[*periods.span(at), n] for at, n in enumerate(self._found.volume)] if periods else []
        )
        columns = [Message("hotspots_report.from"), Message("hotspots_report.to"), _TICKETS]
        return self._listing(Message("hotspots_report.volume"), columns, rows)


def _trend(burst: Burst | None) -> Message | str:
    if burst is None:
        return ""
    return Message("hotspots_report.new" if burst.kind == "new" else "hotspots_report.rising")
