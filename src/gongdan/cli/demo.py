"""The `demo` command."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from gongdan.cli import options
from gongdan.cli.ask import ask
from gongdan.cli.case_files import add
from gongdan.cli.classify import classify
from gongdan.cli.dedupe import dedupe
from gongdan.cli.evaluate import evaluate
from gongdan.cli.output import say
from gongdan.cli.search import search
from gongdan.cli.serve import serve
from gongdan.cli.train import train
from gongdan.errors import OutputError

_SAMPLES = Path(__file__).parents[1] / "samples"
_FAULT = "发动机冒黑烟"
_REHEARSAL = "import sys, gongdan.cli.demo as demo; demo._rehearse(sys.argv[1])"

app = Typer()


@app.command(help=say("cli_demo.help"))
def demo(
    output: Annotated[
        Path | None,
        Option("--output", "-o", help=say("cli_demo.output"), show_default="gongdan-demo"),
    ] = None,
    serve_page: Annotated[bool, Option("--serve", "--open", help=say("cli_demo.serve"))] = False,
    port: options.Port = 0,
) -> None:
    """Run every job on small invented samples, with no network."""
    folder = _with_samples(_new_folder(output))
    print(say("cli_demo.invented"))
    with _compiling_ahead():
        for part in (_classify_tickets, _search_faults, _answer_questions, _find_repeats):
            part(folder)
    if not serve_page:
        return print("\n" + say("cli_demo.try_page"))
    _heading(say("cli_demo.desk", path=folder / "today.csv"))
    for sample in ("faults.csv", "farming.csv", "power.csv"):
        add(desk := str(folder / "desk.db"), folder / sample)
    return serve(classifier=folder / "classifier", cases=desk, port=port, open_page=True)


def _classify_tickets(folder: Path) -> None:
    _heading(say("cli_demo.classify"))
    model = folder / "classifier"
    train(folder / "history.csv", model, precision=0.9, always_review=["触电,冒烟"])
    classify(model, folder / "today.csv", folder / "routed.xlsx")
    evaluate(model, folder / "checked.csv", folder / "report.html")


def _search_faults(folder: Path) -> None:
    _heading(say("cli_demo.search", text=_FAULT))
    add(faults := str(folder / "faults.db"), folder / "faults.csv")
    search(faults, _FAULT, k=3)


def _answer_questions(folder: Path) -> None:
    _heading(say("cli_demo.ask"))
    add(farming := str(folder / "farming.db"), folder / "farming.csv")
    for question in ("请问五味子黑斑病如何防治？", "五味子果腐病怎么防治"):
        print(f"> {question}")
        ask(farming, question)
    ask(farming, queries=folder / "questions.csv", output=folder / "answered.xlsx")


def _find_repeats(folder: Path) -> None:
    dedupe(folder / "questions.csv", folder / "repeats.xlsx")


def _heading(text: str) -> None:
    print(f"\n== {text}", flush=True)


@contextmanager
def _compiling_ahead() -> Iterator[None]:
    """On a first run, another core compiles what the later parts need."""
    import subprocess
    import tempfile

    from gongdan.index.top_k import search_queries
    from gongdan.kernels.compiler import is_compiled
    from gongdan.parallel import CORES

    if first_run := not is_compiled(search_queries):
        print(say("cli_demo.first_run"), flush=True)
    if not first_run or CORES < 2:
        yield
        return
    quiet = subprocess.DEVNULL  # if it fails, this process compiles for itself
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        line = [sys.executable, "-P", "-c", _REHEARSAL, scratch]
        with subprocess.Popen(line, stdin=quiet, stdout=quiet, stderr=quiet) as child:
            try:
                yield
            finally:
                child.kill()


def _rehearse(scratch: str) -> None:
    import gc

    gc.disable()
    folder = _with_samples(Path(scratch))
    # By the end of the first, the demo itself has come to the questions.
    for part in (_search_faults, _find_repeats, _answer_questions):
        part(folder)


def _with_samples(folder: Path) -> Path:
    import shutil

    return shutil.copytree(_SAMPLES, folder, dirs_exist_ok=True, copy_function=shutil.copyfile)


def _new_folder(asked: Path | None) -> Path:
    """An earlier demo's folder may hold the user's edits by now, so it is never reused."""
    if asked:
        if asked.exists() and (not asked.is_dir() or any(asked.iterdir())):
            raise OutputError("cli_demo.in_use", path=asked)
        return asked
    folder, number = Path("gongdan-demo"), 1
    while folder.exists():
        number += 1
        folder = Path(f"gongdan-demo-{number}")
    return folder
