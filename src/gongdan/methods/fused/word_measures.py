"""How alike two words are, and the other choices that the fused-similarity paper varies."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from gongdan.errors import InputError
from gongdan.learning.method_settings import WORD_MEASURES
from gongdan.methods.word_vectors import WordVectors
from gongdan.text.words import is_code

PRODUCT = "product"  # the plain dot product, which sums to the product of sentence vectors
_JACCARD_CHARACTERS = 8


@dataclass(frozen=True)
class FusedSettings:
    """The word measure, its threshold, and which parts of the score are on."""

    measure: str = "cosine"
    word_threshold: float = 0.0  # the paper's P
    part_of_speech: bool = True
    order: bool = True

    def for_method(self, method: str) -> Self:
        """`soft-cosine` is the paper's method 1, and `sif` its method 2."""
        if self.measure not in WORD_MEASURES or not 0 <= self.word_threshold <= 1:
            raise InputError("methods.bad_word_measure", measures=WORD_MEASURES)
        if method == "soft-cosine":
            return replace(self, part_of_speech=False, order=False)
        return replace(self, measure=PRODUCT) if method == "sif" else self


class WordPoints(NamedTuple):
    """Words as a measure sees them. A word of size 0 is like no word but itself."""

    coordinates: np.ndarray
    sizes: np.ndarray  # the squared length, or the number of characters


class WordSpace:
    """Word vectors, prepared for one measure of how alike two words are."""

    def __init__(self, vectors: WordVectors, measure: str) -> None:
        self.measure = measure
        self._row = {word: row for row, word in enumerate(vectors.words) if not is_code(word)}
        points = vectors.vectors.astype(np.float32)
        if measure == "cosine":
            points /= np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-12)
        elif measure == "mahalanobis":
            # After whitening, the Euclidean distance is the Mahalanobis distance.
            variances, axes = np.linalg.eigh(np.cov(points, rowvar=False, bias=True))
            spread = variances > 1e-9 * variances.max()
            points = (points @ (axes[:, spread] / np.sqrt(variances[spread]))).astype(np.float32)
        self._points = np.vstack([points, np.zeros((1, points.shape[1]), np.float32)])
        self._sizes = np.square(self._points).sum(axis=1)

    def points(self, words: Sequence[str]) -> WordPoints:
        """The words as this measure sees them."""
        if self.measure == "jaccard":
            letters = ["" if is_code(word) else "".join(dict.fromkeys(word)) for word in words]
            codes = np.array(letters, f"<U{_JACCARD_CHARACTERS}").view(np.int32)
            codes = codes.reshape(len(words), _JACCARD_CHARACTERS)
            return WordPoints(codes, np.count_nonzero(codes, axis=1).astype(np.float32))
        rows = [self._row.get(word, -1) for word in words]
        return WordPoints(self._points[rows], self._sizes[rows])

    def compare(self, first: WordPoints, second: WordPoints) -> np.ndarray:
        """A row for each of the second words and a column for each of the first."""
        sizes = second.sizes[:, None] + first.sizes
        if self.measure == "jaccard":
            shared = np.zeros_like(sizes)
            for column, codes in enumerate(first.coordinates):
                for code in codes[codes > 0]:
                    shared[np.flatnonzero(second.coordinates == code) // len(codes), column] += 1
            return shared / np.maximum(sizes - shared, 1)
        products = second.coordinates @ first.coordinates.T
        if self.measure in ("cosine", PRODUCT):
            return products
        known = (second.sizes[:, None] > 0) & (first.sizes > 0)
        return known / (1 + np.sqrt(np.maximum(sizes - 2 * products, 0)))
