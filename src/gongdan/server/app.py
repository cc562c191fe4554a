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
from starlette.requests import ClientDisconnect
from starlette.staticfiles import StaticFiles

from gongdan import errors
from gongdan.desk.feedback import Feedback
from gongdan.server import answers, cases, feedback, shapes, sheets
from gongdan.server.desk import Desk
from gongdan.server.direct import as_json
from gongdan.server.guard import Guard, is_loopback
from gongdan.store.journal import CORRECTION, MARK, QUESTION, REVIEW

_STATIC = Path(__file__).parent / "static"
_STATUSES = (
    (errors.NotFoundError | errors.NoBaseError, 404),
    (errors.ConflictError, 409),
    (errors.TooLargeError, 413),
    (errors.BusyError, 429),
    (errors.InputError | errors.OutputError, 422),
    (errors.GongdanError, 503),
)
_PROBLEMS: dict[int | str, dict[str, Any]] = {
    status: {"model": shapes.Problem, "description": "`detail` names the cause."}
    for status in ("4XX", 422, 503)
}


def check_access(host: str, token: str | None) -> None:
    if not (token or is_loopback(host)):
        raise errors.InputError(
            f"Listening on {host or 'every address'} lets other machines in, so it needs a token. "
            "Set the environment variable GONGDAN_TOKEN to a long random word, or give --token."
        )
    if token and not (token.isascii() and token.isprintable() and " " not in token):
        raise errors.InputError("A token may hold only ASCII letters, digits and marks.")


def create_app(
    desk: Desk, host: str = "127.0.0.1", token: str | None = None, allowed_hosts: Iterable[str] = ()
) -> FastAPI:
    check_access(host, token)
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
        Guard, host=host, allowed_hosts=allowed_hosts, token=token, registry=registry
    )
    for kind in (errors.GongdanError, RequestValidationError, ClientDisconnect):
        app.add_exception_handler(kind, _problem)

    @app.get("/health")
    async def health() -> dict[str, str]:
        """Answers as long as the process does. /status also tries the database."""
        return {"status": "ok"}

    for part in (answers, cases, feedback, sheets):
        app.include_router(part.routes(desk), tags=[part.__name__.rpartition(".")[2]])

    @app.get("/status", response_model=shapes.Status)
    async def status() -> Any:
        return await desk.run("quick", _status, desk)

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


async def _problem(_: Request, error: Exception) -> Response:
    status, detail = 400, "The request ended early."
    if isinstance(error, RequestValidationError):
        causes = (f"{'.'.join(map(str, e['loc']))[:200]}: {e['msg']}" for e in error.errors()[:5])
        status, detail = 422, "; ".join(causes)
    elif isinstance(error, errors.GongdanError):
        status, detail = next(s for kind, s in _STATUSES if isinstance(error, kind)), str(error)
    return as_json({"detail": detail.encode("utf-8", "replace").decode("utf-8")}, status)


def _status(desk: Desk) -> shapes.Status:
    router, base = desk.router if desk.classifier else None, desk.cases
    tickets = desk.corrections.counts() if router else {}
    hits = {} if base is None else Feedback(base.database).counts()
    return {
        "categories": router.categories_.names if router else None,
        "method": router.method if router else None,
        "cases": None if base is None else base.browse(limit=0)[0],
        "columns": [] if base is None else base.columns,
        "review": tickets.get(REVIEW, 0),
        "corrections": tickets.get(CORRECTION, 0),
        "corrections_apart": base is not None and desk.corrections_base is not base,
        "questions": hits.get(QUESTION, 0),
        "marks": hits.get(MARK, 0),
    }


def _registry(desk: Desk) -> CollectorRegistry:
    ProcessCollector(registry=(registry := CollectorRegistry()))
    loads = Gauge("gongdan_model_loads", "Times a model was loaded.", registry=registry)
    loads.set_function(lambda: sum(one.loads for one in (desk.classifier, desk.matcher) if one))
    return registry
