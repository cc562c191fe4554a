"""Erasing tickets for good, with their rows in batches and the decisions on them."""

from collections.abc import Iterable, Sequence

from sqlalchemy import exists, select

from gongdan.store.bulk import chunks
from gongdan.store.issue_rows import forget_removed_tickets
from gongdan.store.schema import earlier, notes
from gongdan.store.ticket_rows import TicketRow, TicketRows
from gongdan.store.ticket_schema import DECISION, batches, known_rows, leases, tickets, uploads


def decision_key(row: TicketRow) -> str:
    """The key of a ticket's own note. It starts with its text's key, by which notes are erased."""
    return f"{row.key} {row.serial}"


def erase_tickets(
    table: TicketRows, portions: Iterable[Sequence[TicketRow]]
) -> tuple[int, list[str]]:
    """Delete tickets, within `erasing`. Returns how many, and the texts that no ticket has now."""
    execute, serials, texts = table.connection.execute, set[str](), dict[str, str]()
    for rows in portions:
        table.delete(rows)
        for part in chunks([row.serial for row in rows]):
            for other in (known_rows, leases):
                execute(other.delete().where(other.c.serial.in_(part)))
        serials.update(str(row.serial) for row in rows)
        texts.update((row.key, row.text) for row in rows)
    for other in (notes, earlier):
        keys = execute(select(other.c.key).where(other.c.kind == DECISION).distinct()).scalars()
        for part in chunks([key for key in keys if key.partition(" ")[2] in serials]):
            execute(other.delete().where(other.c.kind == DECISION, other.c.key.in_(part)))
    for part in chunks([*texts]):
        for (key,) in table.run(select(tickets.c.key).where(tickets.c.key.in_(part)).distinct()):
            del texts[key]
    _drop_empty_batches(table)
    forget_removed_tickets(table.connection)
    table.finish()
    return len(serials), [*texts.values()]


def _drop_empty_batches(table: TicketRows) -> None:
    within = tickets.c.serial.between(batches.c.first_serial, batches.c.last_serial)
    own = exists().where(within, tickets.c.batch == batches.c.number)
    known = exists().where(known_rows.c.batch == batches.c.number)
    table.connection.execute(batches.delete().where(~own, ~known))
    table.connection.execute(
        uploads.delete().where(uploads.c.batch.not_in(select(batches.c.number)))
    )
