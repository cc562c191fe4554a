"""What a desk tells the system: corrected categories, marked hits, and what still waits."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from gongdan.classify.labels import name_of
from gongdan.desk.ticketing.ticket_states import put_correction, signed
from gongdan.errors import NoBaseError
from gongdan.store.database import Database
from gongdan.store.journal import CORRECTION, MARK, NOTE_KINDS, REVIEW, Note
from gongdan.store.ticket_rows import TicketRows
from gongdan.tables.writer import write_table
from gongdan.text.identity import text_key, text_keys

MOST_WAITING = 100_000


class Feedback:
    """Repeats of a text share one note. Methods that change one return the change's number."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def counts(self) -> dict[str, int]:
        """How many notes there are of each kind."""
        with suppress(NoBaseError), self._database.reading() as reader:
            return {kind: reader.journal.count(kind) for kind in NOTE_KINDS}
        return dict.fromkeys(NOTE_KINDS, 0)

    def notes(self, kind: str, offset: int = 0, limit: int | None = None) -> list[Note]:
        """The notes of a kind, oldest first."""
        with self._database.reading() as reader:
            return reader.journal.notes(kind, offset, limit)

    def page(self, kind: str, offset: int, limit: int) -> dict[str, Any]:
        """How many notes of a kind there are, and some of them, oldest first."""
        total = self.counts()[kind]
        notes = self.notes(kind, offset, limit) if total else []
        return {"total": total, "items": [note.value | {"time": note.time} for note in notes]}

    def queue(self, kind: str, waiting: Iterable[Mapping[str, Any]]) -> int:
        """Keep tickets for review, or questions for an answer. Returns how many were new."""
        listed = list(waiting)
        keys = text_keys([value["text"] for value in listed])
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
        key, note = text_key(text), signed(text, label) | {"predicted": predicted}
        with self._database.writing(create=True) as writer:
            entries = put_correction(TicketRows(writer), writer, key, note)
            entries += writer.journal.put(REVIEW, {key: None})
            return writer.journal.record("correct", entries, 1)

    def dismiss(self, kind: str, text: str) -> int | None:
        """Take a ticket or a question off its queue without deciding it."""
        with self._database.writing(create=True) as writer:
            entries = writer.journal.put(kind, {text_key(text): None})
            return writer.journal.record("dismiss", entries, 1)


def export_corrections(feedback: Feedback, output: Path) -> int:
    """A table that `train` can read."""
    notes = feedback.notes(CORRECTION)
    rows = ([v["text"], name_of(tuple(v["label"])), v["predicted"], time] for _, time, v in notes)
    write_table(output, ["text", "label", "predicted", "time"], rows)
    return len(notes)


def export_marks(feedback: Feedback, output: Path) -> int:
    """A table that `train-matcher` can read."""
    notes = feedback.notes(MARK)
    rows = ([v["query"], v["text"], v["right"], v["case_id"], time] for _, time, v in notes)
    write_table(output, ["text1", "text2", "label", "case_id", "time"], rows)
    return len(notes)
