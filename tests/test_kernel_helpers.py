"""The sort, search and bit scan that kernels share, against NumPy's."""

import numpy as np
import pytest

from gongdan.index.bm25 import Bm25
from gongdan.kernels.hash_table import joined_each, key_table, numbers_of
from gongdan.kernels.sorting import count_below, sort_with


@pytest.mark.parametrize("size", [0, 1, 2, 9, 10, 100, 5000])
def test_sorting_and_searching(size):
    given = np.random.default_rng(size).integers(-size, size + 1, size)
    keys, items = given.copy(), np.arange(size)
    sort_with(keys, items)
    assert keys.tolist() == sorted(given) == given[items].tolist()
    assert len(set(items)) == size
    wanted = range(-size - 1, size + 2, size // 50 + 1)
    assert [count_below(keys, key) for key in wanted] == np.searchsorted(keys, wanted).tolist()


def test_numbers_of_known_and_unknown_keys():
    keys = joined_each(np.arange(200), np.ones(200, np.int64))
    assert numbers_of(key_table(keys[:100], 100), keys).tolist() == [*range(100), *[-1] * 100]


@pytest.mark.parametrize("size", [1, 63, 64, 65, 129])
def test_the_last_document_is_found_whatever_the_size(size):
    index = Bm25.of(["停电"] * (size - 1) + ["漏油"])
    assert index.search(["漏油"], 200).positions[0, :2].tolist() == [size - 1, -1]
