"""The searches on classic functions, with the optimum where it usually is and moved at random."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from gongdan.messages import Message
from gongdan.methods.population_search import SEARCHES, Objective, SearchProblem

log = logging.getLogger(__name__)

POPULATION, ITERATIONS, RUNS = 30, 300, 100


def _camel(points: np.ndarray) -> np.ndarray:
    x, y = points.T
    return (4 - 2.1 * x**2 + x**4 / 3) * x**2 + x * y + 4 * (y**2 - 1) * y**2 + 1.031628453489877


def _goldstein_price(points: np.ndarray) -> np.ndarray:
    x, y = points.T
    first = 19 - 14 * x + 3 * x**2 - 14 * y + 6 * x * y + 3 * y**2
    second = 18 - 32 * x + 12 * x**2 + 48 * y - 36 * x * y + 27 * y**2
    return (1 + (x + y + 1) ** 2 * first) * (30 + (2 * x - 3 * y) ** 2 * second) - 3


def _rastrigin(points: np.ndarray) -> np.ndarray:
    return (points**2 + 10 * (1 - np.cos(2 * np.pi * points))).sum(axis=1)


def _ackley(points: np.ndarray) -> np.ndarray:
    radius, ripple = np.sqrt((points**2).mean(axis=1)), np.cos(2 * np.pi * points).mean(axis=1)
    return -20 * np.expm1(-0.2 * radius) + np.e - np.exp(ripple)


@dataclass(frozen=True)
class ClassicFunction:
    """`above_minimum` is 0 at `optimum`. The box reaches `bound` either side of the origin."""

    name: str
    kind: str
    above_minimum: Objective
    bound: float
    optimum: tuple[float, ...] = (0.0,) * 30

    def problem(self, evaluations: int, shift: np.random.Generator | None) -> SearchProblem:
        """The function to search; `shift` moves its optimum to a random place."""
        offset = np.zeros(len(self.optimum))
        if shift:
            offset = self.optimum - 0.8 * shift.uniform(-self.bound, self.bound, len(offset))
        return SearchProblem(
            lambda x: self.above_minimum(x + offset),
            len(offset),
            -self.bound,
            self.bound,
            evaluations,
        )


FUNCTIONS = (
    ClassicFunction("six-hump camel", "fixed dimension", _camel, 5, (0.08984201, -0.7126564)),
    ClassicFunction("Goldstein-Price", "fixed dimension", _goldstein_price, 2, (0, -1)),
    ClassicFunction("sphere", "unimodal", lambda x: (x**2).sum(axis=1), 100),
    ClassicFunction("Schwefel 1.2", "unimodal", lambda x: (x.cumsum(axis=1) ** 2).sum(axis=1), 100),
    ClassicFunction("Rastrigin", "multimodal", _rastrigin, 5.12),
    ClassicFunction("Ackley", "multimodal", _ackley, 32),
)


def trials(runs: int, iterations: int, seed: int) -> Iterator[dict[str, Any]]:
    """Each search gets the evaluations of `iterations` generations. `curve` is the median."""
    evaluations = POPULATION * (iterations + 1)
    for function in FUNCTIONS:
        for shifted in (False, True):
            code = "studies.running_shifted" if shifted else "studies.running"
            log.info(Message(code, name=function.name))
            for name, search in SEARCHES.items():
                curves = []
                for run in range(runs):
                    shift, rng = (np.random.default_rng([seed, run, use]) for use in range(2))
                    problem = function.problem(evaluations, shift if shifted else None)
                    search(problem, POPULATION, rng)
                    curves.append(problem.curve[POPULATION - 1 :: POPULATION].clip(0))
                ends = np.array(curves)[:, -1]
                yield {
                    "function": function.name,
                    "kind": function.kind,
                    "shifted": shifted,
                    "search": name,
                    "evaluations": evaluations,
                    "best": float(ends.min()),
                    "mean": float(ends.mean()),
                    "variance": float(ends.var()),
                    "curve": np.median(curves, axis=0).tolist(),
                }
