"""Finding the issues in a pile of tickets, and ranking them."""

import datetime
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np

from gongdan.errors import InputError
from gongdan.hotspots.clustering import cluster
from gongdan.hotspots.descriptions import Descriptions
from gongdan.hotspots.progress import Progress, logged_progress
from gongdan.hotspots.results import Hotspots, Issue, Sources, Tally
from gongdan.hotspots.ticket_set import Column, Named, TicketSet, as_days
from gongdan.hotspots.trends import Periods, bursts_by_group
from gongdan.text.inputs import as_rows, is_missing

_HALF_LIFE = 30  # days after which an issue's latest ticket counts half, among equals
_FINER_CUTS = (0.18, 0.25, 0.35, 0.45, 0.6, 0.75, 0.9)


def find_hotspots(
    texts: Iterable[Any],
    *,
    dates: Column = None,
    people: Column = None,
    weights: Column = None,
    categories: Column = None,
    departments: Column = None,
    period: str | int | None = None,
    until: datetime.date | str | None = None,
    progress: Progress | None = None,
) -> Hotspots:
    """Group tickets into issues, rank those, and flag what is new or rising.

    Parameters
    ----------
    texts
        A text a ticket, or a tuple such as (title, body).
    dates
        Dates, or text with the year first. A row without a usable one is counted and kept.
    people
        Who sent each ticket. One person's tickets on an issue count once.
    weights
        A number such as likes. With recency, it orders issues that have as many people.
    categories, departments
        Names to count, and to compare with earlier periods.
    period
        "day", "week", "month" or a number of days. By default a week, or a day when the dates
        span under two weeks.
    until
        The last day of the latest period; by default the latest date.
    progress
        Called with the share of the work that is done. By default a long run logs it.

    >>> found = find_hotspots(["阳光花园停电了", "想装充电桩", "阳光花园小区家里没电"])
    >>> found.numbers.tolist(), found.issues[0].subject_words
    ([1, 0, 1], ['阳光花园'])
    """
    tickets = TicketSet.of(texts, dates, people, weights, categories, departments)
    periods, tell = _periods(tickets, period, until), progress or logged_progress(len(tickets))
    tell(0)
    labels = np.full(len(tickets), -1)
    if tickets.distinct:
        terms, worded = tickets.terms, tickets.text_of >= 0
        tell(0.1)
        groups = cluster(terms, progress=lambda share: tell(0.1 + 0.75 * share))
        labels[worded] = groups[tickets.text_of[worded]]
        labels[np.bincount(labels + 1)[labels + 1] < 2] = -1
    found = _ranked(tickets, labels, None, periods)
    tell(1)
    return found


def describe_issues(
    texts: Iterable[Any],
    groups: Iterable[Hashable | None],
    *,
    dates: Column = None,
    people: Column = None,
    weights: Column = None,
    categories: Column = None,
    departments: Column = None,
    period: str | int | None = None,
    until: datetime.date | str | None = None,
) -> Hotspots:
    """Rank and describe a given grouping, such as one that an analyst has merged and split.

    `groups` holds any label a row, which becomes its issue's `key`; None, "" and 0 are no issue.
    The other parameters are those of `find_hotspots`.
    """
    tickets, given = (
        TicketSet.of(texts, dates, people, weights, categories, departments),
        as_rows(groups),
    )
    if len(given) != len(tickets):
        raise InputError("hotspots.lengths", texts=len(tickets), given=len(given))
    keys: dict[Hashable, int] = {}
    labels = [-1 if is_missing(k) or k == 0 else keys.setdefault(k, len(keys)) for k in given]
    return _ranked(
        tickets, np.array(labels, np.int64), list(keys), _periods(tickets, period, until)
    )


def split_issue(texts: Iterable[Any]) -> np.ndarray:
    """Part one issue's tickets more finely: each one's part, from 1 with the largest first.

    The tickets that fit no part are 0. If they cannot be told apart, all are 1.
    """
    tickets = TicketSet.of(texts)
    worded, best = tickets.text_of >= 0, np.ones(len(tickets), np.int64)
    for cut in _FINER_CUTS if tickets.distinct else ():
        labels = cluster(tickets.terms, sorted({max(cut, 0.35), cut}, reverse=True))
        sizes = np.bincount(labels[tickets.text_of[worded]])
        ranks = np.argsort(np.argsort(-sizes, kind="stable")) + 1
        parts = np.where(sizes > 1, ranks, 0)[labels[tickets.text_of]] * worded
        if parts.max() > 1:
            return parts
        if parts.any() and best.all():
            best = parts  # one part and some strays will do, if no finer cut gives two parts
    return best


def _periods(
    tickets: TicketSet, period: str | int | None, until: datetime.date | str | None
) -> Periods | None:
    if tickets.days is None:
        if period is not None or until is not None:
            raise InputError("hotspots.period_needs_dates")
        return None
    last = None if until is None else int(as_days([until])[0])
    if last == 0:
        raise InputError("hotspots.bad_until", until=str(until)[:40])
    return Periods.of(tickets.days, period, last)


def _ranked(
    tickets: TicketSet, labels: np.ndarray, keys: Sequence[Hashable] | None, periods: Periods | None
) -> Hotspots:
    """The issues that `labels` give, with -1 for a row in none."""
    rows = np.flatnonzero(labels >= 0)
    present, first_rows, own = np.unique(labels[rows], return_index=True, return_inverse=True)
    count, room = len(present), 2 * len(tickets) + 1
    people = np.bincount(np.unique(own * room + tickets.senders[rows]) // room, minlength=count)
    first, last, heat = np.full(count, 1 << 30), np.zeros(count, np.int64), np.zeros(count)
    if periods and tickets.days is not None:
        days = tickets.days[rows]
        np.minimum.at(first, own[days > 0], days[days > 0])
        np.maximum.at(last, own, days)
        heat += np.minimum(last, periods.edges[-1]) / _HALF_LIFE
    weights = None
    if tickets.weights is not None:
        weights = np.bincount(own, np.nan_to_num(tickets.weights[rows]), count)
        heat += np.log2(1 + np.log1p(np.maximum(weights, 0)))
    order = np.lexsort((first_rows, -np.bincount(own, minlength=count), -heat, -people))

    numbers = np.zeros(len(tickets), np.int64)
    numbers[rows] = np.argsort(order)[own] + 1
    sources = Sources(tickets, Descriptions(tickets, numbers - 1), periods)
    bursts = {}
    if periods and tickets.days is not None:
        bursts = bursts_by_group(numbers - 1, tickets.days, tickets.senders, periods)
    members = np.split(np.argsort(numbers, kind="stable"), np.cumsum(np.bincount(numbers)))
    tied = np.bincount(people)[people] > 1
    issues = [
        Issue(
            number=rank + 1,
            key=rank + 1 if keys is None else keys[present[group]],
            title=sources.descriptions.titles[rank],
            rows=members[rank + 1],
            people=int(people[group]),
            weight=None if weights is None else float(weights[group]),
            first=datetime.date.fromordinal(first[group]) if last[group] else None,
            last=datetime.date.fromordinal(last[group]) if last[group] else None,
            bursts=bursts.get(rank, []),
            tied=bool(tied[group]),
            _sources=sources,
        )
        for rank, group in enumerate(order.tolist())
    ]
    tallies = (_tallies(tickets, c, periods) for c in (tickets.categories, tickets.departments))
    return Hotspots(issues, numbers, periods, next(tallies), next(tallies), tickets)


def _tallies(tickets: TicketSet, column: Named | None, periods: Periods | None) -> list[Tally]:
    """The counts under each name, the busiest in the latest period first."""
    if column is None or not column.names:
        return []
    names, age, bursts = ["", *column.names], np.full(len(tickets), -1), {}
    if periods and tickets.days is not None:
        period_of = periods.of_days(tickets.days)
        age = np.where(period_of < 0, -1, len(periods) - 1 - period_of)
        # A category is large, so a smaller rise matters; and its flag is read with more trust.
        bursts = bursts_by_group(
            *(column.codes, tickets.days, tickets.senders, periods),
            growth=1.25,
            false_flags=0.1,
            latest_only=True,
        )
    total, current, previous = (
        np.bincount(column.codes[chosen] + 1, minlength=len(names)).tolist()
        for chosen in (slice(None), age == 0, age == 1)
    )
    tallies = (
        Tally(name, total[at], current[at], previous[at], bursts.get(at - 1, [None])[0])
        for at, name in enumerate(names)
        if total[at]
    )
    return sorted(tallies, key=lambda one: (not one.name, -one.current, -one.previous, -one.total))
