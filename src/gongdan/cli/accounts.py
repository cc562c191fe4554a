"""The commands that manage a desk's accounts from the server, where no password is needed."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer, prompt

from gongdan.cli import options
from gongdan.cli.output import as_table, say, show

if TYPE_CHECKING:
    from gongdan.desk.desk import Desk

app, _commands = Typer(), Typer(help=say("cli_accounts.help"), no_args_is_help=True)
app.add_typer(_commands, name="accounts")

Place = Annotated[str, Argument(metavar="DESK", help=say("cli_accounts.desk"))]
Name = Annotated[str, Argument(metavar="NAME")]


@_commands.command("list", help=say("cli_accounts.list"))
def list_accounts(place: Place, as_json: options.Json = False) -> None:
    with _opened(place) as desk:
        people = desk.accounts.people()
    show(as_json, people, as_table(people) if people else [say("cli_accounts.none")])


@_commands.command(help=say("cli_accounts.add"))
def add(
    place: Place, name: Name, role: Annotated[str, Option(help=say("cli_accounts.role"))] = "admin"
) -> None:
    with _opened(place) as desk:
        desk.accounts.add(name, _new_password(), role)
    print(say("cli_accounts.added", name=name))


@_commands.command(help=say("cli_accounts.reset"))
def reset(place: Place, name: Name) -> None:
    with _opened(place) as desk:
        desk.accounts.update(name, password=_new_password())
    print(say("cli_accounts.was_reset", name=name))


def _opened(place: str) -> "Desk":
    from gongdan.desk.desk import Desk
    from gongdan.desk.folder import is_desk

    if is_desk(Path(place)):
        return Desk(place)
    len((desk := Desk(cases=place)).base)  # a mistyped path must not become a new database
    return desk


def _new_password() -> str:
    again = say("cli_accounts.password_again")
    return prompt(say("cli_accounts.password"), hide_input=True, confirmation_prompt=again)
