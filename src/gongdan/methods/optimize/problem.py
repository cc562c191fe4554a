"""A function to minimise, and the account of its evaluations that makes searches comparable."""

from collections.abc import Callable

import numpy as np

Objective = Callable[[np.ndarray], np.ndarray]


class Problem:
    """`objective` takes one point a row. Every coordinate lies between `low` and `high`."""

    def __init__(
        self, objective: Objective, dimensions: int, low: float, high: float, evaluations: int
    ) -> None:
        self._objective, self.dimensions, self.low, self.high = objective, dimensions, low, high
        self._values, self.used = np.empty(evaluations), 0
        self.best, self.best_value = np.full(dimensions, np.nan), np.inf

    @property
    def left(self) -> int:
        return len(self._values) - self.used

    @property
    def curve(self) -> np.ndarray:
        """The best value after each evaluation."""
        return np.minimum.accumulate(self._values[: self.used])

    def evaluate(self, points: np.ndarray) -> np.ndarray:
        """Points past the budget are not evaluated, and count as infinitely bad."""
        values, count = np.full(len(points), np.inf), min(len(points), self.left)
        if count:
            np.fmin(self._objective(points[:count]), np.inf, out=values[:count])  # NaN is worst
            self._values[self.used : self.used + count] = values[:count]
            self.used += count
            if values[winner := values.argmin()] < self.best_value:
                self.best, self.best_value = points[winner].copy(), float(values[winner])
        return values

    def clipped(self, points: np.ndarray) -> np.ndarray:
        return np.minimum(np.maximum(points, self.low), self.high)

    def uniform(self, count: int, rng: np.random.Generator) -> np.ndarray:
        return rng.uniform(self.low, self.high, (count, self.dimensions))
