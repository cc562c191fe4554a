"""Finding a table's header: under titles, over several rows, or not there at all."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from statistics import median_low

from gongdan.tables.cells import Cell, Record, as_text, as_time, is_blank, plain
from gongdan.tables.roles import ends_like_a_name, is_usual_name, is_worked_on
from gongdan.tables.table import CASE_COLUMNS

_ROWS_SEARCHED = 30
_MOST_HEADER_ROWS = 4
_LONGEST_NAME = 20
# Numbers, dates, "label: value" notes and sentences are not column names.
_NOT_A_NAME = re.compile(r"^[\d\s./:-]++$|[:：。，]|^#\s")
_SENTENCE = re.compile("[，。！了吗没我]|怎么|(?<=..)(?<!是否)有(?=..)(?![关效无])")
_REMARK = re.compile(r"[(（][^()（）]{1,10}[)）]$|[(（]?(?:非?必填|选填)")  # under a column's name
_NUMBER = re.compile(r"[-+]?[\d.,]++(?:[eE][-+]?\d++)?%?")
_CODE = re.compile(r"[^\d\s]{1,6}+\d[!-~]*+|\d[!-~]*+")

Row = list[str]


class Shape(Enum):
    """The kind of value in a cell, by which rows of data resemble each other."""

    BLANK = auto()
    NUMBER = auto()
    DATE = auto()
    CODE = auto()
    WORDS = auto()

    @classmethod
    def of(cls, text: str) -> "Shape":
        """The shape of a stripped cell."""
        if not text:
            return cls.BLANK
        if len(text) > 60:
            return cls.WORDS
        if _NUMBER.fullmatch(text):
            return cls.NUMBER
        if text[0].isdigit() and as_time(text):
            return cls.DATE
        return cls.CODE if _CODE.fullmatch(text) else cls.WORDS

    @classmethod
    def of_column(cls, rows: Sequence[Row], column: int) -> "Shape":
        """The commonest shape among a column's filled cells."""
        shapes = Counter(cls.of(row[column]) for row in rows[:_ROWS_SEARCHED] if row[column])
        return shapes.most_common(1)[0][0] if shapes else cls.BLANK


@dataclass(frozen=True)
class Header:
    """The rows `start` to `end` of a file's first filled rows, and the names that they give.

    Without a header, `start` equals `end` and the names are empty.
    """

    start: int
    end: int
    names: Row


def text_rows(records: Sequence[Record]) -> list[Row]:
    """Rows as stripped text, all of one width."""
    width = max((len(cells) for _, cells in records), default=0)
    return [[as_text(c).strip() for c in row] + [""] * (width - len(row)) for _, row in records]


def named_columns(cells: Sequence[Cell], wanted: Sequence[str], prose: bool = False) -> int:
    """How many cells are column names that the user gave or that desks commonly use.

    Cells that may be `prose` must be such a name whole, and not merely end like one.
    """
    asked = {plain(name) for name in wanted}
    filled = [cell for cell in cells if not is_blank(cell)]
    known = is_usual_name if prose or len(filled) == 1 else ends_like_a_name
    return sum(plain(cell) in asked or (_is_name(cell) and known(cell)) for cell in filled)


def find_header(rows: Sequence[Row], numbers: Sequence[int], wanted: Sequence[str]) -> Header:
    """The header among a file's first filled rows, which have these `numbers` in the file."""
    if rows[0][:3] == CASE_COLUMNS:
        return Header(0, 1, rows[0])
    widths = [sum(map(bool, row)) for row in rows]
    typical = max(median_low(widths), min(2, max(widths)))
    start = _likeliest(rows, numbers, typical, wanted)
    if not named_columns(rows[start], wanted, prose=True):
        # What looked most like a header may be a short ticket, with longer ones above it.
        full = [p for p in range(start + 1) if 2 * widths[p] > typical]
        top = next((p for p in full if _is_data(rows[p], rows[p + 1 :])), None)
        if typical == 1 and (start or top is not None):
            return Header(0, 0, [""] * len(rows[0]))
        if top is not None:
            start = top
            while start and widths[start - 1] >= widths[top]:
                start -= 1
            if start == top or any(map(_SENTENCE.search, rows[start])):
                return Header(start, start, [""] * len(rows[0]))
    end = start + 1
    while 0 < start > end - _MOST_HEADER_ROWS:
        upper = rows[start - 1]
        if not (_all_names(upper) and _continues(upper, rows[start:], wanted)):
            break
        if widths[start - 1] < 2 and not _completes(upper, rows[start]):
            break
        start -= 1
    names = rows[start]
    for lower in rows[start + 1 : end]:
        names = _laid_over(names, lower, wanted)
    while end < min(len(rows), start + _MOST_HEADER_ROWS) and _continues(names, rows[end:], wanted):
        names, end = _laid_over(names, rows[end], wanted), end + 1
    names = _told_apart(names, rows[start:end])
    remarks = end < len(rows) and all(_REMARK.match(cell) for cell in rows[end] if cell)
    return Header(start, end + (remarks and typical > 1), names)


def resembles(row: Row, others: Sequence[Row]) -> bool:
    """Whether a row has numbers, dates or codes just where the others have them."""
    pairs = [(Shape.of(cell), Shape.of_column(others, c)) for c, cell in enumerate(row) if cell]
    pairs = [(own, theirs) for own, theirs in pairs if theirs is not Shape.BLANK]
    shaped = any(own is not Shape.WORDS for own, _ in pairs)
    return shaped and len(pairs) > 1 and all(own is theirs for own, theirs in pairs)


def _likeliest(
    rows: Sequence[Row], numbers: Sequence[int], typical: int, wanted: Sequence[str]
) -> int:
    filled = [[cell for cell in row if cell] for row in rows[:_ROWS_SEARCHED]]
    asked = {plain(name) for name in wanted}
    for position, row in enumerate(filled):
        if asked and asked <= {plain(cell) for cell in row}:
            return position
    only_names = [all(map(_is_name, row)) for row in filled]
    full = [position for position, row in enumerate(filled) if len(row) >= typical] or [0]
    # Below the first full row of names everything is data. One column has no full rows to go by.
    last = next((p for p in full if only_names[p]), full[0]) if typical > 1 else 3

    def named(position: int) -> int:
        # A ticket can end like a name, as 电表箱有漏电现象 does, but has rows like it just above.
        if position <= full[0]:
            return named_columns(filled[position], wanted)
        if typical > 1 and not _could_head(rows[position], rows[full[0] + 1 :]):
            return 0
        set_off = numbers[position] > numbers[position - 1] + 1
        return named_columns(filled[position], wanted, prose=not set_off)

    def merit(position: int) -> tuple[int, ...]:
        count, wide = named(position), 2 * len(filled[position]) > typical
        heads = wide and position <= last and only_names[position]
        # An export's details, such as 部门 and 日期, have usual names too.
        worked_on = count > 1 and sum(map(is_worked_on, filled[position])) > 1
        return worked_on, count > 1, heads, count > 0, wide, -position

    # A later row counts only if it names several known columns, as under an export's details.
    candidates = range(min(len(filled), last + 4))
    best = max((p for p in candidates if p <= last or only_names[p]), key=merit)
    if typical > 1 and not named(best):
        # A header may hold a colon or a year, and is then passed over for the first short ticket.
        above = (p for p in full if p < best and named(p))
        return next(above, best)
    return best


def _is_data(row: Row, below: Sequence[Row]) -> bool:
    """Whether a row has more cells that no header would have than cells unlike those below."""
    below = [other for other in below if other != row]
    evidence = 0
    for column, cell in enumerate(row):
        shape, usual = Shape.of(cell), Shape.of_column(below, column)
        if shape is Shape.BLANK or (usual is Shape.BLANK and below):
            continue
        if shape is not usual and below:
            evidence -= 1
        elif shape is not Shape.WORDS:
            evidence += bool(below)
        else:
            long = len(cell) > _LONGEST_NAME and not cell.isascii()
            evidence += (
                long or bool(_SENTENCE.search(cell)) or any(r[column] == cell for r in below)
            )
    return evidence > 0


def _could_head(row: Row, rows: Sequence[Row]) -> bool:
    """Not if it has a code or a sentence, or a cell such as 客户 that is a value in other rows."""
    others = [other for other in rows[:_ROWS_SEARCHED] if other != row]
    values = {(column, other[column]) for other in others for column in range(len(row))}
    recurs = any(cell and (column, cell) in values for column, cell in enumerate(row))
    return _all_names(row, strictly=True) and not recurs


def _continues(upper: Row, rows: Sequence[Row], wanted: Sequence[str]) -> bool:
    """Whether the first of `rows` is more of the header, as merged cells leave it in any format."""
    lower = rows[0]
    own = {c for c, cell in enumerate(lower) if cell and cell != upper[c]}
    if not own or not _all_names([lower[c] for c in own]):
        return False
    known = named_columns([lower[c] for c in own], wanted, prose=True)
    # A group's name stands over its first column, and the rest are blank or say it again.
    first = next(c for c, cell in enumerate(upper) if cell)
    under_group = [c for c in own if c - 1 in own and c > first and _joins_left(upper, c)]
    grouped = {*under_group, *(c - 1 for c in under_group)}
    merged_down = sum(bool(cell) and cell == upper[c] for c, cell in enumerate(lower))
    left_blank = known == len(own) and any(a and not b for a, b in zip(upper, lower, strict=True))
    if known > 1 and not (under_group or merged_down):
        return 2 * known >= len(own) and _could_head(lower, rows[1:])
    if (known and (under_group or merged_down)) or (left_blank and not lower[first]):
        return True
    if not _all_names([lower[c] for c in own], strictly=True):
        return False
    return merged_down > 1 or (bool(under_group) and grouped.issuperset(own))


def _joins_left(row: Row, column: int) -> bool:
    return not row[column] or row[column] == row[column - 1]


def _completes(upper: Row, lower: Row) -> bool:
    """Whether a lone cell names a column that `lower` leaves blank, and so is no title."""
    return any(cell and not lower[c] and is_usual_name(cell) for c, cell in enumerate(upper))


def _laid_over(upper: Row, lower: Row, wanted: Sequence[str]) -> Row:
    def worth(row: Row) -> tuple[int, int]:
        return len({*map(plain, row)} & {*map(plain, wanted)}), sum(map(is_worked_on, row))

    # Two whole rows of names, as in Chinese over English, are two names for each column.
    twice = all(bool(a) == bool(b) and (a != b or not a) for a, b in zip(upper, lower, strict=True))
    if twice and len({*upper} - {""}) == sum(map(bool, upper)) and worth(upper) >= worth(lower):
        return upper
    return [below or above for above, below in zip(upper, lower, strict=True)]


def _told_apart(names: Row, rows: Sequence[Row]) -> Row:
    """内容 under 诉求 and under 答复 become 诉求内容 and 答复内容."""
    for row in reversed(rows[:-1]):
        counts, group, longer = Counter(names), "", []
        for name, cell in zip(names, row, strict=True):
            group = cell or group
            longer.append(group + name if name and counts[name] > 1 and group != name else name)
        names = longer
    return names


def _all_names(cells: Sequence[str], strictly: bool = False) -> bool:
    """`strictly` also rules out what has a digit or reads like a sentence."""
    return all(
        _is_name(cell)
        and len(cell) <= _LONGEST_NAME
        and not (strictly and (_SENTENCE.search(cell) or not _is_wordy(cell)))
        for cell in cells
        if cell and not is_usual_name(cell)
    )


def _is_wordy(cell: str) -> bool:
    """备注2 is a name, but A2 is a ticket's number."""
    return Shape.of(cell) is Shape.WORDS or (not cell.isascii() and not cell[-2:].isdigit())


def _is_name(cell: Cell) -> bool:
    return isinstance(cell, str) and not _NOT_A_NAME.search(cell)
