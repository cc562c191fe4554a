"""Which answer a question belongs to, judged from the stored wordings nearest to it.

Each answer is a class. Kernel ridge regression on the neighbours alone scores the classes, so
there is no model to train and a new case counts at once. Text that neighbours with different
answers share cancels out, and what tells them apart counts more.
"""

from typing import NamedTuple

import numpy as np

from gongdan.index.ranking import NO_HIT
from gongdan.kernels.compiler import kernel

_RIDGE = 0.4
_CENTRE_SHARE = 0.3  # of the cosine with a class's mean, which steadies the ridge's score
_ENCODER_SHARE = 0.4
EVIDENCE = ("lead", "runner_up", "closest", "covered", "uncovered", "core", "core_lacking")


class TermRows(NamedTuple):
    """Texts as rows of term numbers."""

    numbers: np.ndarray
    starts: np.ndarray
    emphasis: np.ndarray  # beside each number: more where the text repeats the term
    weights: np.ndarray  # by term
    is_unit: np.ndarray  # by term; the others are pairs


class Neighbourhood(NamedTuple):
    """A row a question and a column a neighbour. Texts are given by their rows in `TermRows`."""

    questions: np.ndarray
    texts: np.ndarray  # NO_HIT where a place is unused
    classes: np.ndarray
    class_sizes: np.ndarray  # in the whole base; 0 where the text is an answer, not a wording


class Assessment(NamedTuple):
    """`evidence` is about each question's best class, a column for each of EVIDENCE."""

    class_scores: np.ndarray  # for each neighbour, its class's
    likeness: np.ndarray  # of each neighbour to the question
    best: np.ndarray  # the place of the best class's closest wording
    evidence: np.ndarray


def assess(rows: TermRows, near: Neighbourhood, vectors: np.ndarray | None = None) -> Assessment:
    """Score the classes among each question's neighbours. `vectors` are an encoder's, by text."""
    members = np.column_stack([near.texts, near.questions])
    likeness, unused = _cosines(rows, members), members == NO_HIT
    wording = likeness[:, -1, :-1].copy()
    if vectors is not None:
        for row, own in enumerate(members):
            chosen = vectors[own] * ~unused[row, :, None]
            likeness[row] += _ENCODER_SHARE * chosen @ chosen.T
    between, to_question = likeness[:, :-1, :-1], likeness[:, -1, :-1]
    ridge = _RIDGE * np.eye(between.shape[1], dtype=np.float32)
    shares = np.linalg.solve(between + ridge, to_question[..., None])[..., 0]
    same_class = near.classes[:, :, None] == near.classes[:, None, :]
    by_class = same_class.astype(np.float32)
    sums = by_class @ np.stack([shares, to_question, (between * by_class).sum(axis=2)], axis=2)
    scores = sums[..., 0] + _CENTRE_SHARE * sums[..., 1] / np.sqrt(np.maximum(sums[..., 2], 1e-6))
    scores[unused[:, :-1] | (near.class_sizes == 0)] = -1
    best = np.lexsort((-to_question, -scores))[:, 0]
    each = np.arange(len(best))
    own = same_class[each, best] & ~unused[:, :-1]
    columns = [
        scores[each, best],
        np.where(own, 0, scores).max(axis=1, initial=0),
        (wording * own).max(axis=1),
        *_coverage(rows, near, own, near.class_sizes[each, best]).T,
    ]
    if vectors is not None:
        columns.append(((to_question - wording) * own).max(axis=1) / _ENCODER_SHARE)
    return Assessment(scores, to_question, best, np.column_stack(columns))


@kernel
def _cosines(rows: TermRows, members: np.ndarray) -> np.ndarray:
    """For each row of texts, the cosine of every two."""
    count = members.shape[1]
    cosines = np.zeros((len(members), count, count), np.float32)
    held = np.zeros(len(rows.weights), np.float32)
    for row in range(len(members)):
        table = cosines[row]
        for first in range(count):
            if members[row, first] == NO_HIT:
                continue
            own = _terms(rows, members[row, first])
            for entry, emphasis in enumerate(_emphasis(rows, members[row, first])):
                held[own[entry]] = rows.weights[own[entry]] ** 2 * emphasis
            for second in range(first, -1, -1):
                if members[row, second] != NO_HIT:
                    total = np.float32(0)
                    terms = _terms(rows, members[row, second])
                    theirs = _emphasis(rows, members[row, second])
                    for entry in range(len(terms)):
                        total += held[np.uint32(terms[entry])] * theirs[entry]
                    table[first, second] = total
            for term in own:
                held[term] = 0
        norms = np.sqrt(np.diag(table)) + np.float32(1e-9)
        for first in range(count):
            for second in range(first + 1):
                table[first, second] /= norms[first] * norms[second]
                table[second, first] = table[first, second]
    return cosines


@kernel(inline="always")
def _terms(rows: TermRows, text: int) -> np.ndarray:
    return rows.numbers[rows.starts[text] : rows.starts[text + 1]]


@kernel(inline="always")
def _emphasis(rows: TermRows, text: int) -> np.ndarray:
    return rows.emphasis[rows.starts[text] : rows.starts[text + 1]]


@kernel
def _coverage(
    rows: TermRows, near: Neighbourhood, own: np.ndarray, sizes: np.ndarray
) -> np.ndarray:
    """How much of each question its class has, and how much of what the class's wordings share
    the question has."""
    found = np.zeros((len(own), 4), np.float32)
    holders, asked = np.zeros(len(rows.weights), np.float32), np.zeros(len(rows.weights), np.bool_)
    rarest = rows.weights.max() if len(rows.weights) else 1
    for row in range(len(own)):
        question, texts = _terms(rows, near.questions[row]), near.texts[row][own[row]]
        for text in texts:
            for term in _terms(rows, text):
                holders[term] += 1
        wordings = max(min(int(sizes[row]), own.shape[1] // 2), 1)
        total = covered = core = core_held = lacking = 1e-6
        for term in question:
            asked[term] = True
            total += rows.weights[term] * rows.is_unit[term]
            covered += rows.weights[term] * rows.is_unit[term] * (holders[term] > 0)
        for text in texts:
            for term in _terms(rows, text):
                share = min(float(holders[term] / wordings), 1.0)
                weight = rows.weights[term] * share**3 * rows.is_unit[term]
                core, core_held = core + weight, core_held + weight * asked[term]
                lacking, holders[term] = max(lacking, weight * (not asked[term])), 0
        for term in question:
            asked[term] = False
        found[row, 0], found[row, 1] = covered / total, np.log1p((total - covered) / rarest)
        found[row, 2], found[row, 3] = core_held / core, lacking / rarest
    return found


@kernel
def distinct_terms(numbers: np.ndarray, starts: np.ndarray, terms: int) -> tuple[np.ndarray, ...]:
    """The rows with each term only once, and how often the row had it."""
    kept, new_starts = np.empty_like(numbers), np.zeros_like(starts)
    counts, place, total = np.zeros(len(numbers), np.float32), np.full(terms, -1), 0
    for row in range(len(starts) - 1):
        for number in numbers[starts[row] : starts[row + 1]]:
            if place[number] < new_starts[row]:
                place[number], kept[total] = total, number
                total += 1
            counts[place[number]] += 1
        new_starts[row + 1] = total
    return kept[:total], new_starts, counts[:total]
