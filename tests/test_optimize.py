"""Single steps against values worked out by hand, and what every search must do."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gongdan.methods import population_search as moves
from gongdan.methods.population_search import SEARCHES, SearchProblem
from gongdan.studies.optimisers import FUNCTIONS

FLOCK = np.array([[1.0, -2.0], [3.0, 4.0], [-5.0, 6.0]])


def close(expected):
    return pytest.approx(np.array(expected), abs=1e-4)


def test_the_chaotic_start():
    assert moves.logistic_map(np.array([0.1]), 4)[:, 0] == close([0.1, 0.36, 0.9216, 0.28901376])
    # The last start reaches one half at its second step.
    rows = moves.logistic_map(np.array([0, 0.25, 0.5, 0.75, 1, (2 - 2**0.5) / 4]), 30)
    assert ((rows > 0) & (rows < 1)).all()
    assert (rows[15:].std(axis=0) > 0.1).all()


def test_producers():
    moved = moves.forage(FLOCK[:2], np.array([0.5, 0.1]), iterations=10)
    assert moved == close([[0.818731, -1.637462], [0.406006, 0.541341]])  # e^-0.2 and e^-2


def test_followers():
    # The gaps are (2, 6), so the step is (2 - 6) / 2.
    assert moves.follow(FLOCK[1:2], FLOCK[0], np.array([[1, -1]])) == close([[-1, -4]])
    moved = moves.starve(FLOCK[1:2], np.array([2]), FLOCK[2], q=np.array([0.5]))
    assert moved == close([[0.5 * math.exp(-2), 0.5 * math.exp(0.5)]])


def test_scouts():
    values, beta, k = np.array([1.0, 2, 5]), np.full((2, 2), 0.5), np.array([0.9, -0.5])
    # Bird 2 flies to the best; the best steps by -0.5 * (6, 8) / (1 - 5).
    assert moves.scout(FLOCK, values, np.array([1, 0]), beta, k) == close([[2, 1], [1.75, -1]])
    assert np.isfinite(moves.scout(FLOCK, np.ones(3), np.array([1, 0]), beta, k)).all()


def test_the_levy_step():
    assert pytest.approx(0.69657, abs=1e-5) == moves.LEVY_SPREAD
    flown = moves.levy_flight(FLOCK[1:2], FLOCK[0], np.array([[2, -1]]), np.array([[8, -1]]))
    assert flown == close([[3 + 0.69657 * 2 / 4 * 2, 4 - 0.69657 * 6]])
    u, v = np.ones((3, 2), np.float32), np.zeros((3, 2), np.float32)
    assert np.isfinite(moves.levy_flight(FLOCK[:3], FLOCK[0], u, v)).all()


def test_genetic_steps():
    rivals = np.array([[0, 1, 2], [1, 2, 2]])
    assert moves.tournament(np.array([5, 1, 3]), rivals).tolist() == [1, 1, 2]
    assert moves.blend(FLOCK[0], FLOCK[1], np.array([0, 0.75])) == pytest.approx([0, 4])


@pytest.mark.parametrize("name", SEARCHES)
@given(st.integers(0, 99), st.integers(1, 6), st.integers(5, 31), st.integers(1, 300))
def test_a_search_spends_its_budget_inside_the_box(name, seed, dimensions, size, budget):
    def search():
        seen = []
        problem = SearchProblem(
            lambda x: seen.append(x.copy()) or np.abs(x - 1).sum(axis=1), dimensions, -3, 2, budget
        )
        SEARCHES[name](problem, size, np.random.default_rng(seed))
        return problem, seen

    problem, seen = search()
    points = np.vstack(seen)
    assert (len(points), len(seen[0])) == (budget, min(size, budget))
    assert points.min() >= -3 and points.max() <= 2
    assert problem.curve[-1] == np.abs(points - 1).sum(axis=1).min() == problem.best_value
    assert np.abs(problem.best - 1).sum() == problem.best_value
    assert np.array_equal(search()[0].best, problem.best)


def test_every_search_beats_random_search_and_each_switch_matters():
    found = {}
    for name, search in SEARCHES.items():
        problem = SearchProblem(lambda x: ((x - [3, -7, 5, 1]) ** 2).sum(axis=1), 4, -10, 10, 6000)
        search(problem, 30, np.random.default_rng(0))
        found[name] = problem
    assert all(
        p.best_value < 0.1 * found["random"].best_value for n, p in found.items() if n != "random"
    )
    assert len({problem.curve.tobytes() for problem in found.values()}) == len(SEARCHES)


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: function.name)
def test_a_shifted_function_keeps_its_minimum(function):
    size = len(function.optimum)
    target = 0.8 * np.random.default_rng(1).uniform(-function.bound, function.bound, size)
    points = np.array([target, function.optimum])
    shifted = function.problem(2, np.random.default_rng(1)).evaluate(points)
    plain = function.problem(2, None).evaluate(points)
    assert [shifted[0], plain[1]] == pytest.approx([0, 0], abs=1e-9)
    assert min(shifted[1], plain[0]) > 0.01


def test_the_study(run, tmp_path):
    rows = run("study", "optimisers", "--runs", 2, "--iterations", 3, "-o", "o.html", "--json").json
    assert len(rows) == 2 * len(FUNCTIONS) * len(SEARCHES)
    assert {row["evaluations"] for row in rows} == {120}
    assert (tmp_path / "o.html").read_text(encoding="utf-8").count("<polyline") == len(rows)
