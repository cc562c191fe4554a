"""Choosing a table's columns, by the user's word or where there is no real doubt."""

import datetime
import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass

from gongdan.errors import ColumnError, InputError
from gongdan.tables.cells import Record, as_text, as_time, plain
from gongdan.tables.reader import Table
from gongdan.tables.roles import ANSWER, LABEL, TEXT, Role

log = logging.getLogger(__name__)

_LEVEL = re.compile("([一二三四五1-5])级")
_CHINESE = re.compile("[一-鿿]")


@dataclass(frozen=True)
class Selection:
    """Some of a table's columns, and their values in any of its rows."""

    table: Table
    positions: list[int]

    @property
    def names(self) -> list[str]:
        return [self.table.columns[position] for position in self.positions]

    def values(self, records: Sequence[Record]) -> list[tuple[str, ...]]:
        return [tuple(as_text(row[p]).strip() for p in self.positions) for _, row in records]

    def texts(self, records: Sequence[Record]) -> list[str]:
        """One text a row, several columns a line each."""
        if len(self.positions) == 1:
            return [as_text(row[self.positions[0]]).strip() for _, row in records]
        return ["\n".join(filter(None, cells)) for cells in self.values(records)]

    def times(self, records: Sequence[Record]) -> list[datetime.datetime]:
        times = []
        for number, row in records:
            cell = row[self.positions[0]]
            if (time := as_time(cell)) is None:
                raise InputError(
                    f"{self.table.path}, row {number}: {self.names[0]} holds '{as_text(cell)}', "
                    "which is not a date with the year first. Write it as 2024-01-31 or "
                    "2024/1/31 08:30."
                )
            times.append(time)
        return times


def named(table: Table, names: Sequence[str]) -> Selection:
    positions = []
    for name in names:
        found = _positions(table, name)
        if len(found) != 1:
            cause = "no column" if not found else "more than one column named"
            raise ColumnError(f"{table.path} has {cause} '{name}'. {_listing(table)}")
        positions += found
    return Selection(table, positions)


def choose(
    table: Table,
    role: Role,
    given: Sequence[str] | str | None = None,
    *,
    remembered: Sequence[str] = (),
    besides: Sequence[str] = (),
    required: bool = True,
) -> Selection:
    """The columns given, else those a model remembers, else the only ones that fit the role."""
    if given:
        return named(table, [given] if isinstance(given, str) else given)
    # Some of the remembered columns without the rest would silently change the texts.
    if any(_positions(table, name) for name in remembered):
        chosen = named(table, remembered)
    else:
        taken = {position for name in besides for position in _positions(table, name)}
        free = [position for position in range(len(table.columns)) if position not in taken]
        chosen = Selection(table, _guess(table, role, free, required))
    if chosen.positions:
        log.info("Using %s", " ".join(f"{role.option} {name}" for name in chosen.names))
    return chosen


def _guess(table: Table, role: Role, free: list[int], required: bool) -> list[int]:
    fitting = [p for p in free if role.fits(table.columns[p], len(table.columns) == 1)]
    if role is TEXT:
        fitting = [p for p in fitting if not ANSWER.fits(table.columns[p])]
    fitting = [p for p in fitting if plain(table.columns[p]) == role.names[0]] or fitting
    if role is LABEL and len(fitting) > 1:
        if levels := _in_level_order(table, fitting):
            return levels
    elif not fitting and role in (TEXT, LABEL) and len(table.columns) > 1:
        fitting = _by_content(table, role, free)
    if len(fitting) == 1 or not (fitting or required):
        return fitting
    doubt = " or ".join(table.columns[p] for p in fitting)
    raise ColumnError(
        f"Cannot tell which column of {table.path} to use for {role.option}"
        f"{f' ({doubt})' if doubt else ''}. {_listing(table)} Name it with {role.option}; "
        "if these are not column names, add a header row."
    )


def _in_level_order(table: Table, positions: list[int]) -> list[int]:
    """一级分类, 二级分类 and so on, when the columns are exactly that."""
    matches = [_LEVEL.search(table.columns[position]) for position in positions]
    depths = ["一二三四五12345".index(match[1]) % 5 for match in matches if match]
    if sorted(depths) != list(range(len(positions))):
        return []
    return [position for _, position in sorted(zip(depths, positions, strict=True))]


def _by_content(table: Table, role: Role, free: list[int]) -> list[int]:
    """Prose is mostly distinct Chinese; a category repeats."""
    head, fitting = table.head(), []
    for position in free:
        name = table.columns[position]
        values = list(filter(None, Selection(table, [position]).texts(head)))
        if name in values or name.isdigit() or len(_CHINESE.findall(name)) > 8:
            return []  # the first row is data, not a header
        repeats = len(set(values)) <= len(values) / 2
        prose = not repeats and len(_CHINESE.findall("".join(values))) > 4 * len(values)
        if values and (prose if role is TEXT else repeats):
            fitting.append(position)
    return fitting


def _positions(table: Table, name: str) -> list[int]:
    exact = [p for p, column in enumerate(table.columns) if column == name]
    return exact or [p for p, column in enumerate(table.columns) if plain(column) == plain(name)]


def _listing(table: Table) -> str:
    return f"Its columns are: {', '.join(column[:40] for column in table.columns)}."
