"""Periods, and the test for what is new or rising in one.

Had nothing changed, each of a group's reports in a period and the ones before it would fall in
that period as often as any ticket does. The test is that binomial's exact tail, so it allows for
small counts and for the overall volume.
"""

import calendar
import datetime
import re
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from scipy.special import bdtrc

from gongdan.errors import InputError
from gongdan.messages import Message

FEWEST_PEOPLE = 3
_PERIOD_DAYS = {"day": 1, "天": 1, "日": 1, "week": 7, "周": 7, "month": 0, "月": 0}
_MOST_PERIODS = 106
_EARLIER_PERIODS, _EARLIER_DAYS = 12, 28  # the comparison reaches back the longer of these
_STRAY_GAP, _STRAY_SHARE = 60, 0.01
_LEVELS = np.geomspace(0.05, 1e-9, 60)
_TABULATED = 60


@dataclass(frozen=True)
class Periods:
    """Two or more consecutive periods, of which the last is the one reported on."""

    edges: np.ndarray  # each period's first day as an ordinal, then the day after the last
    days: int  # 0 for months

    @classmethod
    def of(cls, days: np.ndarray, period: str | int | None, until: int | None) -> Self | None:
        """The periods that end on `until`, or on the latest of `days`. None without dates."""
        length = None if period is None else period_days(period)
        dated = _without_strays(np.sort(days[days > 0]))
        if not len(dated):
            return None
        end = int(until or dated[-1]) + 1
        if length is None:
            length = 7 if end - dated[0] >= 14 else 1
        edges = [end]
        while len(edges) < 3 or (edges[-1] > dated[0] and len(edges) <= _MOST_PERIODS):
            edges.append(max(1, edges[-1] - length if length else _months_back(end, len(edges))))
        return cls(np.array(edges[::-1]), length)

    def __len__(self) -> int:
        return len(self.edges) - 1

    def span(self, period: int = -1) -> tuple[datetime.date, datetime.date]:
        """A period's first and last day."""
        first, after = self.edges[:-1][period], self.edges[1:][period]
        return datetime.date.fromordinal(first), datetime.date.fromordinal(max(after - 1, 1))

    def of_days(self, days: np.ndarray) -> np.ndarray:
        """Each day's period, or -1."""
        periods = np.searchsorted(self.edges, days, "right") - 1
        return np.where(periods < len(self), periods, -1)

    def counts(self, days: np.ndarray) -> list[int]:
        """How many of the days fall in each period."""
        return np.bincount(self.of_days(days) + 1, minlength=len(self) + 1)[1:].tolist()


@dataclass(frozen=True)
class Burst:
    """More people in one period than the earlier ones and the overall volume account for."""

    kind: Literal["new", "rising"]
    first: datetime.date
    last: datetime.date
    people: int
    expected: float
    p_value: float

    @property
    def reason(self) -> Message:
        """Why this is flagged."""
        values = {"when": worded_span(self.first, self.last)}
        if self.kind == "new":
            return Message("hotspots.new", people=self.people, **values)
        return Message("hotspots.rising", people=self.people, expected=self.expected, **values)

    def as_dict(self) -> dict[str, Any]:
        """A form that JSON can hold."""
        dates = {"first": str(self.first), "last": str(self.last)}
        return vars(self) | dates | {"reason": self.reason.as_dict()}


def worded_span(first: datetime.date, last: datetime.date) -> Message | str:
    """From one day to another, or the one day."""
    if first == last:
        return str(first)
    return Message("hotspots.span", first=str(first), last=str(last))


def period_days(period: str | int) -> int:
    """The length of "day", "week", or a number of days; 0 for "month"."""
    text = str(period).strip().lower()
    if text in _PERIOD_DAYS:
        return _PERIOD_DAYS[text]
    number = re.fullmatch(r"(\d{1,3}) ?(?:d|天)?", text)
    if not number or not 1 <= int(number[1]) <= 366:
        raise InputError("hotspots.bad_period", period=text[:40])
    return int(number[1])


def bursts_by_group(
    groups: np.ndarray,
    days: np.ndarray,
    senders: np.ndarray,
    periods: Periods,
    *,
    growth: float = 1.5,
    false_flags: float = 0.25,
    latest_only: bool = False,
) -> dict[int, list[Burst]]:
    """Each group's bursts, in order of time. Rows of group -1 count only toward the volume.

    A burst is at least `growth` times what was expected. If nothing changes, about `false_flags`
    groups a period are flagged all the same, however many there are.
    """
    period_of, volume = periods.of_days(days), np.array(periods.counts(days))
    count = int(groups.max(initial=-1)) + 1
    first_day = np.full(count, np.iinfo(np.int64).max)
    dated = (groups >= 0) & (days > 0)
    np.minimum.at(first_day, groups[dated], days[dated])
    counted = (groups >= 0) & (period_of >= 0)
    cells = period_of[counted] * count + groups[counted]
    room = int(senders.max(initial=0)) + 1
    cells = np.unique(cells * room + senders[counted]) // room  # a person counts once a period
    bounds = np.searchsorted(cells, np.arange(len(periods) + 1) * count)
    reach = max(_EARLIER_PERIODS, _EARLIER_DAYS // (periods.days or 30))

    found: dict[int, list[Burst]] = {}
    for period in range(max(1, len(periods) - 1 if latest_only else 1), len(periods)):
        start = max(0, period - reach)
        now, before = (
            np.bincount(cells[bounds[a] : bounds[b]] % max(count, 1), minlength=count)
            for a, b in ((period, period + 1), (start, period))
        )
        earlier = volume[start:period].sum()
        if not earlier or now.max(initial=0) < FEWEST_PEOPLE:
            continue
        share = volume[period] / (volume[period] + earlier)
        expected = before * volume[period] / earlier
        level = _level(now + before, share, false_flags)
        for group in np.flatnonzero((now >= FEWEST_PEOPLE) & (now >= growth * expected)).tolist():
            p_value = float(bdtrc(now[group] - 1, now[group] + before[group], share))
            if p_value <= level:
                burst = Burst(
                    "new" if first_day[group] >= periods.edges[period] else "rising",
                    *periods.span(period),
                    int(now[group]),
                    round(float(expected[group]), 1),
                    p_value,
                )
                found.setdefault(group, []).append(burst)
    return found


def _level(totals: np.ndarray, share: float, false_flags: float) -> float:
    """The loosest level at which chance alone flags no more than `false_flags` of the groups.

    A small group can reach only a few p-values, so it uses up far less than the level itself.
    """
    groups = np.bincount(np.minimum(totals, _TABULATED), minlength=_TABULATED + 1)
    total, count = np.ogrid[:_TABULATED, FEWEST_PEOPLE:_TABULATED]
    tails = bdtrc(np.minimum(count - 1, total), total, share)
    reached = (tails * (tails <= _LEVELS[:, None, None])).max(axis=2)
    by_chance = reached @ groups[:-1] + _LEVELS * groups[-1]
    return float(_LEVELS[by_chance <= false_flags].max(initial=_LEVELS[-1]))


def _without_strays(days: np.ndarray) -> np.ndarray:
    """Sorted days without the few at either end that lie far from the rest, as a typo does."""
    few = max(1, int(_STRAY_SHARE * len(days))) if len(days) >= 10 else 0
    gaps = np.flatnonzero(np.diff(days) > _STRAY_GAP) + 1
    return days[
        gaps[gaps <= few].max(initial=0) : gaps[gaps >= len(days) - few].min(initial=len(days))
    ]


def _months_back(ordinal: int, months: int) -> int:
    date = datetime.date.fromordinal(min(ordinal, datetime.date.max.toordinal()))
    year, month = divmod(12 * date.year + date.month - 1 - months, 12)
    if year < 1:
        return 1
    day = min(date.day, calendar.monthrange(year, month + 1)[1])
    return datetime.date(year, month + 1, day).toordinal()
