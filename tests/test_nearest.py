"""The neighbour search, against comparing all pairs."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array

from gongdan.index.nearest import NeighbourIndex, nearest


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.floats(0.05, 1), st.sampled_from([4, 24, 10_000]), st.booleans())
def test_it_finds_only_close_rows_and_all_of_them_when_it_says_so(seed, least, budget, dice):
    rng = np.random.default_rng(seed)
    rows = rng.uniform(0.5, 2, (30, 12)) * (rng.random((30, 12)) < rng.random(12) ** 2)
    lengths = np.maximum(np.linalg.norm(rows, axis=1), 0.1)
    rows, sizes = (rows, lengths**2) if dice else (rows / lengths[:, None], np.ones(30))
    index, free = NeighbourIndex.of(csr_array(rows), sizes), rng.random(30) < 0.8
    scratch = index.scratch()
    for row in range(30):
        truth = 2 * rows @ rows[row] / (sizes + sizes[row])
        found, scores, exact = nearest(index, scratch, row, least, free, budget, budget)
        assert np.allclose(scores, truth[found], atol=1e-5) and (np.diff(scores) <= 1e-5).all()
        assert free[found].all() and row not in found and (scores >= least - 1e-5).all()
        assert exact or budget < 10_000
        if exact:
            assert set(np.flatnonzero(free & (truth >= least))) - {row} <= set(found)


def test_a_crowd_of_equal_rows_is_joined_up_within_the_budget():
    index = NeighbourIndex.of(csr_array(np.full((5000, 4), 0.5)))
    others, scores = index.graph(0.5, 4, 40)
    assert np.allclose(scores, 1)
    assert np.abs(others - np.arange(5000)[:, None]).max() <= 10
