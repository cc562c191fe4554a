"""How kernels are compiled: without the GIL, once, and kept on disk."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar, overload

from numba.core import config, types
from numba.core.registry import CPUDispatcher

from gongdan.kernels.cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., object])


class _Callee(CPUDispatcher):
    """A kernel as other kernels call it."""

    def get_call_template(self, args: Any, kws: Any) -> Any:
        # numba would compile it again for each constant that it is called with.
        return super().get_call_template([*map(types.unliteral, args)], kws)


class _Kernel(CPUDispatcher):
    """A kernel as Python calls it. Unpacking Python's arguments is much of what is compiled."""

    _cache: KernelCache

    @cached_property
    def _callee(self) -> Any:
        options = {**self.targetoptions, "no_cpython_wrapper": True}
        return _Callee(self.py_func, self.locals, options)

    @property
    def _numba_type_(self) -> Any:
        return self._callee._numba_type_


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(**options: Any) -> Callable[[Function], Function]: ...
def kernel(function: Any = None, /, **options: Any) -> Any:
    """Compile a function with numba. Write `@kernel`, or `@kernel(...)` with options of `njit`."""
    if function is None:
        return lambda function: kernel(function, **options)
    if config.DISABLE_JIT:  # type: ignore[attr-defined]
        return function
    options = {"nopython": True, "nogil": True, "no_cfunc_wrapper": True, **options}
    compiled = _Kernel(function, {}, options)
    compiled._cache = KernelCache(compiled)
    return compiled


def inner_loop(function: Function) -> Function:
    """Compile a kernel that other kernels call in a loop, without checks for division by zero."""
    return kernel(error_model="numpy")(function)


def in_place(function: Function) -> Function:
    """An `inner_loop` that makes no array, and so need not count references to those it is given.

    Counting them is slow to compile, and takes an atomic instruction for each array in each call.
    """
    return kernel(error_model="numpy", _nrt=False)(function)


def is_compiled(function: Any) -> bool:
    """Whether a kernel is on disk, for any types of argument."""
    return not isinstance(function, _Kernel) or function._cache.has_any()
