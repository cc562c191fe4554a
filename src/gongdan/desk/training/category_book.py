"""What people have said about a desk's categories: departments, additions, retirements, renames."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, Self

from sqlalchemy import Connection, select

from gongdan.classify.labels import LEVEL_SEPARATOR, name_of
from gongdan.store.model_schema import categories, renames
from gongdan.tables.cells import plain


@dataclass(frozen=True)
class CategoryEntry:
    """`added` marks a category that a person named, and that a model may not have learned."""

    name: str
    department: str = ""
    description: str = ""
    added: bool = False
    retired: bool = False

    def store(self, connection: Connection) -> None:
        """Save it in the place of any entry of its name."""
        connection.execute(categories.delete().where(categories.c.name == self.name))
        connection.execute(categories.insert().values(asdict(self)))


@dataclass(frozen=True)
class CategoryBook:
    """The entries by name, and each rename's number, old name and new name, oldest first."""

    entries: dict[str, CategoryEntry] = field(default_factory=dict)
    renames: list[tuple[int, str, str]] = field(default_factory=list)

    @classmethod
    def read(cls, connection: Connection) -> Self:
        """The book as a transaction sees it."""
        listed = connection.execute(select(categories).order_by(categories.c.name))
        entries = {row.name: CategoryEntry(*row) for row in listed}
        renamed = connection.execute(select(renames).order_by(renames.c.number))
        return cls(entries, [(number, old, new) for number, old, new in renamed])

    @property
    def last_rename(self) -> int:
        """The number of the latest rename; 0 before the first."""
        return self.renames[-1][0] if self.renames else 0

    @cached_property
    def retired(self) -> set[str]:
        """The categories that nothing is routed to any more."""
        return {name for name, entry in self.entries.items() if entry.retired}

    @cached_property
    def added(self) -> dict[str, str]:
        """The description of each category that a person added, unless it is retired."""
        entries = self.entries.values()
        return {one.name: one.description for one in entries if one.added and not one.retired}

    def entry(self, name: str) -> CategoryEntry:
        """A category's entry, which is blank if nobody has made one."""
        return self.entries.get(name) or CategoryEntry(name)

    def after(self, seen: int, name: str) -> str:
        """What has become of a name since the rename numbered `seen`."""
        for number, old, new in self.renames:
            if number > seen and name == old:
                name = new
        return name

    def current_name(self, name: str) -> str:
        """Follows renames and merges, except for an old name that is in use again."""
        return self._successors.get(plain(name), name) if self.renames else name

    def spelling(self, known: Iterable[str]) -> dict[str, str]:
        """Today's name for the `plain` form of each known, listed or former one."""
        return {plain(name): name for name in (*known, *self.entries)} | self._successors

    @cached_property
    def _successors(self) -> dict[str, str]:
        successors = {plain(old): self.after(number, new) for number, old, new in self.renames}
        # Each rename leaves an entry under the new name, so the entries are the names in use.
        return successors | {plain(name): name for name in self.entries}


def as_levels(label: str | Sequence[Any], depth: int) -> tuple[str, ...]:
    """A category's name or path, as a path of that many levels."""
    if not isinstance(label, str) and len(label) == depth:
        return tuple(map(str, label))
    name = label if isinstance(label, str) else name_of(tuple(label))
    levels = [level.strip() for level in name.split(LEVEL_SEPARATOR, depth - 1)]
    return (*levels, *[""] * (depth - len(levels)))
