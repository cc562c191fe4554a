"""The `cases` commands that shape how a base searches and answers."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from gongdan.cli import options
from gongdan.cli.ask import AskPrecision, expected
from gongdan.cli.match import KeptSeed
from gongdan.cli.output import one_line, say, show
from gongdan.cli.word_options import dictionary_groups
from gongdan.learning.method_settings import WORD_MEASURES
from gongdan.learning.registry import RETRIEVERS

_GROUPS_SHOWN, _CASES_SHOWN = 20, 5

cases_app = Typer()


@cases_app.command(help=say("cli_case_fit.dictionary"))
def dictionary(
    base: options.Base,
    file: Annotated[Path | None, Argument(help=say("cli_case_fit.dictionary_file"))] = None,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Show the base's terms and synonyms, or replace them with a file's."""
    from gongdan.cases.case_base import CaseBase

    with CaseBase.open(base) as cases:
        if file:
            cases.set_dictionary(dictionary_groups(file, encoding))
        groups = cases.dictionary
    stored = [say("cli_case_fit.entries", n=len(groups))]
    show(as_json, groups, stored if file or not groups else map(",".join, groups))


@cases_app.command(help=say("cli_case_fit.fit"))
def fit(
    base: options.Base,
    method: Annotated[
        str | None,
        Option(
            help=say("cli_case_fit.one_of", names=[*RETRIEVERS]),
            show_default=say("cli_case_fit.present"),
        ),
    ] = None,
    pairs: Annotated[Path | None, Option(help=say("cli_case_fit.pairs"))] = None,
    matcher: options.MatcherFolder = None,
    precision: AskPrecision = None,
    text1: options.Text1 = None,
    text2: options.Text2 = None,
    label: options.SameLabel = None,
    encoder: options.Encoder = None,
    time_budget: options.TimeBudget = None,
    vectors: Annotated[Path | None, Option(help=say("cli_case_fit.vectors"))] = None,
    word_measure: Annotated[
        str | None, Option(help=say("cli_case_fit.one_of", names=WORD_MEASURES))
    ] = None,
    word_threshold: Annotated[float | None, Option(help=say("cli_case_fit.word_threshold"))] = None,
    seed: KeptSeed = None,
    fresh: Annotated[bool, Option("--fresh", help=say("cli_case_fit.fresh"))] = False,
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
        labelled = PairColumns.of(table, text1, text2).labelled_rows(label)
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
            fresh=fresh,
        )
        outlook = cases.outlook()
    parts = [
        name for name in ("held_out_pairs", "encoder_weight", "word_vectors") if name in summary
    ]
    lines = [say("cli_case_fit.fitted", **summary)]
    lines += [say(f"cli_case_fit.{name}", value=summary[name]) for name in parts]
    show(as_json, summary, lines + expected(outlook))


@cases_app.command(help=say("cli_case_fit.audit"))
def audit(
    base: options.Base,
    output: Annotated[
        Path | None, Option("--output", "-o", help=say("cli_case_fit.audit_output"))
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Print the first groups of a base's audit, and perhaps write them all."""
    from dataclasses import asdict

    from gongdan.cases.case_base import CaseBase
    from gongdan.cases.query_tables import write_audit
    from gongdan.cases.tidying import CONFLICT
    from gongdan.tables.writer import check_output

    if output:
        check_output(output, base)
    with CaseBase.open(base) as cases:
        groups = cases.audit()
    conflicts = sum(group.kind == CONFLICT for group in groups)
    lines = [say("cli_case_fit.audited", conflicts=conflicts, merges=len(groups) - conflicts)]
    for number, group in enumerate(groups[:_GROUPS_SHOWN], 1):
        title = "cli_case_fit.conflict" if group.kind == CONFLICT else "cli_case_fit.merge"
        lines.append(say(title, number=number))
        lines += [
            f"   [{c.id}] {c.text[:60]} → {c.answer[:60]}" for c in group.cases[:_CASES_SHOWN]
        ]
        if len(group.cases) > _CASES_SHOWN:
            lines.append("   " + say("cli_case_fit.more", n=len(group.cases) - _CASES_SHOWN))
    if output:
        write_audit(groups, output)
        lines.append(say("cli_case_fit.wrote_audit", path=output))
    elif len(groups) > _GROUPS_SHOWN:
        lines.append(say("cli_case_fit.more", n=len(groups) - _GROUPS_SHOWN))
    show(as_json, [*map(asdict, groups)], map(one_line, lines))


@cases_app.command(help=say("cli_case_fit.approve"))
def approve(
    base: options.Base,
    case_id: Annotated[str, Argument(metavar="ID", help=say("cli_case_fit.case_id"))],
    withdraw: Annotated[bool, Option("--withdraw", help=say("cli_case_fit.withdraw"))] = False,
    as_json: options.Json = False,
) -> None:
    """Approve a case's reply as it is, or take that back."""
    from gongdan.cases.case_base import CaseBase

    with CaseBase.open(base) as cases:
        change = cases.approve(case_id, not withdraw)
    done = "cli_case_fit.withdrawn" if withdraw else "cli_case_fit.approved"
    show(as_json, {"change": change}, [say(done, id=case_id)])
