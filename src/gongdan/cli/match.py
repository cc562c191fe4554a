"""The `train-matcher` and `match` commands."""

from typing import Annotated

from typer import Option, Typer

from gongdan.cli import options
from gongdan.cli.engine import Chosen, EngineName, Workers, started
from gongdan.cli.output import show
from gongdan.cli.words import assignments
from gongdan.learning.registry import FAST, MATCHERS

app = Typer()


@app.command()
def train_matcher(
    pairs: options.PairsFile,
    output: options.OutputModel,
    text1: options.Text1 = None,
    text2: options.Text2 = None,
    label: options.SameLabel = None,
    method: Annotated[str, Option(help=f"{', '.join(MATCHERS)}.")] = FAST,
    encoder: options.Encoder = None,
    time_budget: options.TimeBudget = None,
    settings: options.Settings = None,
    seed: options.Seed = 0,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Learn from labelled pairs which questions are the same."""
    from gongdan.bundle import check_replaceable
    from gongdan.files import protect_inputs
    from gongdan.match.matcher import KIND, Matcher
    from gongdan.match.pair_tables import PairColumns
    from gongdan.match.pairs import labelled_pairs
    from gongdan.tables.reader import read_table

    protect_inputs(output, pairs)
    check_replaceable(output, KIND)
    table = read_table(pairs, sheet=sheet, encoding=encoding, wanted=(text1, text2, label))
    firsts, seconds, answers, columns = PairColumns.of(table, text1, text2).labelled(label)
    labelled = labelled_pairs(firsts, seconds, answers, seed)
    matcher = Matcher(
        method, encoder=encoder, time_budget=time_budget, settings=assignments(settings), seed=seed
    ).fit_pairs(labelled)
    matcher.columns_ = columns
    matcher.save(output)

    summary = matcher.summary_ | {"threshold": matcher.threshold_}
    summary["skipped_rows"] = len(answers) - summary["pairs"]
    lines = [f"Trained {method} on {summary['pairs']:,} pairs."]
    if summary["skipped_rows"]:
        lines.append(f"Skipped {summary['skipped_rows']:,} rows without a label or a text.")
    if summary["accuracy"] is None:
        lines.append("Note: there are too few pairs to measure accuracy or calibrate the scores.")
    else:
        lines.append(
            f"On {summary['validation_pairs']:,} held-out pairs: "
            f"accuracy {summary['accuracy']:.1%}, "
            f"macro-F1 {summary['macro_f1']:.1%}, at a threshold of {summary['threshold']:.2f}."
        )
    show(as_json, summary, [*lines, f"Saved the model in {output}"])


@app.command()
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
    line = f"Wrote {counts['pairs']:,} pairs to {output}; {counts['duplicates']:,} are duplicates."
    show(as_json, counts, [line])
