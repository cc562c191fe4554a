from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from typer import Option

from gongdan.cli import options
from gongdan.cli.output import percent, show
from gongdan.cli.words import review_words

if TYPE_CHECKING:
    from gongdan.classify.router import Router


def train(
    table: options.TableFile,
    output: options.OutputModel,
    text: options.Texts = None,
    label: options.Labels = None,
    method: Annotated[str, Option(help="fast or accurate.")] = "fast",
    precision: options.Precision = 0.95,
    always_review: options.AlwaysReview = None,
    date: Annotated[
        str | None, Option(metavar="COL", help="Validate on the latest rows by this column.")
    ] = None,
    encoder: options.Encoder = None,
    time_budget: options.TimeBudget = None,
    seed: options.Seed = 0,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Learn the categories of a table of past tickets."""
    from gongdan.bundle import check_replaceable
    from gongdan.classify import training
    from gongdan.classify.router import KIND
    from gongdan.classify.sheets import read_tickets
    from gongdan.files import protect_inputs
    from gongdan.methods.protocols import Options
    from gongdan.tables.columns import named
    from gongdan.tables.reader import read_table

    protect_inputs(output, table)
    check_replaceable(output, KIND)
    source = read_table(table, sheet=sheet, encoding=encoding, wanted=(text or []) + (label or []))
    tickets = read_tickets(source, text, label)
    router = training.train(
        tickets.texts,
        tickets.labels,
        named(source, [date]).times(tickets.records) if date else None,
        method,
        precision,
        review_words(always_review),
        Options(seed, encoder, time_budget),
    )
    router.settings.text_columns = tickets.text_columns
    router.settings.label_columns = tickets.label_columns
    router.save(output)
    result = asdict(router.summary) | {"threshold": router.settings.threshold}
    show(as_json, result, [*describe(router), f"Saved the model in {output}"])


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
    yield from (f"Note: {note}" for note in summary.notes)
