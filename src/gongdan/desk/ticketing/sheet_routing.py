"""The job that routes an uploaded sheet, and stores it as a batch: all of it, or nothing."""

import gc
import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlalchemy import select

from gongdan.desk.jobs import Report
from gongdan.desk.ticketing.batch_export import for_programs
from gongdan.desk.ticketing.ticket_cells import local_time, now, pack
from gongdan.desk.ticketing.ticket_ids import identify
from gongdan.desk.uploads import by_name_alone, discard
from gongdan.errors import ColumnError, InputError, OutputError
from gongdan.messages import Message
from gongdan.store.bulk import chunks, insert_rows
from gongdan.store.case import storable
from gongdan.store.journal import acting
from gongdan.store.ticket_rows import TicketRow
from gongdan.store.ticket_schema import batches, uploads
from gongdan.tables import roles
from gongdan.tables.cells import Record, plain
from gongdan.tables.columns import Selection, choose, named
from gongdan.tables.reader import Table, read_table
from gongdan.tables.writer import write_table
from gongdan.text.identity import text_keys

if TYPE_CHECKING:
    from gongdan.desk.desk import Desk

_GROUPED_BY_WORDING = 5000  # rows; in a larger sheet only repeats of the same text are grouped
_GROUPS_KEPT = 10


@dataclass(frozen=True)
class Layout:
    """A sheet's columns, and the positions of those that have a use."""

    columns: list[str]
    text: list[int]
    ticket_id: list[int]
    date: list[int]
    person: list[int]


def route_sheet(
    desk: "Desk",
    folder: Path,
    report: Report,
    path: str,
    name: str,
    output: str | None = None,
    **order: Any,
) -> dict[str, Any]:
    """Returns the `batch`, whether the desk had it `already`, and `notes` on what was skipped.

    A program that names an `output` will fetch it next, so it is written while the rows are at
    hand. It is true for as long as no ticket in it has changed since the `revision` returned.
    """
    with _collector_paused():
        try:
            with by_name_alone(Path(path)):
                layout, rows, notes = _read_and_answer(desk, report, path, **order)
        finally:
            discard(Path(path))
        report(stage=Message("tickets.storing"))
        number, already = _store(desk, folder.name, name, output, layout, rows)
        result: dict[str, Any] = {"batch": number, "already": already, "notes": notes}
        if output and not already and all(row.batch for row in rows):
            with suppress(OutputError):  # the batch is stored, and fetching it will say why
                placed = [(row.cells, row) for row in rows]
                write_table(folder / output, *for_programs(desk, layout.columns, placed))
                result["revision"] = rows[-1].revision
    return result


@contextmanager
def _collector_paused() -> Iterator[None]:
    """The rows hold no cycles, and looking for some would take a fifth of the time."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def _store(
    desk: "Desk", upload: str, name: str, output: str | None, layout: Layout, rows: list[TicketRow]
) -> tuple[int, bool]:
    digest, repeats, routing = _digest(layout, rows), _repeats(rows), desk.tickets.routing
    with desk.tickets.writing() as (table, _):
        same = table.run(select(batches.c.number).where(batches.c.digest == digest))
        number = same[0].number if same else table.ledger.last_batch + 1
        if not same:
            table.ledger.last_batch, first = number, table.ledger.last_serial + 1
            new = identify(table, number, rows)
            routing.route(table, new)
            table.add(new)
            about = number, storable(name), now(), acting(), digest, pack(asdict(layout))
            extent = len(rows), first, table.ledger.last_serial
            groups = pack([[rows[at].serial, size] for at, size in repeats])
            insert_rows(table.connection, batches, [(*about, *extent, groups)])
        insert_rows(table.connection, uploads, [(upload, number, output or "routed.xlsx")])
    return number, bool(same)


def _read_and_answer(
    desk: "Desk", report: Report, path: str, columns: dict[str, list[str]], **reading: Any
) -> tuple[Layout, list[TicketRow], list[Message]]:
    routing, received = desk.tickets.routing, now()
    remembered = routing.classifier.rules_.text_columns
    table = read_table(path, wanted=columns.get("text") or remembered, **reading)
    try:
        layout = _layout(table, columns, remembered)
    except ColumnError:
        report(columns=table.columns)
        raise
    portions = [*table.batches()]
    report(total=(total := sum(map(len, portions))))
    if not total:
        raise InputError("tickets.no_rows", path=path)
    rows: list[TicketRow] = []
    while portions:
        routing.answer(answered := _as_tickets(table, layout, portions.pop(0), len(rows), received))
        rows += answered
        stage = Message("tickets.routing", rows=len(rows), total=total)
        report(rows=len(rows), share=0.9 * len(rows) / total, stage=stage)
    return layout, rows, table.notes


def _layout(table: Table, given: dict[str, list[str]], remembered: list[str]) -> Layout:
    """A role that is not `given` is guessed. A name that several columns share means them all."""

    def positions(names: Sequence[str]) -> list[int]:
        own = [*map(plain, table.columns)]
        each = ([at for at, name in enumerate(own) if name == plain(one)] for one in names)
        found = (at or named(table, [name]).positions for at, name in zip(each, names, strict=True))
        return [*dict.fromkeys(at for some in found for at in some)]

    text = positions(given.get("text", []))
    text = text or choose(table, roles.TEXT, remembered=remembered).positions
    taken, others = Selection(table, text).names, []
    for role in (roles.TICKET_ID, roles.DATE, roles.PERSON):
        if role.key in given:
            others.append(positions(given[role.key])[:1])
        else:
            others.append(choose(table, role, besides=taken, required=False).positions)
    return Layout(table.columns, text, *others)


def _as_tickets(
    table: Table, layout: Layout, records: list[Record], before: int, received: str
) -> list[TicketRow]:
    def column(positions: list[int]) -> list[str]:
        texts = Selection(table, positions).texts(records) if positions else [""] * len(records)
        return texts if "".join(texts).isprintable() else [*map(storable, texts)]

    texts, dates, arrival = column(layout.text), column(layout.date), received[:19]
    times = {date: local_time(date) for date in set(dates)}
    about = records, column(layout.ticket_id), texts, text_keys(texts), dates, column(layout.person)
    return [
        TicketRow(
            *(0, "", number or None, None, place, text, key, pack(cells)),
            *(times[date] or arrival, person or None, received),
        )
        for place, ((_, cells), number, text, key, date, person) in enumerate(
            zip(*about, strict=True), before + 1
        )
    ]


def _digest(layout: Layout, rows: Sequence[TicketRow]) -> str:
    """Of what the sheet holds and which columns are its text, whatever the file's name."""
    digest = hashlib.sha256(pack([layout.columns, layout.text]).encode("utf-8"))
    for some in chunks(rows):
        digest.update("".join([row.cells for row in some]).encode("utf-8"))
    return digest.hexdigest()


def _repeats(rows: Sequence[TicketRow]) -> list[tuple[int, int]]:
    """The largest groups of repeats, each as its first row's position and its size."""
    groups: list[Any] = [row.key for row in rows]
    if len(rows) <= _GROUPED_BY_WORDING:
        from gongdan.hotspots.repeats import find_repeats

        groups = find_repeats([row.text for row in rows]).tolist()
    sizes = Counter(group for group, row in zip(groups, rows, strict=True) if row.key)
    return [(groups.index(g), size) for g, size in sizes.most_common(_GROUPS_KEPT) if size > 1]
