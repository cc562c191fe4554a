from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from typer import Option, Typer

from gongdan.cli import options
from gongdan.cli.output import show
from gongdan.cli.words import assignments, review_words
from gongdan.learning.registry import CLASSIFIERS

app = Typer()


@app.command()
def train(
    table: options.TableFile,
    output: options.OutputModel,
    text: options.Texts = None,
    label: options.Labels = None,
    method: Annotated[str | None, Option(help=f"{', '.join(CLASSIFIERS)}.")] = None,
    precision: Annotated[float | None, Option()] = None,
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
    from gongdan.classify.corrections import corrections_beside
    from gongdan.classify.describing import describe_training
    from gongdan.classify.retraining import train_classifier
    from gongdan.classify.ticket_tables import read_history
    from gongdan.files import protect_inputs
    from gongdan.tables.reader import read_table

    protect_inputs(output, table, corrections)
    check_replaceable(output, KIND)
    earlier = Classifier.load(output) if (output / MANIFEST).exists() else None
    source = read_table(table, sheet=sheet, encoding=encoding, wanted=(text or []) + (label or []))
    history = read_history(source, text, label, date, earlier)
    if not corrections and corrections_beside(output).exists():
        corrections = str(corrections_beside(output))
    classifier = train_classifier(
        history,
        _corrections(corrections) if corrections else [],
        earlier=earlier,
        against=Classifier.load(against) if against else None,
        method=method,
        precision=precision,
        always_review=None if always_review is None else review_words(always_review),
        encoder=encoder,
        time_budget=time_budget,
        settings=assignments(settings) or None,
        seed=seed,
    )
    classifier.save(output)
    result = asdict(classifier.summary_) | {"threshold": classifier.rules_.threshold}
    lines = [line.say(terminal=True) for line in describe_training(classifier)]
    show(as_json, result, [*lines, f"Saved the model in {output}"])


def _corrections(base: str) -> list[tuple[str, dict[str, Any]]]:
    from gongdan.desk.feedback import Feedback
    from gongdan.store.database import Database
    from gongdan.store.journal import CORRECTION

    with closing(Database(base)) as database:
        return [(note.time, note.value) for note in Feedback(database).notes(CORRECTION)]
