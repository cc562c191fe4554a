"""The features of the `fast` classifier: each unit, and each pair of neighbouring units.

The start and the end of a text are units in a pair, and so is "some number": 200元 and 35元
share a feature, while E03 and 10kV keep their own.
"""

from collections.abc import Sequence

import numpy as np
from numba import njit

from gongdan.kernels.compiler import in_place, kernel
from gongdan.kernels.hash_table import home_slot, joined
from gongdan.text.folding import DIGIT, MARK, fold_table, packed
from gongdan.text.units import KEY, KIND, split_units, unit_buffer

_EDGE, _NUMBER = 2, 4  # even, so that no unit's key equals them


@njit(inline="always")
def pair_key(units: np.ndarray, count: int, second: int) -> int:
    """The key of the pair that ends at unit `second`, which runs from 0 to `count`."""
    before, after = max(second - 1, 0), max(min(second, count - 1), 0)
    left = _in_pair(units[KIND, before], units[KEY, before], second > 0)
    return joined(left, _in_pair(units[KIND, after], units[KEY, after], second < count))


@kernel
def _in_pair(kind: int, key: int, exists: bool) -> int:
    return (_NUMBER if kind == DIGIT else key) if exists else _EDGE


def key_buffers(units: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Room for one text's keys, and for the set that tells which were seen."""
    return np.empty(2 * units.shape[1] + 2, np.int64), np.empty(16 * units.shape[1] + 64, np.int64)


@kernel(forceinline=True)
def empty_set(units: np.ndarray, count: int, seen: np.ndarray) -> int:
    """Clear as much of `seen` as a text needs, and return how much. 0 if the text has no word."""
    first_word = 0
    while first_word < count and units[KIND, first_word] == MARK:
        first_word += 1
    if first_word == count:
        return 0
    size = 64
    while size < 8 * count:
        size *= 2
    seen[:size] = 0
    return size


@kernel(forceinline=True)
def add_keys(
    units: np.ndarray,
    count: int,
    first: int,
    end: int,
    keys: np.ndarray,
    found: int,
    seen: np.ndarray,
    size: int,
) -> int:
    """After `found` keys, add the unseen ones of units `first` to `end`. Returns the new number.

    A unit brings the pair that ends at it, and then itself.
    """
    for feature in range(2 * first, 2 * end + (end == count) if size else 0):
        place = np.uint64(feature >> 1)
        key = units[KEY, place] if feature & 1 else pair_key(units, count, feature >> 1)
        slot = np.uint64(home_slot(key, size - 1))
        while (seen[slot] != 0) & (seen[slot] != key):
            slot = (slot + np.uint64(1)) & np.uint64(size - 1)
        keys[np.uint64(found)] = key
        found += seen[slot] == 0
        seen[slot] = key
    return found


def features_of(
    texts: Sequence[str], folding: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Every text's feature keys end to end, and where each text starts."""
    codes, offsets = packed(texts)
    units, table = unit_buffer(offsets), fold_table() if folding is None else folding
    keys, starts = np.empty(2 * len(codes) + len(offsets), np.int64), np.zeros_like(offsets)
    _fill_features(codes, offsets, table, units, key_buffers(units)[1], keys, starts)
    return keys[: starts[-1]], starts


@in_place
def _fill_features(
    codes: np.ndarray,
    offsets: np.ndarray,
    table: np.ndarray,
    units: np.ndarray,
    seen: np.ndarray,
    keys: np.ndarray,
    starts: np.ndarray,
) -> None:
    for text in range(len(offsets) - 1):
        count = split_units(codes[offsets[text] : offsets[text + 1]], table, units)
        size = empty_set(units, count, seen)
        starts[text + 1] = add_keys(units, count, 0, count, keys, starts[text], seen, size)
