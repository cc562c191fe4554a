"""Choosing a table's columns, by the user's word or where there is no real doubt."""

import datetime
import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass

from gongdan.errors import ColumnError, InputError
from gongdan.messages import Message
from gongdan.tables.cells import ERROR_VALUES, Record, as_text, as_time, plain
from gongdan.tables.roles import (
    ANSWER,
    DATE,
    DEPARTMENT,
    LABEL,
    PERSON,
    TEXT,
    TICKET_ID,
    Role,
    is_usual_name,
)
from gongdan.tables.table import Table

log = logging.getLogger(__name__)

_LEVEL = re.compile("([一二三四五1-5])级")
_STATUS = re.compile("^[已未待是否无]|中$|完成|办结|解决|满意|成功|关闭|正常")
_CHINESE = re.compile("[一-鿿]")


@dataclass(frozen=True)
class Selection:
    """Some of a table's columns, and their values in any of its rows."""

    table: Table
    positions: list[int]

    @property
    def names(self) -> list[str]:
        """The columns' names."""
        return [self.table.columns[position] for position in self.positions]

    def values(self, records: Sequence[Record]) -> list[tuple[str, ...]]:
        """Each row's cells as stripped text. A failed formula, such as #N/A, counts as empty."""
        columns = [self._texts(records, position) for position in self.positions]
        return list(zip(*columns, strict=True)) if columns else [()] * len(records)

    def texts(self, records: Sequence[Record]) -> list[str]:
        """One text a row, several columns a line each."""
        if len(self.positions) == 1:
            return self._texts(records, self.positions[0])
        return ["\n".join(filter(None, cells)) for cells in self.values(records)]

    def times(self, records: Sequence[Record]) -> list[datetime.datetime]:
        """The first column as times. A cell that is no date is an error."""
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

    def _texts(self, records: Sequence[Record], position: int) -> list[str]:
        texts = [as_text(row[position]).strip() for _, row in records]
        if self.table.is_export:
            return texts
        return ["" if len(text) < 8 and text in ERROR_VALUES else text for text in texts]


def named(table: Table, names: Sequence[str]) -> Selection:
    """The columns of these names, whatever their width, case or spacing."""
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
    names = table.columns
    if role is TEXT:
        free = [p for p in free if not (ANSWER.fits(names[p]) or ANSWER.may_fit(names[p]))] or free
    fitting = [p for p in free if role.fits(names[p])]
    if len(names) == 1 and not is_usual_name(names[0]):
        fitting = []  # 有漏电现象 ends like a name, but alone on a line it is a ticket
    fitting = [p for p in fitting if plain(names[p]) == role.names[0]] or fitting
    if role is LABEL and len(fitting) > 1 and (levels := _in_level_order(table, fitting)):
        return levels
    if not fitting and role in (TEXT, LABEL) and len(names) > 1:
        fitting = _by_content(table, role, free)
        fitting = [p for p in fitting if role.may_fit(names[p])] or fitting
    ranked = role in (TICKET_ID, DATE, PERSON, DEPARTMENT)
    if not fitting:
        fitting = [p for p in free if role.may_fit(names[p])]
        if role is ANSWER:
            fitting, ranked = [p for p in fitting if not _is_status(table, p)], True
    if fitting and ranked:
        return [min(fitting, key=lambda position: role.rank(names[position]))]
    if len(fitting) == 1 or not (fitting or required):
        return fitting
    raise ColumnError(
        "columns.several_fit" if fitting else "columns.none_fits",
        path=table.path,
        role=role.title,
        candidates=Selection(table, fitting).names,
        columns=_listing(table),
    )


def _is_status(table: Table, position: int) -> bool:
    """处理结果 may hold the fix, or only a word such as 已办结."""
    values = [*filter(None, Selection(table, [position]).texts(table.head()))]
    return all(len(value) <= 4 and _STATUS.search(value) for value in values)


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
