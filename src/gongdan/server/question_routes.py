"""The routes for marked hits and for the questions that wait for an answer."""

from typing import Any

from fastapi import APIRouter

from gongdan.desk.desk import Desk
from gongdan.desk.feedback import Feedback
from gongdan.server import shapes
from gongdan.server.calls import run
from gongdan.store.journal import QUESTION


def routes(desk: Desk) -> APIRouter:
    api = APIRouter()

    @api.post("/marks", response_model=shapes.Changed)
    async def mark(body: shapes.Mark) -> Any:
        """Say whether a hit was right for a query. The next `cases fit` learns from it."""
        given = body.query, body.case_id, body.right
        return {"change": await run("write", desk.base.mark, *given)}

    @api.get("/questions", response_model=shapes.NotePage)
    async def open_questions(offset: shapes.Offset = 0, limit: shapes.Limit = 50) -> Any:
        """Those that /ask could not answer. Adding one as a case with an answer closes it."""
        return await run("quick", Feedback(desk.base.database).page, QUESTION, offset, limit)

    @api.post("/questions/dismiss", response_model=shapes.Changed)
    async def dismiss_question(body: shapes.OneText) -> Any:
        return {
            "change": await run("write", Feedback(desk.base.database).dismiss, QUESTION, body.text)
        }

    return api
