"""The `evaluate` command."""

from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from gongdan.cli import options
from gongdan.cli.output import say, show
from gongdan.messages import Language

app = Typer()


@app.command(help=say("cli_classify.evaluate"))
def evaluate(
    model: options.ModelFolder,
    table: options.TableFile,
    report: Annotated[Path | None, Option(help=say("cli_classify.report"))] = None,
    language: options.ReportLanguage = Language.CHINESE,
    text: options.Texts = None,
    label: options.Labels = None,
    text1: options.Text1 = None,
    text2: options.Text2 = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Score a classifier or a matcher on a labelled table."""
    from gongdan.bundle import kind_of
    from gongdan.classify.classifier import KIND, Classifier
    from gongdan.classify.ticket_tables import read_tickets, wanted_columns
    from gongdan.match.matcher import Matcher
    from gongdan.match.pair_tables import PairColumns
    from gongdan.report.page import check_page
    from gongdan.tables.reader import read_table

    if report:
        check_page(report, table, model)
    if kind_of(model) == KIND:
        classifier = Classifier.load(model)
        wanted = wanted_columns(text, label, classifier)
        source = read_table(table, sheet=sheet, encoding=encoding, wanted=wanted)
        tickets = read_tickets(source, text, label, classifier)
        result = classifier.evaluate(tickets.texts, tickets.labels)
    else:
        matcher = Matcher.load(model)
        source = read_table(table, sheet=sheet, encoding=encoding, wanted=(text1, text2))
        columns = PairColumns.of(source, text1, text2, matcher.columns_)
        firsts, seconds, answers, _ = columns.labelled(
            label[0] if label else None, matcher.columns_
        )
        result = matcher.evaluate(
            list(zip(firsts, seconds, strict=True)), [None if a < 0 else a for a in answers]
        )
    if report:
        result.write_report(report, language)
    lines = [line.say(terminal=True) for line in result.describe()]
    written = [say("cli_classify.wrote", path=report)] if report else []
    show(as_json, result.figures(), [*lines, *written])
