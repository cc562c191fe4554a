"""BM25 over several runs of documents, some of which may have been removed.

Document frequencies and the mean length count live documents only, so a base that has changed
scores exactly like one built afresh.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from gongdan import parallel
from gongdan.index.postings import Postings
from gongdan.index.ranking import Ranking
from gongdan.index.terms import terms_of
from gongdan.index.top_k import Scales, add_term, search_segment
from gongdan.kernels.compiler import kernel


class Parameters(NamedTuple):
    saturation: float  # k1
    length_effect: float  # b
    pair_weight: float  # a pair repeats the evidence of its two characters

    @classmethod
    def for_length(cls, mean_terms: float) -> Self:
        """Tuned on training pairs for short questions; the textbook values for reports."""
        ends = zip((1.2, 0.75, 0.5), (1.5, 0.75, 1.0), strict=True)
        return cls(*(float(np.interp(mean_terms, (40, 100), values)) for values in ends))


class Segment(NamedTuple):
    postings: Postings
    frequencies: np.ndarray


class _Queries(NamedTuple):
    terms: list[np.ndarray]  # for each segment
    weights: np.ndarray
    offsets: np.ndarray


class Bm25:
    """A document's position counts through the segments in order."""

    def __init__(self, segments: Sequence[Segment], live: np.ndarray, ties: np.ndarray) -> None:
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
        postings, live = Postings.of_texts(texts), np.ones(len(texts), bool)
        return cls([Segment(postings, postings.frequencies(live))], live, np.arange(len(texts)))

    def search(self, texts: Sequence[str], k: int, allowed: np.ndarray | None = None) -> Ranking:
        scales = self._scales
        if allowed is not None:
            scales = [
                own._replace(blank=own.blank + _blank(allowed[first:end]))
                for own, (first, end) in zip(scales, pairwise(self._bounds), strict=True)
            ]
        ranking = Ranking.empty(len(texts), k)

        def search_share(rows: slice) -> None:
            terms, weights, offsets = self._queries(texts[rows])
            for number, segment in enumerate(self._segments):
                first, end = self._bounds[number : number + 2]
                if end > first:
                    where = (segment.postings, scales[number], first, self._ties)
                    found = (ranking.positions[rows], ranking.scores[rows])
                    search_segment(*where, terms[number], weights, offsets, *found)

        parallel.each(search_share, parallel.shares(len(texts), smallest=8, largest=600))
        return ranking

    def closeness(self, texts: Sequence[str], positions: np.ndarray) -> np.ndarray:
        """Each query's scores for its row of documents, as shares of its score for itself."""
        terms, weights, offsets = self._queries(texts)
        scores = np.zeros(positions.shape, np.float32)
        for number, segment in enumerate(self._segments):
            first = self._bounds[number]
            where = (segment.postings, self._scales[number], positions - first)
            _score_rows(*where, terms[number], weights, offsets, scores)
        lengths = np.diff(offsets)
        totals = np.bincount(np.repeat(np.arange(len(texts)), lengths), weights, len(texts))
        return scores / np.maximum(totals / (1 + self._damping_of(lengths)), 1e-9)[:, None]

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
        keys, offsets = terms_of(texts)
        terms = [segment.postings.find(keys) for segment in self._segments]
        frequency = np.sum(
            [s.frequencies[t] for s, t in zip(self._segments, terms, strict=True)], 0
        )
        order, weights, offsets = _weigh(
            keys, frequency, offsets, self._count, self._parameters.pair_weight
        )
        return _Queries([found[order] for found in terms], weights, offsets)


def _blank(included: np.ndarray) -> np.ndarray:
    return np.where(included, np.float32(0), np.float32(-np.inf))


@kernel
def _weigh(
    keys: np.ndarray, frequency: np.ndarray, offsets: np.ndarray, documents: int, pair_weight: float
) -> tuple[np.ndarray, ...]:
    """Each query's distinct terms, rarest first, with their weights."""
    order, weights = np.empty(len(keys), np.int64), np.empty(len(keys), np.float32)
    starts, total = np.zeros(len(offsets), np.int64), 0
    repeats = np.zeros(len(keys), np.float32)
    for query in range(len(offsets) - 1):
        first, end = offsets[query], offsets[query + 1]
        # The key's high bits order terms of equal frequency and bring repeats together.
        for entry in first + np.argsort((frequency[first:end] << 33) + (keys[first:end] >> 32)):
            if total == starts[query] or keys[entry] != keys[order[total - 1]]:
                rarity = np.log(1 + (documents - frequency[entry] + 0.5) / (frequency[entry] + 0.5))
                order[total], weights[total] = (
                    entry,
                    rarity * (pair_weight if keys[entry] < 0 else 1),
                )
                total += 1
            repeats[total - 1] += 1
        starts[query + 1] = total
    return order[:total], weights[:total] * repeats[:total], starts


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
        sums = np.zeros(len(places), np.float32)
        for entry in range(offsets[query], offsets[query + 1]):
            add_term(index, terms[entry], weights[entry], scales, candidates, sums)
        for entry in range(len(places)):
            scores[query, places[entry]] = sums[entry]
