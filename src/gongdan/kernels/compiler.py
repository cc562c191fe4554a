"""How the innermost kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., object])


def inner_loop(function: Function) -> Function:
    """For a kernel that allocates nothing.

    Without numba's runtime, passing an array on costs no atomic reference count. Those took most
    of the time in loops over single features.
    """
    options: dict[str, Any] = {"cache": True, "nogil": True, "error_model": "numpy", "_nrt": False}
    return cast(Function, njit(**options)(function))
