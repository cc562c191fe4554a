"""Sparrow search and Lévy-CSSA. The moves take their random numbers as arguments."""

import math

import numpy as np

from gongdan.methods.optimize.problem import Problem

PRODUCERS, SCOUTS, SAFETY = 0.2, 0.1, 0.8
LEVY_INDEX, LEVY_SCALE = 1.5, 1.0
LEVY_SPREAD = (
    math.gamma(1 + LEVY_INDEX)
    * math.sin(math.pi * LEVY_INDEX / 2)
    / (math.gamma((1 + LEVY_INDEX) / 2) * LEVY_INDEX * 2 ** ((LEVY_INDEX - 1) / 2))
) ** (1 / LEVY_INDEX)
_TINY = 1e-50
_LARGEST_EXPONENT = 50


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
    problem: Problem,
    size: int,
    rng: np.random.Generator,
    chaotic_start: bool = False,
    levy_step: bool = False,
) -> None:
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
