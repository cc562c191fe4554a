"""Training from a desk's history and corrections, in the place of an earlier model."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from gongdan.bundle import MANIFEST, check_replaceable
from gongdan.classify.classifier import KIND, Classifier
from gongdan.classify.corrections import Correction, Earlier, History
from gongdan.classify.danger import shipped_emergency_words
from gongdan.errors import StorageError
from gongdan.learning.registry import FAST
from gongdan.learning.training_options import Progress
from gongdan.messages import Message

log = logging.getLogger(__name__)


def train_classifier(
    history: History,
    corrections: Sequence[Correction] = (),
    *,
    earlier: Classifier | None = None,
    against: Classifier | None = None,
    progress: Progress | None = None,
    **given: Any,
) -> Classifier:
    """A classifier fitted to the corrected history, with its columns, ready to save.

    `given` are parameters of `Classifier`. One that is left out or None is taken from `earlier`.
    The new model is scored beside `against`, or else beside `earlier`.

    >>> model = train_classifier(history, earlier=Classifier.load("model"))  # doctest: +SKIP
    """
    classifier = Classifier(**_inherited(earlier, given))
    if earlier:
        log.info(
            Message(
                "training.keeping",
                method=classifier.method,
                precision=classifier.precision,
                words=len(classifier.danger_words),
            )
        )
    corrected = history.corrected(corrections) if corrections else history
    rival = against or earlier
    classifier.fit(
        corrected.texts,
        corrected.labels,
        corrected.dates,
        drawn=corrected.drawn,
        against=Earlier.of(rival, history.texts) if rival else None,
        progress=progress,
    )
    rules, before = classifier.rules_, earlier.rules_ if earlier else classifier.rules_
    rules.text_columns = list(history.text_columns or before.text_columns)
    labels = history.label_columns or before.label_columns
    rules.label_columns = list(labels) if len(labels) == classifier.categories_.depth else []
    rules.date_column = history.date_column
    classifier.summary_ = replace(classifier.summary_, corrections=len(corrections))
    return classifier


def model_to_replace(folder: Path, fresh: bool = False) -> Classifier | None:
    """The classifier in a folder that training is about to write, unless the start is `fresh`."""
    check_replaceable(folder, KIND)
    if fresh or not (folder / MANIFEST).exists():
        return None
    try:
        return Classifier.load(folder)
    except StorageError as error:
        raise StorageError("training.settings_lost", cause=error.message) from error


def _inherited(earlier: Classifier | None, given: dict[str, Any]) -> dict[str, Any]:
    new = {name: value for name, value in given.items() if value is not None}
    kept = earlier.get_params() if earlier else {}
    if earlier and new.get("method", earlier.method) != earlier.method:
        # One method's settings mean nothing to another, and `fast` alone downloads nothing.
        kept |= {"settings": None} | ({"encoder": None} if new["method"] == FAST else {})
    if new.get("settings"):
        new["settings"] = {**(kept.get("settings") or {}), **new["settings"]}
    if tuple(new.get("emergency_words", ())) == shipped_emergency_words():
        new["emergency_words"] = None  # so it follows the list of later releases
    return (
        kept
        | new
        | {name: None for name in ("encoder", "time_budget", "categories") if _is_off(new, name)}
    )


def _is_off(given: dict[str, Any], name: str) -> bool:
    return name in given and not given[name]
