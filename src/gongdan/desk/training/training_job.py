"""The job that trains a desk's next model, from its history and its people's decisions."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from gongdan.classify.classifier import Classifier
from gongdan.classify.retraining import train_classifier
from gongdan.desk.jobs import Report
from gongdan.desk.training.findings import findings_of, reason_to_hold_back, unproven
from gongdan.desk.training.model_shelf import CLASSIFIER
from gongdan.desk.training.training_rows import TrainingRows
from gongdan.errors import InputError
from gongdan.messages import Language, Message

if TYPE_CHECKING:
    from gongdan.desk.desk import Desk

MADE = "made"  # within the job's folder


def train_model(desk: "Desk", folder: Path, report: Report, **given: Any) -> dict[str, Any]:
    """Leaves the model and its reports in the job's folder, for `Models` to shelve."""
    report(share=0.02, stage=Message("models.stage_gathering"))
    serving = desk.models.serving()
    earlier = desk.classifier if desk.has_classifier else None
    with desk.database.reading() as reader:
        rows = TrainingRows.read(reader)
    taken_over = bool(serving and serving["taken_over"])
    if len(rows.categories) < 2 if rows.has_pile else len(rows.sizes) < 2:
        raise InputError("models.needs_its_history" if taken_over else "models.too_little")
    given["categories"] = rows.categories if rows.has_pile else ()

    def progress(share: float, stage: Message) -> None:
        report(share=share, stage=stage)

    classifier = train_classifier(
        rows.history, rows.corrections, earlier=earlier, progress=progress, **given
    )
    classifier.rules_.on_trial = unproven(classifier, rows.guessed)
    report(share=0.95, stage=Message("models.stage_saving"))
    _save(classifier, folder / MADE)
    reason = reason_to_hold_back(classifier, earlier, taken_over) if earlier else None
    findings = findings_of(classifier) | {
        "sizes": rows.sizes,
        "held_back": reason and reason.as_dict(),
    }
    findings["trained_beside"] = serving and serving["number"]
    return {"findings": findings, "renames_seen": rows.book.last_rename}


def report_name(language: Language) -> str:
    """The file of a model's evaluation report."""
    return f"report-{language}.html"


def _save(classifier: Classifier, folder: Path) -> None:
    classifier.save(folder / CLASSIFIER)
    if held := classifier.held_out_:
        for language in Language:
            held.write_report(folder / report_name(language), language)
