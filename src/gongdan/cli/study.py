"""The `study` commands, one for each of the papers' experiments."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from gongdan.cli import options
from gongdan.cli.output import as_table, show
from gongdan.cli.words import assignments, split_words
from gongdan.errors import InputError
from gongdan.messages import Language

app = Typer(help="Rerun one of the papers' experiments.", no_args_is_help=True)

AlsoTable = Annotated[Path | None, Option("--output", "-o", help="Also write this table.")]
Runs = Annotated[int, Option(min=1, help="How many seeds to run each search with.")]


@app.command()
def fused_similarity(
    table: Annotated[Path, Argument(help="Labelled pairs, or with --queries a table of cases.")],
    test: options.TestTable = None,
    queries: Annotated[
        Path | None, Option(help="A text column, and `relevant`: case ids separated by spaces.")
    ] = None,
    output: AlsoTable = None,
    seed: options.Seed = 0,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Word measures, part of speech and word order, on pairs or on a search set."""
    from gongdan.studies import fused_similarity as study
    from gongdan.studies.study_tables import Columns, read_search_set

    _check(output, table, test, queries)
    columns = Columns(sheet=sheet, encoding=encoding)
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
        raise InputError(f"{table} has too few separate pairs to hold any out. Give --test.")
    return _finish([*study.on_pairs(sides[0], sides[1], seed)], output, as_json)


@app.command()
def optimisers(
    output: Annotated[
        Path | None, Option("--output", "-o", help="An .html page with curves, or a table.")
    ] = None,
    runs: Runs = 100,
    iterations: Annotated[int, Option(min=1, max=100_000, help="Of 30 evaluations each.")] = 300,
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


@app.command()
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
    from gongdan.learning.options import Options
    from gongdan.studies.levy_elm import searches
    from gongdan.studies.study_tables import Columns

    _check(output, table, test)
    contest = Columns(text, label, sheet=sheet, encoding=encoding).ticket_contest(
        table, test, None, seed
    )
    chosen = Options(seed, encoder, settings=assignments(settings))
    _finish([*searches(contest, chosen, runs)], output, as_json)


@app.command()
def dense_bigru(
    pairs: options.PairsFile,
    test: options.TestTable = None,
    output: AlsoTable = None,
    tables: Annotated[
        str, Option(metavar="A,B", help="Which of the tables to run.")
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

    from gongdan.learning.options import Options
    from gongdan.studies import dense_bigru as study
    from gongdan.studies.runs import work_folder
    from gongdan.studies.study_tables import Columns

    _check(output, pairs, test)
    columns = Columns(None, [label] if label else None, text1, text2, None, sheet, encoding)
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


def _finish(rows: list[dict[str, Any]], output: Path | None, as_json: bool) -> None:
    from gongdan.tables.writer import write_dicts

    if output:
        write_dicts(output, rows)
    show(as_json, rows, as_table(rows))
