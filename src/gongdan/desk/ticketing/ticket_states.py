"""How a ticket stands, given the model's answer and what people have said.

People's decisions are notes in the journal, so the history lists and undoes them like any other
change. A ticket's state is derived from those notes, and derived again whenever one has changed.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from sqlalchemy import select

from gongdan.classify.labels import name_of
from gongdan.desk.ticketing.ticket_cells import now
from gongdan.store.journal import CORRECTION, Entry, Value, acting
from gongdan.store.note_keys import shared_key
from gongdan.store.schema import earlier
from gongdan.store.ticket_erasing import decision_key
from gongdan.store.ticket_rows import LAST_CHANGE, TicketRow, TicketRows
from gongdan.store.ticket_schema import (
    CHECKING,
    DANGER,
    DECIDED,
    DECISION,
    DISMISSED,
    QUEUED,
    REPEATED,
    ROUTED,
    WAITING,
    WITHDRAWN,
)
from gongdan.store.transaction import Writer

BY_A_PERSON = "[decided by a person]"  # as a `reason`, which programs read
STATUS = {
    DANGER: "waiting",
    WAITING: "waiting",
    CHECKING: "routed",
    ROUTED: "routed",
    DECIDED: "decided",
    REPEATED: "decided",
    DISMISSED: "dismissed",
    WITHDRAWN: "dismissed",
}
DECIDED_BY = {
    CHECKING: "model",
    ROUTED: "model",
    DECIDED: "person",
    REPEATED: "same_text",
    DISMISSED: "person",
}


def names_in(note: Mapping[str, Any]) -> tuple[str | None, str | None]:
    """A decision's category and its second one."""
    label, second = note.get("label"), note.get("second")
    return name_of(tuple(label)) if label else None, name_of(tuple(second)) if second else None


def in_force(correction: Value | None, choosable: Collection[str]) -> Value | None:
    """The correction, unless it names a category that has been retired since."""
    usable = correction and all(name in choosable for name in names_in(correction) if name)
    return correction if usable else None


def settle(row: TicketRow, own: Value | None = None, correction: Value | None = None) -> None:
    """Set a ticket's state from its `own` decision, else its text's, else the model's answer."""
    if row.state == WITHDRAWN:
        return None
    if own:
        return _take(row, DECIDED if own["label"] else DISMISSED, own)
    if correction:
        names, seen = names_in(correction), row.serial <= correction.get("through", 0)
        if row.danger and not seen:
            _take(row, DANGER, {})
            row.label, row.second = names
        elif row.state not in (ROUTED, REPEATED) or names != (row.label, row.second):
            _take(row, DECIDED if seen and "ticket" not in correction else REPEATED, correction)
        return None
    row.label, row.second = row.predicted, row.predicted_second
    row.who = row.decided_at = None
    if row.cause:
        row.state = DANGER if row.danger else WAITING
    else:
        row.state = CHECKING if row.drawn else ROUTED
    return None


def _take(row: TicketRow, state: str, note: Value) -> None:
    row.label, row.second = names_in(note)
    row.state, row.who, row.decided_at = state, note.get("who"), note.get("decided_at")


def catch_up(table: TicketRows, writer: Writer, choosable: Collection[str]) -> None:
    """Settle the tickets whose notes have changed, by a decision, an undo or another program."""
    ledger, ((last,),) = table.ledger, table.run(LAST_CHANGE)
    if ledger.last_serial and last > ledger.applied:
        news = earlier.c.change > ledger.applied, earlier.c.kind.in_([CORRECTION, DECISION])
        changed = table.run(select(*earlier.c["kind", "key"]).where(*news))
        keys = {shared_key(key) for kind, key in changed if kind == CORRECTION}
        serials = {int(key.partition(" ")[2]) for kind, key in changed if kind == DECISION}
        alone = [row for row in table.having("serial", serials) if row.key not in keys]
        rows = table.having("key", keys) + alone
        own = writer.journal.stored(DECISION, [*map(decision_key, rows)])
        corrections = writer.journal.values(CORRECTION, [*{row.key for row in rows}])
        usable = {key: in_force(note, choosable) for key, note in corrections.items()}
        with table.changing(rows):
            for row in rows:
                settle(row, own.get(decision_key(row)), usable.get(row.key))
    ledger.applied = last


def signed(text: str, label: Sequence[Any] | None, second: Sequence[Any] | None = None) -> Value:
    """A decision as it is noted, by whoever is acting. Without a label it is a dismissal."""
    note = {"text": text, "label": label and list(label), "who": acting(), "decided_at": now()}
    return note | ({"second": list(second)} if second else {})


def put_correction(table: TicketRows, writer: Writer, key: str, note: Value) -> list[Entry]:
    """Make `note` the decision on a text. `through` tells which tickets had arrived by then."""
    stored, overruled = writer.journal.values(CORRECTION, [key]).get(key), {}
    rows = table.having("key", [key])
    if "ticket" not in note:  # it is about the text as such, and so about each of its tickets
        decided = [decision_key(row) for row in rows if row.state == DECIDED]
        own = writer.journal.stored(DECISION, decided)
        overruled = {at: None for at, value in own.items() if names_in(value) != names_in(note)}
    entries = writer.journal.put(DECISION, overruled)
    if stored and names_in(stored) == names_in(note) and not any(r.state in QUEUED for r in rows):
        return entries
    value = note | {"through": table.ledger.last_serial}
    return writer.journal.put(CORRECTION, {key: value}) + entries
