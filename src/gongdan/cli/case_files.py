"""The `cases` commands that move cases between a table and a base."""

from dataclasses import asdict
from typing import Annotated

from typer import Option, Typer

from gongdan.cli import options
from gongdan.cli.output import show

cases_app = Typer()


@cases_app.command()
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
    from gongdan.cases.case_base import CaseBase
    from gongdan.cases.case_tables import read_cases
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


@cases_app.command()
def export(base: options.Base, output: options.OutputTable, as_json: options.Json = False) -> None:
    """Write every case to a table."""
    from gongdan.cases.case_base import CaseBase
    from gongdan.cases.case_tables import export_cases
    from gongdan.tables.writer import check_output

    check_output(output, base)
    with CaseBase.open(base) as cases:
        count = export_cases(cases, output)
    show(as_json, {"cases": count}, [f"Wrote {count:,} cases to {output}"])
