"""What a workbook's own bytes say that calamine does not: how far cells lie, and how they show.

calamine lays each sheet out as a full rectangle, so one cell in a far corner costs gigabytes. It
also reads values without their formats, which drops the zeros that an account number shows.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from gongdan.errors import TooLargeError

MAX_COLUMNS = 16_384
FREE_CELLS = 4_000_000  # the empty cells that any workbook may span
_EMPTY_PER_FILLED = 20
_FORMAT_PART = re.compile(r'"([^"]*+)"|\\(.)|\[[^\]]*+\]|_.|(.)')

Position = tuple[int, int]  # a row and a column, from 0


@dataclass
class SheetScan:
    """What a pass over one sheet's bytes found."""

    height: int = 0
    width: int = 0
    cells: int = 0
    formats: dict[Position, str] = field(default_factory=dict)  # those that pad with zeros
    shown: dict[Position, str] = field(default_factory=dict)
    merged: list[tuple[Position, Position]] = field(default_factory=list)

    def reach(self, row: int, column: int, cells: int = 1) -> None:
        """Take in filled cells that end at this position."""
        self.height, self.width = max(self.height, row + 1), max(self.width, column + 1)
        self.cells += cells


def check_extent(path: Path, sizes: Iterable[tuple[int, int]], cells: int) -> None:
    """Refuse sheets of these heights and widths, if so few filled cells are spread over them."""
    sizes = list(sizes)
    if sum(height * width for height, width in sizes) > FREE_CELLS + _EMPTY_PER_FILLED * cells:
        height, width = max(sizes, key=lambda size: size[0] * size[1])
        raise TooLargeError("tables.too_sparse", path=path, rows=height, columns=width)


def zero_padded(number: int, code: str) -> str | None:
    """A whole number as a format such as 000000 or "GD"0000 shows it. None under other formats."""
    pieces: list[str | None] = []  # None stands for a digit
    for found in _FORMAT_PART.finditer(code[:255].partition(";")[0]):
        if found[3] and found[3] not in "0- ":
            return None
        pieces.append(None if found[3] == "0" else found[1] or found[2] or found[3] or "")
    if (places := pieces.count(None)) < 2 or number < 0:
        return None
    digits = str(number).zfill(places)
    spare = len(digits) - places + 1
    each = iter([digits[:spare], *digits[spare:]])
    return "".join(next(each) if piece is None else piece for piece in pieces).strip()
