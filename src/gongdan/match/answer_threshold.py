"""From a rehearsal's outcomes to a score, and to the threshold that delivers a precision."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from gongdan.learning.calibration import sigmoid

NEVER = 1.0  # the threshold at which only the same wording is answered
_ESTIMATE_WORTH = 150  # outcomes
_DOUBT = 0.25  # wrong answers that are assumed beyond those seen
_PENALTY = 3.0


class OperatingPoint(NamedTuple):
    """What a rehearsal delivered from one threshold up."""

    threshold: float
    precision: float  # allowing for how few answers it rests on
    answered_share: float  # of the answerable questions, rightly


@dataclass(frozen=True)
class Calibration:
    """A logistic score over some evidence, and what each threshold on it delivered."""

    weights: list[float]  # the last is the intercept
    points: list[OperatingPoint]  # highest threshold first

    def scores(self, evidence: np.ndarray) -> np.ndarray:
        """The probability that each row's answer is right."""
        return sigmoid(evidence @ np.array(self.weights[:-1]) + self.weights[-1])

    def at(self, precision: float) -> OperatingPoint | None:
        """The lowest threshold that reaches the precision; None if none does."""
        return next((p for p in reversed(self.points) if p.precision >= precision), None)

    def threshold(self, precision: float) -> float:
        """The score that an answer needs."""
        return point.threshold if (point := self.at(precision)) else NEVER

    @classmethod
    def fit(cls, evidence: np.ndarray, right: np.ndarray, counts: np.ndarray) -> Self:
        """The score alone, by Newton's method. `counts` says how much each row counts."""
        mean, spread = evidence.mean(axis=0), evidence.std(axis=0) + 1e-6
        rows = np.column_stack([(evidence - mean) / spread, np.ones(len(right))])
        ridge, weights = np.diag([*[_PENALTY] * len(mean), 1e-3]), np.zeros(rows.shape[1])
        for _ in range(12):
            guessed = sigmoid(rows @ weights)
            curvature = (rows.T * (counts * guessed * (1 - guessed))) @ rows + ridge
            slope = rows.T @ (counts * (right - guessed)) - ridge @ weights
            weights += np.linalg.solve(curvature, slope)
        plain = weights[:-1] / spread
        return cls([*plain.tolist(), float(weights[-1] - plain @ mean)], [])

    def with_outcomes(
        self, scores: np.ndarray, right: np.ndarray, counts: np.ndarray, answerable: float
    ) -> Self:
        """The same score, with the operating points of the answers that a rehearsal gave."""
        order = np.argsort(-scores, kind="stable")
        scores, right, counts = scores[order], right[order], counts[order]
        given, hits = np.cumsum(counts), np.cumsum(counts * right)
        # Where the outcomes are few, the fitted score's own estimate counts for more.
        trust = given / (given + _ESTIMATE_WORTH)
        expected = trust * hits + (1 - trust) * np.cumsum(counts * scores)
        precision = expected / (given + _DOUBT)
        last = np.flatnonzero((np.diff(scores, append=-1) < 0) & (scores >= 0.5))
        best_below = np.maximum.accumulate(precision[last][::-1])[::-1]
        points = [
            OperatingPoint(float(scores[at]), float(precision[at]), float(hits[at] / answerable))
            for at in last[precision[last] >= best_below]
        ]
        return type(self)(self.weights, points)
