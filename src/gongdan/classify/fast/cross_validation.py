"""Choosing the linear model's recipe by cross-validation."""

from dataclasses import asdict, dataclass, replace

import numpy as np

from gongdan import parallel
from gongdan.classify.examples import NEVER, Examples
from gongdan.classify.fast.linear_model import LinearModel
from gongdan.classify.fast.recipe import FeatureMatrix, Recipe
from gongdan.learning.calibration import agreement_ceiling, label_trust, stray_share
from gongdan.learning.held_out import HeldOut, Split
from gongdan.learning.metrics import merit
from gongdan.learning.options import Options

_FEWEST_ROWS_TO_TUNE = 50
_ENOUGH_ROWS_TO_TUNE = 20_000
_INNER_FOLDS = 4
# Each setting in turn is walked through these values, in each direction, while that helps.
_WALKS = (
    ("sharing", ([1.0],)),
    ("contrast", ([0.7],)),
    ("cost", ([1.8, 5.0], [0.2, 0.07])),
    ("balance", ([1.0], [0.0])),
    ("bayes", ([0.1, 0.25],)),
)


@dataclass(frozen=True)
class Tuned:
    model: LinearModel
    held_out: HeldOut
    familiarity: np.ndarray  # of the held-out rows
    ceiling: float  # below 1 when many labels have nothing to do with their texts


def fit_linear(examples: Examples, options: Options) -> Tuned:
    """The linear model by its best recipe, with its cross-validated scores."""
    with parallel.single_threaded_blas():
        return options.once(("linear", options.seed), lambda: _Search(examples, options.seed).run())


class _Search:
    def __init__(self, examples: Examples, seed: int) -> None:
        self._examples, self._features = examples, FeatureMatrix(examples, seed)

    def run(self) -> Tuned:
        folds, targets = self._examples.folds, self._examples.targets
        splits = [
            Split(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold))
            for fold in np.unique(folds[folds != NEVER])
        ]
        everything, recipe = np.arange(len(targets)), Recipe()
        rows, scores, familiarity = self._held_out(splits, recipe)
        if strays := stray_share(scores, targets[rows]) > 0:
            # Stray labels are found within each fold's own training rows, so none leaks.
            splits = [Split(self._trusted(split.train), split.test) for split in splits]
            everything = self._trusted(everything)
        if len(rows) >= _FEWEST_ROWS_TO_TUNE:
            enough = -(-_ENOUGH_ROWS_TO_TUNE // len(splits[0].test))
            recipe, (rows, scores, familiarity) = self._best(splits[:enough])
            if enough < len(splits):
                rows, scores, familiarity = self._held_out(splits, recipe)
        model = self._features.model(self._features.fit(everything, recipe))
        ceiling = agreement_ceiling(scores, targets[rows]) if strays else 1.0
        return Tuned(model, HeldOut(rows, scores, asdict(recipe)), familiarity, ceiling)

    def _best(self, splits: list[Split]) -> tuple[Recipe, list[np.ndarray]]:
        def tried(recipe: Recipe) -> tuple[float, Recipe, list[np.ndarray]]:
            rows, scores, _ = found = self._held_out(splits, recipe)
            return merit(self._examples.targets[rows], scores.argmax(axis=1)), recipe, found

        best = tried(Recipe())
        for name, directions in _WALKS:
            if name == "sharing" and not self._features.levels.size:
                continue
            before = best
            for values in directions:
                for value in values:
                    trial = tried(replace(best[1], **{name: value}))
                    if trial[0] <= best[0]:
                        break
                    best = trial
                if best is not before:
                    break
        return best[1], best[2]

    def _held_out(self, splits: list[Split], recipe: Recipe) -> list[np.ndarray]:
        """The test rows of all splits, their scores and their familiarity."""

        def run(split: Split) -> tuple[np.ndarray, ...]:
            features, fit = self._features, self._features.fit(split.train, recipe)
            return (
                split.test,
                features.scores(fit, split.test),
                features.familiarity(fit, split.test),
            )

        nothing = (
            np.empty(0, np.int64),
            np.empty((0, self._features.classes), np.float32),
            np.empty(0),
        )
        parts = zip(nothing, *parallel.each(run, splits), strict=True)
        return [np.concatenate(part) for part in parts]

    def _trusted(self, rows: np.ndarray) -> np.ndarray:
        """The rows whose label is more likely meant than stray."""
        inner = self._examples.groups[rows] % _INNER_FOLDS
        splits = [Split(rows[inner != fold], rows[inner == fold]) for fold in range(_INNER_FOLDS)]
        tested, scores, _ = self._held_out(splits, Recipe(cost=0.15))
        return np.sort(tested[label_trust(scores, self._examples.targets[tested]) > 0.5])
