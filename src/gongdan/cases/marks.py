"""Hits that people marked right or wrong, as the last fit took them up."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol, Self

from gongdan.store.journal import Note
from gongdan.text.identity import text_keys


class Found(Protocol):
    @property
    def id(self) -> str: ...

    @property
    def text(self) -> str: ...


@dataclass(frozen=True)
class Marks:
    """By the query's key, then the case's id: its text when it was marked, and the mark."""

    by_query: dict[str, dict[str, tuple[str, bool]]] = field(default_factory=dict)

    @classmethod
    def of(cls, notes: Sequence[Note]) -> Self:
        marks, values = cls(), [note.value for note in notes]
        for key, value in zip(text_keys([v["query"] for v in values]), values, strict=True):
            marks.by_query.setdefault(key, {})[value["case_id"]] = value["text"], value["right"]
        return marks

    def verdicts(self, query: str, hits: Sequence[Found]) -> list[int]:
        """1 for right, -1 for wrong and 0 for neither. Rewriting a case's text voids its marks."""
        marked = self.by_query.get(text_keys([query])[0], {}) if self.by_query else {}
        if not marked:
            return [0] * len(hits)
        found = (marked.get(hit.id, ("", False)) for hit in hits)
        return [
            (2 * right - 1) * (text == hit.text)
            for hit, (text, right) in zip(hits, found, strict=True)
        ]
