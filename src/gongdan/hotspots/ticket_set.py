"""The tickets that hot spots works on, with whatever else is known about each."""

import datetime
import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from gongdan.errors import InputError
from gongdan.hotspots.lexicon import word_lists
from gongdan.hotspots.vectors import Ticket, TicketTerms
from gongdan.tables.cells import as_text, as_time
from gongdan.text.inputs import as_rows, as_texts, is_missing

Column = Iterable[Any] | None


@dataclass(frozen=True)
class Named:
    """A column of names: each row's place in `names`, or -1 where it has none."""

    names: list[str]
    codes: np.ndarray

    @classmethod
    def of(cls, values: list[Any], blanks: Iterable[str] = ()) -> Self:
        """Number the distinct values. Empty ones, and `blanks`, are no name."""
        places = dict.fromkeys(("", *blanks), -1)
        first = len(places)
        names = ("" if is_missing(value) else as_text(value).strip() for value in values)
        codes = [places.setdefault(name, len(places) - first) for name in names]
        return cls(list(places)[first:], np.array(codes, np.int64))


@dataclass(frozen=True)
class TicketSet:
    """Checked columns of equal length. A column that was not given is None."""

    distinct: list[Ticket]  # sorted, so that like texts are near each other
    text_of: np.ndarray  # each row's place in `distinct`, or -1 where it has no words
    days: np.ndarray | None  # ordinals; 0 where there is no usable date
    people: Named | None
    weights: np.ndarray | None
    categories: Named | None
    departments: Named | None

    @classmethod
    def of(
        cls,
        texts: Iterable[Any],
        dates: Column = None,
        people: Column = None,
        weights: Column = None,
        categories: Column = None,
        departments: Column = None,
    ) -> Self:
        """Read the columns as `find_hotspots` takes them."""
        tickets = as_tickets(texts)
        given = (dates, people, weights, categories, departments)
        when, who, heavy, kinds, units = (c if c is None else as_rows(c) for c in given)
        for column in (when, who, heavy, kinds, units):
            if column is not None and len(column) != len(tickets):
                raise InputError("hotspots.lengths", texts=len(tickets), given=len(column))
        distinct = sorted(t for t in set(tickets) if any(map(str.isalnum, "".join(t))))
        places = {ticket: place for place, ticket in enumerate(distinct)}
        return cls(
            distinct,
            np.array([places.get(ticket, -1) for ticket in tickets], np.int64),
            None if when is None else as_days(when),
            None if who is None else Named.of(who, word_lists()["nobody"].split()),
            None if heavy is None else np.array([*map(_as_weight, heavy)], float),
            None if kinds is None else Named.of(kinds),
            None if units is None else Named.of(units),
        )

    def __len__(self) -> int:
        return len(self.text_of)

    @cached_property
    def terms(self) -> TicketTerms:
        """The terms of the distinct texts."""
        return TicketTerms.of(self.distinct)

    @cached_property
    def senders(self) -> np.ndarray:
        """A number for each row's sender. A row that names none is a person of its own."""
        rows = np.arange(len(self))
        if self.people is None:
            return rows
        return np.where(self.people.codes < 0, len(self.people.names) + rows, self.people.codes)


def as_tickets(texts: Iterable[Any]) -> list[Ticket]:
    """A tuple of texts a row. Of several columns the shortest comes first, as the title."""
    if isinstance(texts, str | bytes):
        as_texts(texts)  # which says what to pass
    rows = as_rows(texts)
    width = max((len(row) for row in rows if isinstance(row, list | tuple)), default=0)
    if not width:
        return list(zip(map(str.strip, as_texts(rows))))
    rows = [row if isinstance(row, list | tuple) else (row,) for row in rows]
    columns = [as_texts([r[at] if at < len(r) else "" for r in rows]) for at in range(width)]
    columns = [[text.strip() for text in column] for column in columns]
    columns.sort(key=lambda column: sum(map(len, column)) / (sum(map(bool, column)) or 1e-9))
    return list(zip(*columns, strict=True))


def as_days(values: list[Any]) -> np.ndarray:
    """Each date's ordinal, or 0 for a value that is no date."""
    known: dict[str, int] = {}

    def day(value: Any) -> int:
        if is_missing(value):
            return 0
        if isinstance(value, datetime.date):
            return value.toordinal()
        if (text := as_text(value)) not in known:
            time = as_time(text)
            known[text] = time.toordinal() if time else 0
        return known[text]

    return np.array([*map(day, values)], np.int64)


def _as_weight(value: Any) -> float:
    """NaN for a value that is there but is no number."""
    if is_missing(value):
        return 0.0
    try:
        number = float(value.replace(",", "") if isinstance(value, str) else value)
    except (TypeError, ValueError, OverflowError):
        return math.nan
    return number if math.isfinite(number) else math.nan
