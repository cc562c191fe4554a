"""Fused similarity over a whole case base."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from gongdan import parallel
from gongdan.bundle import Bundle
from gongdan.cases.retriever import Corpus, Material
from gongdan.index.ranking import Ranking
from gongdan.learning.training_options import Options
from gongdan.methods.fused.scorer import FusedScorer, NumberedWords
from gongdan.methods.fused.soft_cosine import NumberedTexts, rank_documents, soft_cosines
from gongdan.methods.fused.word_measures import FusedSettings

_GRAM_BYTES = 64


@dataclass
class FusedRetriever:
    """Ranks a base's cases by fused similarity, `soft-cosine` or `sif`."""

    scorer: FusedScorer

    @classmethod
    def fit(cls, material: Material, options: Options) -> tuple[Self, dict[str, Any]]:
        """The retriever for a base's texts, and a summary of the fit."""
        given = options.settings
        settings = FusedSettings(given["measure"], given["word_threshold"])
        scorer = FusedScorer.fit(
            material.texts,
            settings.for_method(options.method),
            Path(given["vectors"]) if given["vectors"] else None,
            material.dictionary,
            options.seed,
        )
        return cls(scorer), {"word_vectors": len(scorer.vectors.words)}

    def encode(self, texts: Sequence[str]) -> list[bytes]:
        """A case's code: its 16 self-products, a byte for each word's class, then its words."""
        codes = []
        for text in texts:
            words = self.scorer.words(text)
            spelled = "".join(f"\n{word.text}" for word in words).encode("utf-8")
            classes = bytes(word.word_class for word in words)
            codes.append(self.scorer.gram(words).astype("<f4").tobytes() + classes + spelled)
        return codes

    def gather(self, codes: Sequence[bytes]) -> tuple[NumberedWords, NumberedTexts]:
        """Many cases' codes in the form that a search reads."""
        grams = np.frombuffer(b"".join(c[:_GRAM_BYTES] or bytes(_GRAM_BYTES) for c in codes), "<f4")
        parts = [code[_GRAM_BYTES:].partition(b"\n") for code in codes]
        classes = np.frombuffer(b"".join(part[0] for part in parts), np.uint8)
        words = b"\n".join(part[2] for part in parts if part[2]).decode("utf-8")
        offsets = np.cumsum([0, *(len(part[0]) for part in parts)])
        return self.scorer.documents(
            words.split("\n") if words else [],
            classes.copy(),
            offsets,
            grams.reshape(-1, 16).copy(),
        )

    def search(self, corpus: Corpus, texts: Sequence[str], k: int) -> Ranking:
        """Each text's `k` most similar cases, exactly."""
        ranking, use_order = Ranking.empty(len(texts), k), self.scorer.settings.order

        def search_one(row: int) -> None:
            words, first = self.scorer.words(texts[row]), 0
            for vocabulary, documents in corpus.gathered:
                end = first + len(documents.grams)
                if end > first:
                    query = self.scorer.query(words, vocabulary)
                    cosines = soft_cosines(documents, query.pulls, query.class_weights, query.norm)
                    cosines *= corpus.allowed[first:end]
                    found = (first, corpus.ties, ranking.positions[row], ranking.scores[row])
                    rank_documents(documents, cosines, query.alikeness, use_order, *found)
                first = end

        with parallel.single_threaded_blas():
            parallel.each(search_one, range(len(texts)))
        return ranking

    def explain(self, query: str, text: str) -> dict[str, Any]:
        """The parts of one hit's score, and its aligned words."""
        return asdict(self.scorer.explain(query, text))

    def save(self, bundle: Bundle) -> None:
        """Add the scorer to a model's files."""
        self.scorer.save(bundle)

    @classmethod
    def load(cls, bundle: Bundle) -> Self:
        """The one that `save` stored."""
        return cls(FusedScorer.load(bundle))
