"""Finding the header under whatever titles and notes stand above it."""

import re
from collections.abc import Sequence
from statistics import median_low

from gongdan.tables.cells import Cell, Record, as_text, is_blank, plain
from gongdan.tables.roles import is_known

_ROWS_SEARCHED = 30
# Numbers, dates, "label: value" notes and sentences are not column names.
_NOT_A_NAME = re.compile(r"^[\d\s./:-]+$|[:：。，]|^#\s")


def named_columns(cells: Sequence[Cell], wanted: Sequence[str], prose: bool = False) -> int:
    """How many cells are column names that the user gave or that desks commonly use.

    Cells that may be `prose` must be such a name whole, and not merely end like one.
    """
    asked = {plain(name) for name in wanted}
    alone = prose or sum(not is_blank(cell) for cell in cells) == 1
    return sum(plain(c) in asked or (_is_name(c) and is_known(c, alone)) for c in cells)


def find_header(head: Sequence[Record], wanted: Sequence[str]) -> int:
    """The header's position among a file's first non-blank rows."""
    rows = [[cell for cell in cells if not is_blank(cell)] for _, cells in head]
    typical = max(median_low(map(len, rows)), min(2, max(map(len, rows))))
    rows = rows[:_ROWS_SEARCHED]
    asked = {plain(name) for name in wanted}
    for position, row in enumerate(rows):
        if asked and asked <= {plain(cell) for cell in row}:
            return position

    only_names = [all(map(_is_name, row)) for row in rows]
    full = [position for position, row in enumerate(rows) if len(row) >= typical] or [0]
    # Below the first full row of names everything is data. One column has no full rows to go by.
    last = next((p for p in full if only_names[p]), full[0]) if typical > 1 else 3

    def merit(position: int) -> tuple[bool, bool, bool, bool, int]:
        row = rows[position]
        named, wide = named_columns(row, wanted), 2 * len(row) > typical
        return (
            named > 1,
            wide and position <= last and only_names[position],
            named > 0,
            wide,
            -position,
        )

    # A later row counts only if it names several known columns, as under a two-row header.
    candidates = range(min(len(rows), last + 4))
    return max((p for p in candidates if p <= last or only_names[p]), key=merit)


def _is_name(cell: Cell) -> bool:
    return isinstance(cell, str) and not _NOT_A_NAME.search(as_text(cell))
