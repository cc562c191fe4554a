from pathlib import Path
from typing import Annotated, Any

from typer import Option, Typer

from gongdan.cli import options
from gongdan.cli.output import as_table, show
from gongdan.cli.words import assignments, split_words
from gongdan.errors import InputError
from gongdan.messages import Language

app = Typer()


@app.command()
def compare(
    table: options.TableFile,
    output: Annotated[Path, Option("--output", "-o", help="An .html report, or a table.")],
    test: options.TestTable = None,
    methods: Annotated[str | None, Option(metavar="A,B", help="Methods, by name.")] = None,
    folds: Annotated[int | None, Option(min=2, max=100, help="Cross-validate.")] = None,
    text: options.Texts = None,
    label: options.Labels = None,
    text1: options.Text1 = None,
    text2: options.Text2 = None,
    category: options.Category = None,
    settings: options.Settings = None,
    encoder: options.Encoder = None,
    time_budget: options.TimeBudget = None,
    language: options.ReportLanguage = Language.CHINESE,
    seed: options.Seed = 0,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Train and test several methods on the same splits of tickets or of pairs."""
    from gongdan.learning.options import Options
    from gongdan.report.comparison import check_report, write_report
    from gongdan.studies.runs import entries_for, run_all, work_folder
    from gongdan.studies.standings import standings
    from gongdan.studies.study_tables import Columns, read_contest

    check_report(output, table, test)
    if test and folds:
        raise InputError("Give either --test or --folds, not both.")
    columns = Columns(text, label, text1, text2, category, sheet, encoding)
    contest = read_contest(table, test, columns, folds, seed)
    # An encoder is downloaded only for a method that was asked for.
    names = (
        split_words(methods.lower()) if methods else [*contest.USUAL, *["accurate"] * bool(encoder)]
    )
    entries, work = entries_for(contest, names, assignments(settings), seed), work_folder(output)
    result = standings(
        contest, run_all(contest, entries, Options(seed, encoder, time_budget), work)
    )
    if not result["methods"]:
        raise InputError(f"No method finished. {next(iter(result['failed'].values()), '')}")
    write_report(output, result, language)
    lines = [
        *as_table([_shown(method) for method in result["methods"]]),
        *(f"{name} failed: {error}" for name, error in result["failed"].items()),
        f"Wrote {output}. Results and models are kept in {work}.",
    ]
    show(as_json, result, lines)


def _shown(method: dict[str, Any]) -> dict[str, str]:
    low, high = method["intervals"]["macro_f1"]
    return {
        "method": method["method"],
        **{name: f"{method[name]:.1%}" for name in ("accuracy", "precision", "recall")},
        "macro-F1": f"{method['macro_f1']:.1%} ({low:.1%} to {high:.1%})",
        "training": f"{method['training_seconds']:,.0f} s",
        "a second": f"{method['texts_a_second']:,.0f}",
        "size": f"{method['model_bytes'] / 1e6:,.1f} MB",
    }
