"""Backups, word lists, and moving cases in and out."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gongdan.desk.desk import Desk


class Upkeep:
    """Backups, word lists, and moving cases in and out."""

    def __init__(self, desk: "Desk") -> None:
        self._desk = desk
