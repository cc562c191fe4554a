"""The `serve` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from gongdan.cli import options
from gongdan.cli.output import say

app = Typer()


@app.command(help=say("cli_serve.help"))
def serve(
    folder: Annotated[Path | None, Argument(metavar="[DESK]", help=say("cli_serve.desk"))] = None,
    classifier: Annotated[
        Path | None, Option(metavar="MODEL", help=say("cli_serve.classifier"))
    ] = None,
    cases: Annotated[str | None, Option(metavar="BASE", help=say("cli_serve.cases"))] = None,
    matcher: options.MatcherFolder = None,
    corrections: options.Corrections = None,
    database: Annotated[str | None, Option(metavar="URL", help=say("cli_serve.database"))] = None,
    host: Annotated[str, Option(help=say("cli_serve.host"))] = "127.0.0.1",
    port: options.Port = 8000,
    token: Annotated[
        str | None, Option(envvar="GONGDAN_TOKEN", help=say("cli_serve.token"))
    ] = None,
    allow_host: Annotated[
        list[str] | None, Option(metavar="NAME", help=say("cli_serve.allow_host"))
    ] = None,
    open_page: Annotated[bool, Option("--open", help=say("cli_serve.open"))] = False,
) -> None:
    import threading
    import webbrowser

    from gongdan.desk.desk import Desk
    from gongdan.server.app import create_app
    from gongdan.server.running import listen, run

    def ready(address: str) -> None:
        print(say("cli_serve.serving", address=address), flush=True)
        if open_page:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    with Desk(
        folder,
        classifier=classifier,
        cases=cases,
        matcher=matcher,
        corrections=corrections,
        database=database,
    ) as desk:
        application = create_app(desk, host, token, allow_host or ())
        with listen(host, port) as listener:
            desk.start()
            run(application, listener, ready)
