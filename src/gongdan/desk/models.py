"""Training the desk's classifier, and going back to an earlier one."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gongdan.desk.desk import Desk


class Models:
    """Training the desk's classifier, and going back to an earlier one."""

    def __init__(self, desk: "Desk") -> None:
        self._desk = desk
