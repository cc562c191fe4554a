"""The routes that list changes and undo them."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query

from gongdan.cases.case_store import CaseStore
from gongdan.desk.desk import Desk
from gongdan.errors import NoBaseError
from gongdan.server import shapes
from gongdan.server.calls import run

Database = Annotated[
    Literal["cases", "corrections"],
    Query(description="Which database, where --corrections names one apart from --cases."),
]


def routes(desk: Desk) -> APIRouter:
    api = APIRouter()

    def database(name: str) -> CaseStore:
        return desk.base if name == "cases" and desk.cases is not None else CaseStore(desk.database)

    @api.get("/history")
    async def history(
        offset: shapes.Offset = 0, limit: shapes.Limit = 50, of: Database = "cases"
    ) -> list[dict[str, Any]]:
        """Changes, latest first, each with its time and up to three of its earlier values."""
        try:
            return await run("quick", database(of).history, limit, offset)
        except NoBaseError:
            return []

    @api.post("/history/{change}/undo", response_model=shapes.Changed)
    async def undo(change: int, of: Database = "cases") -> Any:
        return {"change": await run("write", database(of).undo, change)}

    return api
