"""How kernels are compiled: without the GIL, once, and kept on disk."""

from collections.abc import Callable
from typing import Any, TypeVar, overload

from numba import njit

from gongdan.kernels.cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., object])


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(**options: Any) -> Callable[[Function], Function]: ...
def kernel(function: Any = None, /, **options: Any) -> Any:
    """Compile a function with numba. Write `@kernel`, or `@kernel(...)` with options of `njit`."""
    if function is None:
        return lambda function: kernel(function, **options)
    compiled = njit(**{"nogil": True, **options})(function)
    if compiled is not function:  # it is under NUMBA_DISABLE_JIT
        compiled._cache = KernelCache(compiled)
    return compiled


def inner_loop(function: Function) -> Function:
    """Compile a kernel that other kernels call in a loop, without checks for division by zero."""
    return kernel(error_model="numpy")(function)
