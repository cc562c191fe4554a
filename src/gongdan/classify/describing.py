"""What a classifier's training found, as messages for a person."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from gongdan.messages import Message

if TYPE_CHECKING:
    from gongdan.classify.classifier import Classifier


def describe_training(classifier: "Classifier") -> list[Message]:
    """A line each: the rows used, the scores, what will be routed, the earlier model, notes."""
    notes = (Message("training.note", note=note) for note in classifier.summary_.messages)
    return [*_rows(classifier), *_scores(classifier), *_earlier(classifier), *notes]


def _rows(classifier: "Classifier") -> Iterator[Message]:
    summary = classifier.summary_
    if summary.corrections:
        yield Message("training.corrections", count=summary.corrections)
    code = "training.trained" if summary.rows else "starting.trained_without_labels"
    yield Message(code, method=classifier.method, rows=summary.rows, classes=summary.classes)
    if (pile := summary.chosen.get("pile_rows")) is not None:
        yield Message("starting.pile_used", rows=pile)
    elif summary.unlabelled_rows:
        yield Message("training.unlabelled_skipped", rows=summary.unlabelled_rows)
    if summary.repeated_rows:
        yield Message("training.repeats", rows=summary.repeated_rows)
    if summary.empty_rows:
        yield Message("training.empty_skipped", rows=summary.empty_rows)


def _scores(classifier: "Classifier") -> Iterator[Message]:
    summary, rules = classifier.summary_, classifier.rules_
    if summary.accuracy is not None:
        yield Message(
            "training.on_latest" if summary.validation == "latest" else "training.on_random",
            rows=summary.validation_rows,
            accuracy=summary.accuracy,
            macro_f1=summary.macro_f1,
        )
    for name, accuracy in zip(rules.label_columns, summary.level_accuracy, strict=False):
        yield Message("training.level", name=name, accuracy=accuracy)
    if rules.threshold is not None:
        yield Message(
            "training.routed",
            share=summary.routed_share,
            precision=summary.routed_precision,
            threshold=rules.threshold,
        )
    if bounds := summary.routed_precision_range:
        yield Message("training.range", low=bounds[0], high=bounds[1])


def _earlier(classifier: "Classifier") -> Iterator[Message]:
    if (against := classifier.summary_.against_earlier) and against["rows"]:
        yield Message("training.against", rows=against["rows"])
        yield Message("training.old", **against["old"])
        yield Message("training.new", **against["new"])
    elif against and classifier.summary_.validation_rows:
        yield Message("training.not_comparable")
