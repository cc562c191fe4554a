"""A compiled hash table that numbers 64-bit keys."""

import numpy as np
from numba import njit

from gongdan.kernels.compiler import kernel

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


@njit(inline="always")
def joined(first: int, second: int) -> int:
    """The key of two keys in a row. Never 0, which marks a free slot."""
    mixed = np.uint64(first) * _MULTIPLIER
    mixed = ((mixed ^ (mixed >> np.uint64(29))) + np.uint64(second)) * _MULTIPLIER
    return np.int64((mixed >> np.uint64(1)) | np.uint64(1))  # type: ignore[return-value]


@njit(inline="always")
def home_slot(key: int, mask: int) -> int:
    """Where `key` belongs in an open-addressed table of `mask + 1` slots."""
    return (key >> 31) & mask


@njit(inline="always")
def slot_of(slots: np.ndarray, key: int) -> int:
    """The row of `slots` (key, number) that holds `key`, or the free row where it belongs."""
    mask = len(slots) - 1
    slot = home_slot(key, mask)
    while slots[slot, 0] != key and slots[slot, 0] != 0:
        slot = (slot + 1) & mask
    return slot


@kernel
def key_table(keys: np.ndarray, room: int) -> np.ndarray:
    """Each key with its position, and space for `room` keys. Free rows hold the number -1."""
    size = 16
    while size < 2 * room:
        size *= 2
    slots = np.zeros((size, 2), np.int64)
    slots[:, 1] = -1
    for number in range(len(keys)):
        slot = slot_of(slots, keys[number])
        slots[slot, 0], slots[slot, 1] = keys[number], number
    return slots


@kernel
def joined_each(firsts: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    """`joined` for two arrays."""
    keys = np.empty(len(firsts), np.int64)
    for place in range(len(keys)):
        keys[place] = joined(firsts[place], seconds[place])
    return keys


@kernel
def numbers_of(slots: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Each key's number in a `key_table`, or -1."""
    numbers = np.empty(len(keys), np.int64)
    for place in range(len(keys)):
        numbers[place] = slots[slot_of(slots, keys[place]), 1]
    return numbers


@kernel
def number_keys(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Like np.unique with its inverse, in order of first appearance and several times quicker."""
    distinct, numbers, count = np.empty(len(keys), np.int64), np.empty(len(keys), np.int32), 0
    slots = key_table(distinct[:0], 64)
    for position in range(len(keys)):
        slot = slot_of(slots, keys[position])
        if slots[slot, 1] >= 0:
            numbers[position] = slots[slot, 1]
            continue
        slots[slot, 0], slots[slot, 1] = keys[position], count
        distinct[count], numbers[position] = keys[position], count
        count += 1
        if 2 * count > len(slots):
            slots = key_table(distinct[:count], 2 * count)
    return distinct[:count].copy(), numbers
