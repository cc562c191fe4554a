"""A table as the rest of gongdan sees it, whatever file it came from."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from gongdan.errors import TooLargeError
from gongdan.messages import Message
from gongdan.tables.cells import Record

MAX_LOADED_BYTES = 1 << 30
HEAD_ROWS = 200
CASE_COLUMNS = ["id", "text", "answer"]  # how an export of cases begins


@dataclass(frozen=True)
class Table:
    """Named columns over rows that are read on demand, each as wide as the header.

    `notes` say what was skipped or joined. A text file is streamed, so the note of its total rows
    comes once its rows have been read to the end.
    """

    path: Path
    columns: list[str]
    records: Callable[[], Iterator[Record]]
    parts: Sequence["Table"] = ()  # a folder's files
    sheet: str | None = None  # the sheet that was read, or the first of several
    sheets: Sequence[str] = ()  # every visible sheet
    notes: list[Message] = field(default_factory=list)

    @property
    def is_export(self) -> bool:
        """Whether this is gongdan's own export of cases, whose every cell is meant as it stands."""
        return self.columns[:3] == CASE_COLUMNS

    def head(self) -> list[Record]:
        """The first rows."""
        return list(islice(self.records(), HEAD_ROWS))

    def load(self) -> list[Record]:
        """Every row, with its number in its file or sheet."""
        if sum(part.path.stat().st_size for part in self.parts or [self]) > MAX_LOADED_BYTES:
            raise TooLargeError("tables.too_large", path=self.path, limit=MAX_LOADED_BYTES >> 30)
        return list(self.records())

    def batches(self, size: int = 8192) -> Iterator[list[Record]]:
        """Every row, `size` at a time."""
        records = self.records()
        while batch := list(islice(records, size)):
            yield batch
