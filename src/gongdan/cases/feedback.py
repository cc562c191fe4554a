"""What a desk tells the system: corrected categories, marked hits, and what still waits."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from gongdan.errors import InputError, NoBaseError, NotFoundError
from gongdan.store.database import Database
from gongdan.store.journal import Note, Value
from gongdan.text.folding import essences

REVIEW, CORRECTION, MARK, QUESTION = KINDS = ("review", "correction", "mark", "question")
MOST_WAITING = 100_000


class Feedback:
    """Repeats of a text share one note. Methods that change one return the change's number."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def counts(self) -> dict[str, int]:
        with suppress(NoBaseError), self._database.reading() as reader:
            return {kind: reader.journal.count(kind) for kind in KINDS}
        return dict.fromkeys(KINDS, 0)

    def notes(self, kind: str, offset: int = 0, limit: int | None = None) -> list[Note]:
        with self._database.reading() as reader:
            return reader.journal.notes(kind, offset, limit)

    def queue(self, kind: str, waiting: Iterable[Mapping[str, Any]]) -> int:
        """Keep tickets for review, or questions for an answer. Returns how many were new."""
        listed = list(waiting)
        keys = keys_of([value["text"] for value in listed])
        values = {key: dict(value) for key, value in zip(keys, listed, strict=True) if key}
        if not values:
            return 0
        with self._database.writing(create=True) as writer:
            journal = writer.journal
            known = journal.values(kind, [*values])
            known |= journal.values(CORRECTION, [*values]) if kind == REVIEW else {}
            new = [key for key in values if key not in known]
            room = max(0, MOST_WAITING - journal.count(kind))
            return len(journal.put(kind, {key: values[key] for key in new[:room]}))

    def correct(self, text: str, label: Sequence[Any], predicted: str = "") -> int | None:
        """Confirm or correct a ticket's category, given as its levels, and end its review."""
        key, value = key_of(text), {"text": text, "label": list(label), "predicted": predicted}
        with self._database.writing(create=True) as writer:
            journal = writer.journal
            entries = journal.put(CORRECTION, {key: value}) + journal.put(REVIEW, {key: None})
            return journal.record("correct", entries, 1)

    def mark(self, query: str, case_id: str, right: bool) -> int | None:
        key = f"{key_of(query)} {case_id}"
        with self._database.writing() as writer:
            row = writer.rows_by_id([case_id]).get(case_id)
            if row is None:
                raise NotFoundError(f"No case has the id {case_id}.")
            value: Value = {"query": query, "case_id": case_id, "text": row.text, "right": right}
            return writer.journal.record("mark", writer.journal.put(MARK, {key: value}), 1)

    def dismiss(self, kind: str, text: str) -> int | None:
        """Take a ticket or a question off its queue without deciding it."""
        with self._database.writing(create=True) as writer:
            entries = writer.journal.put(kind, {key_of(text): None})
            return writer.journal.record("dismiss", entries, 1)


def keys_of(texts: Sequence[str]) -> list[str]:
    """Empty for a text with no words."""
    return [
        hashlib.blake2b(bare.encode("utf-8"), digest_size=12).hexdigest() if bare else ""
        for bare in essences(texts)
    ]


def key_of(text: str) -> str:
    if key := keys_of([text])[0]:
        return key
    raise InputError("The text has no words.")
