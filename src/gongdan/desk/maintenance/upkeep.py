"""Backups, erasing old tickets, word lists, and work on the whole case base."""

import datetime
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gongdan.desk.jobs import Job, Report
from gongdan.desk.knowledge import case_jobs
from gongdan.desk.maintenance.backups import back_up
from gongdan.desk.maintenance.desk_words import DeskWords
from gongdan.desk.maintenance.retention import days_ago, erase_old
from gongdan.encoder.source import is_ready
from gongdan.files import is_url
from gongdan.learning.registry import retriever_class
from gongdan.messages import Message

if TYPE_CHECKING:
    from gongdan.desk.desk import Desk

BACKUP = "backup"  # the kind of its jobs


class Upkeep:
    """What an admin does now and then. A method that returns a `Job` has only started it.

    `words` edits the danger words and the synonyms.

    Example:
        job = desk.upkeep.back_up()  # once `job.finished`, its result names the `file`
    """

    def __init__(self, desk: "Desk") -> None:
        self._desk, self.words = desk, DeskWords(desk)

    def search_settings(self) -> dict[str, Any]:
        """The case base's `method`, and whether the usual encoder is `downloaded`."""
        self._desk.models.require_folder()
        return {"method": case_jobs.search_method(self._desk), "downloaded": is_ready()}

    def import_cases(
        self,
        upload_id: str,
        *,
        sheet: str | None = None,
        text: Sequence[str] = (),
        answer: Sequence[str] = (),
        id_column: str | None = None,
        overwrite: bool = False,
    ) -> Job:
        """Add an uploaded table's cases. The result's `change` is the number to undo.

        Args:
            id_column: "" makes ids from the content. Like the other columns, it is else guessed.
            overwrite: Let its ids replace unrelated cases. Else the result has `reused_ids`.
        """
        order = {"path": self._desk.uploads.path(upload_id), "sheet": sheet, "overwrite": overwrite}
        columns = {"text": [*text], "answer": [*answer], "id_column": id_column}
        return self._start("case-import", case_jobs.import_cases, order | columns)

    def export_cases(self, suffix: str = "xlsx") -> Job:
        """Write every case to a table, `xlsx` or `csv`."""
        return self._start("case-export", case_jobs.write_cases, {"suffix": suffix})

    def fit_search(self, method: str | None = None, encoder: str | None = None) -> Job:
        """Fit the case base again, or switch its search to `fast` or `accurate`.

        `encoder` is a hub name or a folder on this machine. A switch to `accurate` without
        one takes the usual encoder, which is downloaded once.
        """
        if method is not None:
            retriever_class(method)
        return self._start("case-fit", case_jobs.fit_search, {"method": method, "encoder": encoder})

    def back_up(self) -> Job:
        """Write a backup to download. The desk keeps only the latest."""
        return self._start(BACKUP, write_backup, {}, lambda job: self._forget_files(BACKUP))

    def count_older(self, days: int) -> int:
        """How many tickets `erase_older` would erase."""
        return self._desk.tickets.count_older(days_ago(days))

    def erase_older(self, days: int, *, history: bool = False) -> Job:
        """Erase for good the tickets, corrections, marks and waiting questions older than `days`.

        Uploads, evaluation reports and the files of finished jobs go too, whatever their age.

        Args:
            history: Erase the training history's rows of that age as well.
        """
        days_ago(days)

        def then(job: Job) -> None:
            self._forget_files(None)
            # Another job may still be reading an upload.
            alone = self._desk.jobs.listed() == [job]
            self._desk.uploads.discard_older(
                0 if alone else datetime.timedelta(days or 1).total_seconds()
            )

        return self._start("erase", erase_old, {"days": days, "history": history}, then)

    def _start(
        self,
        kind: str,
        function: Callable[..., dict[str, Any]],
        order: dict[str, Any],
        then: Callable[[Job], None] | None = None,
    ) -> Job:
        self._desk.models.require_folder()
        return self._desk.jobs.start(kind, function, order, then)

    def _forget_files(self, kind: str | None) -> None:
        for job in self._desk.jobs.listed(kind):
            if job.finished:
                self._desk.jobs.forget(job)


def write_backup(desk: "Desk", folder: Path, report: Report) -> dict[str, Any]:
    """The job behind `Upkeep.back_up`."""

    def progress(share: float, stage: Message) -> None:
        report(share=share, stage=stage)

    path = folder / f"gongdan-{datetime.datetime.now():%Y-%m-%d-%H%M}.zip"
    database = desk.parts.records if is_url(desk.parts.records or "") else None
    back_up(desk.models.require_folder(), path, database=database, progress=progress)
    return {"file": path.name, "bytes": path.stat().st_size}
