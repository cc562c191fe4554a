"""The `hotspots` command."""

from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from gongdan.cli import options
from gongdan.cli.output import one_line, say, show
from gongdan.messages import Language

app = Typer()


@app.command(help=say("cli_hotspots.help"))
def hotspots(
    table: options.TableFile,
    output: options.OutputTable,
    text: options.Texts = None,
    date: Annotated[str | None, Option(metavar="COL", help=say("cli_hotspots.date"))] = None,
    person: Annotated[str | None, Option(metavar="COL", help=say("cli_hotspots.person"))] = None,
    weight: Annotated[str | None, Option(metavar="COL", help=say("cli_hotspots.weight"))] = None,
    category: Annotated[
        str | None, Option(metavar="COL", help=say("cli_hotspots.category"))
    ] = None,
    department: Annotated[
        str | None, Option(metavar="COL", help=say("cli_hotspots.department"))
    ] = None,
    period: Annotated[str | None, Option(help=say("cli_hotspots.period"))] = None,
    until: Annotated[str | None, Option(metavar="DATE", help=say("cli_hotspots.until"))] = None,
    report: Annotated[
        Path | None, Option(metavar="FILE.html", help=say("cli_hotspots.report"))
    ] = None,
    workbook: Annotated[
        Path | None, Option(metavar="FILE.xlsx", help=say("cli_hotspots.workbook"))
    ] = None,
    language: options.ReportLanguage = Language.CHINESE,
    top: Annotated[int, Option(min=1, max=1000, help=say("cli_hotspots.top"))] = 20,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Add issue, issue_title and issue_size to every row, and write the report."""
    from gongdan.hotspots.issue_tables import hotspots_of_table, workbook_beside

    workbook = workbook or (report and workbook_beside(report))
    found = hotspots_of_table(
        table,
        output,
        text=text,
        date=date,
        person=person,
        weight=weight,
        category=category,
        department=department,
        period=period,
        until=until,
        report=report,
        workbook=workbook,
        language=language,
        top=top,
        sheet=sheet,
        encoding=encoding,
    )
    counts = {"rows": len(found.numbers), "grouped": int((found.numbers > 0).sum())}
    lines = [say("cli_hotspots.wrote", path=output, issues=len(found.issues), **counts)]
    for issue in found.issues[:top]:
        line = say(
            "cli_hotspots.line", number=issue.number, title=issue.title, reason=issue.reasons[0]
        )
        lines.append(one_line(line))
    lines += [say("cli_hotspots.flagged")] * bool(found.flagged)
    for issue in found.flagged[:top]:
        reason = issue.bursts[-1].reason
        lines.append(
            one_line(
                say("cli_hotspots.line", number=issue.number, title=issue.title, reason=reason)
            )
        )
    lines += [note.say(terminal=True) for note in found.notes]
    lines += [say("cli_hotspots.also", path=path) for path in (report, workbook) if path]
    show(as_json, found.as_dict(top) if as_json else None, lines)
