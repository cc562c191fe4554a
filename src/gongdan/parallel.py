"""Threads for work that releases the GIL: numba kernels and ONNX Runtime."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _pool(process_id: int) -> ThreadPoolExecutor:
    """One pool a process: threads do not survive a fork."""
    return ThreadPoolExecutor(CORES, thread_name_prefix="gongdan")


def each(job: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`job` on every item, across the cores, in order. `job` must not itself use the pool."""
    pending = list(items)
    if len(pending) < 2:
        return [job(item) for item in pending]
    return list(_pool(os.getpid()).map(job, pending))


def shares(count: int, smallest: int, largest: int = 2048) -> list[slice]:
    """Slices of `count` rows that keep every core busy; one slice when threads would not pay."""
    size = min(max(-(-count // (2 * CORES)), smallest), largest)
    return [slice(start, min(start + size, count)) for start in range(0, max(count, 1), size)]


def single_threaded_blas() -> AbstractContextManager[object]:
    """Around `each` over matrix products, whose own threads would fight the pool's."""
    return _blas().limit(limits=1, user_api="blas")


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController()
