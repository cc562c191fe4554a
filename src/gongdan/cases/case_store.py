"""Keeping cases: adding, removing and undoing. `CaseBase` adds searching them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from typing import Any, Self

from gongdan.cases import editing
from gongdan.cases.editing import Cases
from gongdan.cases.results import Changes
from gongdan.cases.view import (
    Fitted,
    dictionary_of,
)
from gongdan.errors import NotFoundError
from gongdan.files import PathLike
from gongdan.store.case import Case, storable
from gongdan.store.database import Database
from gongdan.store.journal import QUESTION
from gongdan.store.transaction import Writer, as_case
from gongdan.text.identity import text_keys


class CaseStore:
    """The cases of one database, and the history of their changes."""

    def __init__(self, database: Database) -> None:
        self.database, self._fitted = database, Fitted()

    @classmethod
    def open(cls, base: PathLike) -> Self:
        """A path or a PostgreSQL URL. A new base is created by the first `add` or correction."""
        return cls(Database(base))

    def __reduce__(self) -> tuple[type, tuple[Database]]:
        return type(self), (self.database,)

    def close(self) -> None:
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __len__(self) -> int:
        with self.database.reading() as reader:
            return reader.count()

    def __iter__(self) -> Iterator[Case]:
        with self.database.reading() as reader:
            return map(as_case, reader.rows_after(0))

    def get(self, case_id: str) -> Case | None:
        with self.database.reading() as reader:
            row = reader.rows_by_id([case_id]).get(case_id)
        return as_case(row) if row else None

    def add(self, cases: Cases) -> Changes:
        """Add or update cases: all of them, or on any error none."""
        wanted, given, skipped = editing.checked_cases(cases)
        with self.database.writing(create=True) as writer:
            entries = editing.put_cases(writer, wanted, self._encode)
            changed, updated = len(entries), sum(entry.value is not None for entry in entries)
            if writer.journal.count(QUESTION):
                answered = text_keys(
                    [case.text for case in wanted.values() if case and case.answer]
                )
                entries += writer.journal.put(QUESTION, dict.fromkeys(answered))
            action = "update" if updated == changed else "add"
            change = writer.journal.record(action, entries, changed)
        return Changes(changed - updated, updated, given - skipped - changed, skipped, change)

    def remove(self, ids: Iterable[str] | str) -> int:
        """Remove cases: all of them, or none if an id is unknown. Returns how many."""
        return self.withdraw(ids)[0]

    def withdraw(self, ids: Iterable[str] | str) -> tuple[int, int | None]:
        """`remove`, which also returns the number to give `undo`."""
        listed = [ids] if isinstance(ids, str | int) else ids
        wanted = list(dict.fromkeys(map(storable, listed)))
        with self.database.writing() as writer:
            stored = writer.rows_by_id(wanted)
            if unknown := [case_id for case_id in wanted if case_id not in stored]:
                raise NotFoundError(
                    f"No case has the id {', '.join(unknown[:10])}, so nothing was removed."
                )
            entries = editing.put_cases(writer, dict.fromkeys(wanted), self._encode)
            return len(entries), writer.journal.record("remove", entries, len(entries))

    def history(self, limit: int = 20, offset: int = 0) -> list[dict[str, Any]]:
        """Changes to cases and feedback, latest first, each with a few of its earlier values."""
        with self.database.reading() as reader:
            return [
                asdict(change)
                | {"earlier": [e._asdict() for e in reader.journal.entries(change.number, 3)]}
                for change in reader.journal.changes(offset, limit)
            ]

    def undo(self, change: int) -> int | None:
        """Put back what a change replaced. This is a change too, and its number is returned."""
        with self.database.writing() as writer:
            return editing.undo(writer, change, self._encode)

    def _encode(self, writer: Writer, serials: Sequence[int], texts: Sequence[str]) -> None:
        self._fitted = fitted = self._fitted.current(writer)
        if fitted.retriever:
            writer.put_codes(serials, fitted.retriever.encode(dictionary_of(writer).unify(texts)))
