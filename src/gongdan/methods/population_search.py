"""Population searches that minimise a function inside a box: Lévy-CSSA and its rivals.

Each spends a problem's whole budget, a population at a time. The single moves take their random
numbers as arguments.
"""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

Objective = Callable[[np.ndarray], np.ndarray]
PRODUCERS, SCOUTS, SAFETY = 0.2, 0.1, 0.8
LEVY_INDEX, LEVY_SCALE = 1.5, 1.0
LEVY_SPREAD = (
    math.gamma(1 + LEVY_INDEX)
    * math.sin(math.pi * LEVY_INDEX / 2)
    / (math.gamma((1 + LEVY_INDEX) / 2) * LEVY_INDEX * 2 ** ((LEVY_INDEX - 1) / 2))
) ** (1 / LEVY_INDEX)
_TINY = 1e-50
_LARGEST_EXPONENT = 50
_REACH = 0.5  # how far past its parents a child may lie, as in BLX-0.5
_MUTATION_SPREAD = 0.1  # of the box's width, shrinking to nothing as the budget is spent


class SearchProblem:
    """A function to minimise, with the count of evaluations that makes searches comparable.

    `objective` takes one point a row. Every coordinate lies between `low` and `high`.
    """

    def __init__(
        self, objective: Objective, dimensions: int, low: float, high: float, evaluations: int
    ) -> None:
        self._objective, self.dimensions, self.low, self.high = objective, dimensions, low, high
        self._values, self.used = np.empty(evaluations), 0
        self.best, self.best_value = np.full(dimensions, np.nan), np.inf

    @property
    def left(self) -> int:
        """The evaluations still to spend."""
        return len(self._values) - self.used

    @property
    def curve(self) -> np.ndarray:
        """The best value after each evaluation."""
        return np.minimum.accumulate(self._values[: self.used])

    def evaluate(self, points: np.ndarray) -> np.ndarray:
        """WordPoints past the budget are not evaluated, and count as infinitely bad."""
        values, count = np.full(len(points), np.inf), min(len(points), self.left)
        if count:
            np.fmin(self._objective(points[:count]), np.inf, out=values[:count])  # NaN is worst
            self._values[self.used : self.used + count] = values[:count]
            self.used += count
            if values[winner := values.argmin()] < self.best_value:
                self.best, self.best_value = points[winner].copy(), float(values[winner])
        return values

    def clipped(self, points: np.ndarray) -> np.ndarray:
        """The points, moved into the box."""
        return np.minimum(np.maximum(points, self.low), self.high)

    def uniform(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Points drawn evenly from the box."""
        return rng.uniform(self.low, self.high, (count, self.dimensions))


def logistic_map(start: np.ndarray, count: int) -> np.ndarray:
    """`count` successive rows of z <- 4z(1 - z), kept off the values where it would stick."""
    rows, z = [], start
    for _ in range(count):
        stuck = np.abs(4 * z - np.round(4 * z)) < 1e-9
        z = np.where(stuck, np.abs(z - 0.0123), z)
        rows.append(z)
        z = 4 * z * (1 - z)
    return np.array(rows)


def forage(birds: np.ndarray, alpha: np.ndarray, iterations: int) -> np.ndarray:
    """The producers, best first, when there is no alarm."""
    return birds * np.exp(-np.arange(1, len(birds) + 1) / (alpha * iterations))[:, None]


def follow(birds: np.ndarray, producer: np.ndarray, signs: np.ndarray) -> np.ndarray:
    """The followers in the better half, which land beside the best producer."""
    return producer + (signs * np.abs(birds - producer)).sum(axis=1, keepdims=True) / len(producer)


def starve(birds: np.ndarray, ranks: np.ndarray, worst: np.ndarray, q: np.ndarray) -> np.ndarray:
    """The followers in the worse half; `ranks` count from 1."""
    return q[:, None] * np.exp(np.minimum((worst - birds) / ranks[:, None] ** 2, _LARGEST_EXPONENT))


def scout(
    birds: np.ndarray, values: np.ndarray, rows: np.ndarray, beta: np.ndarray, k: np.ndarray
) -> np.ndarray:
    """The moves of `rows`, in a flock ranked best first."""
    own = birds[rows]
    moved = birds[0] + beta * np.abs(own - birds[0])
    if (leading := values[rows] <= values[0]).any():
        step = k[leading, None] * np.abs(own[leading] - birds[-1])
        moved[leading] = own[leading] + step / (values[0] - values[-1] + _TINY or _TINY)
    return moved


def levy_flight(birds: np.ndarray, best: np.ndarray, u: np.ndarray, v: np.ndarray) -> np.ndarray:
    """Mantegna's step, from standard normal `u` and `v`."""
    steps = LEVY_SPREAD * u / np.maximum(np.abs(v), np.finfo(np.float32).tiny) ** (1 / LEVY_INDEX)
    return birds + LEVY_SCALE * steps * (birds - best)


def sparrow_search(
    problem: SearchProblem,
    size: int,
    rng: np.random.Generator,
    chaotic_start: bool = False,
    levy_step: bool = False,
) -> None:
    """Sparrow search with a flock of `size`. With both additions it is Lévy-CSSA."""
    if chaotic_start:
        shares = logistic_map(rng.random(problem.dimensions), size)
        birds = problem.low + shares * (problem.high - problem.low)
    else:
        birds = problem.uniform(size, rng)
    values, ranks = problem.evaluate(birds), np.arange(1, size + 1)
    producers, scouts = (max(1, round(share * size)) for share in (PRODUCERS, SCOUTS))
    half = max(producers, size // 2)
    iterations = math.ceil(problem.left / (size + scouts + size * levy_step))

    def keep_better(moved: np.ndarray, found: np.ndarray, rows: np.ndarray) -> None:
        better = found < values[rows]
        birds[rows[better]], values[rows[better]] = moved[better], found[better]

    for _ in range(iterations):
        order = values.argsort(kind="stable")
        birds, values, q = birds[order], values[order], rng.standard_normal(size)
        if rng.random() < SAFETY:
            led = forage(birds[:producers], 1 - rng.random(producers), iterations)
        else:
            led = birds[:producers] + q[:producers, None]
        led = problem.clipped(led)
        led_values = problem.evaluate(led)

        signs = np.copysign(1, rng.random((half - producers, problem.dimensions)) - 0.5)
        watching = rng.permutation(size)[:scouts]
        beta, k = rng.standard_normal((scouts, problem.dimensions)), rng.uniform(-1, 1, scouts)
        moves = [
            follow(birds[producers:half], led[led_values.argmin()], signs),
            starve(birds[half:], ranks[half:], birds[-1], q[half:]),
            scout(birds, values, watching, beta, k),
        ]
        moved = problem.clipped(np.concatenate(moves))
        found = problem.evaluate(moved)
        keep_better(led, led_values, ranks[:producers] - 1)
        keep_better(moved[:-scouts], found[:-scouts], ranks[producers:] - 1)
        keep_better(moved[-scouts:], found[-scouts:], watching)
        if levy_step:
            u, v = rng.standard_normal((2, *birds.shape), np.float32)
            flown = problem.clipped(levy_flight(birds, birds[values.argmin()], u, v))
            keep_better(flown, problem.evaluate(flown), ranks - 1)


def tournament(values: np.ndarray, rivals: np.ndarray) -> np.ndarray:
    """The better of the two rivals in each column."""
    return np.where(values[rivals[0]] <= values[rivals[1]], *rivals)


def blend(mothers: np.ndarray, fathers: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Children on the line through their parents, and a little beyond them."""
    return mothers + (shares * (1 + 2 * _REACH) - _REACH) * (fathers - mothers)


def genetic_search(problem: SearchProblem, size: int, rng: np.random.Generator) -> None:
    """A real-valued genetic algorithm: tournaments, blend crossover, mutation and elitism."""
    budget, members = problem.left, problem.uniform(size, rng)
    values = problem.evaluate(members)
    while problem.left:
        parents = members[tournament(values, rng.integers(size, size=(2, 2 * size)))]
        children = blend(parents[:size], parents[size:], rng.random(members.shape))
        mutated = rng.random(members.shape) < 1 / problem.dimensions
        spread = _MUTATION_SPREAD * (problem.high - problem.low) * problem.left / budget
        children[mutated] += rng.normal(0, spread, mutated.sum())
        children = problem.clipped(children)
        members = np.concatenate([members, children])
        values = np.concatenate([values, problem.evaluate(children)])
        fittest = values.argsort(kind="stable")[:size]
        members, values = members[fittest], values[fittest]


def random_search(problem: SearchProblem, size: int, rng: np.random.Generator) -> None:
    """Draw points evenly until the budget is spent."""
    while problem.left:
        problem.evaluate(problem.uniform(size, rng))


def differential_evolution(problem: SearchProblem, size: int, rng: np.random.Generator) -> None:
    """SciPy's differential evolution, on the same budget as the others."""
    from scipy import optimize

    optimize.differential_evolution(
        lambda columns: problem.evaluate(columns.T),
        optimize.Bounds(*(np.full(problem.dimensions, end) for end in (problem.low, problem.high))),
        maxiter=-(-problem.left // size) - 1,
        tol=0,
        atol=-1,  # never converged, so that it spends the same budget as the others
        rng=rng,
        polish=False,
        init=problem.uniform(size, rng),
        updating="deferred",
        vectorized=True,
    )


SEARCHES: dict[str, Callable[[SearchProblem, int, np.random.Generator], None]] = {
    "levy-cssa": partial(sparrow_search, chaotic_start=True, levy_step=True),
    "levy-ssa": partial(sparrow_search, levy_step=True),
    "cssa": partial(sparrow_search, chaotic_start=True),
    "ssa": sparrow_search,
    "ga": genetic_search,
    "de": differential_evolution,
    "random": random_search,
}
