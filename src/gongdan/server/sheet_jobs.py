"""Uploaded sheets, routed one at a time.

Each gets a process of its own: parsing a large workbook would hold the server's GIL, and a
malformed one can take its reader down.
"""

import json
import secrets
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gongdan.desk.feedback import Feedback
from gongdan.errors import BusyError, GongdanError, NotFoundError
from gongdan.server import limits
from gongdan.store.journal import REVIEW

_UNFINISHED = ("waiting", "running")


@dataclass(frozen=True)
class Job:
    stem: str
    source: Path
    output: Path
    status: dict[str, Any]


class SheetJobs:
    def __init__(self) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="gongdan-", ignore_cleanup_errors=True)
        self._jobs: dict[str, Job] = {}
        self._queue = ThreadPoolExecutor(1, "sheets")
        self._process: subprocess.Popen[bytes] | None = None

    def new(self, stem: str, suffix: str, output_format: str) -> Job:
        finished = [job for job in self._jobs.values() if job.status["state"] not in _UNFINISHED]
        if len(self._jobs) - len(finished) >= limits.WAITING_SHEETS:
            raise BusyError(f"{limits.WAITING_SHEETS} sheets are waiting already. Try again soon.")
        for old in finished[: -limits.KEPT_SHEETS]:
            self.discard(old)
        folder = Path(self._folder.name, key := secrets.token_hex(12))
        folder.mkdir(parents=True)
        status: dict[str, Any] = {"id": key, "state": "waiting", "rows": 0, "columns": []}
        status |= dict.fromkeys(("total", "problem", "summary"))
        job = Job(stem, folder / f"upload{suffix}", folder / f"routed.{output_format}", status)
        return self._jobs.setdefault(key, job)

    def get(self, key: str) -> Job:
        if key not in self._jobs:
            raise NotFoundError("There is no such sheet on this server now. Upload it again.")
        return self._jobs[key]

    def start(self, job: Job, order: dict[str, Any], feedback: Feedback) -> None:
        paths = {"source": str(job.source), "output": str(job.output)}
        self._queue.submit(self._run, job, order | paths, feedback)

    def discard(self, job: Job) -> None:
        del self._jobs[job.status["id"]]
        shutil.rmtree(job.source.parent, ignore_errors=True)

    def close(self) -> None:
        self._queue.shutdown(wait=False, cancel_futures=True)
        if self._process:
            self._process.kill()
        self._queue.shutdown()
        self._folder.cleanup()

    def _run(self, job: Job, order: dict[str, Any], feedback: Feedback) -> None:
        status, pipe = job.status, subprocess.PIPE
        status["state"] = "running"
        command = [sys.executable, "-P", "-m", "gongdan.server.sheet_worker"]
        try:
            # Its stderr is dropped, since a traceback may quote a ticket.
            with subprocess.Popen(
                command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL
            ) as run:
                assert run.stdin and run.stdout
                self._process = run
                with run.stdin:
                    run.stdin.write(json.dumps(order).encode("ascii"))
                for line in run.stdout:
                    news = json.loads(line)
                    feedback.queue(REVIEW, news.pop("review", []))
                    status |= news
            job.source.unlink()
        except (GongdanError, OSError) as error:
            status |= {"problem": str(error), "summary": None}
        finally:
            cause = status["problem"] or "The file could not be read. Save it again as .xlsx."
            problem = cause.replace(str(job.source), job.stem + job.source.suffix)
            status |= (
                {"state": "done"} if status["summary"] else {"state": "failed", "problem": problem}
            )
