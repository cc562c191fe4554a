"""Whether the two sides of a sentence break speak of different classes."""

import numpy as np

from gongdan.kernels.compiler import in_place
from gongdan.text.folding import CODE_MASK, MARK
from gongdan.text.units import KIND, START

MOST_BREAKS = 8
# Rows of the array that describes each text's most divided break.
BEFORE, AFTER, POSITION = range(3)

_SHORTEST_SIDE = (3, 0.12)  # in units, and as a share of the text
_ENDERS = tuple(map(ord, "。!?;…"))
_COMMA = ord(",")
_TURNS = tuple(ord(a) << 21 | ord(b) for a, b in ("另外", "此外", "还有", "其次", "再者", "二是"))


@in_place
def find_breaks(
    codes: np.ndarray, table: np.ndarray, units: np.ndarray, count: int, breaks: np.ndarray
) -> int:
    """Fill `breaks` with the units that start a sentence, well inside the text."""
    margin = max(_SHORTEST_SIDE[0], int(_SHORTEST_SIDE[1] * count))
    found, earliest = 0, 0
    for unit in range(margin, count - margin):
        if units[KIND, unit] != MARK or units[KIND, unit + 1] == MARK or unit < earliest:
            continue
        mark = table[codes[units[START, unit]]] & CODE_MASK
        first = np.int64(table[codes[units[START, unit + 1]]] & CODE_MASK)
        turn = first << 21 | table[codes[units[START, unit + 2]]] & CODE_MASK
        if (mark in _ENDERS or (mark == _COMMA and turn in _TURNS)) and found < MOST_BREAKS:
            breaks[found], earliest = unit + 1, unit + count // (3 * MOST_BREAKS)
            found += 1
    return found


@in_place
def best_class(side: np.ndarray, classes: int) -> int:
    """The class with the highest score."""
    best = 0
    for output in range(1, classes):
        if side[output] > side[best]:
            best = output
    return best


@in_place
def probability_of(side: np.ndarray, classes: int, best: int, inverse_temperature: float) -> float:
    """The softmax of the scores, at the best class."""
    total = np.float32(0)
    for output in range(classes):
        gap = (side[output] - side[best]) * np.float32(inverse_temperature)
        if gap > -9:
            total += np.exp(gap)
    return float(1 / total)
