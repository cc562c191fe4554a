"""What a case base returns. Evidence is worked out only when it is read."""

from dataclasses import dataclass, field
from typing import Any

from gongdan.cases.retriever import Retriever
from gongdan.cases.view import View
from gongdan.index.terms import shared_phrases
from gongdan.store.case import Case
from gongdan.store.transaction import as_case


@dataclass(frozen=True)
class Changes:
    added: int
    updated: int
    unchanged: int
    skipped: int  # rows with no text
    change: int | None = field(default=None, compare=False)  # the number to give `undo`


@dataclass(slots=True)
class Asked:
    query: str
    view: View
    retriever: Retriever | None


class Hit:
    """A case found for a query."""

    __slots__ = ("_asked", "_position", "_record", "score")

    def __init__(self, position: int, score: float, asked: Asked) -> None:
        self._position, self.score, self._asked = position, score, asked
        self._record: list[str] | None = None

    def _read(self) -> list[str]:
        if self._record is None:
            self._record = self._asked.view.record(self._position)
        return self._record

    @property
    def case(self) -> Case:
        """As it was at the time of the search."""
        return as_case([self._position, *self._read()])

    @property
    def id(self) -> str:
        return self._read()[0]

    @property
    def text(self) -> str:
        return self._read()[1]

    @property
    def answer(self) -> str:
        return self._read()[2]

    @property
    def fields(self) -> dict[str, str]:
        return self.case.fields

    @property
    def phrases(self) -> list[str]:
        """The parts of the case's text that the query has too, longest first."""
        return shared_phrases(self._asked.view.dictionary.widen(self._asked.query), self.text)

    @property
    def explanation(self) -> dict[str, Any]:
        """The parts of the score, for a method that has parts."""
        if self._asked.retriever is None:
            return {}
        texts = self._asked.view.dictionary.unify([self._asked.query, self.text])
        return self._asked.retriever.explain(*texts)

    def as_dict(self) -> dict[str, Any]:
        names = ("id", "score", "text", "answer", "phrases", "fields", "explanation")
        return {name: getattr(self, name) for name in names}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Hit) and (self.case, self.score) == (other.case, other.score)

    def __repr__(self) -> str:
        return f"Hit(id={self.id!r}, score={self.score:.4f}, text={self.text!r})"
