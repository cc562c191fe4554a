"""Around FastAPI's general handling of a call, which takes longer than classifying a ticket."""

from collections.abc import Callable, Coroutine
from typing import Any, get_type_hints

from fastapi import Request, Response
from fastapi.routing import APIRoute
from pydantic import ValidationError
from pydantic_core import to_json


class DirectRoute(APIRoute):
    """For an endpoint that takes only `body` and returns a `Response`."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        general, shape = super().get_route_handler(), get_type_hints(self.endpoint)["body"]

        async def handle(request: Request) -> Response:
            if request.headers.get("content-type") != "application/json":
                return await general(request)
            try:
                body = shape.model_validate_json(await request.body())
            except ValidationError:
                return await general(request)  # which words the refusal
            return await self.endpoint(body)

        return handle


def as_json(value: object, status: int = 200) -> Response:
    """Without a second pass to validate the answer."""
    return Response(to_json(value), status, media_type="application/json")
