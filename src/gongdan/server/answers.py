"""The routes that answer: classify, search, ask, match and triage."""

import asyncio
from collections.abc import Sequence
from typing import Any

import numpy as np
from fastapi import APIRouter, Response

from gongdan.cases.answering import GREETING
from gongdan.cases.case_base import checked_query
from gongdan.desk.feedback import Feedback
from gongdan.server import shapes
from gongdan.server.desk import Desk, lane_for
from gongdan.server.direct import DirectRoute, as_json
from gongdan.server.gathering import Gathering
from gongdan.store.journal import QUESTION, REVIEW


def routes(desk: Desk) -> APIRouter:
    api = APIRouter(route_class=DirectRoute)

    def decided(texts: list[str]) -> list[dict[str, Any]]:
        return desk.router.classify(texts).as_dicts()

    gathered = Gathering(decided)

    async def decision(text: str) -> dict[str, Any]:
        lane = lane_for(text)
        if lane == "quick" and desk.router.method_ is None:  # quicker than handing it to a thread
            return await gathered(text)
        return (await desk.run(lane, decided, [text]))[0]

    def found(texts: list[str], k: int, where: dict[str, Any]) -> list[list[dict[str, Any]]]:
        return [
            [h.as_dict() for h in hits] for hits in desk.base.search_many(texts, k, where=where)
        ]

    def replies(texts: list[str], where: dict[str, Any], remember: bool) -> list[dict[str, Any]]:
        given = desk.base.ask_many(texts, where=where)
        asked = zip(texts, given, strict=True)
        unanswered = [{"text": t} for t, r in asked if not r.answered and r.reason != GREETING]
        if remember and unanswered:
            desk.later(Feedback(desk.base.database).queue, QUESTION, unanswered)
        return [reply.as_dict() for reply in given]

    def matches(pairs: Sequence[shapes.Pair]) -> list[dict[str, Any]]:
        firsts, seconds = [pair.text1 for pair in pairs], [pair.text2 for pair in pairs]
        judge = desk.matcher.model if desk.matcher else desk.answerer.matcher
        if judge:
            scores, threshold = judge.probabilities(firsts, seconds), judge.threshold_
        else:
            verdicts = desk.answerer.verdicts(firsts, [[(second, 0.0)] for second in seconds])
            scores, threshold = np.array([v.score for v in verdicts]), desk.answerer.threshold
        return [{"score": score, "duplicate": score >= threshold} for score in scores.tolist()]

    @api.post("/classify", response_model=shapes.Decision)
    async def classify(body: shapes.OneText) -> Response:
        """A ticket's category, and whether it needs review. Nothing is stored."""
        return as_json(await decision(body.text))

    @api.post("/classify/batch", response_model=list[shapes.Decision])
    async def classify_batch(body: shapes.ManyTexts) -> Response:
        return as_json(await desk.run(lane_for(*body.texts), decided, body.texts))

    @api.post("/search", response_model=shapes.Found)
    async def search(body: shapes.Search) -> Response:
        """The closest past cases, best first."""
        hits = await desk.run(
            lane_for(body.text), found, [checked_query(body.text)], body.k, body.where
        )
        return as_json({"hits": hits[0]})

    @api.post("/search/batch", response_model=list[shapes.Found])
    async def search_batch(body: shapes.Searches) -> Response:
        each = await desk.run(lane_for(*body.texts), found, body.texts, body.k, body.where)
        return as_json([{"hits": hits} for hits in each])

    @api.post("/ask", response_model=shapes.Reply)
    async def ask(body: shapes.Ask) -> Response:
        """The stored answer to a question that was asked before."""
        texts = [checked_query(body.text)]
        return as_json(
            (await desk.run(lane_for(*texts), replies, texts, body.where, body.remember))[0]
        )

    @api.post("/ask/batch", response_model=list[shapes.Reply])
    async def ask_batch(body: shapes.Asks) -> Response:
        lane = lane_for(*body.texts)
        return as_json(await desk.run(lane, replies, body.texts, body.where, body.remember))

    @api.post("/match", response_model=shapes.Match)
    async def match(body: shapes.Pair) -> Response:
        """Whether two texts ask the same: by --matcher, the base's matcher, or shared wording."""
        return as_json((await desk.run(lane_for(body.text1, body.text2), matches, [body]))[0])

    @api.post("/match/batch", response_model=list[shapes.Match])
    async def match_batch(body: shapes.Pairs) -> Response:
        lane = lane_for(*(pair.text1 + pair.text2 for pair in body.pairs))
        return as_json(await desk.run(lane, matches, body.pairs))

    @api.post("/triage", response_model=shapes.Triaged)
    async def triage(body: shapes.Triage) -> Response:
        """A ticket's category, similar cases and stored answer, in one call."""
        texts, lane = [checked_query(body.text)], lane_for(body.text)
        result: dict[str, Any] = dict.fromkeys(("category", "similar", "reply"))
        if desk.cases is not None:
            (result["similar"],), (result["reply"],) = await asyncio.gather(
                desk.run(lane, found, texts, body.k, body.where),
                desk.run(lane, replies, texts, body.where, False),
            )
        if desk.classifier:
            result["category"] = category = await decision(texts[0])
            if body.remember and category["needs_review"]:
                desk.later(desk.corrections.queue, REVIEW, [{"text": body.text, **category}])
        return as_json(result)

    return api
