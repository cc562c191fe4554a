from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from gongdan.cli import options

app = Typer()


@app.command()
def serve(
    classifier: Annotated[Path | None, Option(metavar="MODEL", help="From train.")] = None,
    cases: Annotated[str | None, Option(metavar="BASE", help="A file or a PostgreSQL URL.")] = None,
    matcher: options.MatcherFolder = None,
    corrections: options.Corrections = None,
    host: Annotated[str, Option(help="Any but a loopback address needs a token.")] = "127.0.0.1",
    port: options.Port = 8000,
    token: Annotated[
        str | None, Option(envvar="GONGDAN_TOKEN", help="What callers must send.")
    ] = None,
    allow_host: Annotated[
        list[str] | None, Option(metavar="NAME", help="Another name that callers use; repeatable.")
    ] = None,
    open_page: Annotated[bool, Option("--open", help="Open the page in a browser.")] = False,
) -> None:
    """Serve the HTTP API and the desk's web page."""
    import threading
    import webbrowser
    from contextlib import closing

    from gongdan.server.app import check_access, create_app
    from gongdan.server.desk import Desk
    from gongdan.server.running import listen, run

    def ready(address: str) -> None:
        print(f"Serving on {address} (Ctrl+C stops it)", flush=True)
        if open_page:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    check_access(host, token)
    with (
        closing(Desk(classifier, cases, matcher, corrections)) as desk,
        listen(host, port) as listener,
    ):
        run(create_app(desk, host, token, allow_host or ()), listener, ready)
