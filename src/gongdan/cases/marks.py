"""What operators have said: hits marked right or wrong, and replies approved as they are."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field

from sqlalchemy import func, select

from gongdan.cases.reply_masking import without_personal_details
from gongdan.store.journal import MARK, Journal
from gongdan.store.schema import changes
from gongdan.store.transaction import Reader
from gongdan.text.identity import text_keys

APPROVAL = "approval"  # a kind of note, keyed by `reply_key`
_LAST_CHANGE = select(func.max(changes.c.number))

CaseMarks = dict[str, tuple[str, bool]]  # by the case's id: its text when marked, and the mark


def reply_key(answer: str) -> str:
    """An approval belongs to the very words, so that editing a reply ends it."""
    return hashlib.blake2b(answer.encode("utf-8", "replace"), digest_size=12).hexdigest()


@dataclass(frozen=True)
class OperatorNotes:
    """A base's marks and approvals, as they stood after one change."""

    change: int = 0
    by_query: dict[str, CaseMarks] = field(default_factory=dict)
    approved: frozenset[str] = frozenset()

    @staticmethod
    def exist_in(journal: Journal) -> bool:
        """Whether there are any."""
        return any(journal.notes(kind, limit=1) for kind in (MARK, APPROVAL))

    def current(self, reader: Reader) -> "OperatorNotes":
        """These, or the ones that have replaced them."""
        journal, change = reader.journal, reader.connection.execute(_LAST_CHANGE).scalar() or 0
        if change == self.change:
            return self
        values = [note.value for note in journal.notes(MARK)]
        by_query: dict[str, CaseMarks] = {}
        for key, value in zip(text_keys([v["query"] for v in values]), values, strict=True):
            by_query.setdefault(key, {})[value["case_id"]] = value["text"], value["right"]
        return OperatorNotes(change, by_query, frozenset(n.key for n in journal.notes(APPROVAL)))

    def marks(self, queries: Sequence[str]) -> list[CaseMarks]:
        """Each query's marks."""
        if not self.by_query:
            return [{}] * len(queries)
        return [self.by_query.get(key, {}) for key in text_keys(queries)]

    def mark(self, query: str, case_id: str, text: str) -> bool | None:
        """One case's mark for a query. Rewriting a case's text voids its marks."""
        marked_text, right = self.marks([query])[0].get(case_id, ("", False))
        return right if marked_text == text else None

    def for_caller(self, answer: str) -> str:
        """A stored reply as a new caller may see it."""
        if self.approved and reply_key(answer) in self.approved:
            return answer
        return without_personal_details(answer)
