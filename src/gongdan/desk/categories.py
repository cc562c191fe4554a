"""The desk's categories and their departments."""

from typing import TYPE_CHECKING, Any

from gongdan.errors import InputError

if TYPE_CHECKING:
    from gongdan.desk.desk import Desk


class CategoryList:
    """The desk's categories and their departments."""

    def __init__(self, desk: "Desk") -> None:
        self._desk = desk

    def names(self) -> list[str]:
        """The categories that a person may choose now."""
        return self._desk.classifier.categories_.names

    def path(self, name: str) -> tuple[Any, ...]:
        """The levels of a category that a person may choose."""
        known = self._desk.classifier.categories_
        if name not in known.names:
            raise InputError("desk.no_category", name=name[:80])
        return known.paths[known.names.index(name)]

    def departments(self) -> dict[str, str]:
        """The department of each category that has one."""
        return {}
