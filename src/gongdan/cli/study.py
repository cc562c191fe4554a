from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from gongdan.cli import options
from gongdan.cli.output import show
from gongdan.errors import InputError

if TYPE_CHECKING:
    from gongdan.cases.trial import Trial
    from gongdan.methods.protocols import Pairs


class Study(StrEnum):
    FUSED_SIMILARITY = "fused-similarity"


def study(
    name: Annotated[Study, Argument(help="The paper whose experiments to run.")],
    table: Annotated[Path, Argument(help="Labelled pairs, or with --queries a table of cases.")],
    test: Annotated[
        Path | None, Option(help="Pairs to score on.", show_default="a fifth of TABLE")
    ] = None,
    queries: Annotated[
        Path | None, Option(help="A text column, and `relevant`: case ids separated by spaces.")
    ] = None,
    output: Annotated[Path | None, Option("--output", "-o", help="Also write this table.")] = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Rerun a paper's experiments on your own data."""
    from gongdan.studies import fused_similarity
    from gongdan.tables.writer import check_output, write_table

    if output:
        check_output(output, table, test, queries)
    if queries:
        rows = list(fused_similarity.on_search(_search_set(table, queries), seed))
    else:
        pairs = _pairs(table, seed)
        if not test and not pairs.splits:
            raise InputError(f"{table} has too few separate pairs to hold any out. Give --test.")
        sides = [pairs, _pairs(test, seed)] if test else [pairs.subset(r) for r in pairs.splits[0]]
        rows = list(fused_similarity.on_pairs(sides[0], sides[1], seed))
    if output:
        write_table(output, list(rows[0]), (list(row.values()) for row in rows))
    cells = [[f"{v:.3f}" if isinstance(v, float) else v for v in row.values()] for row in rows]
    lines = [list(rows[0]), ["---"] * len(rows[0]), *cells]
    show(as_json, rows, (f"| {' | '.join(line)} |" for line in lines))


def _pairs(path: Path, seed: int) -> "Pairs":
    from gongdan.match.pairs import labelled_pairs
    from gongdan.match.sheets import PairColumns
    from gongdan.tables.reader import read_table

    firsts, seconds, answers, _ = PairColumns.of(read_table(path)).labelled()
    return labelled_pairs(firsts, seconds, answers, seed)


def _search_set(cases: Path, queries: Path) -> "Trial":
    from gongdan.cases.sheets import read_cases
    from gongdan.cases.trial import Trial
    from gongdan.tables import roles
    from gongdan.tables.columns import choose, named
    from gongdan.tables.reader import read_table

    stored, table = read_cases(read_table(cases), None, None, None), read_table(queries)
    position, records = {case.id: place for place, case in enumerate(stored)}, table.load()
    relevant = [ids.split() for ids in named(table, ["relevant"]).texts(records)]
    if unknown := {case_id for ids in relevant for case_id in ids} - position.keys():
        raise InputError(f"{queries} lists the id {min(unknown)}, which is not in {cases}.")
    verdicts = [{position[case_id]: True for case_id in ids} for ids in relevant]
    return Trial([case.text for case in stored], choose(table, roles.TEXT).texts(records), verdicts)
