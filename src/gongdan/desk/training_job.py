"""The job that trains a desk's next model, from its history and its people's decisions."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gongdan.classify.classifier import Classifier
from gongdan.classify.corrections import Correction, History
from gongdan.classify.labels import name_of
from gongdan.classify.retraining import train_classifier
from gongdan.desk.category_book import CategoryBook, as_levels
from gongdan.desk.findings import findings_of, reason_to_hold_back
from gongdan.desk.jobs import Report
from gongdan.desk.model_shelf import CLASSIFIER
from gongdan.desk.past_tickets import stored_history
from gongdan.errors import InputError
from gongdan.messages import Language, Message
from gongdan.store.schema import CORRECTION

if TYPE_CHECKING:
    from gongdan.desk.desk import Desk

MADE = "made"  # within the job's folder


def train_model(desk: "Desk", folder: Path, report: Report, **given: Any) -> dict[str, Any]:
    """Leaves the model and its reports in the job's folder, for `Models` to shelve."""
    report(share=0.02, stage=Message("models.stage_gathering"))
    serving = desk.models.serving()
    earlier = desk.classifier if desk.has_classifier else None
    with desk.database.reading() as reader:
        book, history = CategoryBook.read(reader.connection), stored_history(reader.connection)
        decisions = [(note.time, note.value) for note in reader.journal.notes(CORRECTION)]
    history, corrections = _in_force(history, decisions, book)
    taken_over = bool(serving and serving["taken_over"])
    labels = Counter(name_of(label) for label in history.corrected(corrections).labels if label[0])
    if len(labels) < 2:
        raise InputError("models.needs_its_history" if taken_over else "models.too_little")

    def progress(share: float, stage: Message) -> None:
        report(share=share, stage=stage)

    classifier = train_classifier(history, corrections, earlier=earlier, progress=progress, **given)
    report(share=0.95, stage=Message("models.stage_saving"))
    _save(classifier, folder / MADE)
    reason = reason_to_hold_back(classifier, earlier, taken_over) if earlier else None
    findings = findings_of(classifier) | {"sizes": labels, "held_back": reason and reason.as_dict()}
    findings["trained_beside"] = serving and serving["number"]
    return {"findings": findings, "renames_seen": book.last_rename}


def report_name(language: Language) -> str:
    """The file of a model's evaluation report."""
    return f"report-{language}.html"


def _in_force(
    history: History, decisions: Sequence[Correction], book: CategoryBook
) -> tuple[History, list[Correction]]:
    """Without the rows of retired categories, and with labels of one depth and today's names."""
    labels = [*history.labels, *(value["label"] for _, value in decisions)]
    depth = len(next(filter(None, labels), "?"))
    corrections: list[Correction] = []
    for time, value in decisions:
        name = book.current_name(stored := name_of(tuple(value["label"])))
        path = as_levels(value["label"] if name == stored else name, depth)
        if name not in book.retired:
            corrections.append((time, {**value, "label": path}))
    retired = {label for label in set(history.labels) if label and name_of(label) in book.retired}
    rows = [row for row, label in enumerate(history.labels) if label not in retired]
    return replace(
        history,
        texts=[history.texts[row] for row in rows],
        labels=[history.labels[row] or ("",) * depth for row in rows],
        dates=history.dates and [history.dates[row] for row in rows],
    ), corrections


def _save(classifier: Classifier, folder: Path) -> None:
    classifier.save(folder / CLASSIFIER)
    if held := classifier.held_out_:
        for language in Language:
            held.write_report(folder / report_name(language), language)
