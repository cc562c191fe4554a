"""The commands that back a desk up and restore it."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from gongdan.cli.output import say

app = Typer()


@app.command(help=say("cli_backup.backup"))
def backup(
    folder: Annotated[Path, Argument(metavar="DESK", help=say("cli_backup.desk"))],
    output: Annotated[Path, Option("--output", "-o", help=say("cli_backup.output"))],
    database: Annotated[str | None, Option(metavar="URL", help=say("cli_backup.source"))] = None,
) -> None:
    from gongdan.desk.maintenance.backups import back_up

    back_up(folder, output, database=database)
    print(say("cli_backup.saved", path=output))


@app.command(help=say("cli_backup.restore"))
def restore(
    file: Annotated[Path, Argument(metavar="BACKUP", help=say("cli_backup.file"))],
    folder: Annotated[Path, Argument(metavar="DESK", help=say("cli_backup.new_desk"))],
    database: Annotated[str | None, Option(metavar="URL", help=say("cli_backup.target"))] = None,
) -> None:
    from gongdan.desk.maintenance import backups

    backups.restore(file, folder, database=database)
    print(say("cli_backup.restored", folder=folder))
