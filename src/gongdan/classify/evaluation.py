"""Scoring a classifier on labelled texts."""

import logging
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from gongdan.classify.labels import Categories, Path, as_paths, name_of
from gongdan.errors import InputError
from gongdan.learning.metrics import score_labels
from gongdan.report.evaluation import Evaluation
from gongdan.tables.cells import plain

if TYPE_CHECKING:
    from gongdan.classify.classifier import Classifier

log = logging.getLogger(__name__)


def evaluate(classifier: "Classifier", texts: list[str], labels: Iterable[Any]) -> Evaluation:
    paths, known = as_paths(labels), classifier.categories_
    if len(paths) != len(texts):
        raise InputError(f"There are {len(texts)} texts and {len(paths)} labels.")
    labelled = [(text, path) for text, path in zip(texts, paths, strict=True) if path]
    if not labelled:
        raise InputError("No row has a label, so there is nothing to score against.")
    if len(labelled) < len(texts):
        log.info("Skipped %d rows without a label", len(texts) - len(labelled))
    truth = spelled_like(known, [path for _, path in labelled])

    decisions = classifier.classify([text for text, _ in labelled])
    predicted = [known.paths[number] for number in decisions.numbers]
    level_names = classifier.rules_.label_columns or [f"level {n + 1}" for n in range(known.depth)]
    levels = {
        name: score_labels(
            [name_of(path[:depth]) for path in truth], [name_of(path[:depth]) for path in predicted]
        )
        for depth, name in enumerate(level_names if known.depth > 1 else [], 1)
    }
    return Evaluation(
        decisions.texts,
        [name_of(path) for path in truth],
        [name_of(path) for path in predicted],
        decisions.confidence,
        ~decisions.needs_review,
        levels,
    )


def spelled_like(known: Categories, paths: list[Path]) -> list[Path]:
    """The labels in the spelling that training used."""
    if paths and len(paths[0]) not in (1, known.depth):
        raise InputError(
            f"The model has {known.depth} level(s) of categories and these labels have "
            f"{len(paths[0])}. Give the same label columns as in training."
        )
    spelling = {plain(name): path for name, path in zip(known.names, known.paths, strict=True)}
    exact = set(known.paths)
    truth = [p if p in exact else spelling.get(plain(name_of(p)), p) for p in paths]
    if unseen := sorted({name_of(path) for path in truth if path not in exact}):
        if not exact.intersection(truth):
            raise InputError(
                f"None of these labels ({', '.join(unseen[:3])}) is one that the model knows "
                f"({', '.join(known.names[:3])}). Check the label columns."
            )
        log.warning("Labels that the model never saw count as mistakes: %s", ", ".join(unseen[:10]))
    return truth
