"""Which ticket a sheet's row is: one that the desk has already, or a new one with which id."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import select

from gongdan.store.bulk import insert_rows
from gongdan.store.case import MAX_ID_CHARACTERS
from gongdan.store.ticket_rows import TicketRow, TicketRows
from gongdan.store.ticket_schema import MADE_ID, WITHDRAWN, known_rows, tickets

_EARLIER_BATCHES = 5  # in which a sheet whose numbers restart may have been sent in part
_Held = dict[str | None, Any]  # tickets by their numbers


def may_be_id(number: str | None) -> bool:
    """Whether a number can stand in an address. Browsers take dots alone for a folder."""
    if not number or len(number) > MAX_ID_CHARACTERS or not number.isprintable():
        return False
    return bool(number.strip(". ")) and not ("~" in number and MADE_ID.search(number))


def identify(table: TicketRows, batch: int, rows: list[TicketRow]) -> list[TicketRow]:
    """Give each row its ticket's serial, and return the rows that are new tickets.

    A row with a stored ticket's number and text is that ticket, as in exports that overlap. But if
    the stored numbers mostly belong to other texts, the sheet's numbers restart.
    """
    numbers = {row.number for row in rows if may_be_id(row.number)}
    held, withdrawn = _holders(table, numbers)
    same, other = _agreement(rows, held)
    if restarts := other >= max(same, len(numbers) / 10, 1):
        held = {}
        for earlier in range(max(1, batch - _EARLIER_BATCHES), batch):
            theirs, _ = _holders(table, numbers, f"~{earlier}")
            same, other = _agreement(rows, theirs)
            held |= theirs if same > other else {}
    ids, new, known = set[str](), list[TicketRow](), []
    for row in rows:
        if (holder := row.number and held.get(row.number)) and _is_same(row, holder):
            row.serial = holder.serial
            known.append((batch, row.place, holder.serial, row.cells))
            continue
        row.serial, row.batch = table.ledger.last_serial + len(new) + 1, batch
        number = row.number if row.number in numbers else None
        row.id = number if number and not (restarts or holder) else f"{number or row.place}~{batch}"
        if row.id in ids:
            row.id = f"{number or row.place}~{batch}.{row.place}"
        ids.add(row.id)
        if number:
            held.setdefault(number, row)
        new.append(row)
    table.delete(table.having("id", withdrawn & ids))
    insert_rows(table.connection, known_rows, known)
    return new


def _holders(
    table: TicketRows, numbers: Collection[str | None], ending: str = ""
) -> tuple[_Held, set[str]]:
    """The tickets whose ids are these numbers with `ending`, and the ids of withdrawn ones."""
    names = "id", "number", "serial", "state", "text", "time", "received"
    query = select(*tickets.c[names])
    ids = [f"{number}{ending}" for number in numbers]
    found = table.run(query.where(table.among(tickets.c.id, ids)))
    held = {one.number: one for one in found if one.state != WITHDRAWN}
    return held, {one.id for one in found if one.state == WITHDRAWN}


def _agreement(rows: Sequence[TicketRow], held: _Held) -> tuple[int, int]:
    """Of the rows whose number is held: how many are that ticket, and how many another."""
    numbered = (row for row in rows if row.number and row.number in held)
    met = Counter(_is_same(row, held[row.number]) for row in numbered)
    return met[True], met[False]


def _is_same(row: TicketRow, other: Any) -> bool:
    both_dated = all(t.time != t.received[:19] for t in (row, other))
    return row.text == other.text and not (both_dated and row.time != other.time)
