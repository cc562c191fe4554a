"""Categories, which are single values or paths through several levels."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from gongdan.errors import InputError
from gongdan.tables.cells import plain
from gongdan.text.inputs import as_rows, is_missing

Path = tuple[Any, ...]
LEVEL_SEPARATOR = "/"
MAX_CLASSES = 2000


def as_paths(labels: Iterable[Any]) -> list[Path | None]:
    """Each label as a tuple of levels; None for a row with no label. Lower levels may be empty."""
    rows = [tuple(row) if isinstance(row, list | tuple) else (row,) for row in as_rows(labels)]
    depth = max(map(len, rows), default=1)
    plain = [[v.item() if isinstance(v, np.generic) else v for v in row] for row in rows]
    return [
        None
        if not row or is_missing(row[0])
        else (*("" if is_missing(level) else level for level in row), *[""] * (depth - len(row)))
        for row in plain
    ]


def name_of(path: Path) -> str:
    """A label's levels, joined."""
    return (
        LEVEL_SEPARATOR.join(map(str, path)).rstrip(LEVEL_SEPARATOR) if path[1:] else str(path[0])
    )


def some(names: Sequence[str], most: int = 8) -> list[str]:
    """The first few names, for a message."""
    return [*names[:most], *["…"] * (len(names) > most)]


@dataclass(frozen=True)
class Categories:
    """A classifier's categories. A category's number is its place in `paths`."""

    paths: list[Path]

    @classmethod
    def of(cls, paths: Sequence[Path]) -> Self:
        """The distinct labels, in order."""
        try:
            distinct = sorted(set(paths))
        except TypeError as error:
            raise InputError("classify.mixed_labels") from error
        if not distinct:
            raise InputError("classify.no_labels")
        if len(distinct) == 1:
            raise InputError("classify.one_class", name=name_of(distinct[0]))
        if len(distinct) > MAX_CLASSES:
            raise InputError("classify.too_many_classes", count=len(distinct), most=MAX_CLASSES)
        return cls(distinct)

    @property
    def depth(self) -> int:
        """How many levels a category has."""
        return len(self.paths[0])

    @cached_property
    def names(self) -> list[str]:
        """Each category's levels, joined."""
        return [name_of(path) for path in self.paths]

    @cached_property
    def values(self) -> np.ndarray:
        """The labels as they were given: one a class, or a row of levels a class."""
        values = np.array(self.paths, dtype=object if isinstance(self.paths[0][0], str) else None)
        return values[:, 0] if self.depth == 1 else values

    def label(self, number: int) -> Any:
        """One category as it was given: a value, or a tuple of levels."""
        path = self.paths[number]
        return path if path[1:] else path[0]

    def respelled(self, paths: Sequence[Path]) -> list[Path]:
        """Each label as it is spelled here, whatever its width, case or spaces, if it is here."""
        spelling = {plain(name): path for name, path in zip(self.names, self.paths, strict=True)}
        exact = set(self.paths)
        return [p if p in exact else spelling.get(plain(name_of(p)), p) for p in paths]

    def without(self, names: Sequence[str]) -> tuple[Self, np.ndarray]:
        """The other categories, and each present one's number among them, or -1."""
        self._check_known(names)
        kept = np.array([name not in names for name in self.names])
        categories = self.of([path for path, keep in zip(self.paths, kept, strict=True) if keep])
        return categories, np.where(kept, kept.cumsum() - 1, -1)

    def renamed(self, changes: Mapping[str, Any]) -> tuple[Self, np.ndarray]:
        """The categories after the changes, and each present one's number among them."""
        self._check_known(changes)
        new = {name: self.path_named(label) for name, label in changes.items()}
        paths = [new.get(name, path) for name, path in zip(self.names, self.paths, strict=True)]
        categories = self.of(paths)
        return categories, categories.numbers(paths)

    def path_named(self, label: Any) -> Path:
        """A label of as many levels as these have, from its name or its levels."""
        if isinstance(label, str) and label in self.names:
            return self.paths[self.names.index(label)]
        if isinstance(label, str):
            label = [level.strip() for level in label.split(LEVEL_SEPARATOR, self.depth - 1)]
        (path,) = as_paths([label])
        if not path or len(path) > self.depth:
            raise InputError("classify.not_a_category", name=str(label), depth=self.depth)
        return (*path, *[""] * (self.depth - len(path)))

    def numbers(self, paths: Sequence[Path]) -> np.ndarray:
        """The number of each of these labels."""
        number = {path: position for position, path in enumerate(self.paths)}
        return np.array([number[path] for path in paths], dtype=np.int64)

    def _check_known(self, names: Iterable[str]) -> None:
        if unknown := [name for name in names if name not in self.names]:
            raise InputError("classify.no_such_category", names=some(unknown))
