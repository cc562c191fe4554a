"""Checking labelled pairs, and splitting them so that no question is on both sides."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gongdan.errors import InputError
from gongdan.methods.protocols import Pairs
from gongdan.tables.cells import as_text, as_yes_no
from gongdan.text.folding import essences
from gongdan.text.inputs import as_rows, as_texts, is_missing

_FOLDS = 5


def as_sides(pairs: Iterable[Any]) -> tuple[list[str], list[str]]:
    rows = as_rows(pairs)
    if not all(isinstance(row, list | tuple) and len(row) == 2 for row in rows):
        raise InputError("Expected a list of pairs, each of two texts: [(text1, text2), ...].")
    return as_texts([row[0] for row in rows]), as_texts([row[1] for row in rows])


def as_answers(labels: Iterable[Any], row_numbers: Sequence[int] | None = None) -> np.ndarray:
    """1 for same, 0 for different and -1 for no label."""
    answers = []
    for position, label in enumerate(as_rows(labels)):
        answer = -1 if is_missing(label) else as_yes_no(label)
        if answer is None:
            raise InputError(
                f"Row {row_numbers[position] if row_numbers else position + 1} has the label "
                f"'{as_text(label)}', which is neither yes nor no. Use 1/0, true/false or 是/否."
            )
        answers.append(answer)
    return np.array(answers, np.int64)


def labelled_pairs(firsts: list[str], seconds: list[str], answers: np.ndarray, seed: int) -> Pairs:
    """The pairs that have a label and two texts, with their splits."""
    if len(answers) != len(firsts):
        raise InputError(f"There are {len(firsts)} pairs and {len(answers)} labels.")
    number = {"": 0}
    sides = [
        [number.setdefault(text, len(number)) for text in essences(s)] for s in (firsts, seconds)
    ]
    questions = np.array(sides, np.int64).reshape(2, -1)
    usable = np.flatnonzero((answers >= 0) & questions.all(axis=0))
    if len(set(answers[usable])) < 2:
        found = "No row has two texts and a label"
        if len(usable):
            label = "yes" if answers[usable[0]] else "no"
            found = f"Every pair, from the first row to the last, is labelled {label}"
        raise InputError(f"{found}. Training needs both same and different pairs.")
    return with_splits(Pairs(firsts, seconds, answers, questions, []).subset(usable), seed)


def with_splits(pairs: Pairs, seed: int, count: int = _FOLDS) -> Pairs:
    folds = np.array_split(_related_together(pairs, seed), min(count, len(pairs.same)))
    splits = [pairs.holding_out(test) for test in folds]
    return replace(pairs, splits=[split for split in splits if len(split.train)])


def _related_together(pairs: Pairs, seed: int) -> np.ndarray:
    """The pairs in a random order in which those linked by a question stand close together."""
    from scipy.sparse.csgraph import connected_components, reverse_cuthill_mckee

    graph = pairs.graph(np.ones(len(pairs.same), bool))
    count, component = connected_components(graph)
    place = np.argsort(reverse_cuthill_mckee(graph, symmetric_mode=True))
    shuffled = np.random.default_rng(seed).permutation(count)[component[pairs.questions[0]]]
    return np.lexsort((place[pairs.questions].min(axis=0), shuffled))
