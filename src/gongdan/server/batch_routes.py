"""The routes that take an uploaded sheet, list the batches, and give one back as it stands."""

import asyncio
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Path, Query, Request, Response
from fastapi.responses import FileResponse
from pydantic import Field

from gongdan.desk.desk import Desk
from gongdan.desk.jobs import DONE
from gongdan.desk.ticketing.batch_export import write_batch
from gongdan.errors import ConflictError, OutputError
from gongdan.server import shapes
from gongdan.server.calls import Speaking, as_json, on, run
from gongdan.server.job_routes import FileName, receive, shown
from gongdan.server.review_routes import written

Option = Annotated[str, Query(max_length=255)]
Names = Annotated[list[shapes.Name], Field(max_length=20)]
Number = Annotated[int, Path(ge=0, lt=2**62)]

_ROWS_WITHOUT_A_JOB = 3000  # written in less time than a process takes to start


class NewBatch(shapes.Body):
    upload: shapes.Name
    name: shapes.Name
    sheet: shapes.Name | None = None
    columns: dict[Literal["text", "ticket_id", "date", "person"], Names] = Field(
        default_factory=dict
    )


class Export(shapes.Body):
    format: shapes.Format = "xlsx"
    split: Annotated[bool, Field(description="A workbook with a sheet a department.")] = False


def routes(desk: Desk) -> APIRouter:
    """/sheets is for programs. /batches is for the page, and speaks the caller's language."""
    api = APIRouter()

    @api.post(
        "/sheets",
        status_code=202,
        response_model=shapes.SheetStatus,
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
        """The body is the file itself. Its rows become tickets, and doubtful ones wait."""
        _ = desk.classifier
        path, reading = await receive(desk, request, name), {"sheet": sheet, "encoding": encoding}
        given = {key: value or None for key, value in reading.items()}
        job = desk.batches.start(path, path.name, {"text": text}, format, **given)
        return as_json(await run("quick", desk.batches.upload, job.id), language, 202)

    @api.get("/sheets/{sheet_id}", response_model=shapes.SheetStatus)
    @on("quick")
    def sheet_status(sheet_id: str) -> Any:
        """Progress; when done, its `batch`, the counts by category and the largest repeats."""
        return desk.batches.upload(sheet_id)

    @api.get("/sheets/{sheet_id}/result", response_class=FileResponse, responses=shapes.DOWNLOAD)
    async def routed_sheet(sheet_id: str) -> Response:
        """The sheet with the columns of `classify`, and every decision made so far."""
        upload = await run("quick", desk.batches.upload, sheet_id)
        if upload["state"] != DONE:
            raise ConflictError("desk.no_result")
        number, name = upload["batch"], upload["output"]
        if path := await run("quick", desk.batches.first_result, sheet_id):
            return FileResponse(path, media_type="application/octet-stream", filename=name)
        if upload["rows"] <= _ROWS_WITHOUT_A_JOB:
            return await run("slow", written, name, lambda to: write_batch(desk, number, to))
        job = await run("quick", desk.batches.export, number, name)
        while not job.finished:
            await asyncio.sleep(0.02)
        if job.state != DONE:
            raise OutputError("tickets.not_written", cause=job.problem or "")
        path = desk.jobs.folder_of(job) / name
        return FileResponse(path, media_type="application/octet-stream", filename=name)

    @api.post("/batches")
    @on("quick")
    def start_batch(body: NewBatch) -> dict[str, Any]:
        """Starts the job that routes an upload. Its result names the `batch`."""
        path, columns = desk.uploads.path(body.upload), {str(r): n for r, n in body.columns.items()}
        return shown(desk.batches.start(path, body.name, columns, sheet=body.sheet))

    @api.get("/batches")
    @on("quick")
    def batches(offset: shapes.Offset = 0, limit: shapes.Limit = 20) -> dict[str, Any]:
        """The latest first."""
        return desk.batches.listed(offset, limit)

    @api.get("/batches/{number}")
    @on("quick")
    def batch(number: Number) -> dict[str, Any]:
        return desk.batches.get(number)

    @api.post("/batches/{number}/export")
    @on("quick")
    def export_batch(number: Number, body: Export, language: Speaking) -> dict[str, Any]:
        """Starts the job that writes it for people, with who or what decided each row."""
        name = f"batch-{number}.{'xlsx' if body.split else body.format}"
        return shown(desk.batches.export(number, name, language, body.split))

    @api.post("/batches/{number}/withdraw")
    @on("write")
    def withdraw_batch(number: Number) -> dict[str, int]:
        """Its tickets leave the queue and the lists, and the feed shows them as dismissed."""
        return {"withdrawn": desk.batches.withdraw(number)}

    return api
