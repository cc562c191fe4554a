"""The rows that a desk's next model learns from: its history, its labelling and its decisions."""

import datetime
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from sqlalchemy import select

from gongdan.classify.corrections import Correction, History
from gongdan.classify.labelling import RANDOM
from gongdan.classify.labels import name_of
from gongdan.classify.preparing import GUESS
from gongdan.desk.training.category_book import CategoryBook, as_levels
from gongdan.store.journal import Note
from gongdan.store.model_schema import history_rows, history_tables
from gongdan.store.schema import CORRECTION
from gongdan.store.transaction import Reader
from gongdan.text.identity import text_keys

Place = tuple[int, int]  # a row's table, and its place there

_LABELLED_SHARE = 0.9  # a table with fewer is a pile, and its labels may be of the easy rows


@dataclass(frozen=True)
class TrainingRows:
    """Without retired categories, and what a split has replaced. `places` go with `history`."""

    history: History
    places: list[Place]
    corrections: list[Correction]
    book: CategoryBook

    @classmethod
    def read(cls, reader: Reader) -> Self:
        """As one transaction sees them."""
        connection, book = reader.connection, CategoryBook.read(reader.connection)
        listed = select(history_tables).where(history_tables.c.finished)
        tables = {t.number: t for t in connection.execute(listed.order_by(history_tables.c.number))}
        stored = connection.execute(select(history_rows).order_by(*history_rows.primary_key))
        rows, notes = [r for r in stored if r.source in tables], reader.journal.notes(CORRECTION)
        if any(table.splits for table in tables.values()):
            rows, notes = _after_splits(rows, notes, tables)
        rows = [row for row in rows if row.label not in book.retired]

        paths = {one: tuple(json.loads(one)) for one in {row.levels for row in rows} if one}
        depth = len(next(iter([*paths.values(), *(note.value["label"] for note in notes)]), "?"))
        used = (json.loads(table.columns_used) for table in reversed(tables.values()))
        text, label, date = next(filter(None, used), ([], [], None))
        dated = bool(rows) and all(row.date for row in rows)
        history = History(
            [row.text for row in rows],
            [paths.get(row.levels, ("",) * depth) for row in rows],
            [datetime.datetime.fromisoformat(row.date) for row in rows] if dated else None,
            text,
            label,
            date if dated else None,
            drawn=_drawn(rows),
        )
        places, corrections = (
            [(r.source, r.place) for r in rows],
            [*_corrections(notes, book, depth)],
        )
        if any(how and not row.drawn for how, row in zip(history.drawn or (), rows, strict=False)):
            # Beside a whole history, decisions are measured on, as they are without a pile.
            corrections = [(time, {"drawn": RANDOM, **value}) for time, value in corrections]
        return cls(history, places, corrections, book)

    @cached_property
    def corrected(self) -> History:
        """The history, and after its rows those that the decisions add."""
        return self.history.corrected(self.corrections)

    @cached_property
    def sizes(self) -> Counter[str]:
        """How many rows each category has."""
        return Counter(name_of(label) for label in self.corrected.labels if label[0])

    @property
    def guessed(self) -> set[str]:
        """The categories that a split has given rows which nobody checked."""
        drawn = zip(self.corrected.drawn or (), self.corrected.labels, strict=False)
        return {name_of(label) for how, label in drawn if how == GUESS}

    @property
    def has_pile(self) -> bool:
        """Whether there are rows to learn from that have no label, or were picked to get one."""
        return self.history.drawn is not None

    @cached_property
    def categories(self) -> dict[str, str]:
        """The description of each category that has rows, or that somebody has added."""
        return {name: self.book.entry(name).description for name in (*self.book.added, *self.sizes)}


def _after_splits(
    rows: Sequence[Any], notes: Sequence[Note], tables: dict[int, Any]
) -> tuple[list[Any], list[Note]]:
    """A split's rows stand for the earlier rows and corrections that have their texts."""
    keys = text_keys([row.text for row in rows])
    split = {
        k: tables[r.source] for k, r in zip(keys, rows, strict=True) if tables[r.source].splits
    }
    noted = zip(text_keys([note.value["text"] for note in notes]), notes, strict=True)
    return (
        [
            r
            for k, r in zip(keys, rows, strict=True)
            if k not in split or r.source >= split[k].number
        ],
        [note for key, note in noted if key not in split or note.time > split[key].time],
    )


def _drawn(rows: Sequence[Any]) -> list[str] | None:
    """None for a plain history. Beside a pile, a history's rows are as fair as random ones."""
    sizes = Counter(row.source for row in rows)
    given = Counter(row.source for row in rows if row.label and not row.drawn)
    whole = {source for source, size in sizes.items() if given[source] >= _LABELLED_SHARE * size}
    if len(whole) == len(sizes) and not any(row.drawn for row in rows):
        return None
    return [row.drawn or (RANDOM if row.label and row.source in whole else "") for row in rows]


def _corrections(notes: Sequence[Note], book: CategoryBook, depth: int) -> Iterator[Correction]:
    for _, time, value in notes:
        name = book.current_name(stored := name_of(tuple(value["label"])))
        if name not in book.retired:
            yield (
                time,
                value | {"label": as_levels(value["label"] if name == stored else name, depth)},
            )
