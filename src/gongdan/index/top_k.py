"""The exact top k of BM25, without reading most of the long posting lists.

Terms are added rarest first. Once all the remaining terms together could not lift an unseen
document into the top k, they are looked up only for the documents still in the running. Every
document's score is summed in the same order either way, so pruning changes no result.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from gongdan.index.postings import Postings
from gongdan.index.ranking import offer
from gongdan.kernels.compiler import inner_loop, kernel
from gongdan.kernels.simd import LANES, any_above, padded

_ROUNDING = np.float32(1.0001)
# Stop reading whole lists when the rest is this share of the score to beat: fewer candidates
# survive than at 1, and their look-ups cost more than the lists would have.
_REST_SHARE = np.float32(0.35)


class Scales(NamedTuple):
    """What a segment's scores take from the base as it is now."""

    damping: np.ndarray  # for each document, from its length
    least_damping: np.float32
    gains: np.ndarray  # count / (count + damping), for each of the postings' shapes
    blank: np.ndarray  # each document's starting total: 0, or -inf to leave it out


@njit(inline="always")
def _gain(weight: float, count: int, damping: np.float32) -> np.float32:
    return weight * (np.float32(count) / (np.float32(count) + damping))


@inner_loop
def _add_list(
    index: Postings, term: int, weight: float, scales: Scales, totals: np.ndarray
) -> None:
    documents = index.documents[index.starts[term] : index.starts[term + 1]]
    shapes, gains = index.shapes[index.starts[term] : index.starts[term + 1]], scales.gains
    for entry in range(len(documents)):
        totals[np.uint32(documents[entry])] += weight * gains[shapes[entry]]


@kernel(error_model="numpy")
def add_term(
    index: Postings,
    term: int,
    weight: float,
    scales: Scales,
    candidates: np.ndarray,
    totals: np.ndarray,
) -> None:
    """Add one term to the totals of a few documents."""
    documents = index.documents[index.starts[term] : index.starts[term + 1]]
    if index.dense_rows[term] >= 0:
        dense = index.dense_counts[index.dense_rows[term]]
        for place in range(len(candidates)):
            document = np.uint32(candidates[place])
            totals[place] += _gain(weight, dense[document], scales.damping[document])
        return
    if not len(documents):
        return
    shapes = index.shapes[index.starts[term] :]
    # All the binary searches take each step together, so none waits on its own last read.
    entries, span = np.zeros(len(candidates), np.uint32), np.uint32(len(documents))
    while span > 1:
        half = np.uint32(span >> 1)
        for place in range(len(candidates)):
            beyond = documents[entries[place] + half] <= candidates[place]
            entries[place] += half * np.uint32(beyond)
        span = np.uint32(span - half)
    for place in range(len(candidates)):
        gain = weight * scales.gains[shapes[entries[place]]]
        totals[place] += gain * np.float32(documents[entries[place]] == candidates[place])


@inner_loop
def _next_above(totals: np.ndarray, start: int, floor: np.float32) -> int:
    """The first block from `start` on that has a total above the floor."""
    while start < len(totals):
        if any_above(totals, start, floor):
            break
        start += LANES
    return start


@kernel(error_model="numpy")
def _score_to_beat(
    index: Postings,
    terms: np.ndarray,
    weights: np.ndarray,
    scales: Scales,
    totals: np.ndarray,
    ties: np.ndarray,
    k: int,
) -> float:
    """The lowest full score of the k documents that lead so far; `terms` are those left."""
    leaders, scores = np.zeros(k, np.int32), np.zeros(k, np.float32)
    start = _next_above(totals, 0, scores[-1])
    while start < len(totals):
        for document in range(start, start + LANES):
            if totals[document] > scores[-1]:
                offer(leaders, scores, document, totals[document], ties)
        start = _next_above(totals, start + LANES, scores[-1])
    if scores[-1] > 0:
        for place in range(len(terms)):
            add_term(index, terms[place], weights[place], scales, leaders, scores)
    return scores.min()


@kernel(error_model="numpy")
def search_segment(
    index: Postings,
    scales: Scales,
    first_position: int,
    ties: np.ndarray,
    all_terms: np.ndarray,
    all_weights: np.ndarray,
    offsets: np.ndarray,
    positions: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Improve each query's row of the ranking."""
    size, k, blank = len(scales.damping), scores.shape[1], scales.blank
    totals = np.zeros(padded(size), np.float32)
    candidates, sums = np.empty(size + 1, np.int32), np.empty(size + 1, np.float32)
    for query in range(len(offsets) - 1):
        terms = all_terms[offsets[query] : offsets[query + 1]]
        weights = all_weights[offsets[query] : offsets[query + 1]]
        for document in range(size):
            totals[document] = blank[document]
        rest = np.zeros(len(terms) + 1, np.float32)
        for place in range(len(terms) - 1, -1, -1):
            most = _gain(weights[place], index.highest_count[terms[place]], scales.least_damping)
            rest[place] = rest[place + 1] + most * _ROUNDING

        to_beat, done, read, next_estimate = scores[query, -1], 0, 0, size // 5 + 8 * k
        while done < len(terms) and rest[done] >= to_beat * _REST_SHARE:
            listed = index.starts[terms[done] + 1] - index.starts[terms[done]]
            if read + listed > next_estimate and read >= k:
                left = terms[done:], weights[done:]
                to_beat = max(to_beat, _score_to_beat(index, *left, scales, totals, ties, k))
                next_estimate = 6 * (read + listed)
                continue
            _add_list(index, terms[done], weights[done], scales, totals)
            done, read = done + 1, read + listed

        to_beat /= _ROUNDING
        count, floor = 0, max(to_beat - rest[done], np.float32(0))
        start = _next_above(totals, 0, floor)
        while start < len(totals):
            for document in range(start, start + LANES):
                candidates[count], sums[count] = document, totals[document]
                count += totals[document] > floor
            start = _next_above(totals, start + LANES, floor)

        for place in range(done, len(terms)):
            add_term(index, terms[place], weights[place], scales, candidates[:count], sums)
            kept = 0
            for entry in range(count):
                candidates[kept], sums[kept] = candidates[entry], sums[entry]
                kept += sums[entry] + rest[place + 1] >= to_beat
            count = kept
        for entry in range(count):
            if sums[entry] >= scores[query, -1]:
                position = first_position + candidates[entry]
                offer(positions[query], scores[query], position, sums[entry], ties)
