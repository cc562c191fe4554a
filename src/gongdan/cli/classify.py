"""The `classify` command."""

from typer import Typer

from gongdan.cli import options
from gongdan.cli.engine import Chosen, EngineName, Workers, started
from gongdan.cli.output import say, show
from gongdan.cli.word_options import review_words

app = Typer()


@app.command(help=say("cli_classify.help"))
def classify(
    model: options.ModelFolder,
    table: options.TableFile,
    output: options.OutputTable,
    text: options.Texts = None,
    always_review: options.AlwaysReview = None,
    engine: Chosen = EngineName.LOCAL,
    workers: Workers = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Add predicted, confidence, needs_review, reason and second to every row of a table."""
    from gongdan.classify.classifier import Classifier
    from gongdan.classify.ticket_tables import route_table
    from gongdan.tables import roles
    from gongdan.tables.columns import choose
    from gongdan.tables.reader import read_table
    from gongdan.tables.writer import check_output

    check_output(output, table, model)
    classifier = Classifier.load(model)
    classifier.always_review = [*classifier.always_review, *review_words(always_review)]
    remembered = classifier.rules_.text_columns
    source = read_table(table, sheet=sheet, encoding=encoding, wanted=text or remembered)
    column = choose(source, roles.TEXT, text, remembered=remembered)
    with started(engine, workers) as running:
        counts = route_table(classifier, column, output, running)
    show(as_json, counts, [say("cli_classify.routed", path=output, **counts)])
