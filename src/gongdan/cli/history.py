"""The commands that show, undo, remove and erase what a base holds."""

from datetime import datetime
from typing import Annotated, Any

from typer import Argument, Option, Typer

from gongdan.cli import options
from gongdan.cli.output import as_table, say, show

app, cases_app = Typer(), Typer()

Ids = Annotated[list[str], Argument(metavar="ID...", help=say("cli_history.ids"))]
_ACTIONS = ("add", "update", "remove", "correct", "dismiss", "mark", "erase", "approve")
_SHOWN_CHARACTERS = 30


@app.command(help=say("cli_history.history"))
def history(
    base: options.Base,
    k: Annotated[int, Option("-k", min=1, max=100_000, help=say("cli_history.how_many"))] = 20,
    as_json: options.Json = False,
) -> None:
    """List a base's latest changes, each with its time and what it replaced."""
    from gongdan.cases.case_base import CaseBase

    with CaseBase.open(base) as cases:
        changes = cases.history(k)
    show(
        as_json, changes, as_table([*map(_row, changes)]) if changes else [say("cli_history.empty")]
    )


@app.command(help=say("cli_history.undo"))
def undo(
    base: options.Base,
    change: Annotated[int, Argument(help=say("cli_history.change"))],
    as_json: options.Json = False,
) -> None:
    """Put back what one change replaced or removed."""
    from gongdan.cases.case_base import CaseBase

    with CaseBase.open(base) as cases:
        number = cases.undo(change)
    show(as_json, {"change": number}, [say("cli_history.undone", number=change)])


@app.command(help=say("cli_history.corrections"))
def corrections(
    base: options.Base,
    output: options.OutputTable,
    marks: Annotated[bool, Option("--marks", help=say("cli_history.marks"))] = False,
    as_json: options.Json = False,
) -> None:
    """Write the categories that were confirmed or corrected on the page."""
    from gongdan.cases.case_base import CaseBase
    from gongdan.desk.feedback import Feedback, export_corrections, export_marks
    from gongdan.tables.writer import check_output

    check_output(output, base)
    with CaseBase.open(base) as cases:
        count = (export_marks if marks else export_corrections)(Feedback(cases.database), output)
    show(as_json, {"rows": count}, [say("cli_history.written", n=count, path=output)])


@cases_app.command(help=say("cli_history.remove"))
def remove(
    base: options.Base,
    ids: Ids,
    as_json: options.Json = False,
) -> None:
    """Remove cases by id."""
    from gongdan.cases.case_base import CaseBase

    with CaseBase.open(base) as cases:
        removed = cases.remove(ids)
    show(as_json, {"removed": removed}, [say("cli_history.removed", n=removed)])


@cases_app.command(help=say("cli_history.erase"))
def erase(base: options.Base, ids: Ids, as_json: options.Json = False) -> None:
    """Erase cases for good."""
    from gongdan.cases.case_base import CaseBase

    with CaseBase.open(base) as cases:
        erased = cases.erase(ids)
    lines = [say("cli_history.erased", n=erased), say("cli_history.remains")]
    show(as_json, {"erased": erased}, lines)


@app.command(help=say("cli_history.erase_text"))
def erase_text(
    base: options.Base,
    texts: Annotated[
        list[str] | None, Argument(metavar="TEXT...", help=say("cli_history.texts"))
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Erase tickets' or questions' texts for good."""
    from contextlib import closing

    from gongdan.store.database import Database
    from gongdan.store.erasing import erase_texts

    with closing(Database(base)) as database:
        erased = erase_texts(database, texts or [])
    done = say("cli_history.texts_erased", n=erased, given=len(texts or []))
    show(as_json, {"erased": erased}, [done, say("cli_history.remains")])


def _row(change: dict[str, Any]) -> dict[str, object]:
    action, _, target = change["action"].partition(" ")
    if action == "undo":
        action = say("cli_history.action_undo", number=target)
    else:
        action = say(f"cli_history.action_{action}") if action in _ACTIONS else change["action"]
    return {
        say("cli_history.number"): change["number"],
        say("cli_history.time"): f"{datetime.fromisoformat(change['time']).astimezone():%F %T}",
        say("cli_history.who"): change["who"] or "",
        say("cli_history.action"): action,
        say("cli_history.count"): change["count"],
        say("cli_history.before"): _summary(change, "value"),
        say("cli_history.after"): _summary(change, "after"),
        say("cli_history.undone_by"): change["undone_by"] or "",
    }


def _summary(change: dict[str, Any], side: str) -> str:
    def shown(value: dict[str, Any]) -> str:
        outcome = value.get("answer") or value.get("label") or ""
        outcome = "/".join(map(str, outcome)) if isinstance(outcome, list) else str(outcome)
        parts = value.get("query"), value.get("text"), outcome
        return " → ".join(part[:_SHOWN_CHARACTERS] for part in parts if part)

    return "; ".join(shown(entry[side]) for entry in change["earlier"] if entry[side])
