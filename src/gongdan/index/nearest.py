"""A sparse vector's nearest neighbours, at a cost that does not grow with the collection.

A search reads the lists of the vector's rarest terms first, and stops when the rest could not
bring anything up to the threshold, or when its budget is spent. Closeness is twice the dot product
over the sum of the two `sizes`: Dice's coefficient for sets, and the dot product for sizes of 1.
"""

from typing import NamedTuple, Self

import numpy as np
from numba import njit
from scipy.sparse import csr_array

from gongdan.kernels.compiler import kernel
from gongdan.kernels.sorting import count_below, sort_with
from gongdan.parallel import CORES, each, shares

_LISTS_IN_A_BUDGET = 4  # no one list may take more than this share


class NeighbourIndex(NamedTuple):
    """Sparse vectors by row and by term."""

    starts: np.ndarray
    terms: np.ndarray
    values: np.ndarray
    holder_starts: np.ndarray
    holders: np.ndarray
    holder_values: np.ndarray
    ceilings: np.ndarray  # each term's largest value
    sizes: np.ndarray

    @classmethod
    def of(cls, vectors: csr_array, sizes: np.ndarray | None = None) -> Self:
        """Index the rows of `vectors`, whose values are positive."""
        parts = []
        for matrix in (vectors, by_term := vectors.tocsc()):
            kinds = (matrix.indptr, np.int64), (matrix.indices, np.int32), (matrix.data, np.float32)
            parts += [np.asarray(array, kind) for array, kind in kinds]
        ceilings, held = np.zeros(vectors.shape[1], np.float32), np.diff(by_term.indptr) > 0
        ceilings[held] = np.maximum.reduceat(by_term.data, by_term.indptr[:-1][held])
        sizes = np.ones(vectors.shape[0]) if sizes is None else sizes
        return cls(*parts, ceilings, sizes.astype(np.float32))  # type: ignore[call-arg]

    def scratch(self) -> tuple[np.ndarray, np.ndarray]:
        """Working space for `nearest`; each thread needs its own."""
        return np.zeros(len(self.sizes), np.float32), np.zeros(len(self.ceilings), np.float32)

    def graph(self, least: float, k: int, budget: int) -> tuple[np.ndarray, np.ndarray]:
        """Every row's `k` nearest others (-1 where there are fewer), and how close each is."""
        count = len(self.sizes)
        others, scores = np.full((count, k), -1, np.int32), np.zeros((count, k), np.float32)

        def fill(part: slice) -> None:
            _fill(self, self.scratch(), part.start, least, budget, others[part], scores[part])

        each(fill, shares(count, 1024, max(1024, count // (8 * CORES))))
        return others, scores


@kernel
def nearest(
    index: NeighbourIndex,
    scratch: tuple[np.ndarray, np.ndarray],
    row: int,
    least: float,
    free: np.ndarray,
    budget: int,
    most: int,
) -> tuple[np.ndarray, np.ndarray, bool]:
    """The `free` rows at least `least` close to `row`, closest first, and their closeness.

    It reads `budget` list entries and scores the `most` promising rows. The last value says
    whether that was enough for the answer to be exact.
    """
    shared, own_values = scratch
    own, values = _row(index, row)
    lengths, rest = np.empty(len(own), np.int64), 0.0
    for place in range(len(own)):
        lengths[place] = index.holder_starts[own[place] + 1] - index.holder_starts[own[place]]
        own_values[own[place]] = values[place]
        rest += values[place] * index.ceilings[own[place]]
    least -= 1e-6
    size, exact, left = index.sizes[row], True, budget
    touched, count = np.empty(min(budget, len(free)) + 1, np.int32), 0
    for place in _ranks(lengths):
        if rest < least * size / (2 - least):
            break
        first, length = index.holder_starts[own[place]], int(lengths[place])
        room = min(left, budget // _LISTS_IN_A_BUDGET)
        if length > room:
            exact = False
            if not room:
                break
            # Callers put like rows near each other, so read around this row's own entry.
            middle = count_below(index.holders[first : first + length], row)
            first, length = first + max(0, min(middle - room // 2, length - room)), room
        else:
            rest -= values[place] * index.ceilings[own[place]]
        left -= length
        for entry in range(first, first + length):
            other = np.uint32(index.holders[np.uint64(entry)])
            touched[count] = other
            count += shared[other] == 0
            shared[other] += values[place] * index.holder_values[np.uint64(entry)]

    scores, kept = np.empty(count, np.float32), 0
    for other in touched[:count]:
        mean_size = (size + index.sizes[other]) / 2
        touched[kept], scores[kept] = other, shared[other] / mean_size
        kept += free[other] & (other != row) & (shared[other] + rest >= least * mean_size)
        shared[other] = 0
    bar = _bar(scores[:kept], most)
    exact &= kept <= most
    count = scored = 0
    for place in range(kept):
        if scores[place] < bar or scored == 2 * most:
            continue
        other, total = touched[place], 0.0
        for entry in range(index.starts[other], index.starts[other + 1]):
            at = np.uint64(entry)
            total += own_values[np.uint32(index.terms[at])] * index.values[at]
        touched[count], scores[count] = other, 2 * total / (size + index.sizes[other])
        count += scores[count] >= least
        scored += 1
    for term in own:
        own_values[term] = 0
    order = _ranks((scores[:count] * np.float32(-1e6)).astype(np.int64))
    return touched[order], scores[order], exact


@njit(inline="always")
def _row(index: NeighbourIndex, row: int) -> tuple[np.ndarray, np.ndarray]:
    start, end = index.starts[row], index.starts[row + 1]
    return index.terms[start:end], index.values[start:end]


@kernel
def _ranks(keys: np.ndarray) -> np.ndarray:
    """A stable argsort."""
    order = np.empty(len(keys), np.int64)
    for place in range(len(keys)):
        order[place] = (keys[place] << 32) + place
    sort_with(order, order)
    for place in range(len(keys)):
        order[place] &= 0xFFFFFFFF
    return order


@kernel
def _bar(scores: np.ndarray, most: int) -> float:
    """A score that `most` of the scores reach, and few more unless they tie."""
    low, high = np.float32(0), np.float32(2)
    if len(scores) > most:
        for _ in range(12):
            middle, above = np.float32((low + high) / 2), 0
            for place in range(len(scores)):
                above += scores[place] >= middle
            low, high = (middle, high) if above >= most else (low, middle)
    return low  # type: ignore[return-value]


@kernel
def _fill(
    index: NeighbourIndex,
    scratch: tuple[np.ndarray, np.ndarray],
    first: int,
    least: float,
    budget: int,
    others: np.ndarray,
    scores: np.ndarray,
) -> None:
    free, k = np.ones(len(index.sizes), np.bool_), others.shape[1]
    for row in range(len(others)):
        found, closeness, _ = nearest(index, scratch, first + row, least, free, budget, 2 * k)
        for place in range(min(k, len(found))):
            others[row, place], scores[row, place] = found[place], closeness[place]
