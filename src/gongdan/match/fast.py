"""The `fast` matcher: a linear model on what two texts share and where they differ."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from gongdan import parallel
from gongdan.bundle import Bundle
from gongdan.kernels.compiler import kernel
from gongdan.kernels.hash_table import key_table, number_keys, slot_of
from gongdan.kernels.simd import LANES
from gongdan.learning.held_out import HeldOut, Split, two_sided
from gongdan.learning.svm import Rows, products, solve
from gongdan.learning.training_options import Options
from gongdan.match.features import KINDS, pair_features
from gongdan.match.pairs import Pairs
from gongdan.text.folding import fold_table, load_fold_table, save_fold_table

# The value of each kind of feature, in the order of their names in `features`.
VALUES = np.array([1.2, 1.0, 0.6, 0.3, 0.6, 0.6, 0.5], np.float32)
# The solver fits sixteen outputs at once, so each tries another strength of regularisation.
_COSTS = np.geomspace(0.001, 0.3, LANES).astype(np.float32)
_EPOCHS = 8


class PairModel:
    """A weight for each of `pair_features`."""

    def __init__(
        self, keys: np.ndarray, weights: np.ndarray, bias: np.ndarray, table: np.ndarray
    ) -> None:
        self._table = table
        self._keys, self._weights, self._bias = keys, weights, bias
        self._slots = key_table(keys, len(keys))

    @classmethod
    def check(cls, options: Options) -> None:
        """Nothing beyond the base install is needed."""

    @classmethod
    def fit(cls, pairs: Pairs, options: Options) -> tuple[Self, HeldOut]:
        """The fitted method, and its scores for pairs that it did not train on."""
        return cls.fit_on(pairs, np.arange(len(pairs.same)), options.seed)

    @classmethod
    def fit_on(cls, pairs: Pairs, rows: np.ndarray, seed: int) -> tuple[Self, HeldOut]:
        """Cross-validate on every split, then fit on `rows`."""
        keys, starts = pair_features(pairs.firsts, pairs.seconds, fold_table())
        distinct, numbers = number_keys(keys)
        scales = np.ones(len(pairs.same), np.float32)
        matrix = Rows(starts, numbers.view(np.uint32), scales, VALUES[distinct % KINDS])
        signs = np.repeat(2 * pairs.same[:, None] - 1, LANES, axis=1).astype(np.float32)
        emphasis = np.ones((len(distinct), LANES), np.float32)

        def solved(train: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            rng = np.random.default_rng(seed)
            visits = np.concatenate([rng.permutation(len(train)) for _ in range(_EPOCHS)])
            slack = np.tile(0.5 / _COSTS, (len(train), 1))
            return solve(matrix, train, visits, signs[train], slack, emphasis)

        def tested(split: Split) -> np.ndarray:
            weights, bias = solved(split.train)
            return products(matrix, split.test, weights) + bias

        held = np.concatenate([np.empty(0, np.int64), *(split.test for split in pairs.splits)])
        scores = np.vstack([np.empty((0, LANES), np.float32), *parallel.each(tested, pairs.splits)])
        best = _best_cost(scores, pairs.same[held])
        weights, bias = solved(rows)
        used = np.flatnonzero(weights[:, best])
        model = cls(
            distinct[used],
            weights[used, best] * matrix.values[used],
            bias[best : best + 1],
            fold_table(),
        )
        return model, HeldOut(
            held, two_sided(scores[:, best]), {"cost": round(float(_COSTS[best]), 4)}
        )

    def scores(self, firsts: Sequence[str], seconds: Sequence[str]) -> np.ndarray:
        """A row a pair: the scores of different and same."""

        def score(rows: slice) -> np.ndarray:
            return _sums(
                self._slots, self._weights, *pair_features(firsts[rows], seconds[rows], self._table)
            )

        sums = parallel.each(score, parallel.shares(len(firsts), smallest=128))
        return two_sided(np.concatenate(sums) + self._bias)

    def save(self, bundle: Bundle) -> None:
        """Add the method's files to the bundle."""
        bundle.put_arrays("pairs", keys=self._keys, weights=self._weights, bias=self._bias)
        save_fold_table(bundle, self._table)

    @classmethod
    def load(cls, bundle: Bundle) -> Self:
        """The method that `save` stored."""
        return cls(**bundle.arrays("pairs"), table=load_fold_table(bundle))


def _best_cost(scores: np.ndarray, same: np.ndarray) -> int:
    """The column that ranks the pairs best, by the area under the ROC curve."""
    if len(same) < 50:
        return 3 * LANES // 4
    return int(scores.argsort(axis=0).argsort(axis=0)[same == 1].sum(axis=0).argmax())


@kernel
def _sums(
    slots: np.ndarray, weights: np.ndarray, keys: np.ndarray, starts: np.ndarray
) -> np.ndarray:
    sums = np.zeros(len(starts) - 1, np.float32)
    for pair in range(len(sums)):
        for key in keys[starts[pair] : starts[pair + 1]]:
            number = slots[slot_of(slots, key), 1]
            if number >= 0:
                sums[pair] += weights[number]
    return sums
