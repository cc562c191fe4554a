"""Calls that arrive together share one batch, whose fixed cost is most of a single call's."""

import asyncio
from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


class Gathering(Generic[Item, Result]):
    """`work` runs on the event loop at its next turn, so a lone call waits for nothing."""

    def __init__(self, work: Callable[[list[Item]], Sequence[Result]]) -> None:
        self._work = work
        self._waiting: dict[asyncio.Future[Result], Item] = {}

    def __call__(self, item: Item) -> asyncio.Future[Result]:
        loop = asyncio.get_running_loop()
        if not self._waiting:
            loop.call_soon(self._answer)
        future = loop.create_future()
        self._waiting[future] = item
        return future

    def _answer(self) -> None:
        wanted = {future: item for future, item in self._waiting.items() if not future.cancelled()}
        self._waiting = {}
        try:
            results = self._work([*wanted.values()])
        except Exception as error:
            for future in wanted:
                future.set_exception(error)
        else:
            for future, result in zip(wanted, results, strict=True):
                future.set_result(result)
