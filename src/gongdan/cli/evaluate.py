from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from typer import Option, Typer

from gongdan.cli import options
from gongdan.cli.output import percent, show
from gongdan.messages import Language

app = Typer()


@app.command()
def evaluate(
    model: options.ModelFolder,
    table: options.TableFile,
    report: Annotated[Path | None, Option(help="An .html report to write.")] = None,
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
    from gongdan.classify.ticket_tables import read_tickets
    from gongdan.match.matcher import Matcher
    from gongdan.match.pair_tables import PairColumns
    from gongdan.report.page import check_page
    from gongdan.tables.reader import read_table

    if report:
        check_page(report, table, model)
    if kind_of(model) == KIND:
        classifier = Classifier.load(model)
        wanted = (text or classifier.rules_.text_columns) + (
            label or classifier.rules_.label_columns
        )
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
    figures = result.figures()
    show(as_json, figures, [*describe(figures), *([f"Wrote {report}"] if report else [])])


def describe(figures: dict[str, Any]) -> Iterator[str]:
    for name, scores in {f"{figures['rows']:,} rows": figures, **figures.get("levels", {})}.items():
        yield f"{name}: accuracy {scores['accuracy']:.1%}, macro-F1 {scores['macro_f1']:.1%}"
    if "routed_share" in figures:
        yield (
            f"Routed unseen: {percent(figures['routed_share'])}; "
            f"their precision: {percent(figures['routed_precision'])}"
        )
