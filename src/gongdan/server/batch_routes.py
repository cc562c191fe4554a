"""The routes that take an uploaded sheet and give it back routed."""

from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import FileResponse

from gongdan.desk.desk import Desk
from gongdan.desk.jobs import CANCELLED, DONE, FAILED, Job
from gongdan.desk.sheet_routing import route_sheet
from gongdan.errors import ConflictError
from gongdan.server import shapes
from gongdan.server.calls import Speaking, as_json, on
from gongdan.server.job_routes import FileName, receive

Option = Annotated[str, Query(max_length=255)]


def _sheet(job: Job) -> dict[str, Any]:
    state = FAILED if job.state == CANCELLED else job.state
    ending = {"id": job.id, "state": state, "problem": job.problem, "summary": job.result}
    return {"rows": 0, "total": None, "columns": []} | job.progress | ending


def routes(desk: Desk) -> APIRouter:
    api = APIRouter(prefix="/sheets")

    @api.post(
        "",
        status_code=202,
        response_model=shapes.Sheet,
        openapi_extra={"requestBody": shapes.BYTES},
    )
    async def upload_sheet(
        request: Request,
        language: Speaking,
        name: FileName,
        text: Annotated[list[str], Query(max_length=20, default_factory=list)],
        sheet: Option = "",
        encoding: Option = "",
        format: shapes.Format = "xlsx",
    ) -> Response:
        """The body is the file itself. Tickets that need review join the review queue."""
        _ = desk.classifier
        order = {"text": text, "sheet": sheet or None, "encoding": encoding or None}
        path = await receive(desk, request, name)
        order |= {"path": str(path), "output": f"{path.stem}-routed.{format}"}
        return as_json(_sheet(desk.jobs.start("sheet", route_sheet, order)), language, 202)

    @api.get("/{sheet_id}", response_model=shapes.Sheet)
    @on("quick")
    def sheet_status(sheet_id: str) -> Any:
        """Progress; when done, the counts by category and the largest groups of repeats."""
        return _sheet(desk.jobs.get(sheet_id))

    @api.get("/{sheet_id}/result", response_class=FileResponse, responses=shapes.DOWNLOAD)
    async def routed_sheet(sheet_id: str) -> FileResponse:
        job = desk.jobs.get(sheet_id)
        if job.state != DONE or job.kind != "sheet":
            raise ConflictError("desk.no_result")
        path = Path(desk.jobs.folder_of(job), job.order["output"])
        return FileResponse(path, media_type="application/octet-stream", filename=path.name)

    return api
