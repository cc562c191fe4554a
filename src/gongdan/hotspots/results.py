"""What `find_hotspots` returns."""

import datetime
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from gongdan.files import PathLike
from gongdan.hotspots.descriptions import Descriptions
from gongdan.hotspots.ticket_set import TicketSet
from gongdan.hotspots.trends import Burst, Periods, bursts_by_group
from gongdan.messages import Language, Message

_EXAMPLES = 3


@dataclass(frozen=True)
class Sources:
    """What an issue works out its details from, when they are asked for."""

    tickets: TicketSet
    descriptions: Descriptions
    periods: Periods | None


@dataclass
class Issue:
    """One subject with one problem, and the tickets that report it.

    `number` is its rank, from 1, and `rows` are its tickets' places in the input. `weight`,
    `first` and `last` are None where that column is missing. `bursts` are the periods in which
    it was new or rising. `title` may be assigned to, and a report then uses the new one.
    """

    number: int
    key: Hashable  # its label in the grouping given to `describe_issues`; else its number
    title: str
    rows: np.ndarray
    people: int
    weight: float | None
    first: datetime.date | None
    last: datetime.date | None
    bursts: list[Burst]
    tied: bool  # whether another issue has as many people
    _sources: Sources = field(repr=False)

    @property
    def size(self) -> int:
        """How many tickets it has."""
        return len(self.rows)

    @cached_property
    def _words(self) -> tuple[list[str], list[str]]:
        return self._sources.descriptions.words(self.number - 1)

    @property
    def subject_words(self) -> list[str]:
        """The places, firms or equipment that it is about, or else its strongest noun."""
        return self._words[0]

    @property
    def problem_words(self) -> list[str]:
        """The other words that its tickets have in common."""
        return self._words[1]

    @property
    def typical(self) -> list[int]:
        """The rows of its most typical tickets."""
        return self._sources.descriptions.varied(self.number - 1, _EXAMPLES)

    @property
    def examples(self) -> list[str]:
        """How those tickets begin, with personal details masked."""
        return [self._sources.descriptions.quote(row) for row in self.typical]

    @cached_property
    def series(self) -> list[int]:
        """Its tickets in each period; empty without dates."""
        periods, days = self._sources.periods, self._sources.tickets.days
        return periods.counts(days[self.rows]) if periods and days is not None else []

    @property
    def burst(self) -> Burst | None:
        """Its burst in the latest period, if it has one."""
        periods = self._sources.periods
        latest = periods and self.bursts and self.bursts[-1].first == periods.span()[0]
        return self.bursts[-1] if latest else None

    @property
    def repeat_callers(self) -> list[list[int]]:
        """The rows of each person who reported it more than once, the most insistent first."""
        by_sender: dict[int, list[int]] = {}
        if self.people < self.size:
            senders = self._sources.tickets.senders[self.rows].tolist()
            for row, sender in zip(self.rows.tolist(), senders, strict=True):
                by_sender.setdefault(sender, []).append(row)
        return sorted((rows for rows in by_sender.values() if len(rows) > 1), key=len, reverse=True)

    @property
    def reasons(self) -> list[Message]:
        """Why it ranks where it does."""
        if self._sources.tickets.people is None:
            reasons = [Message("hotspots.by_tickets", tickets=self.size)]
        elif self.people == self.size:
            reasons = [Message("hotspots.by_people", people=self.people)]
        else:
            reasons = [Message("hotspots.with_reposts", people=self.people, tickets=self.size)]
        ties = [Message("hotspots.latest", last=str(self.last))] if self.last else []
        if self.weight is not None:
            ties.append(Message("hotspots.weight", weight=self.weight))
        return [*reasons, Message("hotspots.tie", by=ties)] if self.tied and ties else reasons

    def as_dict(self, rows: bool = False) -> dict[str, Any]:
        """A form that JSON can hold. It names no sender."""
        return {
            "issue": self.number,
            "title": self.title,
            "size": self.size,
            "people": self.people,
            "weight": self.weight,
            "first": self.first and str(self.first),
            "last": self.last and str(self.last),
            "subject_words": self.subject_words,
            "problem_words": self.problem_words,
            "typical": self.typical,
            "examples": self.examples,
            "repeat_callers": [len(own) for own in self.repeat_callers],
            "series": self.series,
            "trend": self.burst and self.burst.kind,
            "bursts": [burst.as_dict() for burst in self.bursts],
            "reasons": [reason.as_dict() for reason in self.reasons],
        } | ({"rows": self.rows.tolist()} if rows else {})


@dataclass(frozen=True)
class Tally:
    """A category's or department's tickets: in all, in the latest period and in the one before."""

    name: str  # empty for the rows that have none
    total: int
    current: int
    previous: int
    burst: Burst | None

    def as_dict(self) -> dict[str, Any]:
        """A form that JSON can hold."""
        trend = {"trend": self.burst and self.burst.kind}
        return vars(self) | trend | {"burst": self.burst and self.burst.as_dict()}


@dataclass
class Hotspots:
    """The issues in a set of tickets, hottest first.

    `numbers` holds each row's issue, or 0 for a lone ticket. `periods` is None without dates.

    >>> found = find_hotspots(texts, dates=dates, people=senders)  # doctest: +SKIP
    >>> [(issue.title, issue.people) for issue in found.issues[:10]]  # doctest: +SKIP
    >>> found.write_report("热点.html")  # doctest: +SKIP
    """

    issues: list[Issue]
    numbers: np.ndarray
    periods: Periods | None
    categories: list[Tally]
    departments: list[Tally]
    tickets: TicketSet = field(repr=False)

    @property
    def without_text(self) -> int:
        """How many rows have no words. They are in no issue, and count toward the volume."""
        return int((self.tickets.text_of < 0).sum())

    @property
    def without_date(self) -> int:
        """How many rows have no usable date, where dates were given. They count in their issue."""
        return 0 if self.tickets.days is None else int((self.tickets.days == 0).sum())

    @property
    def volume(self) -> list[int]:
        """All the tickets in each period."""
        days = self.tickets.days
        return self.periods.counts(days) if self.periods and days is not None else []

    @property
    def flagged(self) -> list[Issue]:
        """The issues that are new or rising in the latest period, the surest first."""
        bursting = [(issue.burst.p_value, issue) for issue in self.issues if issue.burst]
        return [issue for _, issue in sorted(bursting, key=lambda pair: pair[0])]

    @property
    def notes(self) -> list[Message]:
        """What a reader should know about rows that could be used only in part."""
        days, weights = self.tickets.days, self.tickets.weights
        counts = {
            "hotspots.without_text": self.without_text,
            "hotspots.without_date": self.without_date,
            "hotspots.without_weight": 0 if weights is None else int(np.isnan(weights).sum()),
        }
        if self.periods and days is not None:
            counts["hotspots.after_period"] = int((days >= self.periods.edges[-1]).sum())
        return [Message(code, rows=rows) for code, rows in counts.items() if rows]

    def bursts(
        self, days: int = 1, until: datetime.date | None = None
    ) -> list[tuple[Issue, Burst]]:
        """The issues that are new or rising in the last `days` days, the surest first."""
        dates = self.tickets.days
        periods = dates is not None and Periods.of(
            dates, days, until.toordinal() if until else None
        )
        if dates is None or not periods:
            return []
        found = bursts_by_group(
            self.numbers - 1, dates, self.tickets.senders, periods, latest_only=True
        )
        pairs = ((self.issues[group], own[0]) for group, own in found.items())
        return sorted(pairs, key=lambda pair: pair[1].p_value)

    def as_dict(self, top: int | None = 20, rows: bool = False) -> dict[str, Any]:
        """A form that JSON can hold, with the `top` issues and every flagged one."""
        spans = [self.periods.span(at) for at in range(len(self.periods))] if self.periods else []
        return {
            "rows": len(self.numbers),
            "without_text": self.without_text,
            "without_date": self.without_date,
            "issues": len(self.issues),
            "periods": [
                {"first": str(first), "last": str(last), "tickets": tickets}
                for (first, last), tickets in zip(spans, self.volume, strict=True)
            ],
            "top": [issue.as_dict(rows) for issue in self.issues[:top]],
            "flagged": [issue.as_dict(rows) for issue in self.flagged],
            "categories": [tally.as_dict() for tally in self.categories],
            "departments": [tally.as_dict() for tally in self.departments],
            "notes": [note.as_dict() for note in self.notes],
        }

    def write_report(
        self,
        path: PathLike,
        language: Language | str = Language.CHINESE,
        top: int = 20,
        by_period: bool = False,
    ) -> None:
        """Write one self-contained HTML page that shows the `top` issues and is fit to print.

        With `by_period`, those are the busiest of the latest period, not of all the tickets.
        """
        from gongdan.hotspots.report import write_report

        write_report(self, path, Language(language), top, by_period)

    def write_workbook(self, path: PathLike, language: Language | str = Language.CHINESE) -> None:
        """Write the report's tables to an .xlsx file, a sheet each."""
        from gongdan.hotspots.report import write_tables

        write_tables(self, path, Language(language))
