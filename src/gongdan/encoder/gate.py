"""When to call the encoder, and how to blend it with the linear model."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from gongdan.learning.calibration import most_likely, softmax
from gongdan.learning.metrics import merit


@dataclass(frozen=True)
class Gate:
    """Fixed at training, so a text's path never depends on the others in its batch."""

    inverse_temperature: float  # of the linear model alone
    threshold: float
    linear_weight: float
    encoder_weight: float

    @classmethod
    def fit(
        cls,
        linear: np.ndarray,
        encoded: np.ndarray,
        targets: np.ndarray,
        inverse_temperature: float,
        share: float,
        ceiling: float,
    ) -> Self:
        """The gate for the least sure `share` of these rows, with the likeliest blend."""
        from scipy.optimize import minimize

        confidence = most_likely(linear, inverse_temperature)[1]
        threshold = float(np.quantile(confidence, share)) if share < 1 else 2.0
        unsure = np.flatnonzero(confidence <= threshold)
        stray = (1 - ceiling) / linear.shape[1] + 1e-9

        def surprise(weights: np.ndarray) -> float:
            blend = weights[0] * inverse_temperature * linear[unsure] + weights[1] * encoded[unsure]
            probabilities = softmax(blend, 1)[np.arange(len(unsure)), targets[unsure]]
            # The pull towards an even blend matters only when there are few rows.
            return (
                -np.log(ceiling * probabilities + stray).sum() + 2 * np.square(weights - 0.5).sum()
            )

        best = minimize(surprise, [0.5, 0.5], method="Nelder-Mead", bounds=[(0.1, 3), (0, 3)]).x
        return cls(
            inverse_temperature, threshold, float(best[0] * inverse_temperature), float(best[1])
        )

    def unsure(self, linear: np.ndarray) -> np.ndarray:
        """The rows whose linear scores send them to the encoder."""
        return np.flatnonzero(most_likely(linear, self.inverse_temperature)[1] <= self.threshold)

    def blend(self, linear: np.ndarray, unsure: np.ndarray, encoded: np.ndarray) -> np.ndarray:
        """`encoded` has the encoder's scores of the `unsure` rows."""
        scores = linear * np.float32(self.inverse_temperature)
        scores[unsure] = self.linear_weight * linear[unsure] + self.encoder_weight * encoded
        return scores

    def applied(self, linear: np.ndarray, all_encoded: np.ndarray) -> np.ndarray:
        """The final scores, given the encoder's scores of every row."""
        unsure = self.unsure(linear)
        return self.blend(linear, unsure, all_encoded[unsure])


def quality(scores: np.ndarray, targets: np.ndarray, ceiling: float) -> float:
    """Merit, steadied by the probability given to the label, which a few rows sway less."""
    given = softmax(scores, 1)[np.arange(len(targets)), targets]
    return (merit(targets, scores.argmax(axis=1)) + float(given.mean())) / 2 / ceiling
