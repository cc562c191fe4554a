"""Rows kept out of training, and the scores that a model gave them."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from gongdan.errors import InputError

FEWEST_TO_VALIDATE = 30


@dataclass(frozen=True)
class HeldOut:
    """Class scores of `rows`, from models that did not train on them."""

    rows: np.ndarray
    scores: np.ndarray
    chosen: dict[str, Any]
    trained_on: np.ndarray | None = None  # the final model's rows, when not all


class Split(NamedTuple):
    """The rows to train on, and the rows to test on."""

    train: np.ndarray
    test: np.ndarray


def two_sided(margins: np.ndarray) -> np.ndarray:
    """Scores for "different" and "same", so that a pair is classified like any text."""
    return np.column_stack([-margins, margins]) / 2


def too_few_to_validate(method: str) -> InputError:
    """The error for a method that is too slow to cross-validate, on too small a table."""
    return InputError("learning.too_few_to_validate", method=method, rows=5 * FEWEST_TO_VALIDATE)
