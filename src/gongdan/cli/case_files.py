"""The `cases` commands that move cases between a table and a base."""

import logging
from dataclasses import asdict
from typing import Annotated

from typer import Option, Typer

from gongdan.cli import options
from gongdan.cli.output import say, show

log = logging.getLogger(__name__)
cases_app = Typer()


@cases_app.command(help=say("cli_case_files.add"))
def add(
    base: options.Base,
    table: options.TableFile,
    id_column: Annotated[
        str | None, Option("--id", metavar="COL", help=say("cli_case_files.id"))
    ] = None,
    no_id: Annotated[bool, Option("--no-id", help=say("cli_case_files.no_id"))] = False,
    text: options.Texts = None,
    answer: Annotated[
        list[str] | None, Option(metavar="COL", help=say("cli_case_files.answer"))
    ] = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Add a table's cases to a base, creating it if need be. A known id updates its case."""
    from gongdan.cases.case_base import CaseBase
    from gongdan.cases.case_tables import import_table
    from gongdan.tables.reader import read_table

    source = read_table(table, sheet=sheet, encoding=encoding, wanted=(text or []) + (answer or []))
    with CaseBase.open(base) as cases:
        done = import_table(cases, source, "" if no_id else id_column, text, answer)
        result = asdict(done.changes) | {"cases": len(cases)}
    for note in done.notes if as_json else ():
        log.info(note)
    notes = [note.say(terminal=True) for note in done.notes]
    show(as_json, result, [say("cli_case_files.added", **result), *notes])


@cases_app.command(help=say("cli_case_files.export"))
def export(base: options.Base, output: options.OutputTable, as_json: options.Json = False) -> None:
    """Write every case to a table."""
    from gongdan.cases.case_base import CaseBase
    from gongdan.cases.case_tables import export_cases
    from gongdan.tables.writer import check_output

    check_output(output, base)
    with CaseBase.open(base) as cases:
        count = export_cases(cases, output)
    show(as_json, {"cases": count}, [say("cli_case_files.exported", count=count, path=output)])
