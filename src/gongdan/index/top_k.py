"""The exact top k of BM25, without reading most of the long posting lists.

Terms are added rarest first. Once all the remaining terms together could not lift an unseen
document into the top k, they are looked up only for the documents still in the running. Every
document's score is summed in the same order either way, so pruning changes no result.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from gongdan.index.postings import Postings
from gongdan.index.ranking import Ranking, offer
from gongdan.kernels.compiler import in_place
from gongdan.kernels.simd import WORD_BITS, bits_above, lowest_bit

_ROUNDING = np.float32(1.0001)
# Stop reading whole lists when the rest is this share of the score to beat: fewer candidates
# survive than at 1, and their look-ups cost more than the lists would have.
_REST_SHARE = np.float32(0.5)


class Scales(NamedTuple):
    """What a segment's scores take from the base as it is now."""

    damping: np.ndarray  # for each document, from its length
    least_damping: np.float32
    gains: np.ndarray  # count / (count + damping), for each of the postings' shapes
    blank: np.ndarray  # each document's starting total: 0, or -inf to leave it out


@njit(inline="always")
def _gain(weight: float, count: int, damping: np.float32) -> np.float32:
    return weight * (np.float32(count) / (np.float32(count) + damping))


@in_place
def _add_list(
    index: Postings, term: int, weight: float, scales: Scales, totals: np.ndarray
) -> None:
    documents = index.documents[index.starts[term] : index.starts[term + 1]]
    shapes, gains = index.shapes[index.starts[term] : index.starts[term + 1]], scales.gains
    for entry in range(len(documents)):
        totals[np.uint32(documents[entry])] += weight * gains[shapes[entry]]


@in_place
def add_term(
    index: Postings,
    term: int,
    weight: float,
    scales: Scales,
    candidates: np.ndarray,
    totals: np.ndarray,
    entries: np.ndarray,
) -> None:
    """Add one term to the totals of a few documents. `entries` is room for a uint32 each."""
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
    span = np.uint32(len(documents))
    for place in range(len(candidates)):
        entries[place] = 0
    while span > 1:
        half = np.uint32(span >> 1)
        for place in range(len(candidates)):
            beyond = documents[entries[place] + half] <= candidates[place]
            entries[place] += half * np.uint32(beyond)
        span = np.uint32(span - half)
    for place in range(len(candidates)):
        gain = weight * scales.gains[shapes[entries[place]]]
        totals[place] += gain * np.float32(documents[entries[place]] == candidates[place])


@in_place
def _gather_above(
    totals: np.ndarray, floor: float, candidates: np.ndarray, sums: np.ndarray
) -> int:
    """List the documents whose total is above the floor, and return how many there are."""
    count = 0
    for start in range(0, len(totals), WORD_BITS):
        bits = bits_above(totals, start, np.float32(floor))
        while bits:
            candidates[np.uint64(count)] = start + lowest_bit(bits)
            bits, count = bits & (bits - 1), count + 1
    for place in range(count):
        sums[place] = totals[np.uint32(candidates[place])]
    return count


@in_place
def _score_to_beat(
    index: Postings,
    terms: np.ndarray,
    weights: np.ndarray,
    scales: Scales,
    totals: np.ndarray,
    ties: np.ndarray,
    leaders: np.ndarray,
    scores: np.ndarray,
    entries: np.ndarray,
) -> float:
    """The lowest full score of the documents that lead so far; `terms` are those left."""
    for place in range(len(scores)):
        leaders[place], scores[place] = 0, 0
    for start in range(0, len(totals), WORD_BITS):
        bits = bits_above(totals, start, scores[-1])
        while bits:
            document, bits = start + lowest_bit(bits), bits & (bits - 1)
            if totals[document] > scores[-1]:
                offer(leaders, scores, document, totals[document], ties)
    if scores[-1] > 0:
        for place in range(len(terms)):
            add_term(index, terms[place], weights[place], scales, leaders, scores, entries)
    lowest = scores[0]
    for score in scores:
        lowest = score if score < lowest else lowest
    return lowest


def search_segment(
    index: Postings,
    scales: Scales,
    first_position: int,
    ties: np.ndarray,
    terms: np.ndarray,
    weights: np.ndarray,
    offsets: np.ndarray,
    ranking: Ranking,
) -> None:
    """Improve each query's row of the ranking."""
    size = max(len(scales.damping), ranking.scores.shape[1]) + 1
    totals = np.zeros(size + -size % WORD_BITS, np.float32)
    rest = np.empty(len(terms) + 1, np.float32)
    room = totals, rest, *(np.empty(size, kind) for kind in (np.int32, np.float32, np.uint32))
    search_queries(index, scales, first_position, ties, terms, weights, offsets, *ranking, room)


@in_place
def search_queries(
    index: Postings,
    scales: Scales,
    first_position: int,
    ties: np.ndarray,
    all_terms: np.ndarray,
    all_weights: np.ndarray,
    offsets: np.ndarray,
    positions: np.ndarray,
    scores: np.ndarray,
    room: tuple[np.ndarray, ...],
) -> None:
    """The kernel of `search_segment`."""
    size, k, blank = len(scales.damping), scores.shape[1], scales.blank
    totals, rest, candidates, sums, entries = room
    # Clearing is quicker than copying, if there are queries enough to pay for finding that out.
    none_left_out = len(offsets) > 4
    for document in range(size if none_left_out else 0):
        none_left_out &= blank[document] == 0
    for query in range(len(offsets) - 1):
        terms = all_terms[offsets[query] : offsets[query + 1]]
        weights = all_weights[offsets[query] : offsets[query + 1]]
        if none_left_out:
            totals[:] = 0
        else:
            for document in range(size):
                totals[document] = blank[document]
        rest[len(terms)] = 0
        for place in range(len(terms) - 1, -1, -1):
            most = _gain(weights[place], index.highest_count[terms[place]], scales.least_damping)
            rest[place] = rest[place + 1] + most * _ROUNDING

        to_beat, done, read, next_estimate = scores[query, -1], 0, 0, size // 5 + 8 * k
        while done < len(terms) and rest[done] >= to_beat * _REST_SHARE:
            listed = index.starts[terms[done] + 1] - index.starts[terms[done]]
            if read + listed > next_estimate and read >= k:
                left, leading = (terms[done:], weights[done:]), (candidates[:k], sums[:k], entries)
                to_beat = max(to_beat, _score_to_beat(index, *left, scales, totals, ties, *leading))
                next_estimate = 6 * (read + listed)
                continue
            _add_list(index, terms[done], weights[done], scales, totals)
            done, read = done + 1, read + listed

        to_beat /= _ROUNDING
        count = _gather_above(totals, max(to_beat - rest[done], 0), candidates, sums)
        for place in range(done, len(terms)):
            add_term(index, terms[place], weights[place], scales, candidates[:count], sums, entries)
            kept, most = np.uint64(0), rest[place + 1]
            for entry in range(count):
                candidates[kept], sums[kept] = candidates[entry], (total := sums[entry])
                kept += np.uint64(total + most >= to_beat)
            count = np.int64(kept)  # type: ignore[assignment]
        for entry in range(count):
            if sums[entry] >= scores[query, -1]:
                position = first_position + candidates[entry]
                offer(positions[query], scores[query], position, sums[entry], ties)
