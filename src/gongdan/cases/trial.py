"""Rehearsing a base's work on held-out pairs, the way it really happens."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from gongdan.cases.retriever import Corpus, Retriever
from gongdan.index.bm25 import Bm25
from gongdan.index.ranking import Ranking
from gongdan.match.pairs import Pairs


def corpus_of(texts: Sequence[str], retriever: Retriever | None) -> Corpus:
    """The texts as a base of their own."""
    gathered = [retriever.gather(retriever.encode(texts))] if retriever else []
    return Corpus(Bm25.of(texts), gathered, np.ones(len(texts), bool), np.arange(len(texts)))


@dataclass(frozen=True)
class Trial:
    """The second texts are stored and the first ones asked."""

    stored: list[str]
    queries: list[str]
    verdicts: list[dict[int, bool]]  # for each query, the stored texts known to be same or not

    @classmethod
    def of(cls, pairs: Pairs, seed: int | None = None) -> Self:
        """With a seed, half of the meanings are not stored, so their queries have no answer."""
        (asked, partners), (meant, offered) = pairs.questions.tolist(), pairs.meanings().tolist()
        absent = (
            set()
            if seed is None
            else set(np.random.default_rng(seed).permutation(np.unique(meant))[::2])
        )
        stored = {
            b: (text, m)
            for b, text, m in zip(partners, pairs.seconds, offered, strict=True)
            if m not in absent
        }
        # A query that is stored word for word tests nothing.
        queries = {
            a: (text, m)
            for a, text, m in zip(asked, pairs.firsts, meant, strict=True)
            if a not in stored
        }

        positions, verdicts = defaultdict(list), defaultdict[int, dict[int, bool]](dict)
        for position, (_, meaning) in enumerate(stored.values()):
            positions[meaning].append(position)
        for first, second in {*zip(meant, offered, strict=True), *zip(meant, meant, strict=True)}:
            verdicts[first] |= dict.fromkeys(positions[second], first == second)
            verdicts[second] |= dict.fromkeys(positions[first], first == second)
        return cls(
            [text for text, _ in stored.values()],
            [text for text, _ in queries.values()],
            [verdicts[meaning] for _, meaning in queries.values()],
        )

    def answerable(self) -> "Trial":
        """Only the queries whose answer is stored."""
        kept = [row for row, known in enumerate(self.verdicts) if any(known.values())]
        return Trial(self.stored, [self.queries[r] for r in kept], [self.verdicts[r] for r in kept])

    def reciprocal_rank(self, ranking: Ranking) -> float:
        """MRR@10."""
        ranks = (
            next((1 / rank for rank, found in enumerate(row[:10], 1) if known.get(found)), 0)
            for row, known in zip(ranking.positions.tolist(), self.verdicts, strict=True)
        )
        return sum(ranks) / max(len(self.queries), 1)
