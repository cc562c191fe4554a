"""Every text whose `overlap` with a given one reaches a threshold, by prefix filtering.

To overlap enough, a text must have one of the other's rarer terms, so the long lists of the
common terms are never read.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from gongdan.index.postings import Postings
from gongdan.index.terms import terms_of
from gongdan.kernels.compiler import kernel


class Neighbours(NamedTuple):
    holder_starts: np.ndarray
    holders: np.ndarray
    term_starts: np.ndarray
    terms: np.ndarray  # each text's, rarest first
    weights: np.ndarray  # each term's
    sizes: np.ndarray  # each text's total weight
    typicality: np.ndarray  # how common each text's terms are
    shared: np.ndarray  # scratch, by text
    marks: np.ndarray  # scratch, by term

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        index = Postings.build(*terms_of(texts))
        frequency, weights = np.diff(index.starts)[:-1], np.where(index.keys < 0, 1, 2).astype("i4")
        terms = np.repeat(np.arange(len(frequency), dtype="i4"), frequency)
        counts = np.bincount(index.documents, minlength=len(texts))
        return cls(
            index.starts,
            index.documents,
            np.concatenate([[0], np.cumsum(counts)]),
            terms[np.lexsort((frequency[terms], index.documents))],
            weights,
            np.bincount(index.documents, weights[terms], len(texts)).astype("i4"),
            np.bincount(index.documents, np.log(frequency)[terms], len(texts))
            / np.maximum(counts, 1),
            np.zeros(len(texts), "i4"),
            np.zeros(len(frequency), "i4"),
        )


@kernel
def within_reach(index: Neighbours, text: int, threshold: float, free: np.ndarray) -> np.ndarray:
    """The free texts that overlap enough with `text`, closest first."""
    own = index.terms[index.term_starts[text] : index.term_starts[text + 1]]
    shared, marks, sizes = index.shared, index.marks, index.sizes
    threshold -= 1e-9
    rest, least = sizes[text], threshold * sizes[text] / (2 - threshold)
    touched, count = np.empty(len(free) + 1, np.int32), 0
    for term in own:
        weight = index.weights[term]
        if rest < least:
            marks[term] = weight
            continue
        rest -= weight
        for other in index.holders[index.holder_starts[term] : index.holder_starts[term + 1]]:
            touched[count] = other
            count += shared[np.uint32(other)] == 0
            shared[np.uint32(other)] += weight

    overlaps, kept = np.empty(count), 0
    for other in touched[:count]:
        total, needed = shared[other], threshold * (sizes[text] + sizes[other]) / 2
        shared[other] = 0
        if free[other] & (total + rest >= needed):
            for term in index.terms[index.term_starts[other] : index.term_starts[other + 1]]:
                total += marks[np.uint32(term)]
            if total >= needed:
                touched[kept], overlaps[kept] = other, total / (sizes[text] + sizes[other])
                kept += 1
    marks[own] = 0
    return touched[:kept][np.argsort(-overlaps[:kept], kind="mergesort")]
