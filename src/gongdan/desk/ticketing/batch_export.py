"""Writing a batch as it stands: every cell that came in, and each row's final category."""

import datetime
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gongdan.classify.labels import LEVEL_SEPARATOR
from gongdan.desk.jobs import Report
from gongdan.desk.ticketing.served_routing import cause_of
from gongdan.desk.ticketing.ticket_cells import unpack
from gongdan.desk.ticketing.ticket_states import BY_A_PERSON, DECIDED_BY, STATUS
from gongdan.messages import Language, Message
from gongdan.store.ticket_rows import TicketRow
from gongdan.store.ticket_schema import DECIDED, DISMISSED, QUEUED, REPEATED
from gongdan.tables.cells import Cell
from gongdan.tables.writer import with_added, write_table, write_workbook

if TYPE_CHECKING:
    from gongdan.desk.desk import Desk

Rows = Sequence[tuple[str, TicketRow]]

_HEADERS = ("category", "department", "second", "second_department", "status", "decided_by")
_MORE_HEADERS = ("decided_at", "predicted", "confidence", "remark")


def export_batch(
    desk: "Desk", folder: Path, report: Report, number: int, name: str, **how: Any
) -> dict[str, Any]:
    """The job behind `Batches.export`."""
    write_batch(desk, number, folder / name, **how)
    return {"file": name}


def write_batch(
    desk: "Desk", number: int, path: Path, language: str | None = None, split: bool = False
) -> None:
    """Write a batch for people in their `language`, or without one for programs.

    Programs get the columns of `gongdan classify`. With `split`, a workbook has a sheet for each
    department, or for each category if no departments are set.
    """
    columns, rows = desk.batches.layout(number)["columns"], desk.batches.rows(number)
    if not language:
        return write_table(path, *for_programs(desk, columns, rows))
    wording = _Wording(Language(language), desk.categories.departments())
    names = wording.headers(columns)
    if not split:
        return write_table(path, names, wording.rows(rows))
    return write_workbook(path, {t: (names, wording.rows(some)) for t, some in wording.split(rows)})


def for_programs(
    desk: "Desk", columns: list[str], rows: Rows
) -> tuple[list[str], Iterator[list[Cell]]]:
    """The header and rows of `gongdan classify`, with people's decisions in the model's place."""
    classifier = desk.classifier
    depth, named = classifier.categories_.depth, classifier.rules_.label_columns
    paths = dict(zip(classifier.categories_.names, classifier.categories_.paths, strict=True))
    levels = [f"predicted_{level}" for level in named or range(1, depth + 1)] * (depth > 1)

    @cache
    def levels_of(name: str) -> list[Any]:
        path = paths.get(name) or name.split(LEVEL_SEPARATOR, depth - 1)
        return [*path, *[""] * depth][: len(levels)]

    def added(row: TicketRow) -> list[Cell]:
        if row.state in (DECIDED, REPEATED, DISMISSED):
            said = [1.0, False, BY_A_PERSON if row.label else "[dismissed]"]
        else:
            said = [round(row.confidence, 4), row.state in QUEUED, unpack(row.evidence)[0]]
        return [row.label or "", *said, *levels_of(row.label or ""), row.second or ""]

    names = ["predicted", "confidence", "needs_review", "reason", *levels, "second"]
    return with_added(columns, names), (unpack(cells) + added(row) for cells, row in rows)


class _Wording:
    """The added columns and the sheets' titles, in one language."""

    def __init__(self, language: Language, departments: dict[str, str]) -> None:
        self._departments = departments
        self._say = cache(
            lambda key, **values: Message(f"batch_file.{key}", **values).say(language)
        )
        self._cause = cache(lambda stored: (cause_of(stored) or Message("")).say(language))

    def headers(self, columns: list[str]) -> list[str]:
        added = [self._say(key) for key in (*_HEADERS, *_MORE_HEADERS)]
        return [
            self._say("input", name=name) if name in added else name for name in columns
        ] + added

    def rows(self, rows: Iterable[tuple[str, TicketRow]]) -> Iterator[list[Cell]]:
        return (unpack(cells) + self._added(row) for cells, row in rows)

    def split(self, rows: Rows) -> list[tuple[str, Rows]]:
        """A ticket with two problems is on both sheets. One that waits is on nobody's."""
        placed: dict[tuple[int, str], list[tuple[str, TicketRow]]] = defaultdict(list)
        for cells, row in rows:
            for sheet in self._sheets(row):
                placed[sheet].append((cells, row))
        return [(title, placed[rank, title]) for rank, title in sorted(placed)]

    def _sheets(self, row: TicketRow) -> set[tuple[int, str]]:
        if row.state in QUEUED or not row.label:
            return {(2 if row.state in QUEUED else 3, self._say(STATUS[row.state]))}
        names = filter(None, (row.label, row.second))
        titles = (self._departments.get(name) if self._departments else name for name in names)
        return {(0, title) if title else (1, self._say("no_department")) for title in titles}

    def _added(self, row: TicketRow) -> list[Cell]:
        """A ticket that waits has no category yet, so that nobody sends it on by a guess."""
        waits, by = row.state in QUEUED, DECIDED_BY.get(row.state)
        final = [
            part
            for name in (row.label, row.second)
            for part in (("", "") if waits or not name else (name, self._departments.get(name, "")))
        ]
        decider = by and (
            self._say(f"by_{by}_named", who=row.who) if row.who else self._say(f"by_{by}")
        )
        at = row.decided_at and datetime.datetime.fromisoformat(row.decided_at[:19])
        remark = self._cause(row.cause) if row.cause and (waits or row.danger) else ""
        model = [row.predicted, round(row.confidence, 4)]
        return [*final, self._say(STATUS[row.state]), decider, at, *model, remark]
