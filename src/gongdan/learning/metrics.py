"""Scores of predictions, and the threshold that reaches a precision."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gongdan.errors import InputError


@dataclass(frozen=True)
class ClassScore:
    """One label's scores, and its number of rows."""

    label: str
    precision: float
    recall: float
    f1: float
    support: int


@dataclass(frozen=True)
class Scores:
    """Macro figures are means over the labels present in the truth."""

    accuracy: float
    macro_precision: float
    macro_recall: float
    macro_f1: float
    per_class: list[ClassScore]


def per_class(truth: np.ndarray, predicted: np.ndarray, size: int = 0) -> tuple[np.ndarray, ...]:
    """Precision, recall, F1 and support of each class number."""
    size = size or max(truth.max(), predicted.max()) + 1
    support, chosen = np.bincount(truth, minlength=size), np.bincount(predicted, minlength=size)
    right = np.bincount(truth[truth == predicted], minlength=size)
    f1 = 2 * right / np.maximum(support + chosen, 1)
    return right / np.maximum(chosen, 1), right / np.maximum(support, 1), f1, support


def macro_f1(truth: np.ndarray, predicted: np.ndarray) -> float:
    """The mean F1 of the class numbers present in the truth."""
    _, _, f1, support = per_class(truth, predicted)
    return float(f1[support > 0].mean())


def merit(truth: np.ndarray, predicted: np.ndarray) -> float:
    """What tuning maximises, on class numbers: the mean of accuracy and macro-F1."""
    return (macro_f1(truth, predicted) + float(np.mean(truth == predicted))) / 2


def score_labels(truth: Sequence[str], predicted: Sequence[str]) -> Scores:
    """Accuracy, and scores for each label and over all of them."""
    labels, numbers = np.unique([*truth, *predicted], return_inverse=True)
    actual, guessed = numbers[: len(truth)], numbers[len(truth) :]
    precision, recall, f1, support = per_class(actual, guessed)
    present = np.flatnonzero(support)
    return Scores(
        accuracy=float(np.mean(actual == guessed)),
        macro_precision=float(precision[present].mean()),
        macro_recall=float(recall[present].mean()),
        macro_f1=float(f1[present].mean()),
        per_class=[
            ClassScore(
                str(labels[c]), float(precision[c]), float(recall[c]), float(f1[c]), int(support[c])
            )
            for c in present
        ],
    )


def precision_curve(
    confidence: np.ndarray, right: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each distinct threshold, highest first: the threshold, the rows kept, their precision."""
    order = np.argsort(-confidence, kind="stable")
    ranked = confidence[order]
    last_of_ties = np.flatnonzero(np.diff(ranked, append=-np.inf))
    kept = last_of_ties + 1
    return ranked[last_of_ties], kept, np.cumsum(right[order])[last_of_ties] / kept


def threshold_for(
    confidence: np.ndarray, right: np.ndarray, precision: float, doubt: int = 1
) -> float | None:
    """The lowest threshold at which the rows kept reach `precision`; None if there is none.

    `doubt` more mistakes than were seen are assumed, so that a few lucky rows prove nothing.
    """
    thresholds, kept, reached = precision_curve(confidence, right)
    enough = np.flatnonzero(reached * kept / (kept + doubt) >= precision)
    return float(thresholds[enough[-1]]) if len(enough) else None


def wilson_interval(right: float, total: float, z: float = 1.96) -> tuple[float, float]:
    """The range that a share lies in, from `right` of `total` trials; 95% sure by default.

    >>> [round(bound, 3) for bound in wilson_interval(95, 100)]
    [0.888, 0.978]
    """
    if total <= 0:
        return 0.0, 1.0
    low, high = wilson_bounds(np.float64(right / total), np.float64(total), z)
    return float(low), float(high)


def wilson_bounds(share: Any, total: Any, z: float) -> tuple[np.ndarray, np.ndarray]:
    """`wilson_interval` for arrays of shares and of the trials behind them."""
    share, pull = np.clip(share, 0, 1), z * z / total
    middle, spread = share + pull / 2, np.sqrt(pull * share * (1 - share) + pull * pull / 4)
    return np.maximum((middle - spread) / (1 + pull), 0), np.minimum(
        (middle + spread) / (1 + pull), 1
    )


def check_precision(precision: float) -> None:
    """Refuse a precision that is not a share."""
    if not 0 < precision < 1:
        raise InputError("learning.bad_precision", precision=precision)
