"""The `gongdan` program: its commands, and the one place where errors become messages."""

import atexit
import gc
import io
import logging
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module

import typer

from gongdan.cli.output import say
from gongdan.cli.usage import run
from gongdan.errors import GongdanError
from gongdan.files import described
from gongdan.messages import Message

# The modules with an `app` of commands, in the order of the help page, and those with `cases` ones.
_MODULES = (
    *("demo", "serve", "train", "pick", "classify", "evaluate", "audit", "search", "ask", "match"),
    *("dedupe", "hotspots", "compare", "attention", "history", "accounts", "backup"),
)
_CASES_MODULES = ("case_files", "history", "case_fit")


@cache
def program(command: str | None = None) -> typer.Typer:
    """Every command, or only the module that is named after `command`, which starts sooner."""
    app = typer.Typer(
        help=say("cli.program"),
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in [command] if command else _MODULES:
        app.add_typer(import_module(f"gongdan.cli.{name}").app)
    if not command:
        cases = typer.Typer(help=say("cli.cases"), no_args_is_help=True)
        for name in _CASES_MODULES:
            cases.add_typer(import_module(f"gongdan.cli.{name}").cases_app)
        app.add_typer(cases, name="cases")
        app.add_typer(import_module("gongdan.cli.study").app, name="study")
    return app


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


def _collect_garbage_seldom() -> None:
    """Searching modules and rows for cycles, at exit too, takes a third of a small job's time."""
    gc.set_threshold(200_000, 5, 10)
    atexit.register(gc.freeze)


def main(arguments: list[str] | None = None) -> None:
    """Run one command, and exit with its status."""
    if arguments is None:  # the process is ours
        _collect_garbage_seldom()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    log = logging.getLogger("gongdan")
    log.handlers = [handler := logging.StreamHandler(sys.stderr)]
    handler.setFormatter(_TerminalWording())
    log.setLevel(logging.INFO)
    try:
        with _stopping_like_ctrl_c():
            first = next(iter(sys.argv[1:] if arguments is None else arguments), None)
            status = run(program(first) if first in _MODULES else program(), arguments)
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
