"""Listening on a port."""

import signal
import socket
import sys
from collections.abc import Callable
from contextlib import suppress

import uvicorn
from starlette.types import ASGIApp

from gongdan.errors import SetupError

_SECONDS_TO_FINISH = 10


def listen(host: str, port: int) -> socket.socket:
    """A socket that is bound already, so that a port in use is a clear error."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise SetupError(
            "server.cannot_listen", host=host, port=port, cause=error.strerror
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def run(app: ASGIApp, listener: socket.socket, ready: Callable[[str], object]) -> None:
    """`ready` is given the page's address."""
    host, port = listener.getsockname()[:2]
    name = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    ready(f"http://[{name}]:{port}/" if ":" in name else f"http://{name}:{port}/")
    # A quick call needs the GIL several times, and would wait 5 ms behind a batch for each.
    sys.setswitchinterval(0.0005)
    # No access log: a path or query may hold a case's id or a file's name.
    config = uvicorn.Config(
        app,
        access_log=False,
        log_level="warning",
        ws="none",
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=_SECONDS_TO_FINISH,
    )
    # uvicorn raises the signal again once it has stopped, which by default would skip all clean-up.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
