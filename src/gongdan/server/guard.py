"""What stands before every route: who may call, how much they may send, and the metrics."""

import hmac
import ipaddress
import json
import logging
import socket
import time
import traceback
from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import urlsplit

from prometheus_client import CollectorRegistry, Histogram
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gongdan.server import limits

log = logging.getLogger(__name__)

_WITHOUT_TOKEN = ("/", "/health", "/openapi.json")
_METHODS = {"GET", "POST", "PUT", "DELETE"}
_HEADERS = [
    (b"content-security-policy", b"default-src 'self'; frame-ancestors 'none'; base-uri 'none'"),
    (b"x-content-type-options", b"nosniff"),
    (b"cache-control", b"no-store"),
]


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Guard:
    def __init__(
        self,
        app: ASGIApp,
        host: str,
        allowed_hosts: Iterable[str],
        token: str | None,
        registry: CollectorRegistry,
    ) -> None:
        self._app, self._local = app, is_loopback(host)
        names = [host, *allowed_hosts, *([] if self._local else [socket.gethostname()])]
        self._names = {name.lower() for name in names}
        self._authorization = token.encode("utf-8") if token else None
        self._is_ours = lru_cache(256)(self._names_this_server)
        labels = ["method", "route", "status"]
        seconds = Histogram("gongdan_request_seconds", "Time to answer.", labels, registry=registry)
        self._timer = lru_cache(None)(seconds.labels)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, status, received = time.perf_counter(), 0, 0
        limit = limits.UPLOAD_BYTES if scope["path"] == "/sheets" else limits.BODY_BYTES

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise HTTPException(*_too_large(limit))
            return message

        async def secured(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, message["headers"] = message["status"], [*message["headers"], *_HEADERS]
            await send(message)

        try:
            if refusal := self._refusal(scope, limit):
                await _refuse(secured, *refusal)
            else:
                await self._app(scope, counted, secured)
        # An exception's own message may quote a ticket, so only its kind and place are logged.
        except Exception as error:
            place = "".join(traceback.format_tb(error.__traceback__))
            log.error("%s in a request\n%s", type(error).__name__, place)
            if not status:
                await _refuse(secured, 500, "gongdan has a fault. The server's log says where.")
        method = scope["method"] if scope["method"] in _METHODS else "other"
        route = getattr(scope.get("route"), "path", "other")
        return self._timer(method, route, status).observe(time.perf_counter() - started)

    def _refusal(self, scope: Scope, limit: int) -> tuple[int, str] | None:
        headers, path = dict(scope["headers"]), scope["path"]
        host, origin = headers.get(b"host", b"").lower(), headers.get(b"origin")
        if not self._is_ours(host):
            return 403, "This Host is not one of the server's names. Add it with --allow-host."
        foreign = origin is not None and origin.lower().partition(b"://")[2] != host
        if foreign or (headers.get(b"sec-fetch-site", b"").endswith(b"-site") and path != "/"):
            return 403, "This request's Origin is another website."
        if self._authorization and path not in _WITHOUT_TOKEN and not path.startswith("/static/"):
            scheme, _, given = headers.get(b"authorization", b"").partition(b" ")
            if scheme.lower() != b"bearer" or not hmac.compare_digest(given, self._authorization):
                return 401, "This server needs its token: send 'Authorization: Bearer TOKEN'."
        length = headers.get(b"content-length", b"")
        return _too_large(limit) if length.isdigit() and int(length) > limit else None

    def _names_this_server(self, header: bytes) -> bool:
        """Another website can point its own name at this machine, but cannot be an address."""
        try:
            name = urlsplit(f"//{header.decode('ascii')}").hostname or ""
            if name in self._names or is_loopback(name):
                return True
            ipaddress.ip_address(name)
        except ValueError:
            return False
        return not self._local


def _too_large(limit: int) -> tuple[int, str]:
    return 413, f"The request is past the limit of {limit >> 20} MB. Send it in parts."


async def _refuse(send: Send, status: int, detail: str) -> None:
    body = json.dumps({"detail": detail}).encode("ascii")
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
    headers += [(b"www-authenticate", b"Bearer")] * (status == 401)
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": body})
