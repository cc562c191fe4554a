"""What a base's matcher and threshold make of the hits for a query."""

from dataclasses import dataclass
from typing import Any

from gongdan.cases.answering import CANDIDATES, GREETING, RERANKED
from gongdan.cases.results import Hit
from gongdan.cases.view import View

_SUGGESTIONS = 3


@dataclass(frozen=True)
class Reply:
    """`hit` is the case that answers; without one, `reason` says why."""

    hit: Hit | None
    score: float
    reason: str
    suggestions: list[Hit]

    @property
    def answered(self) -> bool:
        return self.hit is not None

    @property
    def case_id(self) -> str | None:
        return self.hit.id if self.hit else None

    @property
    def answer(self) -> str | None:
        return self.hit.answer if self.hit else None

    def as_dict(self) -> dict[str, Any]:
        names = ("answered", "case_id", "answer", "score", "reason")
        return {name: getattr(self, name) for name in names} | {
            "matched": self.hit.text if self.hit else None,
            "suggestions": [hit.as_dict() for hit in self.suggestions],
        }


def answer(view: View, queries: list[str], found: list[list[Hit]]) -> list[Reply]:
    answerer, unify = view.fitted.answerer, view.dictionary.unify
    # A case still waiting for its answer cannot give one, where others have theirs.
    answering = view.settings.get("has_answers", False)
    usable, confirmed = [], []
    for query, hits in zip(queries, found, strict=True):
        able = [hit for hit in hits if hit.answer or not answering]
        marked = list(zip(able, view.fitted.marks.verdicts(query, able), strict=True))
        usable.append([hit for hit, mark in marked if mark >= 0][:CANDIDATES])
        confirmed.append(next((hit for hit, mark in marked if mark > 0), None))
    candidates = [
        list(zip(unify([hit.text for hit in hits]), [hit.score for hit in hits], strict=True))
        for hits in usable
    ]
    replies = []
    for verdict, hits, nearest, right in zip(
        answerer.verdicts(unify(queries), candidates), usable, found, confirmed, strict=True
    ):
        if right:
            replies.append(Reply(right, 1.0, "", []))
            continue
        if verdict.place is not None and verdict.score >= answerer.threshold:
            replies.append(Reply(hits[verdict.place], verdict.score, "", []))
            continue
        # The many wordings of one answer are one suggestion.
        distinct: dict[str, Hit] = {}
        for hit in nearest if verdict.obstacle != GREETING else []:
            distinct.setdefault(hit.answer or hit.text, hit)
        replies.append(
            Reply(None, verdict.score, verdict.obstacle, [*distinct.values()][:_SUGGESTIONS])
        )
    return replies


def as_marked(view: View, query: str, hits: list[Hit]) -> list[Hit]:
    """Those marked right for this very query come first, and those marked wrong last."""
    marked = zip(view.fitted.marks.verdicts(query, hits), hits, strict=True)
    return [hit for _, hit in sorted(marked, key=lambda pair: -pair[0])]


def rerank(view: View, queries: list[str], found: list[list[Hit]]) -> list[list[Hit]]:
    """Raise each of the best few hits by the matcher's belief in it."""
    answerer, unify = view.fitted.answerer, view.dictionary.unify
    best = [
        (query, hit) for query, hits in zip(queries, found, strict=True) for hit in hits[:RERANKED]
    ]
    if answerer.matcher:
        sides = unify([query for query, _ in best]), unify([hit.text for _, hit in best])
        for (_, hit), chance in zip(
            best, answerer.matcher.probabilities(*sides).tolist(), strict=True
        ):
            hit.score += answerer.rerank_weight * chance
    return [sorted(hits, key=lambda hit: -hit.score) for hits in found]
