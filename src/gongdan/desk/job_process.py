"""The process of one job. It takes its task on stdin, and reports in lines of JSON."""

import os
import signal
import sys
import threading
from importlib import import_module
from pathlib import Path
from typing import Any

from gongdan.desk.desk import Desk
from gongdan.desk.folder import DeskParts
from gongdan.desk.jobs import from_json, to_json
from gongdan.desk.uploads import UPLOADS
from gongdan.errors import GongdanError
from gongdan.messages import Message
from gongdan.store.journal import acting_as


def main() -> None:
    """Run the job that `Jobs` sends."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the server hears Ctrl+C too, and ends its jobs
    if not (task := sys.stdin.buffer.readline()):
        return  # it was started ahead of time, and never needed
    parts, module, function, folder, who, order = from_json(task)
    hidden = _upload_folder(order)
    reports, sys.stdout = sys.stdout.buffer, sys.stderr  # a library's printing is no report

    def report(**news: object) -> None:
        reports.write(to_json(news).replace(hidden, b"") + b"\n")
        reports.flush()

    # On Windows, loading a library blocks while another thread reads standard input itself.
    pipe = os.dup(sys.stdin.fileno())
    os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())
    threading.Thread(target=_end_with_the_server, args=[pipe], daemon=True).start()
    try:
        with Desk.of(DeskParts(**parts)) as desk, acting_as(who or None):
            job = getattr(import_module(module), function)
            report(result=job(desk, Path(folder), report, **order))
    except GongdanError as error:
        report(problem=error.message)
    except MemoryError:
        report(problem=Message("desk.job_out_of_memory"))
    os._exit(0)  # all is closed, and freeing a large sheet's objects would keep the user waiting


def _upload_folder(order: dict[str, Any]) -> bytes:
    """As JSON spells it. Notes name a table as its sender knows it, not by its place here."""
    folder = Path(order.get("path") or "").parent
    return to_json(f"{folder}{os.sep}")[1:-1] if folder.parent.name == UPLOADS else b""


def _end_with_the_server(stdin: int) -> None:
    """The server holds the other end of the pipe, so even its kill leaves no job running."""
    os.read(stdin, 1)
    os._exit(1)


if __name__ == "__main__":
    main()
