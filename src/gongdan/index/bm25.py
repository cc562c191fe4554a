"""BM25 over several runs of documents, some of which may have been removed.

Document frequencies and the mean length count live documents only, so a base that has changed
scores exactly like one built afresh.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from numba.extending import register_jitable

from gongdan import parallel
from gongdan.index.postings import Postings
from gongdan.index.ranking import NO_HIT, Ranking
from gongdan.index.search_terms import (
    ANSWER,
    CODE,
    ID,
    NO_SOUNDS,
    PAIR,
    PART,
    SOUND,
    UNIT,
    document_terms,
    query_terms,
)
from gongdan.index.top_k import Scales, add_term, search_segment
from gongdan.kernels.compiler import kernel
from gongdan.kernels.sorting import sort_with

# How much a term counts beside a character or a whole code.
_PART_WEIGHT = 0.5
_BESIDE_EXACT_CODES = 0.1  # of that, where every code of the query is in the index as it was typed
_ID_WEIGHT = 1.5
_SOUND_WEIGHT = 0.8
_ANSWER_WEIGHT = 0.25
_ONLY_IN_ANSWERS_WEIGHT = 1.0
# The best hit's score, against the geometric mean of one rare character's and a perfect match's,
# by the number of documents: in a larger base more of them match by chance.
_LEAST_RELEVANCE = (np.log([10, 100, 500, 3000]), (0.25, 0.4, 0.5, 0.6))


class Parameters(NamedTuple):
    """BM25's constants."""

    saturation: float  # k1
    length_effect: float  # b
    pair_weight: float  # a pair repeats the evidence of its two characters

    @classmethod
    def for_length(cls, mean_terms: float) -> Self:
        """Tuned on training pairs for short questions; the textbook values for reports."""
        ends = zip((1.2, 0.75, 0.5), (1.5, 0.75, 1.0), strict=True)
        return cls(*(float(np.interp(mean_terms, (40, 100), values)) for values in ends))


class Segment(NamedTuple):
    """A run of documents, and how many live ones have each term."""

    postings: Postings
    frequencies: np.ndarray


class _Queries(NamedTuple):
    terms: list[np.ndarray]  # for each segment
    weights: np.ndarray
    offsets: np.ndarray
    lengths: np.ndarray  # of each query, as a document's is counted
    totals: np.ndarray  # of the weights of each query's own units and pairs
    coded: np.ndarray  # whether each has an id, or a part of a code, that some document has


class Bm25:
    """A document's position counts through the segments in order."""

    def __init__(
        self,
        segments: Sequence[Segment],
        live: np.ndarray,
        ties: np.ndarray,
        sounds: np.ndarray = NO_SOUNDS,
        has_answers: bool = False,
    ) -> None:
        self._sounds, self._has_answers = sounds, has_answers
        self._segments, self._ties = segments, ties
        lengths = np.concatenate([segment.postings.lengths for segment in segments])
        self._bounds = np.cumsum([0, *(len(segment.postings.lengths) for segment in segments)])
        self._count = int(np.count_nonzero(live))
        self._mean_length = max(int(lengths.sum(where=live)), 1) / max(self._count, 1)
        self._parameters = Parameters.for_length(self._mean_length)
        self._scales = [
            self._scales_of(segment.postings, live[first:end])
            for segment, (first, end) in zip(segments, pairwise(self._bounds), strict=True)
        ]

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        """An index of plain texts, with no sounds, answers or ids."""
        postings, live = Postings.for_search(*document_terms(texts)), np.ones(len(texts), bool)
        return cls([Segment(postings, postings.frequencies(live))], live, np.arange(len(texts)))

    def search(
        self,
        texts: Sequence[str],
        k: int,
        allowed: np.ndarray | None = None,
        relevant_only: bool = False,
    ) -> Ranking:
        """The best k allowed documents. `relevant_only` gives none where even the best is weak."""
        scales = self._scales
        if allowed is not None:
            scales = [
                own._replace(blank=own.blank + _blank(allowed[first:end]))
                for own, (first, end) in zip(scales, pairwise(self._bounds), strict=True)
            ]
        ranking = Ranking.empty(len(texts), k)

        def search_share(rows: slice) -> None:
            queries = self._queries(texts[rows])
            terms, weights, offsets = queries[:3]
            for number, segment in enumerate(self._segments):
                first, end = self._bounds[number : number + 2]
                if end > first:
                    where = (segment.postings, scales[number], first, self._ties)
                    found = Ranking(ranking.positions[rows], ranking.scores[rows])
                    search_segment(*where, terms[number], weights, offsets, found)
            if relevant_only:
                weak = self._weak(ranking.scores[rows, 0], queries)
                ranking.positions[rows][weak], ranking.scores[rows][weak] = NO_HIT, 0

        parallel.each(search_share, parallel.shares(len(texts), smallest=8, largest=256))
        return ranking

    def closeness(self, texts: Sequence[str], positions: np.ndarray) -> np.ndarray:
        """Each query's scores for its row of documents, as shares of its score for itself."""
        terms, weights, offsets, lengths, totals, _ = self._queries(texts)
        scores = np.zeros(positions.shape, np.float32)
        for number, segment in enumerate(self._segments):
            first = self._bounds[number]
            where = (segment.postings, self._scales[number], positions - first)
            _score_rows(*where, terms[number], weights, offsets, scores)
        return scores / np.maximum(totals / (1 + self._damping_of(lengths)), 1e-9)[:, None]

    def rarities(self, keys: np.ndarray, fewest: int) -> np.ndarray:
        """Each term's inverse document frequency, were it in at least `fewest` documents."""
        frequency = np.maximum(self._look_up(keys)[1], fewest)
        return _rarity(frequency, max(self._count, fewest)).astype(np.float32)

    def _weak(self, best: np.ndarray, queries: _Queries) -> np.ndarray:
        count, totals = max(self._count, 1), queries.totals
        scale = np.minimum(np.sqrt(totals * _rarity(1, count)), totals)
        least = np.interp(np.log(count), *_LEAST_RELEVANCE) / (1 + self._parameters.saturation)
        return (best < least * scale) & ~queries.coded

    def _look_up(self, keys: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
        terms = [segment.postings.find(keys) for segment in self._segments]
        frequency = self._segments[0].frequencies[terms[0]]
        for segment, found in zip(self._segments[1:], terms[1:], strict=True):
            frequency += segment.frequencies[found]
        return terms, frequency

    def _scales_of(self, postings: Postings, live: np.ndarray) -> Scales:
        damping, counts = self._damping_of(postings.lengths), postings.shape_counts.astype("f4")
        gains = counts / (counts + self._damping_of(postings.shape_lengths))
        return Scales(damping, damping.min(initial=np.inf), gains, _blank(live))

    def _damping_of(self, lengths: np.ndarray) -> np.ndarray:
        k1, b, _ = self._parameters
        return lengths.astype("f4") * np.float32(k1 * b / self._mean_length) + np.float32(
            k1 * (1 - b)
        )

    def _queries(self, texts: Sequence[str]) -> _Queries:
        keys, kinds, sounds, offsets = query_terms(texts, self._sounds, self._has_answers)
        terms, frequency = self._look_up(keys)
        # A pair that no document has may be one that they have, mistyped.
        unknown = np.flatnonzero((frequency == 0) & (sounds != 0))
        if len(unknown):
            heard, frequency[unknown] = self._look_up(sounds[unknown])
            keys[unknown], kinds[unknown] = sounds[unknown], SOUND
            for own, found in zip(terms, heard, strict=True):
                own[unknown] = found
        by_kind = {UNIT: 1, PAIR: self._parameters.pair_weight, PART: _PART_WEIGHT}
        by_kind |= {ID: _ID_WEIGHT, SOUND: _SOUND_WEIGHT, ANSWER: _ANSWER_WEIGHT, CODE: 1}
        emphasis = np.array([*by_kind.values()], np.float32)
        order, *weighed = _weigh(keys, kinds, frequency, offsets, self._count, emphasis)
        return _Queries([found[order] for found in terms], *weighed)


def _blank(included: np.ndarray) -> np.ndarray:
    return np.where(included, np.float32(0), np.float32(-np.inf))


@register_jitable
def _rarity(frequency: Any, documents: int) -> Any:
    return np.log(1 + (documents - frequency + 0.5) / (frequency + 0.5))


@kernel
def _weigh(
    keys: np.ndarray,
    kinds: np.ndarray,
    frequency: np.ndarray,
    offsets: np.ndarray,
    documents: int,
    emphasis: np.ndarray,
) -> tuple[np.ndarray, ...]:
    """Each query's distinct terms that some document has, rarest first, with their weights."""
    order, weights = np.empty(len(keys), np.int64), np.zeros(len(keys), np.float32)
    starts, total = np.zeros(len(offsets), np.int64), 0
    lengths, totals = np.zeros(len(offsets) - 1, np.int32), np.zeros(len(offsets) - 1, np.float32)
    own, coded = np.empty(len(keys), np.float32), np.zeros(len(lengths), np.bool_)
    ranks = np.empty(len(keys), np.int64)
    for query in range(len(offsets) - 1):
        first, end = offsets[query], offsets[query + 1]
        exact, last_unit = True, UNIT
        for entry in range(first, end):
            if kinds[entry] in (UNIT, CODE):
                # Two in a row may be one code, typed with a space.
                exact &= kinds[entry] == UNIT or (frequency[entry] > 0 and last_unit == UNIT)
                last_unit = kinds[entry]
            kind, rarity = kinds[entry], _rarity(frequency[entry], documents)
            own[entry] = rarity * emphasis[kind]
            # The key's high bits order terms of equal frequency and bring repeats together.
            ranks[entry], order[entry] = (frequency[entry] << 33) + (keys[entry] >> 32), entry
            if kind == ANSWER and (kinds[entry - 1] == SOUND or not frequency[entry - 1]):
                own[entry] = rarity * _ONLY_IN_ANSWERS_WEIGHT
            elif kind in (UNIT, CODE, PAIR, SOUND):
                lengths[query] += 1
                totals[query] += rarity * emphasis[PAIR if kind == SOUND else kind]
            elif kind in (PART, ID) and frequency[entry]:
                coded[query] = True
                own[entry] *= _BESIDE_EXACT_CODES if kind == PART and exact else 1
        sort_with(ranks[first:end], order[first:end])
        for entry in order[first:end]:
            if frequency[entry]:
                if total == starts[query] or keys[entry] != keys[order[total - 1]]:
                    order[total] = entry
                    total += 1
                weights[total - 1] += own[entry]
        starts[query + 1] = total
    return order[:total], weights[:total], starts, lengths, totals, coded


@kernel
def _score_rows(
    index: Postings,
    scales: Scales,
    documents: np.ndarray,
    terms: np.ndarray,
    weights: np.ndarray,
    offsets: np.ndarray,
    scores: np.ndarray,
) -> None:
    for query in range(len(documents)):
        places = np.flatnonzero((documents[query] >= 0) & (documents[query] < len(scales.damping)))
        candidates = documents[query][places].astype(np.int32)
        sums, entries = np.zeros(len(places), np.float32), np.empty(len(places), np.uint32)
        for entry in range(offsets[query], offsets[query + 1]):
            add_term(index, terms[entry], weights[entry], scales, candidates, sums, entries)
        for entry in range(len(places)):
            scores[query, places[entry]] = sums[entry]
