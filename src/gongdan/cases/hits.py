"""What a case base returns. Evidence is worked out only when it is read."""

from dataclasses import dataclass, field
from typing import Any

from gongdan.cases.marks import OperatorNotes
from gongdan.cases.retriever import Retriever
from gongdan.cases.view import BaseView
from gongdan.index.terms import shared_phrases
from gongdan.store.case import Case
from gongdan.store.transaction import as_case


@dataclass(frozen=True)
class Changes:
    """What adding cases did."""

    added: int
    updated: int
    unchanged: int
    skipped: int  # rows with no text
    change: int | None = field(default=None, compare=False)  # the number to give `undo`


@dataclass(slots=True)
class HitSource:
    """The search that a hit came from."""

    query: str
    view: BaseView
    notes: OperatorNotes
    retriever: Retriever | None


class Hit:
    """A case found for a query.

    Attributes:
        score: Ranks the hits of one query. It is no probability.

    Example::

        for hit in base.search("发动机冒黑烟"):
            print(hit.id, hit.score, hit.answer, hit.phrases)
    """

    __slots__ = ("_record", "_source", "position", "score")

    def __init__(self, position: int, score: float, source: HitSource) -> None:
        self.position, self.score, self._source = position, score, source
        self._record: list[str] | None = None

    def _read(self) -> list[str]:
        if self._record is None:
            self._record = self._source.view.record(self.position)
        return self._record

    @property
    def case(self) -> Case:
        """As it was at the time of the search."""
        return as_case([self.position, *self._read()])

    @property
    def id(self) -> str:
        """The case's id."""
        return self._read()[0]

    @property
    def text(self) -> str:
        """The case's question or symptom."""
        return self._read()[1]

    @property
    def answer(self) -> str:
        """The case's answer or fix, as it is stored."""
        return self._read()[2]

    @property
    def fields(self) -> dict[str, str]:
        """The case's other columns."""
        return self.case.fields

    @property
    def answer_for_caller(self) -> str:
        """The answer without the first caller's name and numbers, unless it is approved."""
        return self._source.notes.for_caller(self.answer)

    @property
    def mark(self) -> bool | None:
        """Whether somebody marked this case right or wrong for this query; None if nobody has."""
        return self._source.notes.mark(self._source.query, self.id, self.text)

    @property
    def phrases(self) -> list[str]:
        """The parts of the case's text that the query has too, longest first."""
        return shared_phrases(self._source.view.dictionary.widen(self._source.query), self.text)

    @property
    def explanation(self) -> dict[str, Any]:
        """The parts of the score, for a method that has parts."""
        if self._source.retriever is None:
            return {}
        texts = self._source.view.dictionary.unify([self._source.query, self.text])
        return self._source.retriever.explain(*texts)

    def as_dict(self) -> dict[str, Any]:
        """The hit as `--json` and the server give it."""
        names = ("id", "score", "text", "answer", "phrases", "fields", "explanation", "mark")
        return {name: getattr(self, name) for name in names}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Hit) and (self.case, self.score) == (other.case, other.score)

    def __repr__(self) -> str:
        return f"Hit(id={self.id!r}, score={self.score:.4f}, text={self.text!r})"
