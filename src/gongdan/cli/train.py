from collections.abc import Iterator
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from gongdan.cli import options
from gongdan.cli.output import percent, show
from gongdan.cli.words import assignments, review_words
from gongdan.methods.names import CLASSIFIERS, FAST

if TYPE_CHECKING:
    from gongdan.classify.router import Router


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
    from gongdan.classify import training
    from gongdan.classify.corrections import Earlier, History, corrections_beside
    from gongdan.classify.router import KIND, Router
    from gongdan.classify.sheets import read_tickets
    from gongdan.files import protect_inputs
    from gongdan.methods.protocols import Options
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
    router = training.train(
        history.texts,
        history.labels,
        history.dates,
        method,
        precision,
        review_words(always_review),
        Options(seed, encoder, time_budget, assignments(settings)),
        Earlier.of(Router.load(replaced), tickets.texts) if replaced else None,
    )
    router.settings.text_columns = tickets.text_columns
    router.settings.label_columns = tickets.label_columns
    router.save(output)
    result = asdict(router.summary) | {"threshold": router.settings.threshold}
    used = [f"Used {len(notes):,} corrections."] if corrections else []
    lines = [*used, *describe(router), f"Saved the model in {output}"]
    show(as_json, result | {"corrections": len(notes)}, lines)


def _corrections(base: str) -> list[tuple[str, dict[str, Any]]]:
    from gongdan.cases.feedback import CORRECTION, Feedback
    from gongdan.store.database import Database

    with closing(Database(base)) as database:
        return [(note.time, note.value) for note in Feedback(database).notes(CORRECTION)]


def describe(router: "Router") -> Iterator[str]:
    summary, settings = router.summary, router.settings
    yield f"Trained {settings.method} on {summary.rows:,} rows in {summary.classes} classes."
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
