"""The `cases` commands."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from gongdan.cli import options
from gongdan.cli.output import show
from gongdan.cli.words import dictionary_groups
from gongdan.methods.fused.settings import MEASURES, FusedSettings
from gongdan.methods.names import RETRIEVERS

app = Typer(help="Keep a base of past cases and their fixes.", no_args_is_help=True)


@app.command()
def add(
    base: options.Base,
    table: options.TableFile,
    id_column: Annotated[str | None, Option("--id", metavar="COL", help="The cases' ids.")] = None,
    no_id: Annotated[bool, Option("--no-id", help="Make ids from the cases' content.")] = False,
    text: options.Texts = None,
    answer: Annotated[
        list[str] | None, Option(metavar="COL", help="Answer column; repeat for several.")
    ] = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Add a table's cases to a base, creating it if need be. A known id updates its case."""
    from gongdan.cases.base import CaseBase
    from gongdan.cases.sheets import read_cases
    from gongdan.tables.reader import read_table

    source = read_table(table, sheet=sheet, encoding=encoding, wanted=(text or []) + (answer or []))
    with CaseBase.open(base) as cases:
        changes = cases.add(read_cases(source, "" if no_id else id_column, text, answer))
        total = len(cases)
    lines = [
        f"Added {changes.added:,}, updated {changes.updated:,}, unchanged {changes.unchanged:,}. "
        f"The base holds {total:,} cases."
    ]
    if changes.skipped:
        lines.append(f"Skipped {changes.skipped:,} rows without a text.")
    show(as_json, asdict(changes) | {"cases": total}, lines)


@app.command()
def remove(
    base: options.Base,
    ids: Annotated[list[str], Argument(metavar="ID...")],
    as_json: options.Json = False,
) -> None:
    """Remove cases by id."""
    from gongdan.cases.base import CaseBase

    with CaseBase.open(base) as cases:
        removed = cases.remove(ids)
    show(as_json, {"removed": removed}, [f"Removed {removed:,} case(s)."])


@app.command()
def export(base: options.Base, output: options.OutputTable, as_json: options.Json = False) -> None:
    """Write every case to a table."""
    from gongdan.cases.base import CaseBase
    from gongdan.cases.sheets import export_cases
    from gongdan.tables.writer import check_output

    check_output(output, base)
    with CaseBase.open(base) as cases:
        count = export_cases(cases, output)
    show(as_json, {"cases": count}, [f"Wrote {count:,} cases to {output}"])


@app.command()
def dictionary(
    base: options.Base,
    file: Annotated[
        Path | None, Argument(help="A term a line, with its synonyms after commas.")
    ] = None,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Show the base's terms and synonyms, or replace them with a file's."""
    from gongdan.cases.base import CaseBase

    with CaseBase.open(base) as cases:
        if file:
            cases.set_dictionary(dictionary_groups(file, encoding))
        groups = cases.dictionary
    stored = [f"The base's dictionary has {len(groups):,} entries."]
    show(as_json, groups, stored if file or not groups else map(",".join, groups))


@app.command()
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
    word_measure: Annotated[str, Option(help=f"{', '.join(MEASURES)}.")] = FusedSettings.measure,
    word_threshold: Annotated[
        float, Option(help="Word similarities below this count as 0.")
    ] = FusedSettings.word_threshold,
    seed: options.Seed = 0,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Fit the method that the base searches with, and the threshold of ask."""
    from gongdan.cases.base import CaseBase
    from gongdan.match.sheets import PairColumns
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
            fused=FusedSettings(word_measure, word_threshold),
            seed=seed,
        )
    show(as_json, summary, [f"{name.replace('_', ' ')}: {v}" for name, v in summary.items()])
