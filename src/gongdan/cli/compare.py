"""The `compare` command."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option, Typer

from gongdan.cli import options
from gongdan.cli.output import as_table, say, show
from gongdan.cli.word_options import assignments, split_words
from gongdan.errors import InputError
from gongdan.messages import Language

app = Typer()


@app.command(help=say("cli_study.compare"))
def compare(
    table: options.TableFile,
    output: Annotated[Path, Option("--output", "-o", help=say("cli_study.report"))],
    test: options.TestTable = None,
    methods: Annotated[str | None, Option(metavar="A,B", help=say("cli_study.methods"))] = None,
    folds: Annotated[int | None, Option(min=2, max=100, help=say("cli_study.folds"))] = None,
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
    from gongdan.learning.training_options import Options
    from gongdan.report.comparison import check_report, write_report
    from gongdan.studies.runs import contestants_for, failures, run_all, work_folder
    from gongdan.studies.standings import standings
    from gongdan.studies.study_tables import ReadingChoices, read_contest

    check_report(output, table, test)
    if test and folds:
        raise InputError("cli_study.test_or_folds")
    columns = ReadingChoices(text, label, text1, text2, category, sheet, encoding)
    contest = read_contest(table, test, columns, folds, seed)
    # An encoder is downloaded only for a method that was asked for.
    names = (
        split_words(methods.lower()) if methods else [*contest.USUAL, *["accurate"] * bool(encoder)]
    )
    contestants = contestants_for(contest, names, assignments(settings), seed)
    work = work_folder(output)
    outcomes = run_all(contest, contestants, Options(seed, encoder, time_budget), work)
    result, failed = standings(contest, outcomes), failures(outcomes)
    if not result["methods"]:
        raise InputError("cli_study.none_finished", cause=[*failed.values()][:1])
    write_report(output, result, failed, language)
    lines = [
        *as_table([_shown(method) for method in result["methods"]]),
        *(say("studies.failed", name=name, cause=cause) for name, cause in failed.items()),
        say("cli_study.wrote_comparison", output=output, work=work),
    ]
    show(as_json, result, lines)


def _shown(method: dict[str, Any]) -> dict[str, str]:
    low, high = method["intervals"]["macro_f1"]
    return {
        say("report.method"): method["method"],
        say("report.accuracy"): f"{method['accuracy']:.1%}",
        say("report.precision"): f"{method['precision']:.1%}",
        say("report.recall"): f"{method['recall']:.1%}",
        say("report.macro_f1"): say(
            "cli_study.range", score=method["macro_f1"], low=low, high=high
        ),
        say("report.training_seconds"): f"{method['training_seconds']:,.0f}",
        say("report.rate"): f"{method['texts_a_second']:,.0f}",
        say("report.size_mb"): f"{method['model_bytes'] / 1e6:,.1f}",
    }
