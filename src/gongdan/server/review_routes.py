"""The routes that close the loop: review and corrections."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, Response
from pydantic import Field

from gongdan.desk.desk import Desk
from gongdan.desk.feedback import export_corrections
from gongdan.errors import NotFoundError
from gongdan.server import shapes
from gongdan.server.calls import on
from gongdan.server.shapes import DOWNLOAD, Format
from gongdan.server.ticket_routes import Category, Ids, Wanted
from gongdan.store.journal import CORRECTION

Holder = Annotated[
    str, Field(min_length=1, max_length=64, description="Any name that only this window uses.")
]


class TextDecision(shapes.Correction):
    second: Category | None = None


class Lease(shapes.Body):
    holder: Holder


class NextTicket(Wanted, Lease):
    skipped: Ids = Field(default_factory=list)
    again: Annotated[shapes.Text | None, Field(description="An id to have back, if open.")] = None
    check_first: bool = False


def written(name: str, write: Callable[[Path], object]) -> Response:
    """A file as a download, of which nothing stays on the server."""
    with tempfile.TemporaryDirectory() as scratch:
        write(path := Path(scratch, f"out{Path(name).suffix}"))
        named = f'filename="{name}"' if name.isascii() else f"filename*=utf-8''{quote(name)}"
        headers = {"content-disposition": f"attachment; {named}"}
        return Response(path.read_bytes(), 200, headers, "application/octet-stream")


def routes(desk: Desk) -> APIRouter:
    """Those that take a text stand for every ticket that has it."""
    api, log = APIRouter(), desk.tickets

    @api.get("/review", response_model=shapes.NotePage)
    @on("quick")
    def waiting_tickets(offset: shapes.Offset = 0, limit: shapes.Limit = 50) -> Any:
        """The texts that wait for a person, danger first and then the oldest."""
        return log.queue.page(offset, limit)

    @api.post("/review/next")
    @on("write")
    def next_ticket(body: NextTicket) -> dict[str, Any]:
        """The next ticket for one analyst. Nobody else gets its text for some minutes."""
        how: dict[str, Any] = {"again": body.again, "check_first": body.check_first}
        return log.queue.take(body.holder, body.as_filter(), body.skipped, **how)

    @api.post("/review/keep")
    @on("write")
    def keep_ticket(body: Lease) -> dict[str, bool]:
        """Keep it for some minutes more."""
        return {"held": log.queue.renew(body.holder)}

    @api.post("/review/release")
    @on("write")
    def release_ticket(body: Lease) -> dict[str, bool]:
        """Let somebody else have it."""
        log.queue.renew(body.holder, 0)
        return {"held": False}

    @api.post("/review/dismiss", response_model=shapes.Changed)
    @on("write")
    def dismiss_text(body: shapes.OneText) -> Any:
        return {"change": log.dismiss_text(body.text)}

    @api.post("/corrections", response_model=shapes.Changed)
    @on("write")
    def correct(body: TextDecision) -> Any:
        """Confirm or correct a text's category. It holds at once, and `train` learns from it."""
        return {"change": log.correct(body.text, body.label, body.predicted, body.second)}

    @api.get("/corrections", response_model=shapes.NotePage)
    @on("quick")
    def corrections(offset: shapes.Offset = 0, limit: shapes.Limit = 50) -> Any:
        return desk.feedback.page(CORRECTION, offset, limit)

    @api.get("/corrections/export", response_class=Response, responses=DOWNLOAD)
    @on("slow")
    def export(format: Format = "xlsx") -> Response:
        if not desk.feedback.counts()[CORRECTION]:
            raise NotFoundError("tickets.no_corrections")
        return written(f"corrections.{format}", lambda to: export_corrections(desk.feedback, to))

    return api
