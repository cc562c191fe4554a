"""Erasing for good what a desk has kept of old tickets."""

import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection, exists, or_, select, tuple_

from gongdan.desk.jobs import Report
from gongdan.errors import InputError
from gongdan.messages import Message
from gongdan.store.erasing import ERASE, erasing
from gongdan.store.model_schema import history_rows, history_tables
from gongdan.store.schema import CORRECTION, NOTE_KINDS, changes, earlier, notes
from gongdan.store.ticket_schema import tickets

if TYPE_CHECKING:
    from gongdan.desk.desk import Desk


MOST_DAYS = 10_000


def days_ago(days: int) -> datetime.datetime:
    """In local time without a zone, as the dates of tables and tickets are."""
    if not 0 <= days <= MOST_DAYS:
        raise InputError("upkeep.bad_age", most=MOST_DAYS)
    return datetime.datetime.now() - datetime.timedelta(days=days)


def erase_old(
    desk: "Desk", folder: Path, report: Report, days: int, history: bool
) -> dict[str, Any]:
    """The job behind `Upkeep.erase_older`. Returns how many of each thing it erased."""
    before = days_ago(days)
    stamp = before.astimezone(datetime.UTC).isoformat()
    report(stage=Message("upkeep.stage_erasing"))
    erased = desk.tickets.erase_older(before)
    with erasing(desk.database) as writer:
        counts = {
            "notes": _erase_notes(writer.connection, stamp),
            "history": _erase_history(writer.connection, before, stamp) if history else 0,
        }
        if any(counts.values()):
            writer.journal.record_final(ERASE, sum(counts.values()))
        report(stage=Message("upkeep.stage_compacting"))
    desk.models.discard_reports()
    return counts | {"tickets": erased}


def _erase_notes(connection: Connection, before: str) -> int:
    """Corrections, marks and waiting questions, with their earlier values.

    A correction stays while it decides a later ticket that has the same text.
    """
    unused = or_(notes.c.kind != CORRECTION, ~exists().where(tickets.c.key == notes.c.key))
    aged = notes.c.kind.in_(NOTE_KINDS), notes.c.time < before, unused
    old = select(notes.c.kind, notes.c.key).where(*aged)
    connection.execute(earlier.delete().where(tuple_(earlier.c.kind, earlier.c.key).in_(old)))
    long_ago = earlier.c.change.in_(select(changes.c.number).where(changes.c.time < before))
    connection.execute(earlier.delete().where(earlier.c.kind.in_(NOTE_KINDS), long_ago))
    return connection.execute(notes.delete().where(*aged)).rowcount


def _erase_history(connection: Connection, before: datetime.datetime, stamp: str) -> int:
    """A row without a date is as old as its upload."""
    rows, tables = history_rows.c, history_tables.c
    uploaded = rows.source.in_(select(tables.number).where(tables.time < stamp))
    dated = rows.date < before.isoformat()
    count = connection.execute(history_rows.delete().where(dated | uploaded)).rowcount
    emptied = ~exists().where(rows.source == tables.number)
    connection.execute(history_tables.delete().where(emptied))
    return count
