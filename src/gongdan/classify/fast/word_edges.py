"""Where words begin and end, so that a reason is 突然停电 and not 里突然停.

A segmenter is slow to load and to run, so it reads only the training texts. The model keeps, for
each of its features, the log-odds that two neighbouring characters are in one word.
"""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from gongdan.kernels.compiler import in_place
from gongdan.kernels.hash_table import joined_each, numbers_of
from gongdan.text.folding import CODE_MASK, KIND_SHIFT, WORD, packed
from gongdan.text.units import KIND

# The columns of a model's `bonds`. A character has a bond with whatever follows it, and one with
# whatever precedes it; these settle a pair that has none of its own.
_OWN = _ONWARD = 0
_BACKWARD = 1
_STEPS = 16  # of an int8, for each unit of log-odds
_CHARACTERS_READ = 500_000


def learn_bonds(
    texts: Sequence[str], folding: np.ndarray, slots: np.ndarray, features: int
) -> np.ndarray:
    """The bonds of the features in `slots`, from the words of an even sample of the texts."""
    import rjieba

    sample = texts[:: sum(map(len, texts)) // _CHARACTERS_READ + 1]
    entries = folding[packed(["\n".join(sample)[: 2 * _CHARACTERS_READ]])[0]]
    is_word = entries >> KIND_SHIFT == WORD
    codes = np.where(is_word, entries & CODE_MASK, ord("\n")).astype("<u4")
    inside = np.ones(len(codes) + 1)
    inside[[*accumulate(map(len, rjieba.cut(codes.tobytes().decode("utf-32-le"))))]] = 0
    seconds = np.flatnonzero(is_word[:-1] & is_word[1:]) + 1
    keys = joined_each(np.zeros(len(codes), np.int64), codes.astype(np.int64))
    pairs, firsts, numbers = np.unique(
        joined_each(keys[seconds - 1], keys[seconds]), return_index=True, return_inverse=True
    )
    shares = np.bincount(numbers, inside[seconds]) / np.bincount(numbers)

    # An unknown feature has the number -1, which is the spare last row.
    bonds, usual = np.zeros((features + 1, 2)), (shares.sum() + 1) / (len(shares) + 2)
    for column, characters in ((_ONWARD, seconds[firsts] - 1), (_BACKWARD, seconds[firsts])):
        rows = numbers_of(slots, keys[characters]) % len(bonds)
        bound, met = (np.bincount(rows, each, len(bonds)) for each in (shares, None))
        odds = np.log((bound + usual) / (met - bound + 1 - usual))
        bonds[:, column] = np.where(met, odds - np.log(usual / (1 - usual)) / 2, 0)
    bonds[numbers_of(slots, pairs), _OWN] = np.where(shares > 0.5, 1, -1)
    bonds[-1] = 0
    return np.clip(bonds * _STEPS, -127, 127).astype(np.int8)


@in_place
def is_inside_word(
    bonds: np.ndarray, units: np.ndarray, rows: np.ndarray, count: int, unit: int
) -> bool:
    """Whether a unit continues a word. `rows` number the text's units, and then its pairs."""
    if not 0 < unit < count or units[KIND, unit - 1] != WORD or units[KIND, unit] != WORD:
        return False
    own = bonds[rows[count + unit], _OWN]
    return (own or bonds[rows[unit - 1], _ONWARD] + bonds[rows[unit], _BACKWARD]) > 0
