"""`QuestionQueue`: answering callers' questions, and settling those that got no answer."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from gongdan.cases.answering import CONFLICT, GREETING
from gongdan.cases.case_base import checked_query
from gongdan.cases.hits import Hit
from gongdan.cases.joint_edits import answer_together
from gongdan.cases.replies import Reply
from gongdan.desk.feedback import Feedback
from gongdan.desk.knowledge.case_editor import versioned
from gongdan.errors import InputError
from gongdan.store.case import Case, storable
from gongdan.store.journal import QUESTION
from gongdan.text.identity import text_keys

if TYPE_CHECKING:
    from gongdan.desk.desk import Desk

MOST_TOGETHER = 100

_SUGGESTED, _VOTERS = 3, 10
_GROUPED = 1000  # the oldest waiting questions; grouping more would slow every look at the queue


class QuestionQueue:
    """What the Questions view does. A write's result holds `change`, the number to undo."""

    def __init__(self, desk: "Desk") -> None:
        self._desk, self._grouped = desk, lru_cache(maxsize=1)(self._group)

    @property
    def _feedback(self) -> Feedback:
        return Feedback(self._desk.base.database)

    def ask(
        self,
        texts: list[str],
        where: Mapping[str, Any] | None = None,
        remember: bool = True,
        precision: float | None = None,
    ) -> list[dict[str, Any]]:
        """Each question's reply. With `remember`, one that gets no answer waits for a person."""
        replies = self._desk.base.ask_many(texts, where=where, precision=precision)
        asked = zip(texts, replies, strict=True)
        unanswered = [{"text": text} for text, reply in asked if _needs_a_person(reply)]
        if remember and unanswered:
            self._desk.later(self._feedback.queue, QUESTION, unanswered)
        return [reply.as_dict() for reply in replies]

    def look_up(
        self, text: str, precision: float | None = None, remember: bool = True
    ) -> dict[str, Any]:
        """`ask` for an operator: with the `message` why not, and whether it `waits` for one."""
        reply = self._desk.base.ask(text, precision=precision)
        if (waits := _needs_a_person(reply)) and remember:
            self._desk.later(self._feedback.queue, QUESTION, [{"text": storable(text)}])
        return _for_operator(reply) | {"waits": waits}

    def draft(self, text: str) -> dict[str, Any]:
        """A masked reply to edit, as `text`, and its `precedent`; both None without one."""
        draft = self._desk.base.draft(checked_query(text))
        return {"text": draft and draft.text, "precedent": draft and draft.precedent.as_dict()}

    def page(self, offset: int, limit: int) -> dict[str, Any]:
        """How many questions wait, and some of them, oldest first."""
        return self._feedback.page(QUESTION, offset, limit)

    def groups(self, offset: int, limit: int, precision: float | None = None) -> dict[str, Any]:
        """A page of the waiting questions in groups of like ones, the largest first.

        Each of `items` has `questions`, and the `reply` that its first would get now, with
        the answers that suit the whole group best as suggestions. `total` counts
        the groups, and `later` the questions whose turn to be grouped has not come.
        """
        waiting = self.page(0, _GROUPED)
        questions = waiting["items"]
        groups = self._grouped(tuple(question["text"] for question in questions))
        shown = [[questions[row] for row in rows] for rows in groups[offset : offset + limit]]
        items = [{"questions": group, "reply": self._reply_to(group, precision)} for group in shown]
        return {"total": len(groups), "later": waiting["total"] - len(questions), "items": items}

    def answer(
        self,
        questions: Sequence[str],
        answer: str,
        wording: str = "",
        instead_of: str | None = None,
    ) -> dict[str, Any]:
        """Store one answer for all these questions, and take them off the queue.

        Args:
            questions: As they wait.
            answer: Their answer.
            wording: What to store in place of the first question, such as it without a name.
            instead_of: Somebody else's answer to them, to replace. Any other is a conflict.
        """
        texts = [wording.strip() or questions[0], *questions[1:]]
        return self._store(questions, [Case(text, answer) for text in texts], instead_of)

    def file_under(
        self, questions: Sequence[str], case_id: str, instead_of: str | None = None
    ) -> dict[str, Any]:
        """Store the questions as further wordings of a case's answer, as `answer` does."""
        case = self._desk.case_editor.get(case_id)
        cases = [Case(text, case.answer, fields=case.fields) for text in questions]
        return self._store(questions, cases, instead_of)

    def dismiss(self, questions: Sequence[str]) -> int | None:
        """Take questions off the queue without an answer. Returns the number to undo."""
        with self._desk.base.database.writing(create=True) as writer:
            entries = writer.journal.put(QUESTION, dict.fromkeys(text_keys([*questions])))
            return writer.journal.record("dismiss", entries, len(entries))

    def _store(
        self, questions: Sequence[str], cases: Sequence[Case], instead_of: str | None
    ) -> dict[str, Any]:
        answers = dict(zip(questions, map(Case.of, cases), strict=True))
        if not all(case.text for case in answers.values()):
            raise InputError("case_desk.blank_text")
        ids, changes = answer_together(self._desk.base, answers, instead_of)
        return {"ids": ids, **asdict(changes)}

    def _reply_to(self, group: list[dict[str, Any]], precision: float | None) -> dict[str, Any]:
        texts = [question["text"] for question in group[:_VOTERS]]
        replies = self._desk.base.ask_many(texts, precision=precision)
        votes, hits = Counter[str](), dict[str, Hit]()
        for reply in replies:
            for rank, hit in enumerate([reply.hit] if reply.hit else reply.suggestions):
                hits.setdefault(hit.answer, hit)
                votes[hit.answer] += _SUGGESTED - rank
        best = [hits[answer] for answer, _ in votes.most_common(_SUGGESTED)]
        first = replies[0]
        return _for_operator(
            first if first.reason == CONFLICT else replace(first, suggestions=best)
        )

    def _group(self, texts: tuple[str, ...]) -> list[list[int]]:
        return [
            rows[start : start + MOST_TOGETHER]
            for rows in self._desk.base.group_questions(texts)
            for start in range(0, len(rows), MOST_TOGETHER)
        ]


def _needs_a_person(reply: Reply) -> bool:
    return not reply.answered and reply.reason != GREETING


def _for_operator(reply: Reply) -> dict[str, Any]:
    rivals = reply.suggestions if reply.reason == CONFLICT else []
    return reply.as_dict() | {
        "message": reply.message,
        "conflict": [versioned(hit.case) for hit in rivals],
    }
