"""Long jobs, such as routing a sheet or training, each in a process of its own.

Parsing a large workbook would hold the server's GIL, a malformed one can take its reader down, and
only a process can be cancelled at any moment. A job is a function `job(desk, folder, report,
**order)`. It calls `report(share=…, stage=…)` as it goes, and returns a dict that JSON can hold.
"""

import datetime
import json
import secrets
import shutil
import subprocess
import sys
import threading
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from gongdan.desk.folder import DeskParts
from gongdan.errors import BusyError, GongdanError, NotFoundError
from gongdan.files import written_aside
from gongdan.messages import Message
from gongdan.store.journal import acting

WAITING, RUNNING, DONE, FAILED, CANCELLED = "waiting", "running", "done", "failed", "cancelled"
MOST_WAITING = 8
MOST_KEPT = 30

Report = Callable[..., None]

_STATE_FILE = "job.json"


@dataclass
class Job:
    """One run. Jobs of the same `kind` take turns. `progress` holds all that it has reported."""

    id: str
    kind: str
    time: str
    who: str
    order: dict[str, Any]
    state: str = WAITING
    progress: dict[str, Any] = field(default_factory=dict)
    result: dict[str, Any] | None = None
    problem: Message | None = None

    @property
    def finished(self) -> bool:
        """Whether it is done, has failed or was cancelled."""
        return self.state not in (WAITING, RUNNING)


class Jobs:
    """A desk's jobs on this machine. Each has a folder for its files and its last known state."""

    def __init__(self, folder: Path, parts: DeskParts) -> None:
        self._folder, self._parts, self._lock = folder, parts, threading.RLock()
        self._jobs: dict[str, Job] = {}
        self._processes: dict[str, subprocess.Popen[bytes]] = {}
        self._serving = False
        self._spare: subprocess.Popen[bytes] | None = None
        self._queues = defaultdict[str, ThreadPoolExecutor](lambda: ThreadPoolExecutor(1, "jobs"))

    def recover(self) -> None:
        """Read the jobs of an earlier run. Those that it left unfinished have failed.

        This marks a desk that serves. After each job it has the next one's process ready, which
        saves the second that importing takes.
        """
        self._serving = True
        saved = [Job(**from_json(f.read_bytes())) for f in self._folder.glob(f"*/{_STATE_FILE}")]
        for job in sorted(saved, key=lambda job: job.time):
            if self._jobs.setdefault(job.id, job) is job:
                self._end(job, FAILED, Message("desk.job_interrupted"))

    def start(
        self,
        kind: str,
        function: Callable[..., dict[str, Any]],
        order: dict[str, Any],
        then: Callable[[Job], None] | None = None,
    ) -> Job:
        """Queue `function`. `then` runs in this process just before the job counts as done."""
        with self._lock:
            alike = self.listed(kind)
            if sum(not job.finished for job in alike) >= MOST_WAITING:
                raise BusyError("desk.too_many_jobs", count=MOST_WAITING)
            for old in [job for job in alike if job.finished][MOST_KEPT:]:
                self.forget(old)
            now = datetime.datetime.now(datetime.UTC).isoformat(timespec="milliseconds")
            job = Job(secrets.token_hex(12), kind, now, acting() or "", order)
            self._save(job)
            self._jobs[job.id] = job
            self._queues[kind].submit(self._run, job, function, then)
        return job

    def get(self, job_id: str) -> Job:
        """The job with that id."""
        if job_id not in self._jobs:
            raise NotFoundError("desk.no_job")
        return self._jobs[job_id]

    def listed(self, kind: str | None = None) -> list[Job]:
        """The latest first."""
        return [job for job in reversed(list(self._jobs.values())) if kind in (None, job.kind)]

    def folder_of(self, job: Job) -> Path:
        """Where the job writes its files."""
        return self._folder / job.id

    def cancel(self, job: Job) -> None:
        """Stop a job. Whatever it had not committed is not kept."""
        self._end(job, CANCELLED)

    def forget(self, job: Job) -> None:
        """Cancel a job, and remove it with its files."""
        self.cancel(job)
        self._jobs.pop(job.id, None)
        shutil.rmtree(self.folder_of(job), ignore_errors=True)

    def close(self) -> None:
        """Stop every job, and wait for their processes to end."""
        self._serving = False
        for job in self.listed():
            self._end(job, FAILED, Message("desk.job_interrupted"))
        for queue in self._queues.values():
            queue.shutdown()
        if spare := self._spare:
            self._spare = None
            with spare:
                spare.kill()

    def _run(self, job: Job, function: Callable, then: Callable[[Job], None] | None) -> None:
        try:
            problem = self._follow(job, function)
            with self._lock:
                if job.result is not None and not job.finished:
                    if then:
                        then(job)
                    self._end(job, DONE)
        except GongdanError as error:
            problem = error.message
        except OSError as error:
            problem = Message("desk.job_cannot_run", cause=error.strerror)
        except BaseException:
            problem = None
            raise
        finally:
            self._end(job, FAILED, problem or Message("desk.job_crashed"))
            with self._lock, suppress(OSError):
                if self._serving and not self._spare:
                    self._spare = _new_process()

    def _follow(self, job: Job, function: Callable) -> Message | None:
        """Run the job's process to its end, and return the problem that it reported."""
        with self._lock:
            if job.finished:
                return None
            process, self._spare = self._spare, None
            if process and process.poll() is not None:
                process.communicate()  # closes its pipes
                process = None
            process = process or _new_process()
            self._processes[job.id], job.state = process, RUNNING
        assert process.stdin and process.stdout
        task = [asdict(self._parts), function.__module__, function.__name__, self.folder_of(job)]
        problem = None
        with process:
            process.stdin.write(to_json([*task, job.who, job.order]) + b"\n")
            process.stdin.flush()
            for line in process.stdout:
                news = from_json(line) if line.endswith(b"\n") else {}
                job.result, problem = news.pop("result", job.result), news.pop("problem", problem)
                job.progress = job.progress | news
        return problem

    def _end(self, job: Job, state: str, problem: Message | None = None) -> None:
        with self._lock:
            if job.finished:
                return
            if process := self._processes.pop(job.id, None):
                process.kill()
                process.wait()
            job.problem, job.state = problem, state
            with suppress(GongdanError):  # on a full disk, the state in memory still says so
                self._save(job)

    def _save(self, job: Job) -> None:
        with written_aside(self.folder_of(job) / _STATE_FILE) as draft:
            draft.write_bytes(to_json(vars(job)))


def _new_process() -> subprocess.Popen[bytes]:
    """Its stderr is dropped, since a traceback may quote a ticket."""
    command, pipe = [sys.executable, "-P", "-m", "gongdan.desk.job_process"], subprocess.PIPE
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)


def to_json(value: object) -> bytes:
    """JSON in which messages keep their codes, to be worded when someone reads them."""
    return json.dumps(
        value, default=lambda v: {"$message": v.as_dict()} if isinstance(v, Message) else str(v)
    ).encode("ascii")


def from_json(stored: bytes) -> Any:
    """What `to_json` was given."""
    return json.loads(
        stored, object_hook=lambda v: Message.from_dict(v["$message"]) if "$message" in v else v
    )
