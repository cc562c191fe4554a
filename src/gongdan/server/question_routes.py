"""The routes for marked hits and for the questions that wait for an answer."""

from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import Field

from gongdan.desk.desk import Desk
from gongdan.desk.knowledge.question_queue import MOST_TOGETHER
from gongdan.server import shapes
from gongdan.server.calls import on
from gongdan.server.edit_conflicts import CONFLICT, EditingRoute
from gongdan.store.case import storable

PrecisionQuery = Annotated[float | None, Query(gt=0, lt=1)]


class AskedText(shapes.Body):
    text: shapes.Words
    precision: shapes.Precision = None
    remember: shapes.Remember = True


class Waiting(shapes.Body):
    texts: Annotated[list[shapes.Words], Field(min_length=1, max_length=MOST_TOGETHER)]


class Settling(Waiting):
    instead_of: shapes.Text | None = Field(None, description="Another's answer, to replace.")


class Answer(Settling):
    answer: shapes.Words
    wording: shapes.Text = Field("", description="To store in place of the first question.")


class Filing(Settling):
    case_id: shapes.Name


def routes(desk: Desk) -> APIRouter:
    """What a Q&A operator does."""
    api, queue = APIRouter(route_class=EditingRoute), desk.questions

    @api.post("/marks", response_model=shapes.Changed)
    @on("write")
    def mark(body: shapes.Mark) -> Any:
        """Say whether a hit was right for a query; null takes that back. It acts at once."""
        return {"change": desk.base.mark(storable(body.query), storable(body.case_id), body.right)}

    @api.get("/questions", response_model=shapes.NotePage)
    @on("quick")
    def open_questions(offset: shapes.Offset = 0, limit: shapes.Limit = 50) -> Any:
        """Those that /ask could not answer. Adding one as a case with an answer closes it."""
        return queue.page(offset, limit)

    @api.get("/questions/groups")
    @on("slow")
    def question_groups(
        offset: shapes.Offset = 0, limit: shapes.Limit = 20, precision: PrecisionQuery = None
    ) -> dict[str, Any]:
        """The same in groups of like questions, largest first, each with the reply it gets now."""
        return queue.groups(offset, limit, precision)

    @api.get("/questions/outlook")
    @on("slow")
    def outlook(precision: PrecisionQuery = None) -> dict[str, Any]:
        """How many questions /ask can be expected to answer, and how rightly."""
        return desk.base.outlook(precision)

    @api.post("/questions/look-up")
    @on("quick")
    def look_up(body: AskedText) -> dict[str, Any]:
        """As /ask, with the reason in words and the whole cases of a conflict."""
        return queue.look_up(body.text, body.precision, body.remember)

    @api.post("/questions/draft")
    @on("quick")
    def draft(body: shapes.OneText) -> dict[str, Any]:
        """A reply to edit, from the closest case whose own says more than "forwarded"."""
        return queue.draft(body.text)

    @api.post("/questions/answer", response_model=shapes.Stored, responses=CONFLICT)
    @on("write")
    def answer_questions(body: Answer) -> Any:
        """Stores one answer for all of them, unless somebody has just given another."""
        return queue.answer(body.texts, body.answer, body.wording, body.instead_of)

    @api.post("/questions/file", response_model=shapes.Stored, responses=CONFLICT)
    @on("write")
    def file_questions(body: Filing) -> Any:
        """Stores them as further wordings of a case's answer."""
        return queue.file_under(body.texts, body.case_id, body.instead_of)

    @api.post("/questions/dismiss", response_model=shapes.Changed)
    @on("write")
    def dismiss_questions(body: shapes.OneText | Waiting) -> Any:
        """One `text`, or several `texts` as one change."""
        return {"change": queue.dismiss(body.texts if isinstance(body, Waiting) else [body.text])}

    return api
