"""Finding the rows of a labelled table that deserve a second look."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from gongdan.classify.examples import NEVER
from gongdan.classify.fast.cross_validation import fit_linear
from gongdan.classify.near_repeats import exact_groups
from gongdan.classify.preparing import Prepared, prepare
from gongdan.classify.summary import THIN_CLASS_ROWS
from gongdan.classify.trust import FEWEST_TO_MEASURE
from gongdan.learning.calibration import fit_inverse_temperature, softmax
from gongdan.learning.training_options import Options
from gongdan.messages import Message
from gongdan.text.folding import bare_forms

log = logging.getLogger(__name__)

WRONG_LABEL, CONFLICT, THIN_CLASS = PROBLEMS = ("wrong_label", "conflict", "thin_class")
_SUGGESTED_AT_LEAST = 0.7
_GIVEN_AT_MOST = 0.05


@dataclass(frozen=True)
class Finding:
    """One row's problem. Like `reason`, `detail` is the same in every language."""

    row: int  # from 0
    problem: str
    suggested: str
    confidence: float | None
    detail: str


def find_problems(texts: Iterable[Any], labels: Iterable[Any], seed: int = 0) -> list[Finding]:
    """Likely wrong labels, the most suspect first; then conflicts; then thin classes."""
    data = prepare(texts, labels, None, seed)
    return [*_wrong_labels(data, seed), *_conflicts(data), *_thin_classes(data)]


def _wrong_labels(data: Prepared, seed: int) -> Iterator[Finding]:
    """Each row is judged by a model that saw neither it nor a repeat of it."""
    linear = fit_linear(data.examples, Options(seed))
    held, all_targets = linear.held_out, data.examples.targets
    if len(held.rows) < FEWEST_TO_MEASURE:
        return
    if len(held.rows) < np.count_nonzero(data.examples.folds != NEVER):
        log.warning(Message("classify.partly_audited", rows=len(held.rows)))
    targets = all_targets[held.rows]
    probabilities = softmax(
        held.scores, fit_inverse_temperature(held.scores, targets, linear.ceiling)
    )
    given, best = probabilities[np.arange(len(targets)), targets], probabilities.max(axis=1)
    # A thin class loses every comparison, which says nothing about its labels.
    learnable = np.bincount(all_targets)[targets] >= THIN_CLASS_ROWS
    suspect = np.flatnonzero(learnable & (best >= _SUGGESTED_AT_LEAST) & (given <= _GIVEN_AT_MOST))
    suspect = suspect[np.argsort(given[suspect] / best[suspect], kind="stable")]
    rows, suggested = held.rows[suspect], probabilities[suspect].argmax(axis=1)
    phrases = linear.model.phrases([data.examples.texts[row] for row in rows], suggested)
    for row, number, chance, own in zip(rows, suggested, best[suspect], phrases, strict=True):
        name, confidence = data.categories.names[number], round(float(chance), 4)
        yield Finding(data.rows[row], WRONG_LABEL, name, confidence, "; ".join(own))


def _conflicts(data: Prepared) -> Iterator[Finding]:
    members = defaultdict(list)
    for row, group in enumerate(exact_groups(bare_forms(data.examples.texts)).tolist()):
        members[group].append(row)
    for rows in members.values():
        counts = Counter(data.categories.names[data.examples.targets[row]] for row in rows)
        if len(counts) > 1:
            (usual, most), (_, next_most), *_ = ranked = counts.most_common()
            detail = "; ".join(f"{name} ×{count}" for name, count in ranked)
            for row in rows:
                yield Finding(data.rows[row], CONFLICT, usual * (most > next_most), None, detail)


def _thin_classes(data: Prepared) -> Iterator[Finding]:
    targets = data.examples.targets
    sizes = np.bincount(targets)[targets]
    for row in sorted(np.flatnonzero(sizes < THIN_CLASS_ROWS), key=targets.__getitem__):
        detail = f"{data.categories.names[targets[row]]} has only {sizes[row]} row(s)"
        yield Finding(data.rows[row], THIN_CLASS, "", None, detail)
