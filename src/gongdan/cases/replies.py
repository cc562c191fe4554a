"""What `ask` returns."""

from dataclasses import dataclass
from typing import Any

from gongdan.cases.answering import CONFLICT, GREETING, NO_STORED_ANSWER, NOTHING_CLOSE
from gongdan.cases.hits import Hit
from gongdan.cases.reply_masking import without_personal_details
from gongdan.messages import Message

_REASONS = {
    GREETING: Message("ask.no_question"),
    NOTHING_CLOSE: Message("ask.nothing_close"),
    CONFLICT: Message("ask.conflict"),
    NO_STORED_ANSWER: Message("ask.no_stored_answer"),
    "differs in negation": Message("ask.negation"),
    "differs in code": Message("ask.code"),
    "differs in quantity": Message("ask.quantity"),
    "differs in topic": Message("ask.topic"),
}


@dataclass(frozen=True, slots=True)
class Reply:
    """The stored answer to a question, or why there is none.

    Attributes:
        hit: The case that answers, or None.
        score: How sure the base is of its best case, from 0 to 1.
        reason: Why there is no answer, in fixed English words for programs; else empty.
        suggestions: "Did you mean": up to three cases with distinct answers. In a conflict, the
            cases that disagree.

    Example::

        reply = base.ask("电费怎么交")
        print(reply.answer if reply.answered else [hit.text for hit in reply.suggestions])
    """

    hit: Hit | None
    score: float
    reason: str
    suggestions: list[Hit]

    @property
    def answered(self) -> bool:
        """Whether there is an answer."""
        return self.hit is not None

    @property
    def case_id(self) -> str | None:
        """The id of the case that answers."""
        return self.hit.id if self.hit else None

    @property
    def answer(self) -> str | None:
        """The answer, without the first caller's name and numbers unless it is approved."""
        return self.hit.answer_for_caller if self.hit else None

    @property
    def masked(self) -> bool:
        """Whether `answer` leaves out something that is stored."""
        return self.hit is not None and self.answer != self.hit.answer

    @property
    def message(self) -> Message | None:
        """`reason` for a person to read."""
        return _REASONS.get(self.reason)

    def as_dict(self) -> dict[str, Any]:
        """The reply as `--json` and the server give it, with other callers' details masked."""
        names = ("answered", "case_id", "answer", "score", "reason")
        return {name: getattr(self, name) for name in names} | {
            "matched": without_personal_details(self.hit.text) if self.hit else None,
            "suggestions": [*map(_for_caller, self.suggestions)],
        }


def _for_caller(hit: Hit) -> dict[str, Any]:
    fields = {name: without_personal_details(value) for name, value in hit.fields.items()}
    shown = {"text": without_personal_details(hit.text), "answer": hit.answer_for_caller}
    return hit.as_dict() | shown | {"fields": fields}
