"""A grid of cells as a table: the rows under its header, less those that are not data."""

import logging
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import dropwhile
from pathlib import Path

from gongdan.errors import InputError, TooLargeError
from gongdan.messages import Message
from gongdan.tables.cells import Cell, Record, as_text, is_blank, plain, unescape_formula
from gongdan.tables.extent import MAX_COLUMNS, check_extent
from gongdan.tables.header import Row, Shape, find_header, resembles, text_rows
from gongdan.tables.roles import TEXT, first_characters, is_usual_name
from gongdan.tables.summary_rows import FIRST_CHARACTERS, HINT, is_summary
from gongdan.tables.table import CASE_COLUMNS, HEAD_ROWS, Table

log = logging.getLogger(__name__)

_ROWS_LISTED = 5
_HINT_REACH = 60
_WIDE = 200  # short rows under a header this wide would be mostly padding
_SPACES = frozenset(["", *" \t\r\n\xa0\u3000"])
_KEPT_AS_TEXT = re.compile(r'="([^"]*+)"')  # how exporters make Excel keep a number's zeros


class Grid:
    """Where the header and the columns lie in a sheet or a delimited file.

    `head` is its first filled rows, and `source` names it in messages.
    """

    def __init__(
        self, source: Path | Message, head: Sequence[Record], wanted: Sequence[str]
    ) -> None:
        if not head:
            raise InputError("tables.empty", path=source)
        self.source, self._head = source, head[:HEAD_ROWS]
        if max(len(cells) for _, cells in self._head) > MAX_COLUMNS:
            raise TooLargeError("tables.too_wide", path=source, limit=MAX_COLUMNS)
        rows, self._numbers = text_rows(self._head), [number for number, _ in self._head]
        self._header = header = find_header(rows, self._numbers, wanted)
        self.has_header = header.end > header.start
        # In delimited text, a cell past the header is a misplaced separator and not a column.
        reach = max(
            len(cells) for _, cells in head[header.start : max(header.end, header.start + 1)]
        )
        filled = {c for row in rows[header.start :] for c in range(reach) if row[c]}
        for _, cells in head[HEAD_ROWS:] if len(filled) < reach else ():
            filled.update(c for c in range(reach) if c not in filled and not is_blank(cells[c]))
        self._first, self._end = min(filled), max(filled) + 1
        rows = [row[self._first : self._end] for row in rows]
        self._above, self.sample = rows[: header.start], rows[header.end :]
        names = header.names[self._first : self._end]
        self.columns = [name or f"column_{place}" for place, name in enumerate(names, 1)]
        if not self.has_header and len(names) == 1:
            self.columns = ["text"]
        self.is_export = self.columns[:3] == CASE_COLUMNS
        self._last_skipped = self._numbers[header.end - 1] if header.end else 0
        self._headings = rows[: header.end] if len(names) > 1 else []
        self._text_first = TEXT.fits(self.columns[0]) or self.is_prose(0)
        coded = Shape.of_column(self.sample, 0) not in (Shape.WORDS, Shape.BLANK)
        self._coded_first = coded and len(names) > 1 and not self._text_first

    def is_prose(self, column: int) -> bool:
        """Whether a column holds sentences, and not codes, figures or a few short labels."""
        values = [row[column] for row in self.sample if row[column]]
        long = sum(len(value) > 4 and Shape.of(value) is Shape.WORDS for value in set(values))
        return 3 * long > len(values)

    def notes(self) -> list[Message]:
        """What stands above the data, other than one row of names."""
        header, notes = self._header, []
        titles = dict(zip(self._numbers, text_rows(self._head[: header.start]), strict=False))
        for number, row in zip(self._numbers, self._above, strict=False):
            if self.has_header and resembles(row, self.sample):
                top = self._numbers[header.start]
                raise InputError("tables.data_above", path=self.source, row=number, header=top)
        if titles:
            notes.append(self._skipped("tables.titles_skipped", titles))
        if len(self.columns) == 1 and isinstance(self.source, Path):
            # With no other column to go by, stray quotation marks look just like real ones.
            below = zip(self._numbers[header.end :], self.sample, strict=True)
            if quoted := {number: row for number, row in below if "\n" in row[0]}:
                notes.append(self._skipped("tables.several_lines", quoted))
        if not self.has_header:
            notes.append(Message("tables.no_header", path=self.source, columns=self.columns))
        elif header.end > header.start + 1:
            top, bottom = self._numbers[header.start], self._last_skipped
            notes.append(Message("tables.tall_header", path=self.source, top=top, bottom=bottom))
        return notes

    def sheet_rows(self, records: Iterable[Record]) -> tuple[list[Record], list[Message]]:
        """The data among a sheet's filled rows, and a note of the rest."""
        kept: list[Record] = []
        skipped: dict[int, Row] = {}
        first, end = self._first, self._end
        watched, second = self._watched(), min(1, end - first - 1)
        for record in dropwhile(self._is_above, records):
            number, cells = record
            if first or len(cells) != end:
                record = number, (cells := cells[first:end])
            lead, beside = cells[0], cells[second]
            if type(lead) is str and (
                (lead[:1] in watched and not self._is_code(lead))
                or "计" in lead
                or "总" in lead
                or (type(beside) is str and (not beside or "计" in beside or "总" in beside))
            ):
                text = "".join([cell for cell in cells if type(cell) is str])
                if self._may_be_aside(lead, text) and self._is_aside(number, cells, skipped):
                    continue
            kept.append(record)
        return kept, [self._skipped("tables.summaries_skipped", skipped)] if skipped else []

    def streamed(
        self, path: Path, parsed: Callable[[], Iterator[Record]], separator: str, escaped: bool
    ) -> Table:
        """A table over delimited text. `escaped` says that formulas may have a ' before them."""
        notes, width = self.notes(), len(self.columns)
        first, end, watched = self._first, self._end, self._watched()
        shapes = [Shape.of_column(self.sample, column) for column in range(width)]
        head = "".join(cell for _, cells in self._head for cell in cells)
        escaped, wrapped = escaped or self.is_export, '="' in head
        line_end = "\r" if "\r" in head and "\n" not in head else "\n"
        plain_width = -1 if first or wrapped else end

        def tidied(number: int, cells: Row, text: str, skipped: dict[int, Row]) -> Row | None:
            if not text.strip():
                # In a single column, a written-out empty cell is a ticket with no text.
                return cells if cells == [""] and width == 1 else None
            if line_end in text and separator in text and not self.is_export:
                self._check_quotes(number, separator.join(cells), separator, shapes)
            if first or len(cells) != end:
                if "".join(cells[:first] + cells[end:]).strip():
                    if self._is_aside(number, cells, skipped):
                        return None
                    where = {"path": path, "line": number, "columns": self.columns}
                    raise InputError("tables.too_many_cells", **where)
                if width > _WIDE and 20 * len(cells) < width:
                    check_extent(path, [(number, width)], cells=number)
                cells = (cells[first:end] + [""] * width)[:width]
            if self._may_be_aside(cells[0], text) and self._is_aside(number, cells, skipped):
                return None
            if wrapped:
                cells = [m[1] if (m := _KEPT_AS_TEXT.fullmatch(c)) else c for c in cells]
            return [*map(unescape_formula, cells)] if escaped and "'" in text else cells

        def records() -> Iterator[Record]:
            skipped: dict[int, Row] = {}
            joined, short = "".join, 2 * _HINT_REACH
            for record in dropwhile(self._is_above, parsed()):
                cells = record[1]
                text = joined(cells)
                if not (
                    len(cells) != plain_width
                    or not text
                    or (text[0] in watched and not self._is_code(cells[0]))
                    or (("计" in text or "总" in text) and len(text) < short)
                    or line_end in text
                    or (escaped and "'" in text)
                ):
                    yield record
                elif (tidy := tidied(*record, text, skipped)) is not None:
                    yield record[0], tidy
            if (
                skipped
                and (note := self._skipped("tables.summaries_skipped", skipped)) not in notes
            ):
                notes.append(note)
                log.info(note)

        columns = [*map(unescape_formula, self.columns)] if escaped else self.columns
        return Table(path, columns, records, notes=notes)

    def _is_above(self, record: Record) -> bool:
        return record[0] <= self._last_skipped

    def _watched(self) -> frozenset[str]:
        """The first characters of rows that may be blank or no data."""
        names = first_characters() if self._coded_first else set()
        return FIRST_CHARACTERS | _SPACES | names | {cell[:1] for cell in self._opening}

    @cached_property
    def _opening(self) -> set[str]:
        """How a row that repeats the header or a title may begin."""
        rows = self._head[self._header.start : self._header.end]
        written = {as_text(cell) for _, cells in rows for cell in cells[self._first : self._end]}
        return written | {row[0] for row in self._headings} | {*self.columns}

    def _is_code(self, lead: str) -> bool:
        """GD0001 and T2024001 begin like "Grand total" and "Total", on every row."""
        coded = lead.isascii() and lead.isalnum() and lead[-3:].isdigit()
        return coded and lead not in self._opening

    def _may_be_aside(self, lead: str, text: str) -> bool:
        if lead in self._opening or HINT.search(text, 0, _HINT_REACH):
            return True
        return self._coded_first and lead.isalpha() and is_usual_name(lead)

    def _is_aside(self, number: int, cells: Sequence[Cell], skipped: dict[int, Row]) -> bool:
        """Whether a row is no data. Exports that were joined end to end repeat their header."""
        row = [as_text(cell).strip() for cell in cells]
        if row in self._headings:
            return True
        if self.is_export or not any(row):
            return False
        if len(row) > 1 and row[0] in self.columns:
            own, names = [*map(plain, row)], [*map(plain, self.columns)]
            if own == names:
                return True
            if sorted(own) == sorted(names):
                raise InputError("tables.columns_moved", path=self.source, row=number)
        if summary := is_summary(row, self._text_first, self._coded_first):
            skipped[number] = row
        elif self._coded_first and is_usual_name(row[0]) and sum(map(str.isalpha, row)) > 1:
            raise InputError(
                "tables.second_table", path=self.source, row=number, text=_glimpse(row)
            )
        return summary

    def _check_quotes(self, number: int, text: str, separator: str, shapes: list[Shape]) -> None:
        """Refuse a quoted cell whose lines are rows themselves, as between two stray marks."""
        width = len(self.columns)
        lines = [line.split(separator) for line in text.splitlines() if line.strip()]
        full = [
            [cell.strip() for cell in line[self._first : self._end]]
            for line in lines
            if self._end <= len(line) <= len(self._head[self._header.start][1])
        ]
        if width < 2 or len(full) < 2 or 3 * len(full) < 2 * len(lines) + 1:
            return
        for column, shape in enumerate(shapes):
            values = {row[column] for row in full}
            seen = {row[column] for row in self.sample if len(row[column]) > 1}
            coded = shape not in (Shape.WORDS, Shape.BLANK) and len(values) > 1
            if (coded and {*map(Shape.of, values)} == {shape}) or values <= seen:
                break
        else:
            # Real cells seldom hold a tab on every line, though they may well hold a comma.
            if separator != "\t" or not all(len(cell) > 1 for row in full for cell in row):
                return
        last = number + len(text.splitlines()) - 1
        raise InputError("tables.stray_quotes", path=self.source, line=number, last=last)

    def _skipped(self, code: str, rows: dict[int, Row]) -> Message:
        listed: list[Message | str] = [
            Message("tables.row", row=number, text=_glimpse(row))
            for number, row in list(rows.items())[:_ROWS_LISTED]
        ]
        more = ["…"] * (len(rows) > _ROWS_LISTED)
        return Message(code, path=self.source, count=len(rows), rows=listed + more)


def _glimpse(row: Row) -> str:
    return "".join(filter(str.isprintable, " ".join(filter(None, row))[:30]))
