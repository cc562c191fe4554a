"""A real-valued genetic algorithm: tournaments, blend crossover, Gaussian mutation, elitism."""

import numpy as np

from gongdan.methods.optimize.problem import Problem

_REACH = 0.5  # how far past its parents a child may lie, as in BLX-0.5
_MUTATION_SPREAD = 0.1  # of the box's width, shrinking to nothing as the budget is spent


def tournament(values: np.ndarray, rivals: np.ndarray) -> np.ndarray:
    """The better of the two rivals in each column."""
    return np.where(values[rivals[0]] <= values[rivals[1]], *rivals)


def blend(mothers: np.ndarray, fathers: np.ndarray, shares: np.ndarray) -> np.ndarray:
    return mothers + (shares * (1 + 2 * _REACH) - _REACH) * (fathers - mothers)


def genetic_search(problem: Problem, size: int, rng: np.random.Generator) -> None:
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
