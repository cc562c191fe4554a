"""The texts whose `overlap` with a given one reaches a threshold."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.sparse import csr_array

from gongdan.index.nearest import NeighbourIndex, nearest
from gongdan.index.terms import terms_of
from gongdan.kernels.hash_table import number_keys

_BUDGET, _SCORED = 4096, 64
_CHUNK = 50_000


class Neighbours:
    """An index of texts by their units, which weigh 2, and their pairs of units, which weigh 1.

    `typicality` says how common each text's terms are.
    """

    def __init__(self, texts: Sequence[str]) -> None:
        held, keys = _term_sets(texts)
        counts = np.maximum(np.diff(held.indptr), 1)
        frequency = held.T @ np.ones(len(texts), np.float32)
        self.typicality = held @ np.log(frequency) / counts
        weights = np.where(keys < 0, 1, 2).astype(np.float32)
        sizes = held @ weights
        held.data = np.sqrt(weights)[held.indices]  # so that a dot product is the shared weight
        self._index = NeighbourIndex.of(held, sizes)
        self._scratch = self._index.scratch()

    def near(self, text: int, threshold: float, free: np.ndarray) -> Iterator[list[int]]:
        """Batches of the `free` texts that overlap enough with this one, closest first in each.

        A search has a budget. It is widened only while the caller keeps taking texts, by marking
        them as not free, so that its cost follows the group's size and not the collection's.
        """
        budget, scored, offered = _BUDGET, _SCORED, set[int]()
        while True:
            found, _, exact = nearest(
                self._index, self._scratch, text, threshold, free, budget, scored
            )
            if batch := [other for other in found.tolist() if other not in offered]:
                yield batch
            if exact or free[batch].all():
                return
            offered.update(batch)
            budget, scored = 4 * budget, 4 * scored


def _term_sets(texts: Sequence[str]) -> tuple[csr_array, np.ndarray]:
    """Which terms each text has, and each term's key. Chunks keep the 64-bit keys few."""
    distinct, numbers, lengths, known = [], [], [], 0
    for start in range(0, max(len(texts), 1), _CHUNK):
        keys, starts = terms_of(texts[start : start + _CHUNK])
        own, numbered = number_keys(keys)
        numbers.append(numbered + known)
        known += len(own)
        distinct.append(own)
        lengths.append(np.diff(starts))
    keys, renumbered = number_keys(np.concatenate(distinct))
    terms = np.concatenate([renumbered[numbered] for numbered in numbers])
    bounds = np.append(0, np.cumsum(np.concatenate(lengths))).astype(np.int32)
    held = csr_array((np.ones(len(terms), np.float32), terms, bounds), (len(texts), len(keys)))
    held.sum_duplicates()
    held.data[:] = 1
    return held, keys
