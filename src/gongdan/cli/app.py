"""The `gongdan` program: its commands, and the one place where errors become messages."""

import io
import logging
import sys

import typer

from gongdan.cli import (
    accounts,
    ask,
    attention,
    audit,
    backup,
    case_files,
    case_fit,
    classify,
    compare,
    dedupe,
    demo,
    evaluate,
    history,
    hotspots,
    match,
    pick,
    search,
    serve,
    study,
    train,
)
from gongdan.cli.output import say
from gongdan.errors import GongdanError
from gongdan.messages import Message

app = typer.Typer(
    help="Classify Chinese service-desk tickets, find past cases and answer repeated questions.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for module in (
    *(demo, serve, train, pick, classify, evaluate, audit, search, ask, match, dedupe, hotspots),
    *(compare, attention, history, accounts, backup),
):
    app.add_typer(module.app)
cases_app = typer.Typer(help="Keep a base of past cases and their fixes.", no_args_is_help=True)
for module in (case_files, history, case_fit):
    cases_app.add_typer(module.cases_app)
app.add_typer(cases_app, name="cases")
app.add_typer(study.app, name="study")


class _TerminalWording(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        if isinstance(record.msg, Message):
            return record.msg.say(terminal=True)
        return super().format(record)


def main(arguments: list[str] | None = None) -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    log = logging.getLogger("gongdan")
    log.handlers = [handler := logging.StreamHandler(sys.stderr)]
    handler.setFormatter(_TerminalWording())
    log.setLevel(logging.INFO)
    try:
        # On Windows, Click would otherwise expand ? and * in a query as file patterns.
        app(arguments, prog_name="gongdan", windows_expand_args=False)
    except (GongdanError, OSError) as error:
        cause = error.message if isinstance(error, GongdanError) else error
        print(say("cli.error", cause=cause), file=sys.stderr)
        sys.exit(1)
