"""The `gongdan` program: its commands, and the one place where errors become messages."""

import io
import logging
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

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
from gongdan.cli.usage import run
from gongdan.errors import GongdanError, OutputError
from gongdan.files import described
from gongdan.messages import Message

app = typer.Typer(
    help=say("cli.program"),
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
cases_app = typer.Typer(help=say("cli.cases"), no_args_is_help=True)
for module in (case_files, history, case_fit):
    cases_app.add_typer(module.cases_app)
app.add_typer(cases_app, name="cases")
app.add_typer(study.app, name="study")


class _TerminalWording(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        if isinstance(record.msg, Message):
            return record.msg.say(terminal=True)
        return super().format(record)


@contextmanager
def _stopping_like_ctrl_c() -> Iterator[None]:
    """Left alone, these signals end the process without removing its drafts and workers."""
    received = []

    def interrupt(number: int, _frame: object) -> None:
        received.append(number)
        if len(received) == 1:  # a second would cut the cleaning up short
            raise KeyboardInterrupt

    names = ("SIGTERM", "SIGHUP", "SIGBREAK")
    known = (getattr(signal, name) for name in names if hasattr(signal, name))
    in_main = threading.current_thread() is threading.main_thread()
    taken = [number for number in known if in_main and signal.getsignal(number) == signal.SIG_DFL]
    for number in taken:
        signal.signal(number, interrupt)
    try:
        yield
    except KeyboardInterrupt:
        received.append(signal.SIGINT)
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)
    if received:
        sys.exit(128 + received[0])


def main(arguments: list[str] | None = None) -> None:
    """Run one command, and exit with its status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    log = logging.getLogger("gongdan")
    log.handlers = [handler := logging.StreamHandler(sys.stderr)]
    handler.setFormatter(_TerminalWording())
    log.setLevel(logging.INFO)
    try:
        with _stopping_like_ctrl_c():
            status = run(app, arguments)
    except OutputError as error:
        # A half-written workbook would add a traceback as it is collected.
        cause, sys.unraisablehook = error.message, lambda _: None
    except GongdanError as error:
        cause = error.message
    except OSError as error:
        cause = described(error)
    except MemoryError:
        cause = Message("cli.out_of_memory")
    else:
        sys.exit(status)
    print(say("cli.error", cause=cause), file=sys.stderr)
    sys.exit(1)
