"""The trained linear model."""

from collections.abc import Callable, Sequence
from typing import Self

import numpy as np

from gongdan import parallel
from gongdan.bundle import Bundle
from gongdan.classify.fast.ngrams import features_of
from gongdan.classify.fast.phrases import NEXT_PHRASE, NEXT_TEXT, joined_phrases
from gongdan.classify.fast.scoring import Reading, Weights, score_texts
from gongdan.classify.fast.word_edges import learn_bonds
from gongdan.kernels.hash_table import key_table, numbers_of
from gongdan.kernels.simd import LANES, padded
from gongdan.text.folding import load_fold_table, packed, save_fold_table


class LinearModel:
    """A weight for each feature and class, and the folding table that it was trained with."""

    def __init__(
        self,
        keys: np.ndarray,
        rows: np.ndarray,
        bias: np.ndarray,
        unknown_mass: float,
        folding: np.ndarray,
        bonds: np.ndarray | None = None,
    ) -> None:
        """`rows` is as in `Weights`. Without `bonds`, a phrase may begin or end within a word."""
        self._keys, self.folding = keys, folding
        self._bonds = np.zeros((len(keys) + 1, 2), np.int8) if bonds is None else bonds
        # Rows that start on a cache line are read in half the time.
        width = padded(rows.shape[1])
        memory = np.zeros(len(rows) * width + LANES, np.float32)
        start = -memory.ctypes.data // memory.itemsize % LANES
        aligned = memory[start : start + len(rows) * width].reshape(len(rows), width)
        aligned[:, : rows.shape[1]] = rows
        self._weights = Weights(key_table(keys, 2 * len(keys)), aligned, bias, float(unknown_mass))

    def learn_words(self, texts: Sequence[str]) -> None:
        """Learn from the training texts where words begin and end, for `phrases`."""
        self._bonds = learn_bonds(texts, self.folding, self._weights.slots, len(self._keys))

    def scores(self, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Class scores, and the share of each text that was seen in training (NaN if empty)."""
        return self.read(texts)[:2]

    def read(
        self,
        texts: Sequence[str],
        inverse_temperature: float = 0.0,
        also: Callable[[np.ndarray, np.ndarray, slice], None] | None = None,
    ) -> Reading:
        """With an inverse temperature, the sides of sentence breaks are read too.

        `also` is called with each share of the texts while it is `packed`, and with its rows.
        """
        count = len(texts)
        reading = Reading(
            np.empty((count, self.classes), np.float32),
            np.empty(count, np.float32),
            np.zeros(count, np.float32),
            np.empty((count, 3), np.int32),
        )

        def score(rows: slice) -> None:
            codes, part = packed(texts[rows]), Reading(*(column[rows] for column in reading))
            score_texts(self._weights, *codes, self.folding, float(inverse_temperature), part)
            if also:
                also(*codes, rows)

        parallel.each(score, parallel.shares(count, smallest=256))
        return reading

    @property
    def classes(self) -> int:
        """How many classes it scores."""
        return len(self._weights.bias)

    def rarity(self, pairs: Sequence[str]) -> np.ndarray:
        """How rare each pair of characters was in training, from near 0 to 1 for an unseen one."""
        keys, starts = features_of(pairs, self.folding)
        slots, rows, _, unknown_mass = self._weights
        # A text's features are its start, its first unit, then the first two units together.
        inner = keys[np.minimum(starts[:-1] + 2, starts[1:] - 1)]
        numbers = numbers_of(slots, inner)
        return np.where(numbers < 0, 1, rows[numbers, self.classes] / unknown_mass)

    def phrases(self, texts: Sequence[str], numbers: np.ndarray) -> list[list[str]]:
        """The parts of each text that weigh most for the class of that number."""

        lines = self._joined_phrases(texts, numbers).split(NEXT_TEXT)[:-1]
        return [line.split(NEXT_PHRASE) if line else [] for line in lines]

    def reasons(self, texts: Sequence[str], numbers: np.ndarray) -> list[str]:
        """Each text's `phrases`, joined by semicolons."""
        return self._joined_phrases(texts, numbers).replace(NEXT_PHRASE, "; ").split(NEXT_TEXT)[:-1]

    def _joined_phrases(self, texts: Sequence[str], numbers: np.ndarray) -> str:
        def find(rows: slice) -> np.ndarray:
            given = texts[rows], self.folding, numbers[rows]
            return joined_phrases(self._weights, self._bonds, *given)

        codes = np.concatenate(parallel.each(find, parallel.shares(len(texts), smallest=256)))
        return codes.tobytes().decode("utf-32-le", "surrogatepass")

    def save(self, bundle: Bundle) -> None:
        """Add the model to a bundle."""
        _, rows, bias, unknown_mass = self._weights
        arrays = {"rows": rows[:, : len(bias) + 1], "unknown_mass": np.array([unknown_mass])}
        bundle.put_arrays("linear", keys=self._keys, bias=bias, bonds=self._bonds, **arrays)
        save_fold_table(bundle, self.folding)

    @classmethod
    def load(cls, bundle: Bundle) -> Self:
        """The model that `save` stored."""
        saved = bundle.arrays("linear")
        return cls(
            saved["keys"],
            saved["rows"],
            saved["bias"],
            saved["unknown_mass"][0],
            load_fold_table(bundle),
            saved.get("bonds"),
        )
