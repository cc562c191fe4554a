"""Rows of text files: CSV and its relatives, JSON Lines and plain lines."""

import codecs
import csv
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from charset_normalizer import from_bytes

from gongdan.errors import InputError
from gongdan.tables.cells import Cell, Record
from gongdan.tables.header import named_columns

MAX_CELL_CHARACTERS = 1_000_000
_SAMPLE_BYTES = 1 << 20
_SAMPLE_LINES = 500
_SEPARATORS = "\t,;|，；"
_NO_SEPARATOR = "\x1f"


@dataclass(frozen=True)
class TextFile:
    path: Path
    encoding: str

    def lines(self) -> Iterator[str]:
        try:
            with self.path.open(encoding=self.encoding, newline="") as file:
                for line in file:
                    yield line.removeprefix("\ufeff")
        except UnicodeError as error:
            raise InputError(
                f"{self.path} is not {self.encoding} throughout. "
                "Name its encoding with --encoding, or save it again as UTF-8."
            ) from error


def open_text(path: Path, encoding: str | None) -> TextFile:
    if encoding:
        try:
            return TextFile(path, codecs.lookup(encoding).name)
        except LookupError as error:
            raise InputError(f"Unknown encoding {encoding}. Try utf-8, gbk or utf-16.") from error
    with path.open("rb") as file:
        sample = file.read(_SAMPLE_BYTES)
    if len(sample) == _SAMPLE_BYTES:
        # An even cut beside a line end splits no character in any of the three encodings.
        cut = max(sample.rfind(b"\n"), sample.rfind(b"\r"))
        if cut < 0:
            raise InputError(f"The first line of {path} is past the limit of 1 MB. Is it a table?")
        sample = sample[: cut + cut % 2]
    best = from_bytes(sample, cp_isolation=["utf_8", "utf_16", "gb18030"], threshold=10).best()
    if best is None or 10 * sample.count(b"\0") * (best.encoding != "utf_16") > len(sample):
        raise InputError(
            f"{path} is not text in UTF-8, GBK or UTF-16. "
            "Name its encoding with --encoding, or save it as .xlsx or UTF-8."
        )
    return TextFile(path, best.encoding)


@dataclass(frozen=True)
class Dialect:
    separator: str
    quoted: bool = True

    def records(self, lines: Iterable[str], path: Path) -> Iterator[Record]:
        csv.field_size_limit(MAX_CELL_CHARACTERS)
        reader = csv.reader(
            lines,
            delimiter=self.separator,
            quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
            strict=True,
        )
        line = 1
        try:
            for cells in reader:
                yield line, cells
                line = reader.line_num + 1
        except csv.Error as error:
            raise InputError(
                f"{path}, line {line}: a quotation mark is left open or misplaced, or a cell is "
                f"over {MAX_CELL_CHARACTERS:,} characters. Correct it, or save the table as .xlsx."
            ) from error


def find_dialect(file: TextFile, wanted: Sequence[str]) -> Dialect | None:
    """The separator under which the first rows line up best. None for plain lines."""
    sample = list(islice(file.lines(), _SAMPLE_LINES))
    if sample and (declared := re.fullmatch(r"sep=(.)\s*", sample[0])):
        return Dialect(declared[1])
    free_text = file.path.suffix.lower() == ".txt"
    best, best_merit = None, (0, 0.0)
    for separator in _SEPARATORS:
        dialect, rows = _readable(separator, sample, file.path)
        widths = Counter(len(row) for row in rows if len(row) > 1)
        if not widths:
            continue
        width, count = widths.most_common(1)[0]
        # Prose is full of commas, so these split it only where a header shows that they should.
        needs_names = separator in "，；" or (free_text and separator != "\t")
        named = max(named_columns(row, wanted, needs_names) * (len(row) > 1) for row in rows[:30])
        if needs_names:
            plausible = named > 1
        else:
            plausible = named > 0 or count > len(rows) / 2 or (len(rows[0]) > 1 and not free_text)
        merit = (min(named, 2), count / len(rows) + width / 1000)
        if plausible and merit > best_merit:
            best, best_merit = dialect, merit
    single, rows = _readable(_NO_SEPARATOR, sample, file.path)
    if rows and named_columns(rows[0], wanted) and best_merit[0] < 2:
        # One known name on the first line, unless it is a title above a real table.
        return best if best and best_merit[1] > 0.9 and len(rows) > 10 else single
    return best or (None if free_text else single)


def _readable(separator: str, sample: list[str], path: Path) -> tuple[Dialect, list[list[Cell]]]:
    dialect, rows = Dialect(separator), []
    try:
        for _, cells in dialect.records(sample, path):
            rows.append(cells)
    except InputError:
        cut_short = len(sample) == _SAMPLE_LINES and len(rows) > _SAMPLE_LINES / 20
        if separator in ("\t", _NO_SEPARATOR) and not cut_short and not _ends_quotes(sample):
            # Database exports and typed lists use quotation marks as ordinary characters.
            dialect = Dialect(separator, quoted=False)
            rows = [cells for _, cells in dialect.records(sample, path)]
    return dialect, [row for row in rows if row]


def _ends_quotes(sample: list[str]) -> bool:
    """Whether a quoted cell closes on a later line than it opened, as only real quoting does."""
    return any(line.count('"') % 2 and re.search(r'[^\t]"(\t|\s*$)', line) for line in sample)


def plain_records(file: TextFile) -> Iterator[Record]:
    for number, line in enumerate(file.lines(), 1):
        if line.strip():
            yield number, [line.rstrip("\r\n")]


def json_objects(file: TextFile) -> Iterator[tuple[int, dict[str, Cell]]]:
    for number, (line,) in plain_records(file):
        try:
            value = json.loads(line)
        except (ValueError, RecursionError):
            value = None
        if not isinstance(value, dict):
            raise InputError(f"{file.path}, line {number}: expected one JSON object a line.")
        yield number, value
