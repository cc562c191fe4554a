"""The trained linear model."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from gongdan import parallel
from gongdan.bundle import Bundle
from gongdan.classify.fast.scoring import Weights, phrase_spans, score_texts
from gongdan.kernels.hash_table import key_table
from gongdan.kernels.simd import LANES, padded
from gongdan.text.folding import load_fold_table, packed, save_fold_table


class LinearModel:
    def __init__(
        self,
        keys: np.ndarray,
        rows: np.ndarray,
        bias: np.ndarray,
        unknown_mass: float,
        folding: np.ndarray,
    ) -> None:
        """`rows` is as in `Weights`."""
        self._keys, self.folding = keys, folding
        # Rows that start on a cache line are read in half the time.
        width = padded(rows.shape[1])
        memory = np.zeros(len(rows) * width + LANES, np.float32)
        start = -memory.ctypes.data // memory.itemsize % LANES
        aligned = memory[start : start + len(rows) * width].reshape(len(rows), width)
        aligned[:, : rows.shape[1]] = rows
        self._weights = Weights(key_table(keys, 2 * len(keys)), aligned, bias, float(unknown_mass))

    def scores(self, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Class scores, and the share of each text that was seen in training (NaN if empty)."""
        scores = np.empty((len(texts), len(self._weights.bias)), np.float32)
        familiarity, table = np.empty(len(texts), np.float32), self.folding

        def score(rows: slice) -> None:
            score_texts(self._weights, *packed(texts[rows]), table, scores[rows], familiarity[rows])

        parallel.each(score, parallel.shares(len(texts), smallest=256))
        return scores, familiarity

    def phrases(self, texts: Sequence[str], numbers: np.ndarray) -> list[list[str]]:
        def find(rows: slice) -> np.ndarray:
            return phrase_spans(self._weights, *packed(texts[rows]), self.folding, numbers[rows])

        spans = np.concatenate(parallel.each(find, parallel.shares(len(texts), smallest=256)))
        return [
            list(dict.fromkeys([text[start:end] for start, end in own if end]))
            for text, own in zip(texts, spans.tolist(), strict=True)
        ]

    def save(self, bundle: Bundle) -> None:
        _, rows, bias, unknown_mass = self._weights
        arrays = {"rows": rows[:, : len(bias) + 1], "unknown_mass": np.array([unknown_mass])}
        bundle.put_arrays("linear", keys=self._keys, bias=bias, **arrays)
        save_fold_table(bundle, self.folding)

    @classmethod
    def load(cls, bundle: Bundle) -> Self:
        saved = bundle.arrays("linear")
        return cls(
            saved["keys"],
            saved["rows"],
            saved["bias"],
            saved["unknown_mass"][0],
            load_fold_table(bundle),
        )
