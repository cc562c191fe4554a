"""`DaySpan`: the days that a hot spots view or report is about."""

import datetime
from dataclasses import dataclass
from typing import Any, Self

from gongdan.errors import InputError
from gongdan.store.ticket_schema import tickets

EARLIEST, LATEST = datetime.date(1970, 1, 1), datetime.date(2999, 12, 31)
_LONGEST_COMPARED = 366
_DAY = datetime.timedelta(1)


@dataclass(frozen=True)
class DaySpan:
    """From the first day to the last, both included.

    >>> str(DaySpan(datetime.date(2024, 3, 1), datetime.date(2024, 3, 31)).previous)
    '2024-02-01 2024-02-29'
    """

    first: datetime.date
    last: datetime.date

    @classmethod
    def checked(cls, first: datetime.date, last: datetime.date) -> Self:
        """From a caller's dates."""
        if not EARLIEST <= first <= last <= LATEST:
            raise InputError("issues.bad_span", earliest=EARLIEST.year, latest=LATEST.year)
        return cls(first, last)

    @classmethod
    def parsed(cls, text: str) -> Self:
        """The span that `str` gave."""
        return cls(*map(datetime.date.fromisoformat, text.split()))

    @classmethod
    def ending(cls, last: datetime.date, days: int) -> Self:
        """So many days, up to this one."""
        return cls(last - (days - 1) * _DAY, last)

    def __str__(self) -> str:
        return f"{self.first} {self.last}"

    @property
    def days(self) -> int:
        """Its length."""
        return (self.last - self.first).days + 1

    @property
    def is_month(self) -> bool:
        """Whether it is one whole month of the calendar."""
        return self.first == self.last.replace(day=1) and (self.last + _DAY).day == 1

    @property
    def previous(self) -> "DaySpan | None":
        """The span that it is compared with. One of more than a year has none."""
        if self.days > _LONGEST_COMPARED:
            return None
        eve = self.first - _DAY
        return DaySpan.ending(eve, eve.day if self.is_month else self.days)

    @property
    def period(self) -> str | int:
        """As `find_hotspots` takes it. Within a span of more than a year, months are compared."""
        return "month" if self.is_month or not self.previous else self.days

    @property
    def holding(self) -> tuple[Any, ...]:
        """The conditions on its tickets."""
        return tickets.c.time >= str(self.first), tickets.c.time < str(self.last + _DAY)

    def as_dict(self) -> dict[str, str]:
        """A form that JSON can hold."""
        return {"first": str(self.first), "last": str(self.last)}


def calendar_spans(today: datetime.date) -> dict[str, DaySpan]:
    """The usual choices. A week starts on Monday, and one that is under way ends today."""
    monday, month = today - today.weekday() * _DAY, today.replace(day=1)
    return {
        "today": DaySpan(today, today),
        "yesterday": DaySpan.ending(today - _DAY, 1),
        "this_week": DaySpan(monday, today),
        "last_week": DaySpan.ending(monday - _DAY, 7),
        "this_month": DaySpan(month, today),
        "last_month": DaySpan.ending(month - _DAY, (month - _DAY).day),
    }
