"""The `study` commands, one for each of the papers' experiments."""

import re
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from gongdan.cli import options
from gongdan.cli.output import as_table, say, show
from gongdan.cli.word_options import assignments, split_words
from gongdan.errors import InputError
from gongdan.messages import Language

app = Typer(help=say("cli_study.study"), no_args_is_help=True)

AlsoTable = Annotated[Path | None, Option("--output", "-o", help=say("cli_study.also_table"))]
Runs = Annotated[int, Option(min=1, help=say("cli_study.runs"))]


@app.command(help=say("cli_study.fused_similarity"))
def fused_similarity(
    table: Annotated[Path, Argument(help=say("cli_study.pairs_or_cases"))],
    test: options.TestTable = None,
    queries: Annotated[Path | None, Option(help=say("cli_study.queries"))] = None,
    output: AlsoTable = None,
    seed: options.Seed = 0,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Word measures, part of speech and word order, on pairs or on a search set."""
    from gongdan.studies import fused_similarity as study
    from gongdan.studies.study_tables import ReadingChoices, read_search_set

    _check(output, table, test, queries)
    columns = ReadingChoices(sheet=sheet, encoding=encoding)
    if queries:
        return _finish(
            [*study.on_search(read_search_set(table, queries, columns), seed)], output, as_json
        )
    pairs = columns.pairs(table).usable(seed)[0]
    if test:
        sides = [pairs, columns.pairs(test).usable(seed)[0]]
    elif pairs.splits:
        sides = [pairs.subset(rows) for rows in pairs.splits[0]]
    else:
        raise InputError("cli_study.too_few_pairs", table=table)
    return _finish([*study.on_pairs(sides[0], sides[1], seed)], output, as_json)


@app.command(help=say("cli_study.optimisers"))
def optimisers(
    output: Annotated[Path | None, Option("--output", "-o", help=say("cli_study.curves"))] = None,
    runs: Runs = 100,
    iterations: Annotated[int, Option(min=1, max=100_000, help=say("cli_study.iterations"))] = 300,
    language: options.ReportLanguage = Language.CHINESE,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Lévy-CSSA, sparrow search, GA, DE and random search on classic functions."""
    from gongdan.report.convergence import write_convergence
    from gongdan.report.page import is_page
    from gongdan.studies.optimisers import trials

    page, table = (output, None) if output and is_page(output) else (None, output)
    _check(table)
    rows = list(trials(runs, iterations, seed))
    if page:
        write_convergence(page, rows, runs, language)
    _finish([{k: v for k, v in row.items() if k != "curve"} for row in rows], table, as_json)


@app.command(help=say("cli_study.levy_elm"))
def levy_elm(
    table: options.TableFile,
    test: options.TestTable = None,
    output: AlsoTable = None,
    runs: Runs = 5,
    text: options.Texts = None,
    label: options.Labels = None,
    settings: options.Settings = None,
    encoder: options.Encoder = None,
    seed: options.Seed = 0,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Each search on an ELM's weights, with the same encoder and evaluations."""
    from gongdan.learning.training_options import Options
    from gongdan.studies.levy_elm import searches
    from gongdan.studies.study_tables import ReadingChoices

    _check(output, table, test)
    contest = ReadingChoices(text, label, sheet=sheet, encoding=encoding).ticket_contest(
        table, test, None, seed
    )
    chosen = Options(seed, encoder, settings=assignments(settings))
    _finish([*searches(contest, chosen, runs)], output, as_json)


@app.command(help=say("cli_study.dense_bigru"))
def dense_bigru(
    pairs: options.PairsFile,
    test: options.TestTable = None,
    output: AlsoTable = None,
    tables: Annotated[
        str, Option(metavar="A,B", help=say("cli_study.tables"))
    ] = "seeds,probe,inputs,variants,layers,masking",
    text1: options.Text1 = None,
    text2: options.Text2 = None,
    label: options.SameLabel = None,
    settings: options.Settings = None,
    encoder: options.Encoder = None,
    seed: options.Seed = 0,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Input vectors, ablations and depth. With -o, a stopped run resumes."""
    import tempfile

    from gongdan.learning.training_options import Options
    from gongdan.studies import dense_bigru as study
    from gongdan.studies.runs import work_folder
    from gongdan.studies.study_tables import ReadingChoices

    _check(output, pairs, test)
    columns = ReadingChoices(None, [label] if label else None, text1, text2, None, sheet, encoding)
    contest = columns.pair_contest(pairs, test, None, seed)
    chosen = Options(seed, encoder, settings=assignments(settings))
    with tempfile.TemporaryDirectory() as scratch:
        work = work_folder(output) if output else Path(scratch)
        rows = list(study.tables(contest, chosen, work, split_words(tables)))
    _finish(rows, output, as_json)


def _check(output: Path | None, *inputs: Path | None) -> None:
    from gongdan.tables.writer import check_output

    if output:
        check_output(output, *inputs)


def _heading(column: str) -> str:
    """The printed name of a column. Files and JSON keep the English one."""
    return say("cli_study.heading_" + re.sub(r"\W", "_", column.lower()))


def _finish(rows: list[dict[str, Any]], output: Path | None, as_json: bool) -> None:
    from gongdan.tables.writer import write_dicts

    if output:
        write_dicts(output, rows)
    headed = [{_heading(name): value for name, value in row.items()} for row in rows]
    show(as_json, rows, as_table(headed))
