"""Which rows are held out when, with repeated texts always on one side."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gongdan.classify.examples import NEVER, Examples
from gongdan.learning.held_out import FEWEST_TO_VALIDATE, Split, too_few_to_validate
from gongdan.learning.training_options import Options

FOLDS = 5

_LATEST_SHARE = 0.2
_VALIDATION_ROWS = (400, 3000)  # an eighth of the rows, within these bounds where possible


def random_folds(
    groups: np.ndarray, targets: np.ndarray, seed: int, count: int = FOLDS, named: bool = False
) -> np.ndarray:
    """Deal each class's groups round the folds.

    A class's only group is never held out, unless the classes are `named` and so need no row.
    """
    _, first_rows = np.unique(groups, return_index=True)
    classes = targets[first_rows]
    order = np.lexsort((np.random.default_rng(seed).random(len(classes)), classes))
    folds = np.empty(len(classes), dtype=np.int64)
    folds[order] = np.arange(len(classes)) % count
    folds[(np.bincount(classes)[classes] == 1) & (not named)] = NEVER
    return folds[groups]


def latest_fold(groups: np.ndarray, dates: Sequence[Any]) -> np.ndarray:
    """One fold: the latest fifth of the distinct texts, each dated by its first appearance."""
    first_seen: dict[int, None] = {}
    for row in sorted(range(len(groups)), key=dates.__getitem__):
        first_seen[groups[row]] = None
    latest = list(first_seen)[len(first_seen) - int(len(first_seen) * _LATEST_SHARE) :]
    return np.where(np.isin(groups, latest), 0, NEVER)


def text_split(examples: Examples, options: Options) -> Split:
    """For a method too slow to cross-validate: part of the first fold, in whole groups."""
    first_fold = examples.folds == 0
    if first_fold.sum() < FEWEST_TO_VALIDATE:
        raise too_few_to_validate(options.method)
    share = np.clip(len(examples.texts) / 8, *_VALIDATION_ROWS) / first_fold.sum()
    drawn = np.random.default_rng(options.seed).random(examples.groups.max() + 1) < share
    held = first_fold & drawn[examples.groups]
    return Split(np.flatnonzero(~held), np.flatnonzero(held))
