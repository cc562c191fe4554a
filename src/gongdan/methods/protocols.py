"""What a method offers to the job that it serves, and what it is given."""

import re
import time
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, Self

import numpy as np

from gongdan.bundle import Bundle
from gongdan.methods.reuse import Result, Reuse
from gongdan.methods.settings import settled
from gongdan.text.folding import tidy_all

if TYPE_CHECKING:
    from gongdan.methods.bm25.index import Bm25
    from gongdan.methods.linear.tuning import Tuned
    from gongdan.methods.ranking import Ranking

NEVER = -1  # the fold of a row that is never held out


@dataclass(frozen=True)
class Options:
    seed: int = 0
    encoder: str | Path | None = None
    time_budget: float | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    reuse: Reuse | None = None
    method: str = ""
    started: float = field(default_factory=time.monotonic)

    def for_method(self, method: str, defaults: Mapping[str, Mapping[str, Any]]) -> Self:
        settings = settled(method, defaults.get(method, {}), self.settings)
        return replace(self, method=method, settings=settings)

    def once(self, key: Hashable, work: Callable[[], Result]) -> Result:
        return self.reuse.once(key, work) if self.reuse else work()

    @property
    def halfway(self) -> float:
        return (self.started + self.deadline) / 2

    @property
    def deadline(self) -> float:
        return self.started + (self.time_budget or float("inf"))


@dataclass(frozen=True)
class Examples:
    """Labelled texts. `folds` says in which round each row is held out."""

    texts: list[str]
    targets: np.ndarray
    classes: list[tuple[str, ...]]
    folds: np.ndarray
    groups: np.ndarray  # equal for repeats of one text

    def telling_names(self) -> dict[int, str]:
        """The class names that are Chinese words, and so an example of their class."""
        names = (" ".join(path) for path in self.classes)
        return {n: name for n, name in enumerate(names) if re.search("[一-鿿]{2}", name)}


@dataclass(frozen=True)
class HeldOut:
    """Class scores of `rows`, from models that did not train on them."""

    rows: np.ndarray
    scores: np.ndarray
    chosen: dict[str, Any]
    trained_on: np.ndarray | None = None  # the final model's rows, when not all


class Split(NamedTuple):
    train: np.ndarray
    test: np.ndarray


@dataclass(frozen=True)
class Pairs:
    """Labelled pairs. `questions` numbers each side's texts, repeats alike."""

    firsts: list[str]
    seconds: list[str]
    same: np.ndarray
    questions: np.ndarray
    splits: list[Split]

    def subset(self, rows: np.ndarray) -> "Pairs":
        firsts, seconds = ([side[row] for row in rows] for side in (self.firsts, self.seconds))
        return Pairs(firsts, seconds, self.same[rows], self.questions[:, rows], [])

    def holding_out(self, test: np.ndarray) -> Split:
        """Training keeps only the pairs that have no question of the test pairs."""
        touched = np.isin(self.questions, self.questions[:, test]).any(axis=0)
        return Split(np.flatnonzero(~touched), test)

    def graph(self, rows: np.ndarray) -> Any:
        """Questions as nodes, linked by the pairs in the mask `rows`."""
        from scipy.sparse import csr_array

        size, ends = self.questions.max() + 1, self.questions[:, rows].astype(np.int32)
        links = csr_array((np.ones(rows.sum()), tuple(ends)), (size, size))
        return links + links.T

    def meanings(self) -> np.ndarray:
        """Like `questions`, with one number for all those that the labels call the same."""
        from scipy.sparse.csgraph import connected_components

        return connected_components(self.graph(self.same == 1))[1][self.questions]


def shorter_first(firsts: Sequence[str], seconds: Sequence[str]) -> list[list[str]]:
    """Folded pairs, so that the order in which the texts were given cannot matter."""
    return [
        sorted(pair, key=lambda text: (len(text), text))
        for pair in zip(tidy_all(firsts), tidy_all(seconds), strict=True)
    ]


def two_sided(margins: np.ndarray) -> np.ndarray:
    """Scores for "different" and "same", so that a pair is classified like any text."""
    return np.column_stack([-margins, margins]) / 2


class Saved(Protocol):
    def save(self, bundle: Bundle) -> None: ...

    @classmethod
    def load(cls, bundle: Bundle) -> Self: ...


class Refiner(Saved, Protocol):
    """A classification method other than `fast`. It may start from the linear model's scores."""

    @classmethod
    def check(cls, options: Options) -> None:
        """Fail at once if training could not finish."""

    @classmethod
    def fit(
        cls, examples: Examples, linear: "Tuned", options: Options
    ) -> tuple[Self | None, HeldOut]:
        """None when the linear model alone is as good."""

    def refine(self, texts: list[str], linear_scores: np.ndarray) -> np.ndarray: ...


class PairMethod(Saved, Protocol):
    """A matching method."""

    @classmethod
    def check(cls, options: Options) -> None:
        """Fail at once if training could not finish."""

    @classmethod
    def fit(cls, pairs: Pairs, options: Options) -> tuple[Self, HeldOut]: ...

    def scores(self, firsts: Sequence[str], seconds: Sequence[str]) -> np.ndarray:
        """As `two_sided` gives them."""


@dataclass(frozen=True)
class Corpus:
    """A case base as a retriever sees it. `gathered` has one entry a segment."""

    lexical: "Bm25"
    gathered: Sequence[Any]
    allowed: np.ndarray
    ties: np.ndarray


class Retriever(Saved, Protocol):
    """A search method other than `fast`."""

    def encode(self, texts: Sequence[str]) -> list[bytes]:
        """What to store with each case."""

    def gather(self, codes: Sequence[bytes]) -> Any:
        """A segment's codes, ready to search. A removed case's code is empty."""

    def search(self, corpus: Corpus, texts: Sequence[str], k: int) -> "Ranking": ...

    def explain(self, query: str, text: str) -> dict[str, Any]: ...
