from collections.abc import Iterator
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option, Typer

from gongdan.cli import options
from gongdan.cli.output import percent, show
from gongdan.cli.words import assignments, review_words
from gongdan.learning.registry import CLASSIFIERS, FAST

if TYPE_CHECKING:
    from gongdan.classify.classifier import Classifier


app = Typer()


@app.command()
def train(
    table: options.TableFile,
    output: options.OutputModel,
    text: options.Texts = None,
    label: options.Labels = None,
    method: Annotated[str, Option(help=f"{', '.join(CLASSIFIERS)}.")] = FAST,
    precision: options.Precision = 0.95,
    always_review: options.AlwaysReview = None,
    date: Annotated[
        str | None, Option(metavar="COL", help="Validate on the latest rows by this column.")
    ] = None,
    corrections: options.Corrections = None,
    against: Annotated[
        Path | None, Option(metavar="MODEL", help="An earlier model to report beside the new one.")
    ] = None,
    encoder: options.Encoder = None,
    time_budget: options.TimeBudget = None,
    settings: options.Settings = None,
    seed: options.Seed = 0,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Learn the categories of a table of past tickets."""
    from gongdan.bundle import MANIFEST, check_replaceable
    from gongdan.classify.classifier import KIND, Classifier
    from gongdan.classify.corrections import Earlier, History, corrections_beside
    from gongdan.classify.ticket_tables import read_tickets
    from gongdan.files import protect_inputs
    from gongdan.tables.columns import named
    from gongdan.tables.reader import read_table

    protect_inputs(output, table, corrections)
    check_replaceable(output, KIND)
    source = read_table(table, sheet=sheet, encoding=encoding, wanted=(text or []) + (label or []))
    tickets = read_tickets(source, text, label)
    dates = named(source, [date]).times(tickets.records) if date else None
    history = History(tickets.texts, tickets.labels, dates)
    if not corrections and corrections_beside(output).exists():
        corrections = str(corrections_beside(output))
    notes = _corrections(corrections) if corrections else []
    history = history.corrected(notes) if notes else history
    replaced = against or (output if (output / MANIFEST).exists() and notes else None)
    classifier = Classifier(
        method,
        precision=precision,
        always_review=review_words(always_review),
        encoder=encoder,
        time_budget=time_budget,
        settings=assignments(settings),
        seed=seed,
    )
    earlier = Earlier.of(Classifier.load(replaced), tickets.texts) if replaced else None
    classifier.fit(history.texts, history.labels, history.dates, against=earlier)
    classifier.rules_.text_columns = tickets.text_columns
    classifier.rules_.label_columns = tickets.label_columns
    classifier.save(output)
    result = asdict(classifier.summary_) | {"threshold": classifier.rules_.threshold}
    used = [f"Used {len(notes):,} corrections."] if corrections else []
    lines = [*used, *describe(classifier), f"Saved the model in {output}"]
    show(as_json, result | {"corrections": len(notes)}, lines)


def _corrections(base: str) -> list[tuple[str, dict[str, Any]]]:
    from gongdan.desk.feedback import Feedback
    from gongdan.store.database import Database
    from gongdan.store.journal import CORRECTION

    with closing(Database(base)) as database:
        return [(note.time, note.value) for note in Feedback(database).notes(CORRECTION)]


def describe(classifier: "Classifier") -> Iterator[str]:
    summary, settings = classifier.summary_, classifier.rules_
    yield f"Trained {classifier.method} on {summary.rows:,} rows in {summary.classes} classes."
    if summary.unlabelled_rows:
        yield f"Skipped {summary.unlabelled_rows:,} rows without a label."
    if summary.empty_rows:
        yield f"Skipped {summary.empty_rows:,} rows without a text."
    if summary.accuracy is not None:
        yield (
            f"On {summary.validation_rows:,} held-out rows ({summary.validation}): "
            f"accuracy {percent(summary.accuracy)}, macro-F1 {percent(summary.macro_f1)}."
        )
    for name, accuracy in zip(settings.label_columns, summary.level_accuracy, strict=False):
        yield f"  {name}: accuracy {percent(accuracy)}"
    if settings.threshold is not None:
        yield (
            f"About {summary.routed_share:.0%} of tickets will be routed unseen, at a precision of "
            f"{percent(summary.routed_precision)} (confidence {settings.threshold:.3f} or more)."
        )
    if (against := summary.against_earlier) and against["rows"]:
        yield f"On {against['rows']:,} held-out rows that neither model trained on:"
        for name in ("old", "new"):
            yield "  {}: accuracy {accuracy:.1%}, macro-F1 {macro_f1:.1%}".format(
                name, **against[name]
            )
    elif against:
        yield "The old model has trained on every held-out row, so the two cannot be compared."
    yield from (f"Note: {note}" for note in summary.notes)
