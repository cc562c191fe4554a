"""Scoring a classifier on labelled texts."""

import logging
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from gongdan.classify.labels import Categories, Path, as_paths, name_of, some
from gongdan.errors import InputError
from gongdan.learning.metrics import Scores, score_labels
from gongdan.messages import Message
from gongdan.report.evaluation import Evaluation
from gongdan.text.identity import fingerprints

if TYPE_CHECKING:
    from gongdan.classify.classifier import Classifier

log = logging.getLogger(__name__)


def evaluate(classifier: "Classifier", texts: list[str], labels: Iterable[Any]) -> Evaluation:
    """The classifier's answers for the rows that have a label, beside those labels."""
    paths, known = as_paths(labels), classifier.categories_
    if len(paths) != len(texts):
        raise InputError("classify.unequal_labels", texts=len(texts), labels=len(paths))
    labelled = [(text, path) for text, path in zip(texts, paths, strict=True) if path]
    if not labelled:
        raise InputError("classify.nothing_to_score")
    if len(labelled) < len(texts):
        log.info(Message("training.unlabelled_skipped", rows=len(texts) - len(labelled)))
    truth = spelled_like(known, [path for _, path in labelled])

    decisions, seen = classifier.classify([text for text, _ in labelled]), classifier.trained_on_
    predicted = [known.paths[number] for number in decisions.numbers]
    return Evaluation(
        decisions.texts,
        [name_of(path) for path in truth],
        [name_of(path) for path in predicted],
        decisions.confidence,
        ~decisions.needs_review,
        level_scores(truth, predicted, classifier.rules_.label_columns),
        None if seen is None else int(np.isin(fingerprints(decisions.texts), seen).sum()),
    )


def level_scores(truth: list[Path], predicted: list[Path], names: list[str]) -> dict[str, Scores]:
    """The scores down to each level, under its column's name. None for a single level."""
    depth = len(predicted[0])
    return {
        name: score_labels(
            [name_of(path[:level]) for path in truth], [name_of(path[:level]) for path in predicted]
        )
        for level, name in enumerate(names or [f"level {n + 1}" for n in range(depth)], 1)
        if depth > 1
    }


def spelled_like(known: Categories, paths: list[Path]) -> list[Path]:
    """The labels in the spelling that training used."""
    if paths and len(paths[0]) not in (1, known.depth):
        raise InputError("classify.other_depth", known=known.depth, given=len(paths[0]))
    truth, exact = known.respelled(paths), set(known.paths)
    if unseen := sorted({name_of(path) for path in truth if path not in exact}):
        if not exact.intersection(truth):
            raise InputError("classify.no_label_known", given=unseen[:3], known=known.names[:3])
        log.warning(Message("classify.unseen_labels", names=some(unseen, 10)))
    return truth
