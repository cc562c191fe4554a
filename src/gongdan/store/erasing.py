"""Erasing texts for good: from the notes, from the history and from the database's free space."""

import json
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager

from sqlalchemy import select

from gongdan.errors import StorageError
from gongdan.store.bulk import chunks
from gongdan.store.database import Database
from gongdan.store.fitted_texts import erase_fitted_texts
from gongdan.store.model_schema import erase_orphans
from gongdan.store.note_keys import shared_key
from gongdan.store.schema import CASE, MARK, NOTE_KINDS, QUESTION, earlier, notes
from gongdan.store.ticket_erasing import erase_tickets
from gongdan.store.ticket_rows import TicketRows
from gongdan.store.ticket_schema import DECISION
from gongdan.store.transaction import Writer
from gongdan.text.identity import text_keys

ERASE = "erase"  # the action in the history, which keeps only who, when and how many


@contextmanager
def erasing(database: Database) -> Iterator[Writer]:
    """A write after which nothing that has been deleted stays in the database's free space."""
    with database.writing() as writer:
        yield writer
        erase_orphans(writer.connection)
    try:
        database.compact()
    except StorageError as error:
        raise StorageError("store.not_compacted", cause=error.message) from None


def erase_texts(database: Database, texts: Sequence[str]) -> int:
    """Erase tickets' or questions' texts for good. Returns how many of them were found.

    That takes each text's stored tickets, correction, review entry, waiting question and marks,
    and their history.
    """
    with erasing(database) as writer:
        keys, table = set(text_keys(texts)) - {""}, TicketRows(writer)
        if tickets := table.having("key", keys):
            erase_tickets(table, [tickets])
        noted = erase_notes(writer, texts, [*NOTE_KINDS, DECISION])
        if found := len(noted | {ticket.key for ticket in tickets}):
            writer.journal.record_final(ERASE, found)
    return found


def erase_notes(
    writer: Writer, texts: Sequence[str], kinds: Sequence[str] = NOTE_KINDS
) -> set[str]:
    """Delete texts' notes and their history, within `erasing`. Returns the text keys it found."""
    wanted = set(text_keys(texts)) - {""}

    def text_part(key: str) -> str:
        return shared_key(key).partition(" ")[0]  # a mark's key goes on with its case's id

    erased = (_erase(writer, kind, lambda key: text_part(key) in wanted) for kind in kinds)
    noted = {text_part(key) for keys in erased for key in keys}
    return noted | erase_fitted_texts(writer, wanted)


def erase_cases(writer: Writer, ids: Collection[str]) -> set[str]:
    """Delete cases with their history and marks, within `erasing`. Returns the ids it found.

    The stored index holds the cases too, so the caller must renew it.
    """
    rows = writer.rows_by_id([*ids])
    wordings, found = [row.text for row in rows.values()], set(rows)
    writer.delete([row.serial for row in rows.values()])
    for chunk in chunks([*ids]):
        entries = earlier.c.kind == CASE, earlier.c.key.in_(chunk)
        for entry in writer.connection.execute(select(earlier).where(*entries)).all():
            found.add(entry.key)
            wordings += [json.loads(entry.value)["text"]] if entry.value else []
        writer.connection.execute(earlier.delete().where(*entries))
    _erase(writer, MARK, lambda key: key.partition(" ")[2] in found)
    erase_notes(writer, wordings, [QUESTION])  # the question that a case was added to answer
    return found


def _erase(writer: Writer, kind: str, chosen: Callable[[str], bool]) -> set[str]:
    erased = set()
    for table in (notes, earlier):
        query = select(table.c.key).where(table.c.kind == kind).distinct()
        keys = [*filter(chosen, writer.connection.execute(query).scalars())]
        for chunk in chunks(keys):
            rows = table.c.kind == kind, table.c.key.in_(chunk)
            writer.connection.execute(table.delete().where(*rows))
        erased.update(keys)
    return erased
