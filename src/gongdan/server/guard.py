"""What stands before every route: who may call, how much they may send, and the metrics."""

import hmac
import ipaddress
import logging
import socket
import time
import traceback
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from urllib.parse import urlsplit

from fastapi import HTTPException
from prometheus_client import CollectorRegistry, Histogram
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.types import Message as Event

from gongdan.desk.accounts import ADMIN, Accounts, Caller
from gongdan.errors import GongdanError
from gongdan.messages import Message
from gongdan.server import limits
from gongdan.server.calls import SHARED, as_json, language_of, run
from gongdan.store.journal import acting_as

log = logging.getLogger(__name__)

_WITHOUT_TOKEN = ("/", "/health", "/openapi.json", "/sign-in", "/messages")
_UPLOADS = ("/sheets", "/uploads")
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


def bearer_token(scope: Scope) -> str:
    """What the Authorization header holds; empty without one."""
    scheme, _, token = dict(scope["headers"]).get(b"authorization", b"").partition(b" ")
    return token.decode("latin-1") if scheme.lower() == b"bearer" else ""


def refusal(scope: Scope, status: int, message: Message) -> Response:
    """The answer to a call that failed, in the caller's language."""
    # A message may quote half of a surrogate pair, which JSON in UTF-8 cannot hold.
    detail = message.say(language_of(scope)).encode("utf-8", "replace").decode("utf-8")
    response = as_json({"detail": detail, "code": message.code}, status=status)
    if status == 401:
        response.headers["www-authenticate"] = "Bearer"
    return response


class Guard:
    """Refuses by default: a path that is not listed as open needs a known caller."""

    def __init__(
        self,
        app: ASGIApp,
        host: str,
        allowed_hosts: Iterable[str],
        token: str | None,
        accounts: Accounts,
        registry: CollectorRegistry,
    ) -> None:
        self._app, self._local = app, is_loopback(host)
        names = [host, *allowed_hosts, *([] if self._local else [socket.gethostname()])]
        self._names = {name.lower() for name in names}
        self._shared_token, self._accounts = token, accounts
        self._is_ours = lru_cache(256)(self._names_this_server)
        labels = ["method", "route", "status"]
        seconds = Histogram("gongdan_request_seconds", "Time to answer.", labels, registry=registry)
        self._timer = lru_cache(None)(seconds.labels)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, status, received = time.perf_counter(), 0, 0
        limit = limits.UPLOAD_BYTES if scope["path"] in _UPLOADS else limits.BODY_BYTES

        async def counted() -> Event:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise HTTPException(413, _too_large(limit))
            return message

        async def secured(message: Event) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, message["headers"] = message["status"], [*message["headers"], *_HEADERS]
            await send(message)

        try:
            scope["caller"] = caller = await self._caller(scope)
            if refused := self._refusal(scope, limit):
                await refusal(scope, *refused)(scope, receive, secured)
            else:
                with acting_as(caller.name or None if caller else None):
                    await self._app(scope, counted, secured)
        # An exception's own message may quote a ticket, so only its kind and place are logged.
        except Exception as error:
            place = "".join(traceback.format_tb(error.__traceback__))
            log.error(Message("server.fault_logged", kind=type(error).__name__, place=place))
            if not status:
                await refusal(scope, 500, Message("server.fault"))(scope, receive, secured)
        method = scope["method"] if scope["method"] in _METHODS else "other"
        route = getattr(scope.get("route"), "path", "other")
        return self._timer(method, route, status).observe(time.perf_counter() - started)

    async def _caller(self, scope: Scope) -> Caller | None:
        accounts, token = self._accounts, bearer_token(scope)
        if self._local and not (self._shared_token or accounts.exist):
            return Caller("", ADMIN)
        if self._shared_token and hmac.compare_digest(token.encode(), self._shared_token.encode()):
            return Caller("", SHARED)
        if token and not accounts.caller(token):
            with suppress(GongdanError):  # another server may just have issued it
                await run("password", accounts.refresh)
        return accounts.caller(token)

    def _refusal(self, scope: Scope, limit: int) -> tuple[int, Message] | None:
        headers, path = dict(scope["headers"]), scope["path"]
        host, origin = headers.get(b"host", b"").lower(), headers.get(b"origin")
        if not self._is_ours(host):
            return 403, Message("server.foreign_host")
        foreign = origin is not None and origin.lower().partition(b"://")[2] != host
        if foreign or (headers.get(b"sec-fetch-site", b"").endswith(b"-site") and path != "/"):
            return 403, Message("server.foreign_origin")
        if not (scope["caller"] or path in _WITHOUT_TOKEN or path.startswith("/static/")):
            return 401, Message("server.sign_in" if self._accounts.exist else "server.needs_token")
        length = headers.get(b"content-length", b"")
        return (413, _too_large(limit)) if length.isdigit() and int(length) > limit else None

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


def _too_large(limit: int) -> Message:
    return Message("server.too_large", megabytes=limit >> 20)
