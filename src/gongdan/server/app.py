"""The application: its routes, and the one place where errors become statuses."""

import mimetypes
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, PlainTextResponse
from prometheus_client import CollectorRegistry, Gauge, ProcessCollector, generate_latest
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.staticfiles import StaticFiles

from gongdan import errors
from gongdan.desk.desk import Desk
from gongdan.messages import Language, Message, catalogue
from gongdan.server import (
    account_routes,
    answer_routes,
    batch_routes,
    case_routes,
    history_routes,
    hotspot_routes,
    job_routes,
    labelling_routes,
    model_routes,
    question_routes,
    review_routes,
    shapes,
    ticket_routes,
    upkeep_routes,
)
from gongdan.server.calls import Speaking, Who, on
from gongdan.server.guard import Guard, is_loopback, refusal

_STATIC = Path(__file__).parent / "static"
_ROUTES = (
    answer_routes,
    ticket_routes,
    batch_routes,
    review_routes,
    case_routes,
    question_routes,
    history_routes,
    hotspot_routes,
    labelling_routes,
    model_routes,
    upkeep_routes,
    job_routes,
    account_routes,
)
_STATUSES = (
    (errors.AccessError, 401),
    (errors.ForbiddenError, 403),
    (errors.NotFoundError | errors.NoBaseError, 404),
    (errors.ConflictError, 409),
    (errors.TooLargeError, 413),
    (errors.BusyError, 429),
    (errors.InputError | errors.OutputError, 422),
    (errors.GongdanError, 503),
)
_HTTP_CODES = {404: "server.no_route", 405: "server.wrong_method"}
_PROBLEMS: dict[int | str, dict[str, Any]] = {
    status: {"model": shapes.Refusal, "description": "`detail` names the cause."}
    for status in ("4XX", 422, 503)
}


def check_access(desk: Desk, host: str, token: str | None) -> None:
    """Refuse to let other machines in while anyone could do anything."""
    desk.accounts.refresh()
    if not (token or is_loopback(host) or desk.accounts.exist):
        raise errors.InputError("server.open_to_all", host=host or "0.0.0.0")
    if token and not (token.isascii() and token.isprintable() and " " not in token):
        raise errors.InputError("server.bad_token")


def create_app(
    desk: Desk, host: str = "127.0.0.1", token: str | None = None, allowed_hosts: Iterable[str] = ()
) -> FastAPI:
    """The API and the page of a desk that has been started."""
    check_access(desk, host, token)
    # FastAPI's own documentation pages load scripts from the internet.
    app = FastAPI(
        title="gongdan",
        version=version("gongdan"),
        docs_url=None,
        redoc_url=None,
        responses=_PROBLEMS,
        # Else a machine's OpenTelemetry settings could export errors that quote a ticket.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    registry = _registry(desk)
    app.add_middleware(
        Guard,
        host=host,
        allowed_hosts=allowed_hosts,
        token=token,
        accounts=desk.accounts,
        registry=registry,
    )
    for kind in (errors.GongdanError, RequestValidationError, HTTPException, ClientDisconnect):
        app.add_exception_handler(kind, _problem)

    @app.get("/health")
    async def health() -> dict[str, str]:
        """Answers as long as the process does. /status also tries the database."""
        return {"status": "ok"}

    for part in _ROUTES:
        app.include_router(
            part.routes(desk), tags=[part.__name__.rpartition(".")[2].removesuffix("_routes")]
        )

    @app.get("/status", response_model=shapes.Status)
    @on("quick")
    def status(who: Who) -> Any:
        """What the desk has, what is waiting, and who is asking."""
        caller = {"name": who.name, "role": who.role, "signed_in": who.expires is not None}
        waiting = desk.tickets.totals()["waiting"] if desk.has_classifier else 0
        return desk.status() | {"caller": caller, "waiting": waiting}

    @app.get("/messages", include_in_schema=False)
    @on("quick")
    def messages(language: Speaking) -> dict[str, str]:
        return {code: text for code, text in catalogue(language).items() if code.startswith("page")}

    @app.get("/metrics", response_class=PlainTextResponse)
    async def metrics() -> Response:
        """In Prometheus's text format."""
        return Response(generate_latest(registry), media_type="text/plain; version=0.0.4")

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        return FileResponse(_STATIC / "index.html")

    # Windows takes these from its registry, where .js is often plain text, which browsers refuse.
    for suffix, kind_name in ((".js", "javascript"), (".css", "css"), (".html", "html")):
        mimetypes.add_type(f"text/{kind_name}", suffix)
    app.mount("/static", StaticFiles(directory=_STATIC))
    return app


async def _problem(request: Request, error: Exception) -> Response:
    status, message = 400, Message("server.ended_early")
    if isinstance(error, RequestValidationError):
        status, message = (
            422,
            Message("server.malformed", causes=[*map(_cause, error.errors()[:5])]),
        )
    elif isinstance(error, errors.GongdanError):
        status, message = next(s for kind, s in _STATUSES if isinstance(error, kind)), error.message
    elif isinstance(error, HTTPException):
        status, detail = error.status_code, error.detail
        message = (
            detail
            if isinstance(detail, Message)
            else Message(_HTTP_CODES.get(status, "server.unparsed"))
        )
    response = refusal(request.scope, status, message)
    response.headers.update(getattr(error, "headers", None) or {})
    return response


def _cause(error: dict[str, Any]) -> Message:
    """What pydantic found wrong with one field."""
    field, context = ".".join(map(str, error["loc"]))[:200], error.get("ctx", {})
    if isinstance(context.get("error"), errors.GongdanError):
        return context["error"].message
    code = f"request.{error['type']}"
    if code not in catalogue(Language.ENGLISH):
        code = "request.invalid"
    return Message(code, **context, field=field)


def _registry(desk: Desk) -> CollectorRegistry:
    ProcessCollector(registry=(registry := CollectorRegistry()))
    loads = Gauge("gongdan_model_loads", "Times a model was loaded.", registry=registry)
    loads.set_function(
        lambda: sum(one.loads for one in (desk.served_classifier, desk.served_matcher) if one)
    )
    return registry
