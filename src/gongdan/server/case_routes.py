"""The routes that keep the case base."""

from dataclasses import asdict
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Path

from gongdan.desk.desk import Desk
from gongdan.errors import InputError, NotFoundError
from gongdan.server import shapes
from gongdan.server.calls import admin_or_shared, run
from gongdan.store.case import MAX_ID_CHARACTERS, Case

CaseId = Annotated[str, Path(min_length=1, max_length=MAX_ID_CHARACTERS)]


def routes(desk: Desk) -> APIRouter:
    api = APIRouter(prefix="/cases")

    def store(given: list[shapes.NewCase]) -> dict[str, Any]:
        cases = [Case.of(Case(c.text, c.answer, c.id, c.fields)) for c in given]
        if not all(case.text for case in cases):
            raise InputError("A case's text is blank, so nothing was stored.")
        return {"ids": [case.id for case in cases], **asdict(desk.base.add(cases))}

    def stored(case_id: str) -> Case:
        if case := desk.base.get(case_id):
            return case
        raise NotFoundError(f"No case has the id {case_id}.")

    def withdraw(ids: list[str]) -> dict[str, Any]:
        return dict(zip(("removed", "change"), desk.base.withdraw(ids), strict=True))

    def page(body: shapes.Browse) -> dict[str, Any]:
        total, cases = desk.base.browse(body.offset, body.limit, where=body.where)
        return {"total": total, "cases": [*map(asdict, cases)]}

    @api.get("", response_model=shapes.CasePage)
    async def list_cases(offset: shapes.Offset = 0, limit: shapes.Limit = 50) -> Any:
        """The latest change first."""
        return await run("quick", page, shapes.Browse(offset=offset, limit=limit))

    @api.post("/browse", response_model=shapes.CasePage)
    async def browse_cases(body: shapes.Browse) -> Any:
        """The same, with filters."""
        return await run("quick", page, body)

    @api.post("", response_model=shapes.Stored)
    async def add_case(body: shapes.NewCase) -> Any:
        return await run("write", store, [body])

    @api.post("/batch", dependencies=[Depends(admin_or_shared)], response_model=shapes.Stored)
    async def add_cases(body: shapes.NewCases) -> Any:
        """All of them, or on any error none."""
        return await run("write", store, body.cases)

    @api.post("/remove", response_model=shapes.Removed)
    async def remove_cases(body: shapes.Ids) -> Any:
        """All of them, or none if an id is unknown."""
        return await run("write", withdraw, body.ids)

    @api.get("/{case_id:path}", response_model=shapes.Case)
    async def get_case(case_id: CaseId) -> Any:
        return asdict(await run("quick", stored, case_id))

    @api.put("/{case_id:path}", response_model=shapes.Stored)
    async def update_case(case_id: CaseId, body: shapes.CaseContent) -> Any:
        """Replaces the case's text, answer and fields."""
        await run("quick", stored, case_id)
        return await run("write", store, [shapes.NewCase(id=case_id, **body.model_dump())])

    @api.delete("/{case_id:path}", response_model=shapes.Removed)
    async def remove_case(case_id: CaseId) -> Any:
        return await run("write", withdraw, [case_id])

    return api
