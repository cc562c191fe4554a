"""Checking labelled pairs, and splitting them so that no question is on both sides."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol, Self

import numpy as np

from gongdan.bundle import Saved
from gongdan.errors import InputError
from gongdan.learning.held_out import FEWEST_TO_VALIDATE, HeldOut, Split, too_few_to_validate
from gongdan.learning.training_options import Options
from gongdan.tables.cells import as_text, as_yes_no
from gongdan.text.folding import bare_forms, tidy_all
from gongdan.text.inputs import as_rows, as_texts, is_missing

_FOLDS = 5
_VALIDATION_PAIRS = (500, 2500)  # a tenth of the pairs, within these bounds where possible


@dataclass(frozen=True)
class Pairs:
    """Labelled pairs. `questions` numbers each side's texts, repeats alike."""

    firsts: list[str]
    seconds: list[str]
    same: np.ndarray
    questions: np.ndarray
    splits: list[Split]

    def subset(self, rows: np.ndarray) -> "Pairs":
        """These rows, with no splits."""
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


def shorter_first(
    firsts: Sequence[str], seconds: Sequence[str], table: np.ndarray | None = None
) -> list[list[str]]:
    """Folded pairs, so that the order in which the texts were given cannot matter."""
    return [
        sorted(pair, key=lambda text: (len(text), text))
        for pair in zip(tidy_all(firsts, table), tidy_all(seconds, table), strict=True)
    ]


class PairMethod(Saved, Protocol):
    """A matching method."""

    @classmethod
    def check(cls, options: Options) -> None:
        """Fail at once if training could not finish."""

    @classmethod
    def fit(cls, pairs: Pairs, options: Options) -> tuple[Self, HeldOut]:
        """The fitted method, and its scores for pairs that it did not train on."""

    def scores(self, firsts: Sequence[str], seconds: Sequence[str]) -> np.ndarray:
        """As `two_sided` gives them."""


def as_sides(pairs: Iterable[Any]) -> tuple[list[str], list[str]]:
    """The first texts and the second texts."""
    rows = as_rows(pairs)
    if not all(isinstance(row, list | tuple) and len(row) == 2 for row in rows):
        raise InputError("match.not_pairs")
    return as_texts([row[0] for row in rows]), as_texts([row[1] for row in rows])


def as_answers(labels: Iterable[Any], row_numbers: Sequence[int] | None = None) -> np.ndarray:
    """1 for same, 0 for different and -1 for no label."""
    answers = []
    for position, label in enumerate(as_rows(labels)):
        answer = -1 if is_missing(label) else as_yes_no(label)
        if answer is None:
            row = row_numbers[position] if row_numbers else position + 1
            raise InputError("match.odd_label", row=row, label=as_text(label))
        answers.append(answer)
    return np.array(answers, np.int64)


def labelled_pairs(firsts: list[str], seconds: list[str], answers: np.ndarray, seed: int) -> Pairs:
    """The pairs that have a label and two texts, with their splits."""
    if len(answers) != len(firsts):
        raise InputError("match.label_count", pairs=len(firsts), labels=len(answers))
    number = {"": 0}
    sides = [
        [number.setdefault(text, len(number)) for text in bare_forms(s)] for s in (firsts, seconds)
    ]
    questions = np.array(sides, np.int64).reshape(2, -1)
    usable = np.flatnonzero((answers >= 0) & questions.all(axis=0))
    if not len(usable):
        raise InputError("match.no_pairs")
    if answers[usable].all():
        raise InputError("match.all_same")
    if not answers[usable].any():
        raise InputError("match.all_different")
    return with_splits(Pairs(firsts, seconds, answers, questions, []).subset(usable), seed)


def with_splits(pairs: Pairs, seed: int, count: int = _FOLDS) -> Pairs:
    """The pairs with folds for cross-validation."""
    folds = np.array_split(_related_together(pairs, seed), min(count, len(pairs.same)))
    splits = [pairs.holding_out(test) for test in folds]
    return replace(pairs, splits=[split for split in splits if len(split.train)])


def pair_split(pairs: Pairs, options: Options) -> Split:
    """The pairs that a method too slow to cross-validate holds out to check itself on."""
    if not pairs.splits or len(pairs.splits[0].test) < FEWEST_TO_VALIDATE:
        raise too_few_to_validate(options.method)
    count = int(np.clip(len(pairs.same) / 10, *_VALIDATION_PAIRS))
    return pairs.holding_out(pairs.splits[0].test[:count])


def _related_together(pairs: Pairs, seed: int) -> np.ndarray:
    """The pairs in a random order in which those linked by a question stand close together."""
    from scipy.sparse.csgraph import connected_components, reverse_cuthill_mckee

    graph = pairs.graph(np.ones(len(pairs.same), bool))
    count, component = connected_components(graph)
    place = np.argsort(reverse_cuthill_mckee(graph, symmetric_mode=True))
    shuffled = np.random.default_rng(seed).permutation(count)[component[pairs.questions[0]]]
    return np.lexsort((place[pairs.questions].min(axis=0), shuffled))
