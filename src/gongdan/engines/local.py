"""What an engine is, and the one that runs in this process."""

from collections.abc import Callable, Iterator
from typing import Protocol, TypeVar

from gongdan.tables.cells import Record
from gongdan.tables.reader import Table

Result = TypeVar("Result")


class Engine(Protocol):
    """Runs a function over a table, a batch at a time."""

    def __call__(
        self, work: Callable[[list[Record]], Result], table: Table, size: int
    ) -> Iterator[Result]:
        """`work` on each batch of up to `size` rows, in the table's order."""


def here(work: Callable[[list[Record]], Result], table: Table, size: int) -> Iterator[Result]:
    """The engine that works in this process."""
    return map(work, table.batches(size))
