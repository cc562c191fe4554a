"""The routes that keep the case base."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Path, Query
from pydantic import Field

from gongdan.desk.accounts import ADMIN, Caller
from gongdan.desk.desk import Desk
from gongdan.desk.knowledge.case_audit import MOST_IN_A_GROUP
from gongdan.desk.knowledge.case_editor import versioned
from gongdan.errors import ForbiddenError
from gongdan.server import shapes
from gongdan.server.calls import ADMIN_ONLY, SHARED, Who, admin_or_shared, on
from gongdan.server.edit_conflicts import CONFLICT, EditingRoute
from gongdan.server.job_routes import shown
from gongdan.store.case import MAX_ID_CHARACTERS, Case, storable

CaseId = Annotated[str, Path(min_length=1, max_length=MAX_ID_CHARACTERS)]
Version = Annotated[
    shapes.Name | None, Field(description="Of the case as it was read. A change since is a 409.")
]
Containing = Annotated[shapes.Where, Field(description="As `where`, but by part of a value.")]


class CaseEdit(shapes.CaseContent):
    version: Version = None
    all_wordings: bool = Field(False, description="Also change cases that had the same answer.")


class SavedCase(shapes.NewCase, CaseEdit):
    keep_both: bool = Field(False, description="Replace nothing: take another id if need be.")


class Filtered(shapes.Browse):
    containing: Containing = Field({})


class CaseQuery(shapes.Search):
    containing: Containing = Field({})


class Values(shapes.Body):
    column: shapes.Name
    containing: shapes.Name = ""
    limit: shapes.Hits = 50


class OneCase(shapes.Body):
    id: shapes.Name


class Details(OneCase):
    query: shapes.Text = ""


class Approval(OneCase):
    approved: bool = True


class Removal(shapes.Ids):
    versions: dict[shapes.Name, shapes.Name] = Field({}, description="By id, as they were read.")


class Group(shapes.Body):
    versions: Annotated[
        dict[shapes.Name, shapes.Name], Field(min_length=2, max_length=MOST_IN_A_GROUP)
    ]


class Merge(Group):
    keep: shapes.Name
    answer: shapes.Text = ""
    fields: shapes.Fields = Field({})


def may_bulk(who: Caller) -> bool:
    """Whether the caller may change many cases at once."""
    return who.role in (ADMIN, SHARED)


def routes(desk: Desk) -> APIRouter:
    """Reading and editing cases, and the audit."""
    api = APIRouter()
    for part in (_reading(desk), _editing(desk), _audit(desk)):
        api.include_router(part)
    return api


def _reading(desk: Desk) -> APIRouter:
    api, editor = APIRouter(prefix="/cases"), desk.case_editor

    @api.get("", response_model=shapes.CasePage)
    @on("quick")
    def list_cases(offset: shapes.Offset = 0, limit: shapes.Limit = 50) -> Any:
        """The latest change first."""
        return editor.browse(offset, limit, {}, {})

    @api.post("/browse", response_model=shapes.CasePage)
    @on("quick")
    def browse_cases(body: Filtered) -> Any:
        """The same, with filters."""
        return editor.browse(body.offset, body.limit, body.where, body.containing)

    @api.post("/search")
    @on("quick")
    def search_cases(body: CaseQuery) -> dict[str, Any]:
        """As /search, with each case's version, and those marked wrong apart in `rejected`."""
        return editor.search(body.text, body.k, body.where, body.containing, body.weak)

    @api.post("/values")
    @on("quick")
    def column_values(body: Values) -> list[dict[str, Any]]:
        """A column's values to filter on, the commonest first."""
        found = desk.base.column_values(body.column, body.containing, body.limit)
        return [{"value": value, "cases": count} for value, count in found]

    @api.post("/details")
    @on("quick")
    def case_details(body: Details) -> dict[str, Any]:
        """A case, its answer `masked`, whether it is `approved`, and how many cases share it."""
        return editor.details(body.id, body.query)

    @api.get("/{case_id:path}", response_model=shapes.VersionedCase)
    @on("quick")
    def get_case(case_id: CaseId) -> Any:
        return versioned(editor.get(case_id))

    return api


def _editing(desk: Desk) -> APIRouter:
    api, editor = APIRouter(prefix="/cases", route_class=EditingRoute), desk.case_editor

    @api.post("", response_model=shapes.Stored, responses=CONFLICT)
    @on("write")
    def add_case(body: SavedCase) -> Any:
        case = Case(body.text, body.answer, body.id, body.fields)
        return editor.save(case, body.version, body.all_wordings, body.keep_both)

    @api.post("/batch", dependencies=[Depends(admin_or_shared)], response_model=shapes.Stored)
    @on("write")
    def add_cases(body: shapes.NewCases) -> Any:
        """All of them, or on any error none."""
        return editor.add([Case(c.text, c.answer, c.id, c.fields) for c in body.cases])

    @api.post("/remove", response_model=shapes.Removed)
    @on("write")
    def remove_cases(body: Removal, who: Who) -> Any:
        """All of them, or none if an id is unknown or a case has changed since its version."""
        if len(body.ids) > MOST_IN_A_GROUP and not may_bulk(who):
            raise ForbiddenError("case_desk.too_many_removed", most=MOST_IN_A_GROUP)
        return editor.remove(body.ids, body.versions)

    @api.post("/erase", dependencies=ADMIN_ONLY)
    @on("slow")
    def erase_cases(body: shapes.Ids) -> dict[str, int]:
        """For good, with their history and marks. Removed cases can be erased too."""
        return {"erased": editor.erase(body.ids)}

    @api.post("/approve", response_model=shapes.Changed)
    @on("write")
    def approve_reply(body: Approval) -> Any:
        """Let callers have a case's answer as it is, unmasked."""
        return {"change": desk.base.approve(storable(body.id), body.approved)}

    @api.put("/{case_id:path}", response_model=shapes.Stored, responses=CONFLICT)
    @on("write")
    def update_case(case_id: CaseId, body: CaseEdit) -> Any:
        """Replaces the case's text, answer and fields."""
        if body.version is None:
            editor.get(case_id)
        case = Case(body.text, body.answer, case_id, body.fields)
        return editor.save(case, body.version, body.all_wordings)

    @api.delete("/{case_id:path}", response_model=shapes.Removed)
    @on("write")
    def remove_case(case_id: CaseId, version: Annotated[str, Query(max_length=100)] = "") -> Any:
        return editor.remove([case_id], {case_id: version} if version else {})

    return api


def _audit(desk: Desk) -> APIRouter:
    api, audit = APIRouter(prefix="/audit"), desk.audit

    @api.post("")
    @on("quick")
    def start_audit() -> dict[str, Any]:
        """Starts a job that finds conflicting and repeated cases."""
        return shown(audit.start())

    @api.get("")
    @on("slow")
    def audit_groups(offset: shapes.Offset = 0, limit: shapes.Limit = 50) -> dict[str, Any]:
        """The latest audit's groups that nobody has settled yet, conflicts first."""
        return audit.groups(offset, limit)

    @api.post("/merge", response_model=shapes.Changed)
    @on("write")
    def merge_cases(body: Merge) -> Any:
        """Removes all of a group but `keep`, which gets any `answer` and `fields` given."""
        return {"change": audit.merge(body.versions, body.keep, body.answer, body.fields)}

    @api.post("/keep", response_model=shapes.Changed)
    @on("write")
    def keep_cases(body: Group) -> Any:
        """Leaves a group out of audits until one of its cases changes."""
        return {"change": audit.keep_all(body.versions)}

    return api
