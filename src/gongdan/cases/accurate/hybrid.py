"""The `accurate` search: BM25 and an encoder's vectors together."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from gongdan.bundle import Bundle
from gongdan.cases.accurate.contrastive import retrieval_encoder
from gongdan.cases.accurate.weighting import encoder_weight
from gongdan.cases.relevance import relevant_hits
from gongdan.cases.retriever import Corpus, Material
from gongdan.encoder.runtime import ServedEncoder
from gongdan.errors import StorageError
from gongdan.index.ranking import NO_HIT, Ranking
from gongdan.learning.training_options import Options
from gongdan.text.folding import bare_forms

_CANDIDATES = 50  # from each of the two
_COSINES_AT_ONCE = 1 << 24
_LEAST_COSINE_ALONE = 0.5  # for a case that shares no character with the query


class Candidates(NamedTuple):
    """A row a query: the cases that either side put forward, with both sides' scores."""

    positions: np.ndarray
    lexical: np.ndarray
    cosines: np.ndarray
    ties: np.ndarray

    def ranked(self, encoder_weight: float, k: int) -> Ranking:
        """The best k by the weighted mean of the two scores."""
        mixed = (1 - encoder_weight) * self.lexical + encoder_weight * (1 + self.cosines) / 2
        related = (self.lexical > 0) | (self.cosines >= _LEAST_COSINE_ALONE)
        mixed = (mixed * (related & (self.positions != NO_HIT))).astype(np.float32)
        order = np.lexsort((self.ties, -mixed))[:, :k]
        scores, positions = (np.take_along_axis(a, order, 1) for a in (mixed, self.positions))
        return Ranking(np.where(scores > 0, positions, NO_HIT), scores)


@dataclass(frozen=True)
class HybridRetriever:
    """Scores a case by a weighted mean of BM25 and an encoder's cosine."""

    encoder: ServedEncoder
    encoder_weight: float

    @classmethod
    def fit(cls, material: Material, options: Options) -> tuple[Self, dict[str, Any]]:
        """Build or tune the encoder, and choose its weight."""
        encoder = retrieval_encoder(material.texts, material.train, options)
        weight = encoder_weight(cls(encoder, 0), material, options.seed)
        return cls(encoder, weight), {"encoder_weight": round(weight, 2)}

    @cached_property
    def _fingerprint(self) -> bytes:
        return zlib.crc32(self.encoder.graph).to_bytes(4, "little")

    def vectors(self, texts: Sequence[str]) -> np.ndarray:
        """Unit vectors; a long text's is the mean over its windows."""
        return self.encoder.vectors(texts)

    def encode(self, texts: Sequence[str]) -> list[bytes]:
        """Each text's vector, after the fingerprint of the encoder that made it."""
        return [
            self._fingerprint + vector.tobytes() for vector in self.vectors(texts).astype("<f2")
        ]

    def gather(self, codes: Sequence[bytes]) -> np.ndarray:
        """The stored vectors as a matrix."""
        if any(code and not code.startswith(self._fingerprint) for code in codes):
            raise StorageError("cases.other_encoder")
        nothing = bytes(2 * self.encoder.width)
        vectors = np.frombuffer(b"".join(code[4:] or nothing for code in codes), "<f2")
        return vectors.reshape(len(codes), self.encoder.width).astype(np.float32)

    def candidates(
        self, corpus: Corpus, texts: Sequence[str], k: int, vectors: np.ndarray | None = None
    ) -> Candidates:
        """The best cases of each side. `vectors` are the texts' own, if they are known already."""
        each = min(max(k, _CANDIDATES), len(corpus.allowed))
        by_words = corpus.lexical.search(texts, each, corpus.allowed).positions
        positions = np.hstack([by_words, by_words])
        vectors = self.vectors(texts) if vectors is None else vectors
        cosines = np.zeros(positions.shape, np.float32)
        step = max(1, _COSINES_AT_ONCE // len(corpus.allowed))
        for start in range(0, len(texts), step):
            rows = slice(start, start + step)
            every = np.hstack([vectors[rows] @ part.T for part in corpus.gathered])
            every[:, ~corpus.allowed] = -2
            positions[rows, each:] = np.argpartition(every, -each, axis=1)[:, -each:]
            cosines[rows] = np.take_along_axis(every, positions[rows], 1)
        order = np.argsort(positions, axis=1)
        positions, cosines = (np.take_along_axis(a, order, 1) for a in (positions, cosines))
        repeated = np.diff(positions, axis=1, prepend=NO_HIT) == 0
        positions[repeated | (cosines < -1.5)] = NO_HIT
        lexical = corpus.lexical.closeness(texts, positions)
        return Candidates(positions, lexical, cosines, corpus.ties[positions])

    def search(self, corpus: Corpus, texts: Sequence[str], k: int) -> Ranking:
        """Each text's best k allowed cases."""
        if not corpus.allowed.any():
            return Ranking.empty(len(texts), k)
        found = self.candidates(corpus, texts, k)
        ranking = found.ranked(self.encoder_weight, k)
        if corpus.relevant_only:
            by_words = relevant_hits(corpus, texts, 1, corpus.allowed)
            unlike = found.cosines.max(axis=1) < _LEAST_COSINE_ALONE
            ranking.positions[unlike & (by_words.positions[:, 0] == NO_HIT)] = NO_HIT
        ranking.positions[[not bare_form for bare_form in bare_forms(texts)]] = NO_HIT
        return ranking

    def explain(self, query: str, text: str) -> dict[str, Any]:
        """The encoder's cosine and its weight."""
        first, second = self.vectors([query, text])
        return {"cosine": float(first @ second), "encoder_weight": self.encoder_weight}

    def save(self, bundle: Bundle) -> None:
        """Add the encoder and its weight to the bundle."""
        self.encoder.save(bundle, "retriever")
        bundle.put_json("mix", {"encoder_weight": self.encoder_weight})

    @classmethod
    def load(cls, bundle: Bundle) -> Self:
        """The retriever that `save` stored."""
        return cls(ServedEncoder.load(bundle, "retriever"), **bundle.json("mix"))
