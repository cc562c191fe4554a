"""What every route shares: its threads, its caller, their language, and the answer's JSON."""

import asyncio
import inspect
import re
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import partial
from typing import Annotated, Any, Literal, TypeVar

from fastapi import Depends, Request, Response
from pydantic_core import to_json
from starlette.datastructures import Headers
from starlette.types import Scope

from gongdan.desk.accounts import ADMIN, Caller
from gongdan.errors import ForbiddenError
from gongdan.messages import Language, Message

Result = TypeVar("Result")
Pool = Literal["quick", "slow", "write", "password"]

SHARED = "shared"  # the role of --token: an analyst's rights, and adding cases in bulk

_QUICK_TEXTS, _QUICK_CHARACTERS = 16, 2000
# Each kind of work waits only for its own kind. More threads would just fight over the GIL.
_THREADS = {"quick": 4, "slow": 2, "write": 2, "password": 1}
_POOLS = {pool: ThreadPoolExecutor(count, pool) for pool, count in _THREADS.items()}
_ACCEPTED = re.compile(r"(?:^|,) ?(zh|en)\b[^,;]{0,20}(?:; ?q=([01](?:\.\d{1,3})?))?")


async def run(pool: Pool, work: Callable[..., Result], /, *arguments: Any, **named: Any) -> Result:
    """`work` on one of a pool's threads, which knows who is calling."""
    job = partial(copy_context().run, work, *arguments, **named)
    return await asyncio.get_running_loop().run_in_executor(_POOLS[pool], job)


def on(pool: Pool) -> Callable[[Callable[..., Any]], Callable[..., Awaitable[Response]]]:
    """Makes a plain function a route that runs on a pool. Messages in its answer are worded."""

    def decorate(function: Callable[..., Any]) -> Callable[..., Awaitable[Response]]:
        def answered(language: Language, /, **given: Any) -> Response:
            result = function(**given)
            return result if isinstance(result, Response) else as_json(result, language)

        async def endpoint(_speaking: Language, **given: Any) -> Response:
            return await run(pool, answered, _speaking, **given)

        signature = inspect.signature(function)
        added = inspect.Parameter("_speaking", inspect.Parameter.KEYWORD_ONLY, annotation=Speaking)
        parameters = [*signature.parameters.values(), added]
        vars(endpoint)["__signature__"] = signature.replace(parameters=parameters)
        endpoint.__name__, endpoint.__doc__ = function.__name__, function.__doc__
        return endpoint

    return decorate


def pool_for(*texts: str) -> Pool:
    """By how long these texts will take."""
    few = len(texts) <= _QUICK_TEXTS and sum(map(len, texts)) <= _QUICK_CHARACTERS
    return "quick" if few else "slow"


def language_of(scope: Scope) -> Language:
    """The one that Accept-Language prefers, else the server's."""
    accepted = _ACCEPTED.findall(Headers(scope=scope).get("accept-language", "")[:500].lower())
    best = max(accepted, key=lambda one: float(one[1] or 1), default=None)
    return Language(best[0]) if best else Language.default()


def as_json(value: object, language: Language | None = None, status: int = 200) -> Response:
    """Without a second pass to validate the answer."""

    def plain(other: object) -> str:
        return other.say(language) if isinstance(other, Message) else str(other)

    content = to_json(value, fallback=plain, inf_nan_mode="null")
    return Response(content, status, media_type="application/json")


async def _caller(request: Request) -> Caller:
    return request.scope["caller"]


async def _language(request: Request) -> Language:
    return language_of(request.scope)


async def admin_only(request: Request) -> None:
    """Refuses all but an admin."""
    if request.scope["caller"].role != ADMIN:
        raise ForbiddenError("accounts.admin_only")


async def admin_or_shared(request: Request) -> None:
    """The same, but the shared token keeps the right."""
    if request.scope["caller"].role != SHARED:
        await admin_only(request)


Who = Annotated[Caller, Depends(_caller)]
Speaking = Annotated[Language, Depends(_language)]
ADMIN_ONLY = [Depends(admin_only)]
