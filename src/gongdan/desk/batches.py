"""Uploaded sheets of tickets."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gongdan.desk.desk import Desk


class Batches:
    """Uploaded sheets of tickets."""

    def __init__(self, desk: "Desk") -> None:
        self._desk = desk
