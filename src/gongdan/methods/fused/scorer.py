"""Fused similarity of two texts, and the two methods that its paper compares it with."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from gongdan.bundle import Bundle
from gongdan.methods.fused.soft_cosine import NumberedTexts, align, order_factor, soft_cosines
from gongdan.methods.fused.word_measures import PRODUCT, FusedSettings, WordPoints, WordSpace
from gongdan.methods.word_vectors import WordVectors, read_vectors, train_vectors
from gongdan.text.dictionary import Dictionary
from gongdan.text.folding import fold_table, load_fold_table, save_fold_table
from gongdan.text.words import Word, tagged_words

MOST_WORDS = 1000
_CLASS_STEP = 0.2
_CLASS_FLOORS = np.array([0.9, 0.7, 0.5, 0.3], np.float32)
_SIF_SMOOTHING = 1e-3


@dataclass(frozen=True)
class FusedExplanation:
    """`score` is `soft_cosine` times `order`; `aligned` holds (word, partner, similarity)."""

    score: float
    soft_cosine: float
    order: float
    swaps: int
    aligned: list[tuple[str, str, float]]


class NumberedWords(NamedTuple):
    """The distinct words of some texts: each one's number and its point in the word space."""

    number: dict[str, int]
    points: WordPoints


class FusedQuery(NamedTuple):
    """A query's side of the soft cosine and of the alignment, for one vocabulary."""

    pulls: np.ndarray
    class_weights: np.ndarray
    norm: float
    alikeness: np.ndarray


class FusedScorer:
    """Scores two texts by part of speech, word meaning and word order.

    The first text is the query: the score is not symmetric.

    >>> scorer = FusedScorer.fit(["发动机冒黑烟", "内燃机出现了黑烟", "电机不转"])
    >>> round(scorer.similarity("电机不转", "电机不转了"), 2)
    1.0
    """

    def __init__(
        self,
        vectors: WordVectors,
        weights: dict[str, float] | None = None,
        settings: FusedSettings | None = None,
        dictionary: Dictionary | None = None,
    ) -> None:
        """`weights` are the words' IDF; a word without one weighs as much as the rarest."""
        self.vectors, self.weights = vectors, weights or {}
        self.settings, self.dictionary = settings or FusedSettings(), dictionary or Dictionary()
        self._rarest = max(self.weights.values(), default=1.0)
        self._space = WordSpace(vectors, self.settings.measure)

    @classmethod
    def fit(
        cls,
        texts: Sequence[str],
        settings: FusedSettings | None = None,
        vectors: WordVectors | Path | None = None,
        dictionary: Dictionary | None = None,
        seed: int = 0,
    ) -> Self:
        """A scorer with the word weights of `texts`.

        `settings` choose the word measure and the parts of the score. `vectors` may be a word2vec
        file; by default they are trained on the texts, from `seed`. `dictionary` has the desk's
        own terms and synonyms.
        """
        settings, dictionary = settings or FusedSettings(), dictionary or Dictionary()
        if isinstance(vectors, Path):
            vectors = read_vectors(vectors)
        sentences = [[word.text for word in tagged_words(text, dictionary)] for text in texts]
        vectors = vectors or train_vectors(sentences, seed)
        if settings.measure == PRODUCT:
            return cls(*_smooth_inverse_frequency(sentences, vectors), settings, dictionary)
        holders = Counter(word for sentence in sentences for word in dict.fromkeys(sentence))
        idf = np.log((1 + len(texts)) / (1 + np.array(list(holders.values())))) + 1
        return cls(vectors, dict(zip(holders, idf.tolist(), strict=True)), settings, dictionary)

    def similarity(self, first: str, second: str) -> float:
        """How like the query `first` the text `second` is, from 0 to 1."""
        return self.explain(first, second).score

    def explain(self, first: str, second: str) -> FusedExplanation:
        """The similarity of `second` to the query `first`, with its parts and aligned words."""
        asked, stored = self.words(first), self.words(second)
        texts, classes = (
            [w.text for w in stored],
            np.array([w.word_class for w in stored], np.uint8),
        )
        offsets = np.array([0, len(stored)])
        vocabulary, document = self.documents(texts, classes, offsets, self.gram(stored)[None])
        query = self.query(asked, vocabulary)
        cosine = float(soft_cosines(document, query.pulls, query.class_weights, query.norm)[0])
        partners = align(query.alikeness, document.words)
        order, swaps = order_factor(partners) if self.settings.order else (1.0, 0)
        aligned = [
            (asked[word].text, texts[place], float(query.alikeness[document.words[place], word]))
            for word, place in enumerate(partners)
            if place >= 0
        ]
        return FusedExplanation(cosine * order, cosine, order, swaps, aligned)

    def words(self, text: str) -> list[Word]:
        """The words of a text that count, each with its class."""
        return tagged_words(text, self.dictionary)[:MOST_WORDS]

    def gram(self, words: Sequence[Word]) -> np.ndarray:
        """A text's product with itself, for each of the 16 pairs of word classes."""
        texts = [word.text for word in words]
        points = self._space.points(texts)
        spelled = np.array(texts, dtype=str)
        similarity = self._similarity(points, points, spelled[:, None] == spelled)
        by_class = np.zeros((len(words), 4), np.float32)
        by_class[np.arange(len(words)), [word.word_class for word in words]] = self._weigh(texts)
        return (by_class.T @ self._cut(similarity) @ by_class).ravel()

    def documents(
        self, words: list[str], classes: np.ndarray, offsets: np.ndarray, grams: np.ndarray
    ) -> tuple[NumberedWords, NumberedTexts]:
        """Many texts' words, given end to end, in the form that the kernels read."""
        distinct = list(dict.fromkeys(words))
        number = {word: position for position, word in enumerate(distinct)}
        numbers = np.fromiter(map(number.__getitem__, words), np.int32, len(words))
        documents = NumberedTexts(numbers, classes, self._weigh(distinct)[numbers], offsets, grams)
        return NumberedWords(number, self._space.points(distinct)), documents

    def query(self, words: Sequence[Word], vocabulary: NumberedWords) -> FusedQuery:
        """Prepare a query's words for comparison with any text in `vocabulary`."""
        texts, classes = [word.text for word in words], [word.word_class for word in words]
        class_weights = np.ones(4, np.float32)
        if self.settings.part_of_speech:
            present, class_weights = sorted(set(classes)), _CLASS_FLOORS.copy()
            ranked = 1 - _CLASS_STEP * np.arange(len(present))
            class_weights[present] = np.maximum(_CLASS_FLOORS[present], ranked)
        same = np.zeros((len(vocabulary.number), len(words)), bool)
        for column, text in enumerate(texts):
            if text in vocabulary.number:
                same[vocabulary.number[text], column] = True
        similarity = self._similarity(self._space.points(texts), vocabulary.points, same)
        return FusedQuery(
            self._cut(similarity) @ (self._weigh(texts) * class_weights[classes]),
            class_weights,
            float(self.gram(words) @ np.outer(class_weights, class_weights).ravel()),
            same.astype(np.float32) if self.settings.measure == PRODUCT else similarity,
        )

    def _similarity(self, first: WordPoints, second: WordPoints, same: np.ndarray) -> np.ndarray:
        similarity = self._space.compare(first, second)
        if self.settings.measure != PRODUCT:
            similarity[same] = 1
        return similarity

    def _cut(self, similarity: np.ndarray) -> np.ndarray:
        if self.settings.measure == PRODUCT:
            return similarity
        return similarity * (similarity >= self.settings.word_threshold)

    def _weigh(self, words: Sequence[str]) -> np.ndarray:
        return np.array([self.weights.get(word, self._rarest) for word in words], np.float32)

    def save(self, bundle: Bundle) -> None:
        """Add the vectors, weights, settings and folding table to a model's files."""
        state = {"settings": asdict(self.settings), "dictionary": self.dictionary.groups}
        bundle.put_json("fused", state | {"words": self.vectors.words, "weights": self.weights})
        bundle.put_arrays("fused", vectors=self.vectors.vectors)
        own = self.dictionary.table
        save_fold_table(bundle, fold_table() if own is None else own)

    @classmethod
    def load(cls, bundle: Bundle) -> Self:
        """The one that `save` stored."""
        state = bundle.json("fused")
        vectors = WordVectors(state["words"], bundle.arrays("fused")["vectors"])
        dictionary = Dictionary(state["dictionary"], load_fold_table(bundle))
        return cls(vectors, state["weights"], FusedSettings(**state["settings"]), dictionary)


def _smooth_inverse_frequency(
    sentences: list[list[str]], vectors: WordVectors
) -> tuple[WordVectors, dict[str, float]]:
    """Weights a / (a + p), and vectors without the direction that all sentences share."""
    counts = Counter(word for sentence in sentences for word in sentence)
    total = counts.total()
    weights = {word: _SIF_SMOOTHING / (_SIF_SMOOTHING + n / total) for word, n in counts.items()}
    space = WordSpace(vectors, PRODUCT)
    means = np.array(
        [
            np.array([weights[word] / len(words) for word in words])
            @ space.points(words).coordinates
            for words in sentences
        ]
    )
    common = np.linalg.eigh(means.T @ means)[1][:, -1]
    remainder = vectors.vectors - np.outer(vectors.vectors @ common, common)
    return WordVectors(vectors.words, remainder.astype(np.float32)), weights
