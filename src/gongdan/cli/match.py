"""The `train-matcher` and `match` commands."""

from typing import Annotated

from typer import Option, Typer

from gongdan.cli import options
from gongdan.cli.engine import Chosen, EngineName, Workers, started
from gongdan.cli.output import say, show
from gongdan.cli.word_options import assignments
from gongdan.learning.registry import MATCHERS

KeptSeed = Annotated[int | None, Option(min=0, max=2**31 - 1, help=say("cli_options.seed"))]

app = Typer()


@app.command(help=say("cli_match.train"))
def train_matcher(
    pairs: options.PairsFile,
    output: options.OutputModel,
    text1: options.Text1 = None,
    text2: options.Text2 = None,
    label: options.SameLabel = None,
    method: Annotated[
        str | None,
        Option(
            help=say("cli_match.method", methods=[*MATCHERS]),
            show_default=say("cli_match.method_default"),
        ),
    ] = None,
    encoder: options.Encoder = None,
    time_budget: options.TimeBudget = None,
    settings: options.Settings = None,
    seed: KeptSeed = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Train a matcher on a table of pairs, and save it."""
    from gongdan.files import protect_inputs
    from gongdan.match.pair_tables import train_matcher_on
    from gongdan.tables.reader import read_table

    protect_inputs(output, pairs)
    table = read_table(pairs, sheet=sheet, encoding=encoding, wanted=(text1, text2, label))
    given = {"method": method, "encoder": encoder, "time_budget": time_budget, "seed": seed}
    matcher, skipped = train_matcher_on(
        table, output, text1, text2, label, settings=assignments(settings), **given
    )

    summary = matcher.summary_ | {"threshold": matcher.threshold_, "skipped_rows": skipped}
    lines = [say("cli_match.trained", method=matcher.method, pairs=summary["pairs"])]
    if skipped:
        lines.append(say("cli_match.skipped", rows=skipped))
    measured = summary["accuracy"] is not None
    lines.append(say("cli_match.held_out", **summary) if measured else say("cli_match.too_few"))
    show(as_json, summary, [*lines, say("cli_match.saved", path=output)])


@app.command(help=say("cli_match.match"))
def match(
    model: options.ModelFolder,
    pairs: options.PairsFile,
    output: options.OutputTable,
    text1: options.Text1 = None,
    text2: options.Text2 = None,
    engine: Chosen = EngineName.LOCAL,
    workers: Workers = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Add score and duplicate to every row of a table of pairs."""
    from gongdan.match.matcher import Matcher
    from gongdan.match.pair_tables import PairColumns, match_table
    from gongdan.tables.reader import read_table
    from gongdan.tables.writer import check_output

    check_output(output, pairs, model)
    matcher = Matcher.load(model)
    table = read_table(pairs, sheet=sheet, encoding=encoding, wanted=(text1, text2))
    columns = PairColumns.of(table, text1, text2, matcher.columns_)
    with started(engine, workers) as running:
        counts = match_table(matcher, columns, output, running)
    show(as_json, counts, [say("cli_match.wrote", path=output, **counts)])
