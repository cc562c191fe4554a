"""The routes that take an uploaded sheet and give it back routed."""

import re
from pathlib import PurePosixPath
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request
from fastapi.responses import FileResponse

from gongdan.errors import ConflictError, InputError
from gongdan.server import limits, shapes
from gongdan.server.desk import Desk
from gongdan.tables.reader import SUFFIXES
from gongdan.tables.workbook import check_size

Format = Literal["xlsx", "csv"]
_BYTES = {
    "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
}
DOWNLOAD: dict[int | str, dict[str, Any]] = {200: _BYTES}
Option = Annotated[str, Query(max_length=255)]


def routes(desk: Desk) -> APIRouter:
    api = APIRouter(prefix="/sheets")

    @api.post(
        "", status_code=202, response_model=shapes.Sheet, openapi_extra={"requestBody": _BYTES}
    )
    async def upload_sheet(
        request: Request,
        name: Annotated[str, Query(max_length=255, description="The file's name.")],
        text: Annotated[list[str], Query(max_length=20, default_factory=list)],
        sheet: Option = "",
        encoding: Option = "",
        format: Format = "xlsx",
    ) -> Any:
        """The body is the file itself. Tickets that need review join the review queue."""
        model, path = desk.model_folder, PurePosixPath(name.replace("\\", "/"))
        if path.suffix.lower() not in SUFFIXES:
            raise InputError(f"Cannot read {path.name}. Use .xlsx, .xls, .ods, .csv or .txt.")
        # Only word characters reach the disk or a header.
        stem = re.sub(r"[^\w-]+", "_", path.stem)[:60]
        job = desk.sheets.new(stem, path.suffix.lower(), format)
        try:
            with job.source.open("wb") as file:
                async for part in request.stream():
                    file.write(part)
            await desk.run("quick", check_size, job.source, limits.UNPACKED_BYTES, path.name)
        except BaseException:
            desk.sheets.discard(job)
            raise
        order = {"model": str(model), "text": text, "sheet": sheet, "encoding": encoding}
        desk.sheets.start(job, order, desk.corrections)
        return job.status

    @api.get("/{sheet_id}", response_model=shapes.Sheet)
    async def sheet_status(sheet_id: str) -> Any:
        """Progress; when done, the counts by category and the largest groups of repeats."""
        return desk.sheets.get(sheet_id).status

    @api.get("/{sheet_id}/result", response_class=FileResponse, responses=DOWNLOAD)
    async def routed_sheet(sheet_id: str) -> FileResponse:
        job = desk.sheets.get(sheet_id)
        if job.status["state"] != "done":
            raise ConflictError(f"The sheet is {job.status['state']}, so it has no result.")
        name = f"{job.stem}-routed{job.output.suffix}"
        return FileResponse(job.output, media_type="application/octet-stream", filename=name)

    return api
