"""Labelled tickets as a classification method receives them, and what such a method offers."""

import re
from dataclasses import dataclass, field
from typing import Protocol, Self

import numpy as np

from gongdan.bundle import Saved
from gongdan.learning.held_out import HeldOut
from gongdan.learning.training_options import Options

NEVER = -1  # the fold of a row that is never held out


@dataclass(frozen=True)
class Examples:
    """Labelled texts. `folds` says in which round each row is held out."""

    texts: list[str]
    targets: np.ndarray
    classes: list[tuple[str, ...]]
    folds: np.ndarray
    groups: np.ndarray  # equal for repeats of one text
    counted: np.ndarray  # the rows that validation rests on: no repeats, few of one template
    wordings: dict[int, str] = field(default_factory=dict)  # listed names, with descriptions

    def telling_names(self) -> dict[int, str]:
        """The names and descriptions that are Chinese words, and so an example of their class."""
        names = (self.wordings.get(n) or " ".join(path) for n, path in enumerate(self.classes))
        return {n: name for n, name in enumerate(names) if re.search("[一-鿿]{2}", name)}


class ClassifierMethod(Saved, Protocol):
    """A classification method other than `fast`."""

    @classmethod
    def check(cls, options: Options) -> None:
        """Fail at once if training could not finish."""

    @classmethod
    def fit(cls, examples: Examples, options: Options) -> tuple[Self | None, HeldOut]:
        """The trained method and its held-out scores. None where `fast` is as good."""

    def scores(self, texts: list[str]) -> np.ndarray:
        """A row of class scores for each text."""
