"""The routes for hot issues."""

import datetime
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Path
from pydantic import Field

from gongdan.desk.desk import Desk
from gongdan.desk.issues.day_span import DaySpan
from gongdan.server import limits, shapes
from gongdan.server.calls import Speaking, on
from gongdan.server.job_routes import shown

IssueId = Annotated[int, Field(ge=1, lt=2**62)]
InPath = Annotated[int, Path(ge=1, lt=2**62)]


class Days(shapes.Body):
    first: datetime.date
    last: Annotated[datetime.date, Field(description="It is included.")]

    def as_span(self) -> DaySpan:
        """The same, as the desk takes it."""
        return DaySpan.checked(self.first, self.last)


class IssueReport(Days):
    format: Literal["html", "xlsx"] = "html"


class IssueName(shapes.Body):
    name: shapes.Words


class IssueMerge(shapes.Body):
    issues: Annotated[list[IssueId], Field(min_length=2, max_length=limits.PAGE)]


class IssueSplit(shapes.Body):
    tickets: Annotated[
        list[shapes.Name] | None,
        Field(max_length=limits.BATCH, description="Their ids. Left out, the wording decides."),
    ] = None


def routes(desk: Desk) -> APIRouter:
    """Everyone who sees the tickets may edit the issues. An edit answers with its `edit` number."""
    api, issues, editor = APIRouter(prefix="/hotspots"), desk.hotspots, desk.hotspots.editor

    @api.get("/periods")
    @on("quick")
    def periods() -> dict[str, Any]:
        """The usual periods by the desk's calendar, and a `default` that suits its tickets."""
        return {name: span.as_dict() for name, span in issues.spans().items()}

    @api.get("")
    @on("quick")
    def ranking(first: datetime.date, last: datetime.date) -> dict[str, Any]:
        """As last ranked. Unless `state` is current, POST the same dates to rank them again."""
        return issues.ranking(DaySpan.checked(first, last))

    @api.post("")
    @on("quick")
    def rank(body: Days) -> dict[str, Any]:
        """Starts a job."""
        return shown(issues.rank(body.as_span()))

    @api.post("/report")
    @on("quick")
    def report(body: IssueReport, language: Speaking) -> dict[str, Any]:
        """Starts a job whose file is the report, or its workbook."""
        return shown(issues.report(body.as_span(), body.format, language))

    @api.post("/watch")
    @on("quick")
    def watch() -> dict[str, Any]:
        """The latest bursts. While `updating`, newer tickets are being looked at: ask again."""
        return issues.watch()

    @api.post("/join")
    @on("slow")
    def join(body: shapes.OneText) -> dict[str, Any]:
        """The `issue` that a new ticket joins, or null. Nothing is stored."""
        return {"issue": issues.join(body.text)}

    @api.get("/issues/{issue}")
    @on("slow")
    def issue_tickets(
        issue: InPath,
        first: datetime.date | None = None,
        last: datetime.date | None = None,
        offset: shapes.Offset = 0,
        limit: shapes.Limit = 50,
    ) -> dict[str, Any]:
        """A page of its tickets, the latest first: between both dates, or else all."""
        span = DaySpan.checked(first, last) if first and last else None
        return issues.tickets(issue, span, offset, limit)

    @api.post("/issues/{issue}/rename")
    @on("write")
    def rename(issue: InPath, body: IssueName) -> dict[str, int]:
        return {"edit": editor.rename(issue, body.name)}

    @api.post("/issues/{issue}/hide")
    @on("write")
    def hide(issue: InPath) -> dict[str, int]:
        return {"edit": editor.hide(issue)}

    @api.post("/issues/{issue}/split")
    @on("slow")
    def split(issue: InPath, body: IssueSplit) -> dict[str, int]:
        return {"edit": editor.split(issue, body.tickets)}

    @api.post("/merge")
    @on("write")
    def merge(body: IssueMerge) -> dict[str, int]:
        return {"edit": editor.merge(body.issues)}

    @api.get("/edits")
    @on("quick")
    def edits(offset: shapes.Offset = 0, limit: shapes.Limit = 20) -> dict[str, Any]:
        """Those in force, the latest first."""
        return editor.listed(offset, limit)

    @api.post("/edits/{number}/undo")
    @on("write")
    def undo(number: InPath) -> dict[str, int]:
        editor.undo(number)
        return {"undone": number}

    return api
