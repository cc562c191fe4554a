"""Choosing the linear model's recipe by cross-validation."""

from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, replace

import numpy as np

from gongdan import parallel
from gongdan.classify.examples import NEVER, Examples
from gongdan.classify.fast.linear_model import LinearModel
from gongdan.classify.fast.recipe import FeatureMatrix, Recipe
from gongdan.learning.calibration import Ceiling, label_trust
from gongdan.learning.held_out import HeldOut, Split
from gongdan.learning.metrics import merit
from gongdan.learning.training_options import Options

_FEWEST_ROWS_TO_TUNE = 50
_ENOUGH_ROWS_TO_TUNE = 20_000
_INNER_FOLDS = 4
_MOST_SCORES = 1 << 23
_STRAYS_TO_SET_ASIDE = 0.05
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
    """The linear model, and what cross-validation found."""

    model: LinearModel
    held_out: HeldOut
    familiarity: np.ndarray  # of the held-out rows
    ceiling: float  # below 1 when many labels have nothing to do with their texts
    # At an inverse temperature, `Reading.division` of some held-out texts.
    divisions: Callable[[float], np.ndarray]


def fit_linear(examples: Examples, options: Options) -> Tuned:
    """The linear model by its best recipe, with its cross-validated scores."""
    with parallel.single_threaded_blas():
        return options.once(("linear", options.seed), lambda: _Search(examples, options.seed).run())


class _Search:
    def __init__(self, examples: Examples, seed: int) -> None:
        self._examples, self._features = examples, FeatureMatrix(examples, seed)

    def run(self) -> Tuned:
        folds, targets = self._examples.folds, self._examples.targets
        splits = self._affordable(
            Split(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold))
            for fold in np.unique(folds[folds != NEVER])
        )
        everything, recipe = np.arange(len(targets)), Recipe()
        first = rows, scores, familiarity = self._held_out(splits, recipe)
        if strays := 1 - self._ceiling(rows, scores) > _STRAYS_TO_SET_ASIDE:
            # Stray labels are found within each fold's own training rows, so none leaks.
            splits = [Split(self._trusted(split.train), split.test) for split in splits]
            everything = self._trusted(everything)
        if len(rows) >= _FEWEST_ROWS_TO_TUNE:
            enough = -(-_ENOUGH_ROWS_TO_TUNE // len(splits[0].test))
            known = None if strays or enough < len(splits) else first
            recipe, (rows, scores, familiarity) = self._best(splits[:enough], known)
            if enough < len(splits):
                rows, scores, familiarity = self._held_out(splits, recipe)
        model = self._features.model(self._features.fit(everything, recipe))
        held = HeldOut(rows, scores, asdict(recipe))
        ceiling = self._ceiling(rows, scores) if strays else 1.0
        return Tuned(model, held, familiarity, ceiling, self._divisions(splits[:1], recipe))

    def _ceiling(self, rows: np.ndarray, scores: np.ndarray) -> float:
        counted = self._examples.counted[rows]
        return Ceiling.of(scores[counted], self._examples.targets[rows][counted]).agreement

    def _divisions(self, splits: list[Split], recipe: Recipe) -> Callable[[float], np.ndarray]:
        if not splits or self._features.many_classes:
            return lambda _: np.empty(0)
        (train, test), examples = splits[0], self._examples
        texts = [examples.texts[row] for row in test[examples.counted[test]]]
        model = self._features.model(self._features.fit(train, recipe))
        return lambda inverse_temperature: model.read(texts, inverse_temperature).division

    def _affordable(self, splits: Iterable[Split]) -> list[Split]:
        """With many classes, only as many held-out rows as their scores fit in memory."""
        if not self._features.many_classes:
            return list(splits)
        room, kept = _MOST_SCORES // self._features.classes, list[Split]()
        for train, test in splits:
            if room >= len(test) or not kept:
                kept.append(Split(train, test[:: -(-len(test) // room)]))
                room -= len(test)
        return kept

    def _best(
        self, splits: list[Split], default: list[np.ndarray] | None
    ) -> tuple[Recipe, list[np.ndarray]]:
        def tried(
            recipe: Recipe, known: list[np.ndarray] | None = None
        ) -> tuple[float, Recipe, list[np.ndarray]]:
            rows, scores, _ = found = known or self._held_out(splits, recipe)
            counted = self._examples.counted[rows]
            truth, said = self._examples.targets[rows][counted], scores.argmax(axis=1)[counted]
            return merit(truth, said) if len(truth) else 0, recipe, found

        best = tried(Recipe(), default)
        for name, directions in _WALKS[:1] if self._features.many_classes else _WALKS:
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
        each = map if self._features.many_classes else parallel.each
        parts = zip(nothing, *each(run, splits), strict=True)
        return [np.concatenate(part) for part in parts]

    def _trusted(self, rows: np.ndarray) -> np.ndarray:
        """The rows whose label is more likely meant than stray."""
        inner = self._examples.groups[rows] % _INNER_FOLDS
        splits = [Split(rows[inner != fold], rows[inner == fold]) for fold in range(_INNER_FOLDS)]
        trusted, targets = [], self._examples.targets
        # With many classes, one fold's scores at a time are all that fit in memory.
        for part in [[split] for split in splits] if self._features.many_classes else [splits]:
            tested, scores, _ = self._held_out(part, Recipe(cost=0.15))
            trusted.append(tested[label_trust(scores, targets[tested]) > 0.5])
        return np.sort(np.concatenate(trusted))
