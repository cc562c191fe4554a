from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from gongdan.cli import options
from gongdan.cli.output import percent, show
from gongdan.report.language import Language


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
    from gongdan.classify import evaluation
    from gongdan.classify.router import KIND, Router
    from gongdan.classify.sheets import read_tickets
    from gongdan.match.judge import Judge
    from gongdan.match.sheets import PairColumns
    from gongdan.report.page import check_page
    from gongdan.tables.reader import read_table

    if report:
        check_page(report, table, model)
    if kind_of(model) == KIND:
        router = Router.load(model)
        wanted = (text or router.settings.text_columns) + (label or router.settings.label_columns)
        source = read_table(table, sheet=sheet, encoding=encoding, wanted=wanted)
        tickets = read_tickets(source, text, label, router)
        result = evaluation.evaluate(router, tickets.texts, tickets.labels)
    else:
        judge = Judge.load(model)
        source = read_table(table, sheet=sheet, encoding=encoding, wanted=(text1, text2))
        columns = PairColumns.of(source, text1, text2, judge.settings.columns)
        firsts, seconds, answers, _ = columns.labelled(
            label[0] if label else None, judge.settings.columns
        )
        result = judge.evaluate(firsts, seconds, answers)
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
