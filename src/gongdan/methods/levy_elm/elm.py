"""The extreme learning machine, and the search for its hidden weights."""

from dataclasses import dataclass

import numpy as np

from gongdan import parallel
from gongdan.learning.calibration import sigmoid
from gongdan.learning.metrics import macro_f1
from gongdan.methods.population_search import SEARCHES, SearchProblem

BOUND = 1.0
_RIDGE = 1e-4  # for each training row


def affine(rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The last of `weights` is the bias. Row by row, as a whole product rounds with its size."""
    return (rows[:, None] @ weights[:-1])[:, 0] + weights[-1]


@dataclass(frozen=True)
class Elm:
    """One layer of sigmoid units, and the linear output layer solved for them."""

    hidden: np.ndarray
    output: np.ndarray

    def scores(self, features: np.ndarray) -> np.ndarray:
        """Each row's class scores."""
        return affine(sigmoid(affine(features, self.hidden)), self.output)


class ElmFitness:
    """Scores hidden weights. The first `trained` rows fit the output weights; the rest validate."""

    def __init__(
        self, features: np.ndarray, targets: np.ndarray, trained: int, classes: int, hidden: int
    ) -> None:
        # Centred, and scaled so that weights drawn within the bounds do not saturate a sigmoid.
        self._mean = features[:trained].mean(axis=0)
        self._scale = 2 / max(float(np.linalg.norm(features[:trained].std(axis=0))), 1e-6)
        inputs = np.column_stack([(features - self._mean) * self._scale, np.ones(len(features))])
        self._halves = (inputs / 2).astype(np.float32)  # sigmoid(z) = (1 + tanh(z / 2)) / 2
        self._targets, self._trained, self.shape = targets, trained, (inputs.shape[1], hidden)
        one_hot = np.eye(classes, dtype=np.float32)[targets[:trained]]
        self._shares = one_hot.mean(axis=0)
        # A last column of ones makes the same product give the hidden units' means.
        self._wanted = np.column_stack([one_hot - self._shares, np.ones(trained, np.float32)])

    def __call__(self, points: np.ndarray) -> np.ndarray:
        """Negated, for a search that minimises."""
        with parallel.single_threaded_blas():
            return -np.array(parallel.each(self.fitness, points))

    def fitness(self, point: np.ndarray) -> float:
        """The mean of training and validation macro-F1."""
        units, output, bias = self._solve(point)
        scores = units @ output
        scores += bias
        sides = (np.split(a, [self._trained]) for a in (self._targets, scores.argmax(axis=1)))
        return float(np.mean([macro_f1(*side) for side in zip(*sides, strict=True)]))

    def machine(self, point: np.ndarray) -> Elm:
        """The ELM with these hidden weights, for features that are not centred or scaled."""
        _, output, bias = self._solve(point)
        hidden = point.reshape(self.shape).copy()
        hidden[:-1] *= self._scale
        hidden[-1] -= self._mean @ hidden[:-1]
        output = np.vstack([2 * output, bias - output.sum(axis=0)])
        return Elm(hidden.astype(np.float32), output.astype(np.float32))

    def searched(self, search: str, population: int, evaluations: int, seed: int) -> SearchProblem:
        """Run the named search. The returned problem holds the best weights found."""
        problem = SearchProblem(self, self.shape[0] * self.shape[1], -BOUND, BOUND, evaluations)
        SEARCHES[search](problem, population, np.random.default_rng(seed))
        return problem

    def _solve(self, point: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The hidden units as 2 * sigmoid - 1, and ridge regression on them with a bias."""
        units = self._halves @ point.reshape(self.shape).astype(np.float32)
        np.tanh(units, out=units)
        known, count = units[: self._trained], self._trained
        moments = (known.T @ self._wanted).astype(np.float64) / count
        means = moments[:, -1]
        spread = (known.T @ known).astype(np.float64) / count - np.outer(means, means)
        spread.flat[:: len(means) + 1] += _RIDGE
        output = np.linalg.solve(spread, moments[:, :-1])
        return units, output.astype(np.float32), (self._shares - means @ output).astype(np.float32)
