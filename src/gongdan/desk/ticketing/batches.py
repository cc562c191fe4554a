"""Uploaded sheets of tickets."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlalchemy import func, select

from gongdan.desk.issues.hot_issues import REPORT_JOB
from gongdan.desk.jobs import CANCELLED, DONE, FAILED, Job
from gongdan.desk.ticketing.batch_export import export_batch
from gongdan.desk.ticketing.sheet_routing import route_sheet
from gongdan.desk.uploads import PREVIEW_JOB
from gongdan.errors import NotFoundError
from gongdan.messages import Language
from gongdan.store.bulk import chunks
from gongdan.store.issue_rows import forget_removed_tickets
from gongdan.store.ticket_rows import TicketRow, TicketRows, batch_scope
from gongdan.store.ticket_schema import WITHDRAWN, batches, known_rows, tickets, uploads

if TYPE_CHECKING:
    from gongdan.desk.desk import Desk

ROUTING_JOB, EXPORT_JOB = "sheet", "batch_export"


class Batches:
    """Each uploaded sheet is a batch, known by its number. Its rows are tickets.

    Example:
        job = desk.batches.start(desk.uploads.path(upload_id), "today.xlsx", {"text": ["内容"]})
        desk.batches.listed()["items"][0]["waiting"]  # once the job is done
    """

    def __init__(self, desk: "Desk") -> None:
        self._desk = desk

    def start(
        self,
        upload: Path,
        name: str,
        columns: Mapping[str, Sequence[str]],
        format: str | None = None,
        **reading: str | None,
    ) -> Job:
        """Start routing an upload. The same sheet again changes nothing, and gives its batch.

        Args:
            upload: From `desk.uploads`. The job removes it.
            name: To list it by.
            columns: The names for text, ticket_id, date and person. A role left out is guessed.
            format: xlsx or csv, to have the result for programs written at once.
            reading: `sheet` and `encoding`, as for `read_table`.
        """
        _, output = self._desk.classifier, format and f"{upload.stem}-routed.{format}"
        order = {"path": str(upload), "name": name, "output": output}
        return self._desk.jobs.start(
            ROUTING_JOB, route_sheet, order | reading | {"columns": columns}
        )

    def listed(self, offset: int = 0, limit: int = 20) -> dict[str, Any]:
        """A page of batches with their tickets' totals, the latest first."""
        query = select(batches).order_by(batches.c.number.desc()).offset(offset).limit(limit)
        with self._desk.tickets.reading() as table:
            total = sum(count for (count,) in table.run(select(func.count(batches.c.number))))
            return {"total": total, "items": [self._described(table, b) for b in table.run(query)]}

    def get(self, number: int) -> dict[str, Any]:
        """One batch, with its largest groups of `repeats`.

        `known` rows were tickets already, and count there; `known_waiting` of them still wait.
        """
        with self._desk.tickets.reading() as table:
            groups = json.loads((batch := _found(table, number)).repeats)
            texts = {row.serial: row.text for row in table.having("serial", [s for s, _ in groups])}
            repeats = [
                {"group": place, "size": size, "text": texts[serial]}
                for place, (serial, size) in enumerate(groups, 1)
                if serial in texts
            ]
            waiting = self._desk.tickets.lists.totals(_known_counts(table, number))["waiting"]
            return self._described(table, batch) | {"repeats": repeats, "known_waiting": waiting}

    def upload(self, upload_id: str) -> dict[str, Any]:
        """How an upload's job stands. Once it is done, that outlasts the job and the server."""
        job = self._job(upload_id)
        about = {"id": upload_id, "rows": 0, "total": None, "problem": None, "columns": []}
        stored = self._desk.rows(select(uploads).where(uploads.c.id == upload_id.replace("\0", "")))
        if stored and (not job or job.finished):
            summary, rows = self._summary(stored[0].batch)
            done = {"state": DONE, "rows": rows, "total": rows, "summary": summary}
            return about | done | {"batch": stored[0].batch, "output": stored[0].output}
        if not job or job.state == DONE:
            raise NotFoundError("tickets.no_batch")
        progress = {name: job.progress[name] for name in about.keys() & job.progress.keys()}
        state = FAILED if job.state == CANCELLED else job.state
        return about | progress | {"state": state, "problem": job.problem, "summary": None}

    def first_result(self, upload_id: str) -> Path | None:
        """The file that an upload's job wrote, if none of its tickets has changed since."""
        job = self._job(upload_id)
        if not job or not job.result or "revision" not in job.result:
            return None
        with self._desk.tickets.reading() as table:
            batch = _found(table, job.result["batch"])
            later = tickets.c.revision > job.result["revision"], tickets.c.batch == batch.number
            whole = table.counts(batch_scope(batch.number)).total() == batch.rows
            if not whole or table.where(*later, order=tickets.c.revision, limit=1):
                return None
        path = self._desk.jobs.folder_of(job) / job.order["output"]
        return path if path.is_file() else None

    def export(
        self, number: int, name: str, language: Language | None = None, split: bool = False
    ) -> Job:
        """Start writing a batch as it stands now. See `batch_export.write_batch`."""
        self.layout(number)
        order = {"number": number, "name": name, "language": language, "split": split}
        return self._desk.jobs.start(EXPORT_JOB, export_batch, order)

    def forget_exports(self) -> None:
        """Remove the files of downloads, reports and previews, which hold tickets' texts."""
        for job in self._desk.jobs.listed():
            read = job.kind in (ROUTING_JOB, PREVIEW_JOB) and job.finished
            if read or job.kind in (EXPORT_JOB, REPORT_JOB):
                self._desk.jobs.forget(job)

    def withdraw(self, number: int) -> int:
        """Take a batch back with its queue entries, and return how many tickets that removed.

        Corrections stay, and so do tickets that another batch lists too. Its downloads go, with
        every hot spots report.
        """
        with self._desk.tickets.writing() as (table, writer):
            batch, removed = _found(table, number), 0
            for stored in (known_rows, uploads):
                table.connection.execute(stored.delete().where(stored.c.batch == number))
            heirs = _heirs(table, batch)
            for rows in table.portions(*_own(batch)):
                with table.changing(rows):
                    for row in rows:
                        if heir := heirs.get(row.serial):
                            row.batch, row.place, row.cells = heir.batch, heir.place, heir.cells
                        else:
                            row.state, row.label, row.second = WITHDRAWN, None, None
                            row.drawn, removed = False, removed + 1
            table.connection.execute(batches.delete().where(batches.c.number == number))
            forget_removed_tickets(table.connection)
            writer.journal.record_final("withdraw", removed)
        for job in self._desk.jobs.listed():
            exported = job.kind == EXPORT_JOB and job.order["number"] == number
            routed = job.kind == ROUTING_JOB and (job.result or {}).get("batch") == number
            if exported or routed or job.kind == REPORT_JOB:
                self._desk.jobs.forget(job)
        return removed

    def layout(self, number: int) -> dict[str, Any]:
        """A batch's `columns`, and the positions of its text, ticket_id, date and person."""
        with self._desk.tickets.reading() as table:
            return json.loads(_found(table, number).layout)

    def rows(self, number: int) -> list[tuple[str, TicketRow]]:
        """Each row's stored cells with its ticket, in the sheet's order and all of one moment."""
        with self._desk.tickets.reading() as table:
            own = table.where(*_own(_found(table, number)))
            known = table.run(select(known_rows).where(known_rows.c.batch == number))
            others = {row.serial: row for row in table.having("serial", {k.serial for k in known})}
        placed = [(row.place or 0, row.cells, row) for row in own]
        placed += [(one.place, one.cells, others[one.serial]) for one in known]
        return [(cells, row) for _, cells, row in sorted(placed, key=lambda one: one[0])]

    def _job(self, upload_id: str) -> Job | None:
        return next((j for j in self._desk.jobs.listed(ROUTING_JOB) if j.id == upload_id), None)

    def _summary(self, number: int) -> tuple[dict[str, Any], int]:
        """Of every row, also those that were tickets already."""
        batch = self.get(number)
        with self._desk.tickets.reading() as table:
            counts = table.counts(batch_scope(number)) + _known_counts(table, number)
        totals, rows = self._desk.tickets.lists.totals(counts), batch["rows"]
        counted = {"rows": rows, "needs_review": totals["waiting"], "rows_grouped": rows}
        return counted | {"categories": totals["categories"], "repeats": batch["repeats"]}, rows

    def _described(self, table: TicketRows, batch: Any) -> dict[str, Any]:
        totals = self._desk.tickets.lists.totals(table.counts(batch_scope(batch.number)))
        about = {name: getattr(batch, name) for name in ("number", "name", "time", "who")}
        known = batch.rows - totals["tickets"]
        if known:  # or some have been erased
            ((known,),) = table.run(select(func.count()).where(known_rows.c.batch == batch.number))
        return about | totals | {"known": known, "rows": totals["tickets"] + known}


def _found(table: TicketRows, number: int) -> Any:
    if found := table.run(select(batches).where(batches.c.number == number)):
        return found[0]
    raise NotFoundError("tickets.no_batch")


def _known_counts(table: TicketRows, number: int) -> Counter[tuple[str, str]]:
    """A batch's rows that are other batches' tickets, by state and category."""
    pair = tickets.c["state", "label"]
    query = select(*pair, func.count()).where(known_rows.c.batch == number).group_by(*pair)
    known = query.join_from(known_rows, tickets, known_rows.c.serial == tickets.c.serial)
    return Counter({(state, label or ""): count for state, label, count in table.run(known)})


def _own(batch: Any) -> tuple[Any, ...]:
    within = tickets.c.serial.between(batch.first_serial, batch.last_serial)
    return within, tickets.c.batch == batch.number


def _heirs(table: TicketRows, batch: Any) -> dict[int, Any]:
    """For each of a batch's tickets that another lists: the row that now becomes its own."""
    query = select(known_rows).join(tickets, known_rows.c.serial == tickets.c.serial)
    listed = table.run(query.where(*_own(batch)).order_by(*known_rows.primary_key))
    heirs = {row.serial: row for row in reversed(listed)}
    for number in {heir.batch for heir in heirs.values()}:
        places = [heir.place for heir in heirs.values() if heir.batch == number]
        for part in chunks(places):
            taken = known_rows.c.batch == number, known_rows.c.place.in_(part)
            table.connection.execute(known_rows.delete().where(*taken))
        first = min(batch.first_serial, _found(table, number).first_serial)
        wider = batches.update().where(batches.c.number == number).values(first_serial=first)
        table.connection.execute(wider)
    return heirs
