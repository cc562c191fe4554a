"""The routes where a ticket system sends tickets and collects decisions, and the page's lists."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query
from pydantic import Field, StrictBool, StrictFloat, StrictInt
from typing_extensions import TypedDict

from gongdan.desk.desk import Desk
from gongdan.desk.ticketing.ticket_lists import TicketFilter
from gongdan.server import limits, shapes
from gongdan.server.calls import on

Number = Annotated[int, Field(ge=0, lt=2**62)]
Ids = Annotated[list[shapes.Name], Field(max_length=limits.PAGE)]
Revision = Annotated[
    Number | None,
    Field(description="The `revision` that was shown. Another's decision since is a conflict."),
]
Category = Annotated[shapes.Words, Field(description="One of the categories in /status.")]


class NewTicket(shapes.Body):
    id: Annotated[shapes.Name | StrictInt, Field(description="Its number in the sender's system.")]
    text: shapes.Text
    fields: Annotated[
        dict[shapes.Name, shapes.Text | StrictBool | StrictInt | StrictFloat | None],
        Field(max_length=200, default_factory=dict),
    ]


class Dismissal(shapes.Body):
    expected: Revision = None


class TicketDecision(Dismissal):
    label: Category
    second: Category | None = None


class Wanted(shapes.Body):
    status: Literal["routed", "waiting", "decided", "dismissed", "danger", "checking"] | None = None
    batch: Number | None = None
    category: shapes.Words | None = None
    department: shapes.Words | None = None

    def as_filter(self) -> TicketFilter:
        """The same, as the desk takes it."""
        return TicketFilter(self.status, self.batch, self.category, self.department)


class TicketSearch(Wanted):
    words: Annotated[str, Field(max_length=100)] = ""
    before: Number | None = None
    limit: Annotated[int, Field(ge=1, le=limits.PAGE)] = 50
    ids: Annotated[Ids | None, Field(description="Exactly these, instead of a search.")] = None


class Ticket(TypedDict):
    """While it waits, `label` and `second` are only suggestions."""

    id: str
    number: str | None
    batch: int | None
    text: str
    fields: dict[str, Any]
    status: Literal["routed", "waiting", "decided", "dismissed"]
    label: str | None
    second: str | None
    department: str | None
    second_department: str | None
    decided_by: Literal["model", "person", "same_text"] | None
    who: str | None
    decided_at: str | None
    received: str
    predicted: str | None
    confidence: float
    cause: str | None
    danger: bool
    checking: bool
    withdrawn: bool
    revision: int


class ChangedTicket(Ticket, shapes.Changed):
    """`change` is the number to undo; null if nothing changed."""


class Feed(TypedDict):
    """Pass `cursor` as the next `after`. With `more`, ask again at once."""

    items: list[Ticket]
    cursor: int
    more: bool


def routes(desk: Desk) -> APIRouter:
    """An id may hold a slash, so the lists are not under /tickets."""
    api, log = APIRouter(), desk.tickets

    @api.post("/tickets", response_model=Ticket)
    @on("write")
    def receive(body: NewTicket) -> Any:
        """Sending it again changes nothing. The same id with another text is a conflict."""
        return log.receive(str(body.id), body.text, body.fields)

    @api.get("/tickets", response_model=Feed)
    @on("quick")
    def changes(
        after: Annotated[str, Query(pattern=r"^[0-9]{0,18}$")] = "", limit: shapes.Limit = 100
    ) -> Any:
        """The tickets that came or changed since the cursor, in order, each as it stands now."""
        return log.changes(int(after or 0), limit)

    @api.post("/tickets/{ticket_id:path}/decision", response_model=ChangedTicket)
    @on("write")
    def decide(ticket_id: str, body: TicketDecision) -> Any:
        """Repeats of its text follow, and the next training learns from it."""
        change = log.decide(ticket_id, body.label, body.second, expected=body.expected)
        return log.get(ticket_id) | {"change": change}

    @api.post("/tickets/{ticket_id:path}/dismiss", response_model=ChangedTicket)
    @on("write")
    def dismiss(ticket_id: str, body: Dismissal | None = None) -> Any:
        """Close it without a category."""
        change = log.dismiss(ticket_id, expected=body.expected if body else None)
        return log.get(ticket_id) | {"change": change}

    @api.get("/tickets/{ticket_id:path}", response_model=Ticket)
    @on("quick")
    def ticket(ticket_id: str) -> Any:
        return log.get(ticket_id)

    @api.post("/ticket-list")
    @on("quick")
    def ticket_list(body: TicketSearch) -> dict[str, Any]:
        """The latest first. Pass `next` as `before`: a search may find nothing in one stretch."""
        if body.ids is not None:
            return log.lists.with_ids(body.ids)
        return log.lists.find(body.as_filter(), body.words, body.before, body.limit)

    @api.get("/ticket-departments")
    @on("quick")
    def departments() -> list[str]:
        """Those that the queue and the list can be filtered by."""
        return sorted({*desk.categories.departments().values()})

    @api.get("/overview")
    @on("quick")
    def overview() -> dict[str, Any]:
        """Totals by day, and the precision that the random checks found."""
        return log.lists.overview()

    return api
