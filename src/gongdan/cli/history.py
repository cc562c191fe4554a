"""The `history`, `undo` and `corrections` commands."""

from typing import Annotated

from typer import Argument, Option, Typer

from gongdan.cli import options
from gongdan.cli.output import as_table, show

app, cases_app = Typer(), Typer()


@app.command()
def history(
    base: options.Base,
    k: Annotated[int, Option("-k", min=1, max=100_000, help="How many changes to show.")] = 20,
    as_json: options.Json = False,
) -> None:
    """List a base's latest changes, each with its time and what it replaced."""
    from gongdan.cases.case_base import CaseBase

    with CaseBase.open(base) as cases:
        changes = cases.history(k)
    rows = [
        change
        | {"earlier": "; ".join(e["value"]["text"][:30] for e in change["earlier"] if e["value"])}
        for change in changes
    ]
    show(as_json, changes, as_table(rows) if rows else ["No changes have been recorded."])


@app.command()
def undo(
    base: options.Base,
    change: Annotated[int, Argument(help="A number from `gongdan history`.")],
    as_json: options.Json = False,
) -> None:
    """Put back what one change replaced or removed."""
    from gongdan.cases.case_base import CaseBase

    with CaseBase.open(base) as cases:
        number = cases.undo(change)
    show(as_json, {"change": number}, [f"Undid change {change}."])


@app.command()
def corrections(
    base: options.Base,
    output: options.OutputTable,
    marks: Annotated[bool, Option("--marks", help="Write the marked hits instead.")] = False,
    as_json: options.Json = False,
) -> None:
    """Write the categories that were confirmed or corrected on the page."""
    from gongdan.cases.case_base import CaseBase
    from gongdan.desk.feedback import Feedback, export_corrections, export_marks
    from gongdan.tables.writer import check_output

    check_output(output, base)
    with CaseBase.open(base) as cases:
        count = (export_marks if marks else export_corrections)(Feedback(cases.database), output)
    show(as_json, {"rows": count}, [f"Wrote {count:,} rows to {output}"])


@cases_app.command()
def remove(
    base: options.Base,
    ids: Annotated[list[str], Argument(metavar="ID...")],
    as_json: options.Json = False,
) -> None:
    """Remove cases by id."""
    from gongdan.cases.case_base import CaseBase

    with CaseBase.open(base) as cases:
        removed = cases.remove(ids)
    show(as_json, {"removed": removed}, [f"Removed {removed:,} case(s)."])
