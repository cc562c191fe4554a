"""The desk's tickets, and the decisions on them."""

import datetime
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING, Any

from gongdan.desk.feedback import MOST_WAITING
from gongdan.desk.ticketing import ticket_upkeep
from gongdan.desk.ticketing.served_routing import Routing, cause_of, danger_word
from gongdan.desk.ticketing.ticket_cells import local_time, now, pack
from gongdan.desk.ticketing.ticket_ids import may_be_id
from gongdan.desk.ticketing.ticket_lists import Ticket, TicketLists
from gongdan.desk.ticketing.ticket_queue import ReviewQueue
from gongdan.desk.ticketing.ticket_states import (
    BY_A_PERSON,
    catch_up,
    names_in,
    put_correction,
    signed,
)
from gongdan.errors import ConflictError, InputError, NoBaseError, NotFoundError, StorageError
from gongdan.messages import Message
from gongdan.store import ticket_schema as states
from gongdan.store.case import MAX_ID_CHARACTERS, MAX_TEXT_CHARACTERS, storable
from gongdan.store.journal import REVIEW, Value
from gongdan.store.ticket_erasing import decision_key
from gongdan.store.ticket_rows import LAST_CHANGE, TicketRow, TicketRows
from gongdan.store.ticket_schema import DECISION, MADE_ID, QUEUED, WITHDRAWN, tickets
from gongdan.store.transaction import Reader, Writer
from gongdan.tables import roles
from gongdan.text.identity import text_key, text_keys

if TYPE_CHECKING:
    from gongdan.desk.desk import Desk

_BY_PEOPLE = (states.DECIDED, states.REPEATED, states.DISMISSED)


class TicketLog:
    """The desk's tickets. A method that decides returns the number to undo, or None for no change.

    Example:
        ticket = desk.tickets.receive("A17", "家里突然停电了", {"区县": "东区"})
        if ticket["status"] == "waiting":
            desk.tickets.decide("A17", "停电")
    """

    def __init__(self, desk: "Desk") -> None:
        self._desk = desk
        self._routing: Routing | None = None
        self.lists, self.queue = TicketLists(desk), ReviewQueue(desk)

    def receive(self, id: str, text: str, fields: Mapping[str, Any] | None = None) -> Ticket:
        """Route and store a ticket. Sending it again changes nothing.

        Args:
            id: The ticket's number in the sender's system. With another text it is a conflict.
            text: What the model reads.
            fields: Any other columns. A date and a caller are recognised by their usual names.
        """
        if not may_be_id(MADE_ID.sub("", id)):
            raise InputError("tickets.bad_id", most=MAX_ID_CHARACTERS)
        routing, row = self.routing, _arriving(text, fields or {})
        routing.answer([row])
        with self.writing() as (table, _):
            stored = table.having("id", [id])
            if stored and stored[0].state != WITHDRAWN:
                if stored[0].text != row.text:
                    raise ConflictError("tickets.other_text", id=id)
                return self.lists.described(table, stored)[0]
            if MADE_ID.search(id):
                raise InputError("tickets.reserved_id", id=id)
            table.delete(stored)
            row.serial, row.id, row.number = table.ledger.last_serial + 1, id, id
            routing.route(table, [row])
            table.add([row])
            return self.lists.described(table, [row])[0]

    def get(self, id: str) -> Ticket:
        """The ticket with that id, as it stands now."""
        with self.reading() as table:
            return self.lists.described(table, [_found(table, id)])[0]

    def changes(self, after: int = 0, limit: int = 100) -> dict[str, Any]:
        """The tickets that came or changed since a cursor, in order, each as it stands now.

        Pass the answer's `cursor` as the next `after`. `more` says whether to ask again at once.
        """
        with self.reading() as table:
            rows = table.where(
                tickets.c.revision > after, order=tickets.c.revision, limit=limit + 1
            )
            items = self.lists.described(table, rows[:limit])
        cursor = items[-1]["revision"] if items else after
        return {"items": items, "cursor": cursor, "more": len(rows) > limit}

    def decide(
        self, id: str, label: str, second: str | None = None, *, expected: int | None = None
    ) -> int | None:
        """Give a ticket its category. Repeats of its text follow, and training learns from it.

        Args:
            id: The ticket's.
            label: One of `desk.categories.names()`.
            second: Another category, for a ticket that raises two problems.
            expected: The `revision` that was shown. Another's decision since then is a conflict.
        """
        paths = self._paths(label, second)
        with self.writing() as (table, writer):
            row = _open_to_change(table, id)
            note = signed(row.text, *paths) | {"ticket": id}
            _refuse_to_overrule(row, note, expected)
            learned = note | {"predicted": row.predicted or ""}
            entries = put_correction(table, writer, row.key, learned) if row.key else []
            if row.state != states.DECIDED or (row.label, row.second) != names_in(note):
                entries += writer.journal.put(DECISION, {decision_key(row): note})
            return writer.journal.record("correct", entries, 1)

    def dismiss(self, id: str, *, expected: int | None = None) -> int | None:
        """Close a ticket without a category. `expected` is as for `decide`."""
        with self.writing() as (table, writer):
            row = _open_to_change(table, id)
            _refuse_to_overrule(row, {}, expected)
            return _dismissed(writer, [row] if row.state != states.DISMISSED else [])

    def correct(
        self, text: str, label: str, predicted: str = "", second: str | None = None
    ) -> int | None:
        """Decide a text, and with it every ticket that has it, but for those dismissed."""
        note = signed(text, *self._paths(label, second)) | {"predicted": predicted}
        key = text_key(text)
        with self.writing() as (table, writer):
            return writer.journal.record("correct", put_correction(table, writer, key, note), 1)

    def dismiss_text(self, text: str) -> int | None:
        """Dismiss every waiting ticket that has this text."""
        key = text_key(text)
        with self.writing() as (table, writer):
            return _dismissed(writer, [r for r in table.having("key", [key]) if r.state in QUEUED])

    def categorise(self, text: str, remember: bool) -> dict[str, Any]:
        """One text's category: a person's, else the model's. `remember` queues a doubtful one."""
        routing, row = self.routing, _arriving(text, {})
        (answer,) = routing.answer([row])
        with self.reading() as table:
            row.serial = table.ledger.last_serial + 1
            note = routing.route(table, [row]).get(row.key)
        answer["needs_review"] = row.state in QUEUED
        if note:
            answer |= {"predicted": row.label, "second": row.second, "second_phrases": []}
            answer["decided"] = {name: note.get(name) for name in ("who", "decided_at")}
            answer["model_predicted"] = row.predicted
        if row.state == states.REPEATED:
            answer |= {"confidence": 1.0, "reason": BY_A_PERSON, "phrases": []}
        elif answer["needs_review"]:
            answer |= {"cause": cause_of(row.cause), "danger": row.danger}
            answer["danger_word"] = danger_word(row)
            if remember and row.key:
                self._desk.later(self._queue_pasted, routing, row)
        return answer

    def waiting_count(self) -> int:
        """How many different texts wait for a person."""
        with self.reading() as table:
            return table.ledger.waiting_texts

    def totals(self) -> dict[str, Any]:
        """How many tickets there are, by status and by category."""
        with self.reading() as table:
            return self.lists.totals(table.counts())

    def tend(self) -> None:
        """Called at the start and then every second, so that the queue follows the model."""
        if self._desk.has_classifier:
            with suppress(StorageError):  # a read-only database still serves answers
                self.queue.follow_model(seconds=0.3)

    def rename_categories(self, writer: Writer, changes: Mapping[str, Sequence[Any]]) -> None:
        """Give each old name its new path, in tickets, corrections and their history."""
        ticket_upkeep.rename_categories(writer, changes)

    def erase(self, ids: Sequence[str]) -> int:
        """Erase tickets for good, and return how many. If any id is unknown, none is erased."""
        with self.reading() as table:
            serials = [_found(table, id).serial for id in ids]
        return ticket_upkeep.erase(self._desk, lambda table: [table.having("serial", serials)])

    def erase_older(self, before: datetime.date) -> int:
        """Erase for good the tickets whose time is before this one, and return how many."""
        if not self.count_older(before):
            return 0
        older = tickets.c.time < local_time(before)
        return ticket_upkeep.erase(self._desk, lambda table: table.portions(older))

    def count_older(self, before: datetime.date) -> int:
        """How many tickets `erase_older` would erase."""
        with self.reading() as table:
            return table.count(tickets.c.time < local_time(before))

    @property
    def routing(self) -> Routing:
        """How tickets are routed now."""
        classifier, names = self._desk.classifier, frozenset(self._desk.categories.names())
        known = self._routing
        if not known or known.classifier is not classifier or known.choosable != names:
            self._routing = known = Routing(classifier, names)
        return known

    @contextmanager
    def reading(self) -> Iterator[TicketRows]:
        """One view of the tickets, in which every decision and undo so far has taken effect."""
        self.lists.read_departments()
        with self._as_stored() as table:
            if not (self._desk.has_classifier and _is_behind(table)):
                yield table
                return
        with suppress(StorageError), self.writing():  # a read-only database is read as it is
            pass
        with self._as_stored() as table:
            yield table

    @contextmanager
    def writing(self) -> Iterator[tuple[TicketRows, Writer]]:
        """One write. Notes that the block changes take effect on the tickets at its end."""
        routing = self.routing
        self.lists.read_departments()
        with self._desk.database.writing(create=True) as writer:
            catch_up(table := TicketRows(writer), writer, routing.choosable)
            _adopt_review_notes(table, writer, routing)
            yield table, writer
            catch_up(table, writer, routing.choosable)
            table.finish()

    @contextmanager
    def _as_stored(self) -> Iterator[TicketRows]:
        with ExitStack() as stack:
            reader: Reader | None = None
            with suppress(NoBaseError):
                reader = stack.enter_context(self._desk.database.reading())
            yield TicketRows(reader)

    def _paths(self, label: str, second: str | None) -> list[tuple[Any, ...]]:
        names = [label, second] if second and second != label else [label]
        return [*map(self._desk.categories.path, names)]

    def _queue_pasted(self, routing: Routing, row: TicketRow) -> None:
        with self.writing() as (table, _):
            if table.ledger.waiting_texts < MOST_WAITING:
                _add_unnumbered(table, routing, [row])


def _arriving(text: str, fields: Mapping[str, Any]) -> TicketRow:
    if len(text) > MAX_TEXT_CHARACTERS:
        raise InputError("tickets.too_long", most=MAX_TEXT_CHARACTERS)

    def field(role: roles.Role) -> Any:
        return fields.get(min(filter(role.fits, fields), key=role.rank, default=""))

    text, received = storable(text.strip()), now()
    time = fields and local_time(field(roles.DATE))
    person = storable(str(field(roles.PERSON) or "")) or None
    about = text, text_keys([text])[0], pack(dict(fields)), time or received[:19], person, received
    return TicketRow(0, "", None, None, None, *about)


def _add_unnumbered(table: TicketRows, routing: Routing, rows: Sequence[TicketRow]) -> None:
    """Without a number, a text that waits or was dismissed is that same ticket sent again."""
    twins = table.having("key", {row.key for row in rows})
    known = {twin.key for twin in twins if twin.state in (*QUEUED, states.DISMISSED)}
    new = [*{row.key: row for row in rows if row.key not in known}.values()]
    for serial, row in enumerate(new, table.ledger.last_serial + 1):
        row.serial, row.id, row.state = serial, f"{serial}~0", states.WAITING
    routing.route(table, new)
    table.add(new)


def _adopt_review_notes(table: TicketRows, writer: Writer, routing: Routing) -> None:
    """Formats before 3 kept the queue as notes, and undoing an old change brings one back."""
    if notes := writer.journal.notes(REVIEW):
        rows = [_arriving(note.value["text"][:MAX_TEXT_CHARACTERS], {}) for note in notes]
        routing.answer(rows)
        for row, note in zip(rows, notes, strict=True):
            row.time = local_time(note.time) or row.time
            # Its sheet went out marked for review, so somebody still expects to find it here.
            row.cause = row.cause or pack(Message("tickets.waited_before").as_dict())
        _add_unnumbered(table, routing, rows)
        writer.journal.restore(REVIEW, dict.fromkeys(note.key for note in notes))


def _is_behind(table: TicketRows) -> bool:
    if table.begun and table.run(LAST_CHANGE)[0][0] > table.ledger.applied:
        return True
    return bool(table.reader and table.reader.journal.notes(REVIEW, limit=1))


def _found(table: TicketRows, id: str) -> TicketRow:
    if rows := table.having("id", [storable(id)]):
        return rows[0]
    raise NotFoundError("tickets.unknown", id=id[:80])


def _open_to_change(table: TicketRows, id: str) -> TicketRow:
    if (row := _found(table, id)).state == WITHDRAWN:
        raise ConflictError("tickets.withdrawn", id=id)
    return row


def _refuse_to_overrule(row: TicketRow, note: Value, expected: int | None) -> None:
    moved = expected not in (None, row.revision) and row.state in _BY_PEOPLE
    if moved and (row.label, row.second) != names_in(note):
        code = "tickets.decided_meanwhile" if row.label else "tickets.dismissed_meanwhile"
        raise ConflictError(code, label=row.label or "")


def _dismissed(writer: Writer, rows: Sequence[TicketRow]) -> int | None:
    notes = {decision_key(row): signed(row.text, None) | {"ticket": row.id} for row in rows}
    return writer.journal.record("dismiss", writer.journal.put(DECISION, notes), len(rows))
