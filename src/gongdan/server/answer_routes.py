"""The routes that answer: classify, search, ask, match and triage."""

from collections.abc import Sequence
from typing import Any

from fastapi import APIRouter, Response

from gongdan.cases.case_base import checked_query
from gongdan.desk.desk import Desk
from gongdan.server import shapes
from gongdan.server.calls import Speaking, as_json, pool_for, run


def routes(desk: Desk) -> APIRouter:
    """These store nothing but what waits for a person."""
    api = APIRouter()

    def decided(texts: list[str]) -> list[dict[str, Any]]:
        return desk.classifier.classify(texts).as_dicts()

    def found(texts: list[str], body: shapes.Search | shapes.Searches) -> list[dict[str, Any]]:
        each = desk.base.search_many(texts, body.k, where=body.where, weak=body.weak)
        return [{"hits": [hit.as_dict() for hit in hits]} for hits in each]

    async def matched(pairs: Sequence[shapes.Pair]) -> list[dict[str, Any]]:
        texts = [(pair.text1, pair.text2) for pair in pairs]
        return await run(pool_for(*map("".join, texts)), desk.match, texts)

    @api.post("/classify", response_model=shapes.Decision)
    async def classify(body: shapes.OneText) -> Response:
        """The model's category for a ticket, and whether it needs review. Nothing is stored."""
        pool = pool_for(body.text)
        if pool == "quick" and desk.classifier.method_ is None:  # quicker than using a thread
            return as_json(decided([body.text])[0])
        return as_json((await run(pool, decided, [body.text]))[0])

    @api.post("/classify/batch", response_model=list[shapes.Decision])
    async def classify_batch(body: shapes.ManyTexts) -> Response:
        return as_json(await run(pool_for(*body.texts), decided, body.texts))

    @api.post("/search", response_model=shapes.Found)
    async def search(body: shapes.Search) -> Response:
        """The closest past cases, best first; none if nothing is relevant."""
        texts = [checked_query(body.text)]
        return as_json((await run(pool_for(*texts), found, texts, body))[0])

    @api.post("/search/batch", response_model=list[shapes.Found])
    async def search_batch(body: shapes.Searches) -> Response:
        return as_json(await run(pool_for(*body.texts), found, body.texts, body))

    @api.post("/ask", response_model=shapes.Reply)
    async def ask(body: shapes.Ask, language: Speaking) -> Response:
        """The stored answer to a question that was asked before."""
        texts = [checked_query(body.text)]
        given = texts, body.where, body.remember, body.precision
        (reply,) = await run(pool_for(*texts), desk.ask, *given)
        return as_json(reply, language)

    @api.post("/ask/batch", response_model=list[shapes.Reply])
    async def ask_batch(body: shapes.Asks, language: Speaking) -> Response:
        given = body.texts, body.where, body.remember, body.precision
        return as_json(await run(pool_for(*body.texts), desk.ask, *given), language)

    @api.post("/match", response_model=shapes.Match)
    async def match(body: shapes.Pair) -> Response:
        """Whether two texts ask the same: by the desk's matcher, the base's, or shared wording."""
        return as_json((await matched([body]))[0])

    @api.post("/match/batch", response_model=list[shapes.Match])
    async def match_batch(body: shapes.ManyPairs) -> Response:
        return as_json(await matched(body.pairs))

    @api.post("/triage", response_model=shapes.Triaged)
    async def triage(body: shapes.Triage, language: Speaking) -> Response:
        """A ticket's category, similar cases and stored answer, in one call."""
        given = body.text, body.k, body.where, body.remember
        return as_json(await run(pool_for(body.text), desk.triage, *given), language)

    return api
