"""Changes to many tickets at once: renaming categories, and erasing."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from sqlalchemy import Table, bindparam, case, or_, select

from gongdan.classify.labels import name_of
from gongdan.store.erasing import ERASE, erase_notes, erasing
from gongdan.store.journal import CORRECTION, REVIEW
from gongdan.store.schema import NOTE_KINDS, earlier, notes
from gongdan.store.ticket_erasing import erase_tickets
from gongdan.store.ticket_rows import TicketRow, TicketRows
from gongdan.store.ticket_schema import DECISION, counts, tickets
from gongdan.store.transaction import Writer

if TYPE_CHECKING:
    from gongdan.desk.desk import Desk

Paths = Mapping[str, Sequence[Any]]


def rename_categories(writer: Writer, changes: Paths) -> None:
    """Give each old name its new path, all at once, so that two names may swap."""
    if not changes:
        return
    for stored in (notes, earlier):
        _rename_in_notes(writer, stored, changes)
    table, names = TicketRows(writer), {old: name_of(tuple(new)) for old, new in changes.items()}
    if not table.begun:
        return
    columns = tickets.c["label", "second", "predicted", "predicted_second"]
    values: dict[Any, Any] = {c: case(names, value=c, else_=c) for c in columns}
    values[tickets.c.revision] = table.revisions(table.ledger.last_serial + 1)[0] + tickets.c.serial
    renamed = or_(*(column.in_([*names]) for column in columns))
    writer.connection.execute(tickets.update().where(renamed).values(values))
    merged = tickets.c.label.in_([*names.values()]), tickets.c.second == tickets.c.label
    writer.connection.execute(tickets.update().where(*merged).values(second=None))
    moved = Counter[tuple[str, str, str]]()
    for scope, state, label, number in table.run(
        select(counts).where(counts.c.label.in_([*names]))
    ):
        moved[scope, state, label] -= number
        moved[scope, state, names[label]] += number
    table.add_counts(moved)
    table.finish()


def _rename_in_notes(writer: Writer, table: Table, changes: Paths) -> None:
    """In place, so that notes keep their order and times, and the history can still be undone."""
    keys = [*table.primary_key]
    kinds = table.c.kind.in_([CORRECTION, DECISION, REVIEW]), table.c.value.is_not(None)
    updates = []
    for *key, stored in writer.connection.execute(select(*keys, table.c.value).where(*kinds)):
        if (value := _renamed(note := json.loads(stored), changes)) != note:
            at = {f"at_{column.name}": part for column, part in zip(keys, key, strict=True)}
            updates.append(at | {"value": json.dumps(value, ensure_ascii=False)})
    if updates:
        same = (column == bindparam(f"at_{column.name}") for column in keys)
        writer.connection.execute(table.update().where(*same), updates)


def _renamed(note: dict[str, Any], changes: Paths) -> dict[str, Any]:
    note = dict(note)
    for part in ("label", "second"):
        if isinstance(path := note.get(part), list):
            note[part] = list(changes.get(name_of(tuple(path)), path))
    if note.get("predicted") in changes:
        note["predicted"] = name_of(tuple(changes[note["predicted"]]))
    if note.get("second") and note["second"] == note.get("label"):
        del note["second"]
    return note


def erase(desk: "Desk", chosen: Callable[[TicketRows], Iterable[Sequence[TicketRow]]]) -> int:
    """Erase the `chosen` tickets, and all notes on each text that no other ticket has."""
    with erasing(desk.database) as writer:
        erased, texts = erase_tickets(table := TicketRows(writer), chosen(table))
        erase_notes(writer, texts, [*NOTE_KINDS, DECISION])
        if erased:
            writer.journal.record_final(ERASE, erased)
    desk.batches.forget_exports()
    return erased
