"""Fitting the linear model to some of the rows, by one recipe."""

import re
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gongdan import parallel
from gongdan.classify.examples import Examples
from gongdan.classify.fast.linear_model import LinearModel
from gongdan.classify.fast.ngrams import features_of
from gongdan.kernels.hash_table import number_keys
from gongdan.kernels.simd import padded
from gongdan.learning.svm import Rows, class_counts, products, solve
from gongdan.text.folding import fold_table

_EPOCHS = 5
_MANY_CLASSES = 256
_BLOCK = 64  # of many classes, this many are solved at a time
_FEWEST_VISITS = 10_000
_MOST_WEIGHTS = 1 << 26
_FEATURES_BEFORE_PRUNING = 150_000
_NAME_WEIGHT = 3  # a class's name counts as this many examples of it


@dataclass(frozen=True)
class Recipe:
    """The settings that cross-validation chooses."""

    cost: float = 0.6  # the SVM's C
    balance: float = 0.5  # 0 weighs rows alike, 1 weighs classes alike
    contrast: float = 0.0  # how far a feature's naive Bayes ratio eases its penalty
    bayes: float = 0.0  # the weight of naive Bayes itself
    sharing: float = 0.0  # the weight of what classes with a common level learn together


class Fit(NamedTuple):
    """A model's weights, and all rows as that model weighs their features."""

    matrix: Rows
    weights: np.ndarray
    bias: np.ndarray
    unknown_mass: float


class FeatureMatrix:
    """The examples' features, worked out once for all folds and recipes."""

    def __init__(self, examples: Examples, seed: int) -> None:
        self.classes, self._seed = len(examples.classes), seed
        self.many_classes = self.classes > _MANY_CLASSES  # then `fit` itself uses every core
        names = examples.telling_names()
        self._name_rows = len(examples.texts) + np.arange(len(names))
        self._targets = np.concatenate([examples.targets, np.array(list(names), np.int64)])
        self.levels = _shared_levels(examples.classes)

        keys, starts = features_of([*examples.texts, *names.values()])
        distinct, numbers = number_keys(keys)
        counts = np.bincount(numbers)
        self._fewest = 2 if len(distinct) > _FEATURES_BEFORE_PRUNING else 1
        # The commonest first, so that the rows read most often share cache lines and pages.
        kept = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts >= self._fewest)]
        kept = kept[: _MOST_WEIGHTS // padded(self.classes + 1)]
        renumbered = np.full(len(distinct), -1, np.int32)
        renumbered[kept] = np.arange(len(kept))
        features = renumbered[numbers]
        self._keys, self._sizes = distinct[kept], np.diff(starts)
        self._starts = starts - np.searchsorted(np.flatnonzero(features < 0), starts)
        self._features = features[features >= 0].view(np.uint32)

    def relabel(self, rows: np.ndarray, targets: np.ndarray) -> None:
        """Give these rows other classes, for the fits that follow."""
        self._targets[rows] = targets

    def fit(self, rows: np.ndarray, recipe: Recipe) -> Fit:
        """The model that the recipe gives on these rows and the classes' names."""
        rows = np.concatenate([rows, self._name_rows])
        ones = np.ones(len(self._sizes), np.float32), np.ones(len(self._keys), np.float32)
        unweighted = Rows(self._starts, self._features, *ones)
        holders = class_counts(unweighted, rows, np.zeros_like(self._targets), 1)[:, 0]
        # The square root of the inverse document frequency; squared, a feature's mass.
        mass = (np.log((1 + len(rows)) / (1 + holders)) + 1) * (holders >= self._fewest)
        unknown_mass = float(np.log(1 + len(rows)) + 1)
        known_mass, known = self._totals(mass)
        scales = 1 / np.sqrt(np.maximum(known_mass + (self._sizes - known) * unknown_mass, 1))
        matrix = Rows(self._starts, self._features, scales.astype("f4"), np.sqrt(mass, dtype="f4"))

        # Outputs are the classes, then the levels that several classes have in common.
        levels = self.levels if recipe.sharing else self.levels[:, :0]
        width = self.classes if recipe.contrast or recipe.bayes else 0
        counts = class_counts(unweighted, rows, self._targets, width) if width else holders[:, None]
        weights, bias = self._solve(matrix, rows, counts, levels, recipe)
        shared = slice(self.classes, self.classes + levels.shape[1])
        if levels.size:
            for part in np.array_split(weights, len(weights) // 4096 + 1):
                part[:, : self.classes] += recipe.sharing * part[:, shared] @ levels.T
            bias[: self.classes] += recipe.sharing * bias[shared] @ levels.T
        if recipe.bayes:
            rates = np.log(counts * (counts.sum() / self.classes / (counts.sum(0) + 1)) + 0.2)
            weights[:, : self.classes] += recipe.bayes * (rates - rates.mean(axis=1, keepdims=True))
        return Fit(matrix, weights, bias[: self.classes], unknown_mass)

    def scores(self, fit: Fit, rows: np.ndarray) -> np.ndarray:
        """A row of class scores for each of the rows."""
        return products(fit.matrix, rows, fit.weights)[:, : self.classes] + fit.bias

    def familiarity(self, fit: Fit, rows: np.ndarray) -> np.ndarray:
        """The share of each row's mass that the fit has seen."""
        return self._totals(fit.matrix.values**2)[0][rows] * fit.matrix.scales[rows] ** 2

    def model(self, fit: Fit) -> LinearModel:
        """The fit in the form that scores new texts."""
        used = np.flatnonzero(fit.matrix.values)
        values = fit.matrix.values[used, None]
        rows = np.empty((len(values), self.classes + 1), np.float32)
        for part in parallel.shares(len(rows), smallest=2048):
            rows[part, :-1] = fit.weights[used[part], : self.classes]
        rows[:, :-1] *= values
        rows[:, -1:] = values**2
        return LinearModel(self._keys[used], rows, fit.bias.copy(), fit.unknown_mass, fold_table())

    def _totals(self, mass: np.ndarray) -> np.ndarray:
        """For every row, the sum of its features' mass, and how many of them have any."""
        table = np.zeros((len(mass), padded(2)), np.float32)
        table[:, 0], table[:, 1] = mass, mass > 0
        ones = np.ones(len(self._sizes), np.float32), np.ones(len(mass), np.float32)
        matrix = Rows(self._starts, self._features, *ones)
        return products(matrix, np.arange(len(self._sizes)), table)[:, :2].T

    def _solve(
        self, matrix: Rows, rows: np.ndarray, counts: np.ndarray, levels: np.ndarray, recipe: Recipe
    ) -> tuple[np.ndarray, np.ndarray]:
        targets, outputs = self._targets[rows], self.classes + levels.shape[1]
        member = np.zeros((self.classes, padded(outputs)), np.float32)
        member[:, :outputs] = np.hstack([np.eye(self.classes, dtype=np.float32), levels])
        sizes = np.maximum(np.bincount(targets, minlength=self.classes), 1)
        costs = np.full_like(member, recipe.cost)
        np.fill_diagonal(costs, recipe.cost * (sizes.mean() / sizes) ** recipe.balance)
        rng = np.random.default_rng(self._seed)
        epochs = max(_EPOCHS, min(50, _FEWEST_VISITS // len(rows)))
        visits = np.concatenate([rng.permutation(len(rows)) for _ in range(epochs)])

        def solved(block: slice) -> tuple[np.ndarray, np.ndarray]:
            slack = (0.5 / costs[:, block])[targets]
            slack[len(rows) - len(self._name_rows) :] /= _NAME_WEIGHT
            emphasis = np.ones((len(counts), slack.shape[1]), np.float32)
            if recipe.contrast:
                inside = np.hstack([counts, counts @ levels])[:, block]
                ratios = _squared_log_ratios(inside, counts.sum(axis=1))
                emphasis[:, : inside.shape[1]] += np.float32(recipe.contrast) * (ratios - 1)
            return solve(matrix, rows, visits, (2 * member[:, block] - 1)[targets], slack, emphasis)

        if not self.many_classes:
            return solved(slice(None))
        # Outputs are independent, and the solver keeps three numbers for each row and output.
        weights = np.empty((len(counts), member.shape[1]), np.float32)
        bias = np.empty(member.shape[1], np.float32)

        def fill(first: int) -> None:
            block = slice(first, first + _BLOCK)
            weights[:, block], bias[block] = solved(block)

        parallel.each(fill, range(0, outputs, _BLOCK))
        return weights, bias


def _squared_log_ratios(inside: np.ndarray, holders: np.ndarray) -> np.ndarray:
    """How much likelier a feature is in a class than outside it, scaled to a mean of 1."""
    share = np.clip(inside.sum(axis=0) / max(holders.sum(), 1), 1e-6, 1 - 1e-6)
    ratios = np.square(
        np.log((inside / share + 2) / ((holders[:, None] - inside) / (1 - share) + 2))
    )
    return ratios / np.maximum(holders @ ratios / max(holders.sum(), 1), 1e-6)


def _shared_levels(classes: list[tuple[str, ...]]) -> np.ndarray:
    """A column for each level that some classes share, as 停电/单户 and 停电/片区 share 停电."""
    members = defaultdict(set)
    for number, path in enumerate(classes):
        for level in re.split(r"[/\\>|_—-]+", "/".join(path)):
            members[level.strip()].add(number)
    groups = [g for level, g in members.items() if level and 1 < len(g) < len(classes)]
    if len(groups) > _MANY_CLASSES:
        groups = sorted(groups, key=len)[-_MANY_CLASSES:]
    levels = np.zeros((len(classes), len(groups)), np.float32)
    for column, group in enumerate(groups):
        levels[list(group), column] = 1
    return levels
