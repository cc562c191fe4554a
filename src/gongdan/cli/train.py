"""The `train` command."""

from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from typer import Option, Typer

from gongdan.cli import options
from gongdan.cli.output import say, show
from gongdan.cli.pick import Labelled
from gongdan.cli.word_options import assignments, review_words
from gongdan.learning.registry import CLASSIFIERS, FAST

app = Typer()


def _kept(default: object) -> str:
    return say("cli_train.kept_or", default=default)


@app.command(help=say("cli_train.help"))
def train(
    table: options.TableFile,
    output: options.OutputModel,
    text: options.Texts = None,
    label: options.Labels = None,
    categories: Annotated[
        str | None, Option(metavar="NAMES", help=say("cli_pick.categories"))
    ] = None,
    labelled: Labelled = None,
    method: Annotated[
        str | None, Option(help=f"{', '.join(CLASSIFIERS)}.", show_default=_kept(FAST))
    ] = None,
    precision: Annotated[
        float | None, Option(help=say("cli_options.precision"), show_default=_kept(0.95))
    ] = None,
    always_review: options.AlwaysReview = None,
    emergency_words: Annotated[
        str | None, Option(metavar="FILE|default|off", help=say("cli_train.emergency_words"))
    ] = None,
    date: Annotated[str | None, Option(metavar="COL", help=say("cli_train.date"))] = None,
    corrections: options.Corrections = None,
    against: Annotated[Path | None, Option(metavar="MODEL", help=say("cli_train.against"))] = None,
    encoder: options.Encoder = None,
    time_budget: options.TimeBudget = None,
    settings: options.Settings = None,
    seed: options.Seed = 0,
    fresh: Annotated[bool, Option("--fresh", help=say("cli_train.fresh"))] = False,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Learn the categories of a table of past tickets."""
    from gongdan.classify.category_lists import read_categories
    from gongdan.classify.classifier import Classifier
    from gongdan.classify.corrections import corrections_beside
    from gongdan.classify.danger import read_emergency_words
    from gongdan.classify.describing import describe_training
    from gongdan.classify.retraining import model_to_replace, train_classifier
    from gongdan.classify.ticket_tables import read_history, wanted_columns, with_labelled
    from gongdan.files import protect_inputs
    from gongdan.tables.reader import read_table

    protect_inputs(output, table, corrections, categories, *labelled or [])
    earlier = model_to_replace(output, fresh)
    listed: Any = earlier.categories if earlier else None
    if categories is not None:
        listed = read_categories(categories) if _unless_off(categories) else []
    wanted = wanted_columns(text, label, earlier)
    source = read_table(table, sheet=sheet, encoding=encoding, wanted=wanted)
    if not corrections and corrections_beside(output).exists():
        corrections = str(corrections_beside(output))
    history = read_history(source, text, label, _unless_off(date), earlier, listed)
    classifier = train_classifier(
        with_labelled(history, labelled or [], listed),
        _corrections(corrections) if corrections else [],
        earlier=earlier,
        against=Classifier.load(against) if against else None,
        method=method,
        precision=precision,
        always_review=review_words([w for w in always_review if w != "off"])
        if always_review
        else None,
        emergency_words=None if emergency_words is None else read_emergency_words(emergency_words),
        categories=listed,
        encoder=_unless_off(encoder),
        time_budget=time_budget,
        settings=assignments(settings) or None,
        seed=seed,
    )
    classifier.save(output)
    result = asdict(classifier.summary_) | {"threshold": classifier.rules_.threshold}
    del result["stored_notes"]
    lines = [line.say(terminal=True) for line in describe_training(classifier)]
    show(as_json, result, [*lines, say("cli_train.saved", path=output)])


def _unless_off(value: str | None) -> str | None:
    """Windows PowerShell drops an empty argument, so a word stands for it."""
    return "" if value == "off" else value


def _corrections(base: str) -> list[tuple[str, dict[str, Any]]]:
    from gongdan.desk.feedback import Feedback
    from gongdan.store.database import Database
    from gongdan.store.journal import CORRECTION

    with closing(Database(base)) as database:
        return [(note.time, note.value) for note in Feedback(database).notes(CORRECTION)]
