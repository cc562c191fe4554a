"""The `gongdan` program: its commands, and the one place where errors become messages."""

import io
import logging
import sys
from collections.abc import Callable

import typer

from gongdan.cli import (
    ask,
    attention,
    audit,
    cases,
    classify,
    compare,
    dedupe,
    demo,
    evaluate,
    history,
    match,
    search,
    serve,
    study,
    train,
)
from gongdan.errors import GongdanError, without_passwords

app = typer.Typer(
    help="Classify Chinese service-desk tickets, find past cases and answer repeated questions.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
_COMMANDS: list[Callable[..., None]] = [
    *(demo.demo, train.train, classify.classify, evaluate.evaluate, audit.audit),
    *(
        search.search,
        ask.ask,
        match.train_matcher,
        match.match,
        dedupe.dedupe,
    ),
    *(compare.compare, attention.attention),
    *(serve.serve, history.corrections, history.history, history.undo),
]
for command in _COMMANDS:
    app.command()(command)
app.add_typer(cases.app, name="cases")
app.add_typer(study.app, name="study")


def main(arguments: list[str] | None = None) -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    log = logging.getLogger("gongdan")
    log.handlers = [logging.StreamHandler(sys.stderr)]
    log.setLevel(logging.INFO)
    try:
        # On Windows, Click would otherwise expand ? and * in a query as file patterns.
        app(arguments, prog_name="gongdan", windows_expand_args=False)
    except (GongdanError, OSError) as error:
        print(without_passwords(f"Error: {error}"), file=sys.stderr)
        sys.exit(1)
