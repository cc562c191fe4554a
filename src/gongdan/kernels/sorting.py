"""Sorting and searching within a kernel. numba's own ways take a second each to compile."""

import numpy as np

from gongdan.kernels.compiler import in_place


@in_place
def sort_with(keys: np.ndarray, items: np.ndarray) -> None:
    """Shell sort, in place, for the hundreds of keys of one text. `items` move with their keys."""
    gap = 1
    while 9 * gap < len(keys):
        gap = 3 * gap + 1
    while gap:
        for place in range(gap, len(keys)):
            key, item, step, at = keys[place], items[place], np.uint64(gap), np.uint64(place)
            while at >= step and keys[at - step] > key:
                keys[at], items[at] = keys[at - step], items[at - step]
                at -= step
            keys[at], items[at] = key, item
        gap //= 3


@in_place
def count_below(keys: np.ndarray, key: int) -> int:
    """How many of the sorted keys are less than `key`."""
    low, high = 0, len(keys)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if keys[middle] < key else (low, middle)
    return low
