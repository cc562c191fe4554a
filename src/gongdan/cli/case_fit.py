"""The `cases` commands that shape how a base searches and answers."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from gongdan.cli import options
from gongdan.cli.output import show
from gongdan.cli.words import dictionary_groups
from gongdan.learning.method_settings import WORD_MEASURES
from gongdan.learning.registry import RETRIEVERS

cases_app = Typer()


@cases_app.command()
def dictionary(
    base: options.Base,
    file: Annotated[
        Path | None, Argument(help="A term a line, with its synonyms after commas.")
    ] = None,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Show the base's terms and synonyms, or replace them with a file's."""
    from gongdan.cases.case_base import CaseBase

    with CaseBase.open(base) as cases:
        if file:
            cases.set_dictionary(dictionary_groups(file, encoding))
        groups = cases.dictionary
    stored = [f"The base's dictionary has {len(groups):,} entries."]
    show(as_json, groups, stored if file or not groups else map(",".join, groups))


@cases_app.command()
def fit(
    base: options.Base,
    method: Annotated[
        str | None,
        Option(
            help=f"{', '.join(RETRIEVERS)}.",
            show_default="the present one",
        ),
    ] = None,
    pairs: Annotated[Path | None, Option(help="A table of labelled pairs of questions.")] = None,
    matcher: options.MatcherFolder = None,
    precision: options.Precision = 0.95,
    text1: options.Text1 = None,
    text2: options.Text2 = None,
    label: options.SameLabel = None,
    encoder: options.Encoder = None,
    time_budget: options.TimeBudget = None,
    vectors: Annotated[
        Path | None, Option(help="A word2vec file, in place of vectors trained on the base.")
    ] = None,
    word_measure: Annotated[str | None, Option(help=f"{', '.join(WORD_MEASURES)}.")] = None,
    word_threshold: Annotated[
        float | None, Option(help="Word similarities below this count as 0.")
    ] = None,
    seed: options.Seed = 0,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Fit the method that the base searches with, and the threshold of ask."""
    from gongdan.cases.case_base import CaseBase
    from gongdan.match.pair_tables import PairColumns
    from gongdan.tables.reader import read_table

    labelled = None
    if pairs:
        table = read_table(pairs, sheet=sheet, encoding=encoding, wanted=(text1, text2, label))
        firsts, seconds, answers, _ = PairColumns.of(table, text1, text2).labelled(label)
        labelled = [
            row for row in zip(firsts, seconds, answers.tolist(), strict=True) if row[2] >= 0
        ]
    with CaseBase.open(base) as cases:
        summary = cases.fit(
            method,
            pairs=labelled,
            matcher=matcher,
            precision=precision,
            encoder=encoder,
            time_budget=time_budget,
            vectors=vectors,
            settings={"measure": word_measure, "word_threshold": word_threshold},
            seed=seed,
        )
    show(as_json, summary, [f"{name.replace('_', ' ')}: {v}" for name, v in summary.items()])
