"""The routes that close the loop: review and corrections."""

import tempfile
from pathlib import Path
from typing import Any

from fastapi import APIRouter, Response

from gongdan.desk.desk import Desk
from gongdan.desk.feedback import export_corrections
from gongdan.errors import NotFoundError
from gongdan.server import shapes
from gongdan.server.calls import run
from gongdan.server.shapes import DOWNLOAD, Format
from gongdan.store.journal import CORRECTION, REVIEW


def routes(desk: Desk) -> APIRouter:
    api = APIRouter()

    @api.get("/review", response_model=shapes.NotePage)
    async def waiting_tickets(offset: shapes.Offset = 0, limit: shapes.Limit = 50) -> Any:
        """Tickets from /triage and from sheets that need review, oldest first."""
        return await run("quick", desk.feedback.page, REVIEW, offset, limit)

    @api.post("/review/dismiss", response_model=shapes.Changed)
    async def dismiss_ticket(body: shapes.OneText) -> Any:
        return {"change": await run("write", desk.feedback.dismiss, REVIEW, body.text)}

    @api.post("/corrections", response_model=shapes.Changed)
    async def correct(body: shapes.Correction) -> Any:
        """Confirm or correct a ticket's category. The next `train` learns from it."""
        given = body.text, desk.categories.path(body.label), body.predicted
        return {"change": await run("write", desk.feedback.correct, *given)}

    @api.get("/corrections", response_model=shapes.NotePage)
    async def corrections(offset: shapes.Offset = 0, limit: shapes.Limit = 50) -> Any:
        return await run("quick", desk.feedback.page, CORRECTION, offset, limit)

    @api.get("/corrections/export", response_class=Response, responses=DOWNLOAD)
    async def export(format: Format = "xlsx") -> Response:
        def written() -> bytes:
            if not desk.feedback.counts()[CORRECTION]:
                raise NotFoundError("There are no corrections yet.")
            with tempfile.TemporaryDirectory() as scratch:
                export_corrections(desk.feedback, path := Path(scratch, f"out.{format}"))
                return path.read_bytes()

        name = {"content-disposition": f'attachment; filename="corrections.{format}"'}
        return Response(await run("slow", written), 200, name, "application/octet-stream")

    return api
