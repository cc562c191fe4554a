"""`CaseBase`: cases that many people add to, search and ask at once."""

import os
import threading
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from gongdan.cases.answering import Answerer
from gongdan.cases.archive import MOST_NEIGHBOURS
from gongdan.cases.case_search import CaseSearch, in_rounds
from gongdan.cases.case_search import checked_query as checked_query
from gongdan.cases.drafts import Draft, draft_from
from gongdan.cases.hits import Changes
from gongdan.cases.marks import APPROVAL, reply_key
from gongdan.cases.refitting import refit
from gongdan.cases.replies import Reply
from gongdan.cases.responder import Responder
from gongdan.cases.tidying import CaseGroup, audit_cases, like_questions
from gongdan.cases.view import BaseView, Where
from gongdan.errors import NotFoundError
from gongdan.files import PathLike
from gongdan.learning.metrics import check_precision
from gongdan.match.matcher import as_matcher, lasting_name
from gongdan.store.case import Case
from gongdan.store.database import Database
from gongdan.text.inputs import as_texts

_PRECEDENTS = 20


class CaseBase(CaseSearch):
    """Past cases with their answers, in a SQLite file or a PostgreSQL database.

    It is safe to share between threads, and every search sees every change committed before it.

    Args:
        database: Where the cases are. `CaseBase.open` takes a path or a URL in its place.

    Example::

        with CaseBase.open("faq.db") as base:
            base.add([{"text": "电费怎么交", "answer": "用手机交"}])
            base.search("交电费")
            base.ask("请问如何缴纳电费").answer
    """

    def __init__(self, database: Database) -> None:
        super().__init__(database)
        self._responder: Responder | None = None
        self._rehearsing = threading.Lock()

    @property
    def answerer(self) -> Answerer:
        """What the last fit gave `ask`: its matcher, if any, and its precision."""
        return self._current()[0].fitted.answerer

    def fit(
        self,
        method: str | None = None,
        *,
        pairs: Iterable[Sequence[Any]] | None = None,
        matcher: Any = None,
        precision: float | None = None,
        encoder: str | Path | None = None,
        time_budget: float | None = None,
        vectors: PathLike | None = None,
        settings: Mapping[str, Any] | None = None,
        seed: int | None = None,
        fresh: bool = False,
    ) -> dict[str, Any]:
        """Fit the search method and `ask`, and return what was chosen.

        Whatever is not given stays as it was in the last fit, its pairs and matcher included.

        Args:
            method: `fast`, `accurate`, `fused-similarity`, `soft-cosine` or `sif`.
            pairs: Rows of (text1, text2, same). Marked hits join them.
            matcher: A fitted Matcher or its folder.
            precision: What `ask` aims for when it is not told; at first 0.95.
            encoder: For `accurate`, a folder or a hub name.
            time_budget: The most seconds for tuning the encoder on pairs.
            vectors: A word2vec file for the published methods.
            settings: Their `measure` and `word_threshold`.
            seed: The same seed repeats the result.
            fresh: Keep nothing of the last fit but its method.

        Example::

            base.fit("accurate", pairs=[("怎么交电费", "电费如何缴纳", True), ...], precision=0.9)
        """
        options = {
            **(settings or {}),
            "precision": precision,
            "time_budget": time_budget,
            "seed": seed,
        }
        options |= {
            "encoder": lasting_name(encoder),
            "vectors": lasting_name(os.fspath(vectors) if vectors else None),
        }
        summary = refit(self.database, method, pairs, as_matcher(matcher), options, fresh)
        outlook = self.outlook()
        names = (
            ("threshold", "precision", "answered_share")
            if outlook["learned_from"]
            else ("threshold",)
        )
        return summary | {f"ask_{name}": outlook[name] for name in names}

    def ask(
        self, text: str, *, where: Where | None = None, precision: float | None = None
    ) -> Reply:
        """The stored answer if this question was asked before, else the nearest cases.

        Args:
            text: The question.
            where: Only cases with these values, as in `search`.
            precision: The share of answers that should be right. Lower answers more, where the
                base can rehearse (see `outlook`). The default is the last fit's, else 0.95.

        Example::

            base.ask("请问如何缴纳电费", precision=0.9).answer
        """
        return self.ask_many([checked_query(text)], where=where, precision=precision)[0]

    def ask_many(
        self, texts: Iterable[str], *, where: Where | None = None, precision: float | None = None
    ) -> list[Reply]:
        """`ask` for each text; an empty text gets no answer."""

        def replies(queries: list[str]) -> list[Reply]:
            view, notes = self._current()
            aim, corpus = _aim(view, precision), view.corpus(where)
            return self._responder_for(view).replies(queries, corpus, notes, aim)

        rounds = [*in_rounds(texts, MOST_NEIGHBOURS)]
        if len(rounds) == 1:
            return replies(rounds[0])
        # While Python compares one round's words, the next one's search runs without the GIL.
        with ThreadPoolExecutor(2) as pool:
            return [reply for done in pool.map(replies, rounds) for reply in done]

    def outlook(self, precision: float | None = None) -> dict[str, Any]:
        """What `ask` can be expected to do at a precision.

        `learned_from` is "pairs", "wordings", or None for a base that answers only plain
        rewordings. `precision` and `answered_share` are the rehearsal's at `threshold`; they are
        None and 0 if no threshold reached the precision `asked`.
        """
        view, _ = self._current()
        aim, answerer = _aim(view, precision), view.fitted.answerer
        calibration = answerer.calibration or self._responder_for(view).calibration
        point = calibration.at(aim) if calibration else None
        return {
            "asked": aim,
            "has_matcher": answerer.matcher is not None,
            "learned_from": calibration and ("pairs" if answerer.calibration else "wordings"),
            "threshold": round(
                calibration.threshold(aim) if calibration else answerer.threshold, 4
            ),
            "precision": round(point.precision, 3) if point else None,
            "answered_share": round(point.answered_share, 3) if point else 0.0,
        }

    def draft(self, text: str, *, where: Where | None = None) -> Draft | None:
        """A reply to edit, from the closest case whose own says more than "forwarded".

        Args:
            text: A complaint, which may be long.
            where: Only cases with these values, as in `search`.
        """
        return draft_from(self.search(text, _PRECEDENTS, where=where))

    def approve(self, case_id: str, approved: bool = True) -> int | None:
        """Let callers have a case's reply as it is, unmasked. Returns the number to give `undo`.

        It holds for every case with that very reply, and ends when the reply is edited.
        """
        with self.database.writing() as writer:
            key = reply_key(self._noted_case(writer, case_id).answer)
            entries = writer.journal.put(
                APPROVAL, {key: {"approved": True, "id": case_id} if approved else None}
            )
            return writer.journal.record("approve", entries, 1)

    def is_approved(self, case: Case) -> bool:
        """Whether `approve` holds for the case's reply."""
        return reply_key(case.answer) in self._current()[1].approved

    def file_under(self, question: str, case_id: str) -> Changes:
        """Store a question as another wording of a case's answer, and take it off the queue.

        Raises:
            EditConflictError: Somebody has given the question another answer.
        """
        if (case := self.get(case_id)) is None:
            raise NotFoundError("cases.no_case", id=case_id)
        return self.answer_question(question, Case(question, case.answer, fields=case.fields))

    def group_questions(self, texts: Iterable[str]) -> list[list[int]]:
        """The positions of the texts in groups of like questions, the largest first.

        >>> base.group_questions(["如何过户", "电费太高", "请问怎么过户"])  # doctest: +SKIP
        [[0, 2], [1]]
        """
        archive = self._responder_for(self._current()[0]).archive
        return like_questions(archive.forms(as_texts(texts)))

    def audit(self) -> list[CaseGroup]:
        """Equal questions with different answers, and then cases worth merging."""
        return audit_cases(self._responder_for(self._current()[0]).archive, list(self))

    def _responder_for(self, view: BaseView) -> Responder:
        responder = self._responder
        if responder and responder.archive.view is view:
            return responder
        with self._rehearsing:
            self._responder = responder = Responder.of(view, self._responder)
            return responder


def _aim(view: BaseView, precision: float | None) -> float:
    aim = view.fitted.answerer.precision if precision is None else precision
    check_precision(aim)
    return aim
