"""Answering a conflict between two edits with both of them."""

from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import Request, Response
from fastapi.routing import APIRoute

from gongdan.cases.editing import EditConflictError
from gongdan.desk.knowledge.case_editor import versioned
from gongdan.server import shapes
from gongdan.server.calls import as_json, language_of

CONFLICT: dict[int | str, dict[str, Any]] = {
    409: {"model": shapes.EditConflict, "description": "Nothing was saved. Both texts are here."}
}


class EditingRoute(APIRoute):
    """A route whose 409 holds `yours` and `stored` beside `detail`, so that neither is lost."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        """FastAPI's own handler, with that one error worded here."""
        handle = super().get_route_handler()

        async def handler(request: Request) -> Response:
            try:
                return await handle(request)
            except EditConflictError as error:
                refusal = {"detail": error.message, "code": error.message.code}
                stored = error.stored and versioned(error.stored)
                both = {"yours": versioned(error.yours), "stored": stored}
                return as_json(refusal | both, language_of(request.scope), 409)

        return handler
