"""Choosing a table's columns, by the user's word or where there is no real doubt."""

import datetime
import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass

from gongdan.errors import ColumnError, InputError
from gongdan.messages import Message
from gongdan.tables.cells import Record, as_text, as_time, plain
from gongdan.tables.reader import Table
from gongdan.tables.roles import ANSWER, DATE, DEPARTMENT, LABEL, PERSON, TEXT, TICKET_ID, Role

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
                    "columns.not_a_date",
                    path=self.table.path,
                    row=number,
                    name=self.names[0],
                    value=as_text(cell)[:80],
                )
            times.append(time)
        return times


def named(table: Table, names: Sequence[str]) -> Selection:
    positions = []
    for name in names:
        found = _positions(table, name)
        if len(found) != 1:
            code = "columns.repeated" if found else "columns.missing"
            raise ColumnError(code, path=table.path, name=name, columns=_listing(table))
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
        log.info(Message("columns.using", role=role.title, names=chosen.names))
    return chosen


def _guess(table: Table, role: Role, free: list[int], required: bool) -> list[int]:
    fitting = [p for p in free if role.fits(table.columns[p], len(table.columns) == 1)]
    if role is TEXT:
        fitting = [p for p in fitting if not ANSWER.fits(table.columns[p])]
    fitting = [p for p in fitting if plain(table.columns[p]) == role.names[0]] or fitting
    if not fitting and role is not TEXT:
        fitting = [p for p in free if role.may_fit(table.columns[p])]
    if len(fitting) > 1 and role in (TICKET_ID, DATE, PERSON, DEPARTMENT):
        return [min(fitting, key=lambda p: role.rank(table.columns[p]))]
    if role is LABEL and len(fitting) > 1:
        if levels := _in_level_order(table, fitting):
            return levels
    elif not fitting and role in (TEXT, LABEL) and len(table.columns) > 1:
        fitting = _by_content(table, role, free)
    if len(fitting) == 1 or not (fitting or required):
        return fitting
    raise ColumnError(
        "columns.several_fit" if fitting else "columns.none_fits",
        path=table.path,
        role=role.title,
        candidates=Selection(table, fitting).names,
        columns=_listing(table),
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


def _listing(table: Table) -> list[str]:
    return [column[:40] for column in table.columns]
