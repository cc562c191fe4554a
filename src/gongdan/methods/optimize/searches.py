"""Every search, by name. Each spends a problem's whole budget, a population at a time."""

from collections.abc import Callable
from functools import partial

import numpy as np

from gongdan.methods.optimize.genetic import genetic_search
from gongdan.methods.optimize.problem import Problem
from gongdan.methods.optimize.sparrow import sparrow_search


def random_search(problem: Problem, size: int, rng: np.random.Generator) -> None:
    while problem.left:
        problem.evaluate(problem.uniform(size, rng))


def differential_evolution(problem: Problem, size: int, rng: np.random.Generator) -> None:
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


SEARCHES: dict[str, Callable[[Problem, int, np.random.Generator], None]] = {
    "levy-cssa": partial(sparrow_search, chaotic_start=True, levy_step=True),
    "levy-ssa": partial(sparrow_search, levy_step=True),
    "cssa": partial(sparrow_search, chaotic_start=True),
    "ssa": sparrow_search,
    "ga": genetic_search,
    "de": differential_evolution,
    "random": random_search,
}
