"""The routes that take an uploaded table, and follow or cancel a long job."""

from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request
from fastapi.responses import FileResponse
from pydantic import Field

from gongdan.desk.accounts import ADMIN, Caller
from gongdan.desk.desk import Desk
from gongdan.desk.issues.hot_issues import RANKING_JOB, REPORT_JOB
from gongdan.desk.jobs import DONE, Job
from gongdan.desk.knowledge.case_audit import AUDIT_JOB
from gongdan.desk.ticketing.batches import EXPORT_JOB, ROUTING_JOB
from gongdan.desk.uploads import PREVIEW_JOB
from gongdan.errors import ConflictError, NotFoundError
from gongdan.server import shapes
from gongdan.server.calls import Who, on

ColumnRole = Literal["text", "label", "answer", "id", "ticket_id", "date", "person", "department"]
FileName = Annotated[str, Query(max_length=255, description="The file's name.")]

# A name is not enough: an admin may be demoted, and the shared token is as nameless as whoever
# used the desk before it had accounts.
_DAILY_JOBS = {PREVIEW_JOB, ROUTING_JOB, EXPORT_JOB, AUDIT_JOB, RANKING_JOB, REPORT_JOB}


class Preview(shapes.Body):
    roles: Annotated[list[ColumnRole], Field(max_length=8)]
    sheet: shapes.Name | None = None
    encoding: shapes.Name | None = None


def shown(job: Job) -> dict[str, Any]:
    """A job as callers see it. `name` is its file's; `candidates` are the sheets on offer."""
    values = job.problem.values if job.problem else {}
    own = {name: value for name, value in vars(job).items() if name != "order"}
    own["name"] = job.order.get("name")
    return own | {"candidates": values.get("sheets", []), "code": job.problem and job.problem.code}


async def receive(desk: Desk, request: Request, name: str) -> Path:
    """Store a request's body as an upload."""
    with desk.uploads.receiving(name) as path, path.open("wb") as file:
        async for part in request.stream():
            file.write(part)
    return path


def routes(desk: Desk) -> APIRouter:
    """An analyst sees only their own jobs of the day's work, since an admin's may be a backup."""
    api = APIRouter()

    def visible(job: Job, who: Caller) -> bool:
        return who.role == ADMIN or (job.who == who.name and job.kind in _DAILY_JOBS)

    def own(job_id: str, who: Caller) -> Job:
        if not visible(job := desk.jobs.get(job_id), who):
            raise NotFoundError("desk.no_job")
        return job

    @api.post("/uploads", openapi_extra={"requestBody": shapes.BYTES})
    async def upload(request: Request, name: FileName) -> dict[str, str]:
        """The body is the file itself. Other routes then take its `id`."""
        return {"id": (await receive(desk, request, name)).parent.name}

    @api.post("/uploads/{upload_id}/preview")
    @on("quick")
    def preview(upload_id: str, body: Preview) -> dict[str, Any]:
        """Starts a job that finds the sheet, the first rows, and the columns for `roles`."""
        reading = {"sheet": body.sheet, "encoding": body.encoding}
        return shown(desk.uploads.preview(upload_id, body.roles, **reading))

    @api.get("/jobs")
    @on("quick")
    def jobs(who: Who, kind: str | None = None) -> list[dict[str, Any]]:
        """The latest first."""
        return [shown(job) for job in desk.jobs.listed(kind) if visible(job, who)]

    @api.get("/jobs/{job_id}")
    @on("quick")
    def job(job_id: str, who: Who) -> dict[str, Any]:
        """`state` is waiting, running, done, failed or cancelled."""
        return shown(own(job_id, who))

    @api.post("/jobs/{job_id}/cancel")
    @on("slow")
    def cancel(job_id: str, who: Who) -> dict[str, Any]:
        desk.jobs.cancel(job := own(job_id, who))
        return shown(job)

    @api.get("/jobs/{job_id}/file", response_class=FileResponse, responses=shapes.DOWNLOAD)
    @on("quick")
    def job_file(job_id: str, who: Who) -> FileResponse:
        """The file that a job's result names in `file`."""
        job = own(job_id, who)
        if job.state != DONE or not job.result or "file" not in job.result:
            raise ConflictError("desk.no_result")
        path = desk.jobs.folder_of(job) / job.result["file"]
        return FileResponse(path, media_type="application/octet-stream", filename=path.name)

    return api
