"""The routes that close the loop: review, corrections, marks, open questions and history."""

import tempfile
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Response

from gongdan.cases.case_base import CaseBase
from gongdan.desk.feedback import Feedback, export_corrections
from gongdan.errors import InputError, NoBaseError, NotFoundError
from gongdan.server import shapes
from gongdan.server.desk import Desk
from gongdan.server.sheets import DOWNLOAD, Format
from gongdan.store.journal import CORRECTION, QUESTION, REVIEW

Database = Annotated[
    Literal["cases", "corrections"],
    Query(description="Which database, where --corrections names one apart from --cases."),
]


def _page(feedback: Feedback, kind: str, offset: int, limit: int) -> dict[str, Any]:
    total = feedback.counts()[kind]
    notes = feedback.notes(kind, offset, limit) if total else []
    return {"total": total, "items": [note.value | {"time": note.time} for note in notes]}


def routes(desk: Desk) -> APIRouter:
    api = APIRouter()

    def database(name: str) -> CaseBase:
        return desk.base if name == "cases" and desk.cases is not None else desk.corrections_base

    @api.get("/review", response_model=shapes.NotePage)
    async def waiting_tickets(offset: shapes.Offset = 0, limit: shapes.Limit = 50) -> Any:
        """Tickets from /triage and from sheets that need review, oldest first."""
        return await desk.run("quick", _page, desk.corrections, REVIEW, offset, limit)

    @api.post("/review/dismiss", response_model=shapes.Changed)
    async def dismiss_ticket(body: shapes.OneText) -> Any:
        return {"change": await desk.run("write", desk.corrections.dismiss, REVIEW, body.text)}

    @api.post("/corrections", response_model=shapes.Changed)
    async def correct(body: shapes.Correction) -> Any:
        """Confirm or correct a ticket's category. The next `train` learns from it."""
        known = desk.router.categories_
        if body.label not in known.names:
            raise InputError(f"The model has no category '{body.label[:80]}'. /status lists them.")
        given = body.text, known.paths[known.names.index(body.label)], body.predicted
        return {"change": await desk.run("write", desk.corrections.correct, *given)}

    @api.get("/corrections", response_model=shapes.NotePage)
    async def corrections(offset: shapes.Offset = 0, limit: shapes.Limit = 50) -> Any:
        return await desk.run("quick", _page, desk.corrections, CORRECTION, offset, limit)

    @api.get("/corrections/export", response_class=Response, responses=DOWNLOAD)
    async def export(format: Format = "xlsx") -> Response:
        def written() -> bytes:
            if not desk.corrections.counts()[CORRECTION]:
                raise NotFoundError("There are no corrections yet.")
            with tempfile.TemporaryDirectory() as scratch:
                export_corrections(desk.corrections, path := Path(scratch, f"out.{format}"))
                return path.read_bytes()

        name = {"content-disposition": f'attachment; filename="corrections.{format}"'}
        return Response(await desk.run("slow", written), 200, name, "application/octet-stream")

    @api.post("/marks", response_model=shapes.Changed)
    async def mark(body: shapes.Mark) -> Any:
        """Say whether a hit was right for a query. The next `cases fit` learns from it."""
        given = body.query, body.case_id, body.right
        return {"change": await desk.run("write", desk.base.mark, *given)}

    @api.get("/questions", response_model=shapes.NotePage)
    async def open_questions(offset: shapes.Offset = 0, limit: shapes.Limit = 50) -> Any:
        """Those that /ask could not answer. Adding one as a case with an answer closes it."""
        return await desk.run("quick", _page, Feedback(desk.base.database), QUESTION, offset, limit)

    @api.post("/questions/dismiss", response_model=shapes.Changed)
    async def dismiss_question(body: shapes.OneText) -> Any:
        return {
            "change": await desk.run(
                "write", Feedback(desk.base.database).dismiss, QUESTION, body.text
            )
        }

    @api.get("/history")
    async def history(
        offset: shapes.Offset = 0, limit: shapes.Limit = 50, of: Database = "cases"
    ) -> list[dict[str, Any]]:
        """Changes, latest first, each with its time and up to three of its earlier values."""
        try:
            return await desk.run("quick", database(of).history, limit, offset)
        except NoBaseError:
            return []

    @api.post("/history/{change}/undo", response_model=shapes.Changed)
    async def undo(change: int, of: Database = "cases") -> Any:
        return {"change": await desk.run("write", database(of).undo, change)}

    return api
