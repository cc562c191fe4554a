"""The routes for labelling a pile of tickets, and for splitting a category."""

from typing import Annotated, Any

from fastapi import APIRouter
from pydantic import Field

from gongdan.classify.category_lists import parse_categories
from gongdan.desk.desk import Desk
from gongdan.server import shapes
from gongdan.server.calls import ADMIN_ONLY, on
from gongdan.server.job_routes import shown
from gongdan.server.model_routes import Number, Short, TypedCategories

Count = Annotated[int, Field(ge=0, lt=2**31)]


class Labeller(shapes.Body):
    holder: Annotated[str, Field(max_length=100, description="A name for the caller's window.")]
    round: Annotated[Count, Field(description="0 for the pile, else a split's number.")] = 0
    only_random: bool = False


class GivenLabel(Labeller):
    place: tuple[Count, Count]
    label: Annotated[Short | None, Field(description="null passes the row over.")]


class NewSplit(TypedCategories):
    name: Short


def routes(desk: Desk) -> APIRouter:
    """Analysts may label. Each answer holds the caller's next ticket."""
    api, labelling = APIRouter(prefix="/labelling"), desk.labelling

    def following(body: Labeller) -> dict[str, Any]:
        return labelling.next(body.holder, body.round, body.only_random)

    @api.get("")
    @on("slow")
    def overview() -> dict[str, Any]:
        """The listed categories, the size of the pile, and the splits under way."""
        return labelling.overview()

    @api.post("/next")
    @on("slow")
    def next_ticket(body: Labeller) -> dict[str, Any]:
        """The caller's ticket, with an estimate of how good the model would be."""
        return following(body)

    @api.post("/label")
    @on("slow")
    def label(body: GivenLabel) -> dict[str, Any]:
        labelling.label(body.holder, body.place, body.label, body.round)
        return following(body)

    @api.post("/undo")
    @on("slow")
    def undo(body: Labeller) -> dict[str, Any]:
        labelling.undo(body.holder, body.round)
        return following(body)

    @api.post("/splits", dependencies=ADMIN_ONLY)
    @on("slow")
    def start_split(body: NewSplit) -> dict[str, int]:
        """Opens a round over a category's tickets. `lines` name its parts."""
        return {"round": labelling.splits.start(body.name, parse_categories(body.lines))}

    @api.post("/splits/{number}/finish", dependencies=ADMIN_ONLY)
    @on("slow")
    def finish_split(number: Number) -> dict[str, Any]:
        """Makes the parts categories, and starts a job that trains."""
        return shown(labelling.splits.finish(number))

    return api
