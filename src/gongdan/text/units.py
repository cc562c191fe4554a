"""Compiled helpers that cut a text into units and hash runs of them.

A unit is one Chinese character, one punctuation mark, or one whole run of letters and digits, so
that 10kV and E03 stay in one piece. Hashes are part of saved models: changing them changes the
model format.
"""

import numpy as np

from gongdan.kernels.compiler import inner_loop, kernel
from gongdan.kernels.hash_table import joined
from gongdan.text.folding import CODE_MASK, DIGIT, INVISIBLE, KIND_SHIFT, LATIN, MARK, WORD

_RUN_SEED = np.uint64(0x2545F4914F6CDD1D)
_POINT = ord(".")

# Rows of the array that `split_units` fills.
KEY, KIND, START, END = range(4)


@kernel
def unit_buffer(offsets: np.ndarray) -> np.ndarray:
    """Room for the units of the longest text."""
    longest = 1
    for row in range(len(offsets) - 1):
        longest = max(longest, offsets[row + 1] - offsets[row])
    return np.empty((4, longest), np.int64)


@inner_loop
def split_units(codes: np.ndarray, table: np.ndarray, units: np.ndarray) -> int:
    """Fill `units` from one text's code points and return how many there are.

    A run's kind is DIGIT when it is a number and LATIN when it has a letter.
    """
    count, in_run = 0, False
    for position in range(len(codes)):
        entry = table[codes[position]]
        code, kind = entry & CODE_MASK, entry >> KIND_SHIFT
        if kind == MARK and code == _POINT and in_run and position + 1 < len(codes):
            before, after = table[codes[position - 1]], table[codes[position + 1]]
            if before >> KIND_SHIFT == DIGIT and after >> KIND_SHIFT == DIGIT:
                kind = DIGIT
        if kind == LATIN or kind == DIGIT:  # noqa: SIM109
            if not in_run:
                units[KEY, count] = _RUN_SEED
                units[KIND, count] = DIGIT
                units[START, count] = position
                count, in_run = count + 1, True
            units[KEY, count - 1] = joined(units[KEY, count - 1], code)
            units[KIND, count - 1] = min(units[KIND, count - 1], kind)
            units[END, count - 1] = position + 1
        elif kind != INVISIBLE:
            in_run = False
            if kind == WORD or kind == MARK:  # noqa: SIM109
                units[KEY, count] = joined(0, code)
                units[KIND, count] = kind
                units[START, count] = position
                units[END, count] = position + 1
                count += 1
    return count
