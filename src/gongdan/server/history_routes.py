"""The routes that list changes and undo them."""

from typing import Annotated, Any

from fastapi import APIRouter, Query

from gongdan.desk.desk import Desk
from gongdan.desk.knowledge.change_log import Records
from gongdan.server import shapes
from gongdan.server.calls import Who, on
from gongdan.server.case_routes import may_bulk

Of = Annotated[
    Records, Query(description="Which database, where corrections are kept apart from the cases.")
]


def routes(desk: Desk) -> APIRouter:
    """The history is everyone's to read."""
    api, log = APIRouter(), desk.history

    @api.get("/history")
    @on("quick")
    def history(
        who: Who, offset: shapes.Offset = 0, limit: shapes.Limit = 50, of: Of = "cases"
    ) -> list[dict[str, Any]]:
        """Changes, latest first, each with who made it and up to three values before and after."""
        return log.page(offset, limit, of, may_bulk(who))

    @api.post("/history/{change}/undo", response_model=shapes.Changed)
    @on("write")
    def undo(change: int, who: Who, of: Of = "cases") -> Any:
        """An analyst cannot undo another's change of several cases, such as an import."""
        return {"change": log.undo(change, of, may_bulk(who))}

    return api
