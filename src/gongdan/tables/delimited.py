"""Rows of text files: CSV and its relatives, JSON Lines and plain lines."""

import codecs
import csv
import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Literal

from gongdan.errors import InputError
from gongdan.tables.cells import Cell, Record
from gongdan.tables.header import named_columns

MAX_CELL_CHARACTERS = 1_000_000
_SAMPLE_BYTES = 1 << 20
_SAMPLE_LINES = 500
_BLOCK_CHARACTERS = 1 << 14
_ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp950"]
_SEPARATORS = "\t,;|，；"
_NO_SEPARATOR = "\x1f"


@dataclass(frozen=True)
class TextFile:
    """A file of text in a known encoding."""

    path: Path
    encoding: str

    def lines(self) -> Iterator[str]:
        """Each line with its ending. Files that were joined end to end repeat their BOM."""
        return map(str.removeprefix, chain.from_iterable(self._blocks()), repeat("\ufeff"))

    def _blocks(self) -> Iterator[list[str]]:
        try:
            with self.path.open(encoding=self.encoding, newline="") as file:
                while lines := file.readlines(_BLOCK_CHARACTERS):
                    yield lines
        except UnicodeError as error:
            raise _not_throughout(self.path, self.encoding) from error

    def has_utf8_mark(self) -> bool:
        """Whether the file begins as gongdan's own .csv and .tsv files do."""
        with self.path.open("rb") as file:
            return file.read(3) == codecs.BOM_UTF8


def open_text(path: Path, encoding: str | None) -> TextFile:
    """A text file in the encoding given, else in the one that its first megabyte shows."""
    with path.open("rb") as file:
        sample = file.read(_SAMPLE_BYTES)
    if len(sample) == _SAMPLE_BYTES and not encoding:
        # An even cut beside a line end splits no character in any of the encodings.
        cut = max(sample.rfind(b"\n"), sample.rfind(b"\r"))
        if cut < 0:
            raise InputError("tables.endless_line", path=path)
        sample = sample[: cut + cut % 2]
    return TextFile(path, _encoding(sample, path, encoding))


def decoded(content: bytes, path: Path, encoding: str | None) -> str:
    """A whole file's bytes as text."""
    encoding = _encoding(content, path, encoding)
    try:
        return content.decode(encoding)
    except UnicodeError as error:
        raise _not_throughout(path, encoding) from error


def _encoding(sample: bytes, path: Path, given: str | None) -> str:
    if given:
        try:
            "a".encode(given)
        except (LookupError, ValueError) as error:
            raise InputError("tables.unknown_encoding", encoding=given) from error
        return codecs.lookup(given).name
    from charset_normalizer import from_bytes  # only text files need it

    best = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=10).best()
    if best is None or 10 * sample.count(b"\0") * (best.encoding != "utf_16") > len(sample):
        raise InputError("tables.not_text", path=path)
    return best.encoding


def _not_throughout(path: Path, encoding: str) -> InputError:
    return InputError("tables.mixed_encoding", path=path, encoding=encoding)


@dataclass(frozen=True)
class Dialect:
    """How a delimited file separates and quotes its cells."""

    separator: str
    quoted: bool = True
    spaced: bool = False  # a space after each separator, even before a quotation mark

    def records(self, lines: Callable[[], Iterable[str]], path: Path) -> Iterator[Record]:
        """Each row of the lines, with the number of the line where it begins."""
        csv.field_size_limit(MAX_CELL_CHARACTERS)
        quoting: Literal[0, 3] = csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE
        line = 1
        for source in (lines, lambda: self._unpadded(lines())):
            rest, passed = islice(source(), line - 1, None) if line > 1 else source(), line
            reader = csv.reader(
                rest,
                delimiter=self.separator,
                quoting=quoting,
                skipinitialspace=self.spaced,
                strict=True,
            )
            with suppress(csv.Error):
                for cells in reader:
                    yield line, cells
                    line = reader.line_num + passed
                return
        raise InputError("tables.bad_quote", path=path, line=line, limit=MAX_CELL_CHARACTERS)

    def _unpadded(self, lines: Iterable[str]) -> Iterator[str]:
        """Without the tab that exporters put after a closing quote to keep a number as text."""
        padding, inside = " \t".replace(self.separator, ""), False
        for line in lines:
            pieces = line.split('"')
            for place in range(2 - inside, len(pieces), 2):
                rest = pieces[place].lstrip(padding)
                ends_file = not rest and place == len(pieces) - 1
                if ends_file or rest.startswith((self.separator, "\r", "\n")):
                    pieces[place] = rest
            inside ^= len(pieces) % 2 == 0
            yield '"'.join(pieces)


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
        # Before each comma, a tab only keeps a number as text.
        padding = separator == "\t" and 2 * sum("\t," in line for line in sample[1:]) >= len(sample)
        if not widths or (padding and "," in sample[0]):
            continue
        width, count = widths.most_common(1)[0]
        # Prose is full of commas, so these split it only where a header shows that they should.
        needs_names = separator in "，；" or (free_text and separator != "\t")
        # A piece of a ticket may end like a name too, but has longer pieces beside it.
        named = max(
            named_columns(row, wanted, needs_names or max(map(len, row)) > 40) * (len(row) > 1)
            for row in rows[:30]
        )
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
    spaced = any(f'{separator} "' in line for line in sample) and all(
        line.count(separator) == line.count(f"{separator} ") > 0 for line in sample[:1]
    )
    dialect, rows = Dialect(separator, spaced=spaced), []
    try:
        for _, cells in dialect.records(lambda: sample, path):
            rows.append(cells)
    except InputError:
        cut_short = len(sample) == _SAMPLE_LINES and len(rows) > _SAMPLE_LINES / 20
        if separator in ("\t", _NO_SEPARATOR) and not cut_short and not _ends_quotes(sample):
            # Database exports and typed lists use quotation marks as ordinary characters.
            dialect = Dialect(separator, quoted=False)
            rows = [cells for _, cells in dialect.records(lambda: sample, path)]
    return dialect, [row for row in rows if row]


def _ends_quotes(sample: list[str]) -> bool:
    """Whether a quoted cell closes on a later line than it opened, as only real quoting does."""
    return any(line.count('"') % 2 and re.search(r'[^\t]"(\t|\s*$)', line) for line in sample)


def plain_records(file: TextFile) -> Iterator[Record]:
    """A row for each line that is not blank."""
    for number, line in enumerate(file.lines(), 1):
        if line.strip():
            yield number, [line.rstrip("\r\n")]


def json_objects(file: TextFile) -> Iterator[tuple[int, dict[str, Cell]]]:
    """Each line's object, with the line's number."""
    for number, (line,) in plain_records(file):
        try:
            value = json.loads(line)
        except (ValueError, RecursionError):
            value = None
        if not isinstance(value, dict):
            raise InputError("tables.bad_json", path=file.path, line=number)
        yield number, value
