"""Compiled kernels on disk, each under a digest of everything that went into it.

numba's own cache looks only at the file that defines a kernel. It therefore runs old code after a
helper or a constant in another file has changed, and it fails where no folder can be written.
"""

import hashlib
import io
import os
import pickle
import stat
import sys
import tempfile
import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import llvmlite
import numba
import numpy as np
from llvmlite.binding import add_symbol, address_of_symbol
from numba.core import caching, compiler, config, serialize
from numba.core.runtime import _nrt_python  # type: ignore[attr-defined]
from numba.misc.appdirs import AppDirs

_DAY = 24 * 3600
_UNUSED_FOR = 60 * _DAY
_SUFFIX = ".kernel"
_LAYOUT = 2  # of a kernel's file


class KernelCache(caching.NullCache):
    """Takes the place of numba's cache for one kernel. A failure here only costs a compilation."""

    def __init__(self, dispatcher: Any) -> None:
        self._dispatcher = dispatcher

    def load_overload(self, signature: Any, context: Any) -> Any:
        """The kernel as compiled for these argument types, or None."""
        name = self._file_name(signature, context.codegen())
        for folder in _folders():
            with suppress(Exception):  # absent, or damaged in any way
                path = folder / name
                content = path.read_bytes()
                if hashlib.sha256(content[32:]).digest() == content[:32]:
                    _mark_used(path)
                    symbols, parts = _KernelUnpickler(io.BytesIO(content[32:])).load()
                    _provide(symbols, context)
                    return compiler.CompileResult._rebuild(context, *parts)
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        """Keep a compiled kernel in the first folder that takes it."""
        if result.lifted or result.library.has_dynamic_globals:
            return  # it holds addresses of this process
        name = self._file_name(signature, result.codegen)
        content = serialize.dumps((_outside_symbols(result.library), result._reduce()))
        for folder in _folders():
            draft = folder / f"{uuid.uuid4().hex}{_SUFFIX}"
            try:
                folder.mkdir(parents=True, exist_ok=True)
                draft.write_bytes(hashlib.sha256(content).digest() + content)
                draft.replace(folder / name)
            except OSError:
                with suppress(OSError):
                    draft.unlink()
                continue
            _remove_unused(folder)
            return

    def has_any(self) -> bool:
        """Whether today's code is kept for any argument types."""
        pattern = f"{self._stem(self._dispatcher.targetctx.codegen())}-*{_SUFFIX}"
        return any(any(folder.glob(pattern)) for folder in _folders())

    def _file_name(self, signature: Any, codegen: Any) -> str:
        arguments = _digest(_argument_types(getattr(signature, "args", signature)))
        return f"{self._stem(codegen)}-{arguments}{_SUFFIX}"

    def _stem(self, codegen: Any) -> str:
        function = self._dispatcher.py_func
        tools = (sys.version, numba.__version__, llvmlite.__version__, np.__version__)
        settings = [getattr(config, name, None) for name in ("BOUNDSCHECK", "OPT")]
        parts = [
            repr((_LAYOUT, tools, settings, codegen.magic_tuple())),
            *_Ingredients(function.__module__).of(self._dispatcher),
        ]
        return f"{function.__name__}-{_digest(parts)}"


class _KernelUnpickler(pickle.Unpickler):
    """Does not import the parts of numba that a kernel was made with: machine code needs none."""

    def find_class(self, module: str, name: str) -> Any:
        found = super().find_class(module, name)
        if (module, name) != ("numba.core.environment", "_rebuild_env"):
            return found
        return lambda home, *rest: found(home if home in sys.modules else "numba", *rest)


def _digest(parts: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(parts).encode("utf-8", "backslashreplace")).hexdigest()[:20]


def _outside_symbols(library: Any) -> list[str]:
    """What the machine code calls or reads, and does not hold itself."""
    module = library._final_module
    values = (*module.functions, *module.global_variables)
    return [v.name for v in values if v.is_declaration and not v.name.startswith("llvm.")]


def _provide(symbols: list[str], context: Any) -> None:
    """numba would load its whole compiler and SciPy here, which takes a quarter of a second."""
    for name, address in _nrt_python.c_helpers.items():
        add_symbol(name if name.startswith("_") else f"NRT_{name}", address)
    if not all(map(address_of_symbol, symbols)):
        context.refresh()


def _argument_types(types: Any) -> Iterator[str]:
    for kind in types:
        # A named tuple prints without its fields, though their order is compiled in.
        yield f"{kind} {getattr(kind, 'fields', '')}"
        yield from _argument_types(getattr(kind, "types", ()))


class _Ingredients:
    """Describes a kernel, with the helpers and constants that it uses, without paths or lines."""

    def __init__(self, module: str) -> None:
        self._own_packages = {"gongdan", module.partition(".")[0]}
        self._seen: set[FunctionType] = set()

    def of(self, value: Any, names: tuple[str, ...] = ()) -> Iterator[str]:
        """Describe `value`. `names` are the attributes that its user may read from it."""
        if hasattr(value, "py_func"):
            yield repr((sorted(value.targetoptions.items()), sorted(value.locals.items())))
            yield from self._function(value.py_func)
        elif hasattr(value, "_defn"):  # an intrinsic
            yield from self.of(value._defn)
        elif isinstance(value, ModuleType):
            yield value.__name__
            if self._is_own(value.__name__):
                for name in names:
                    if name in vars(value):
                        others = tuple(other for other in names if other != name)
                        yield from self.of(vars(value)[name], others)
        elif isinstance(value, FunctionType | type) and self._is_own(value.__module__):
            # What numba compiles for these may be registered anywhere in their file.
            with suppress(OSError, TypeError):
                source = Path(sys.modules[value.__module__].__file__).read_bytes()  # type: ignore[arg-type]
                yield hashlib.sha256(source).hexdigest()
            if isinstance(value, FunctionType):
                yield from self._function(value)
        elif isinstance(value, np.ndarray):
            yield f"{value.dtype} {value.shape} {hashlib.sha256(value.tobytes()).hexdigest()}"
        elif isinstance(value, tuple | list):
            yield f"{len(value)} {getattr(value, '_fields', '')}"
            for item in value:
                yield from self.of(item)
        elif isinstance(value, frozenset):
            yield repr(sorted(map(repr, value)))
        elif callable(value) and hasattr(value, "__qualname__"):
            yield f"{getattr(value, '__module__', '')}.{value.__qualname__}"
        else:
            yield f"{type(value).__name__} {value!r}"

    def _is_own(self, module: str) -> bool:
        return module.partition(".")[0] in self._own_packages

    def _function(self, function: FunctionType) -> Iterator[str]:
        yield f"{function.__module__}.{function.__qualname__}"
        if function in self._seen:
            return
        self._seen.add(function)
        yield from self.of(function.__defaults__)
        yield from self.of([cell.cell_contents for cell in function.__closure__ or ()])
        yield from self._code(function.__code__, function.__globals__, function.__doc__)

    def _code(self, code: CodeType, scope: dict[str, Any], docstring: str | None) -> Iterator[str]:
        yield repr((code.co_code, code.co_names, code.co_varnames, code.co_argcount))
        for constant in code.co_consts:
            if isinstance(constant, CodeType):
                yield from self._code(constant, scope, None)
            elif docstring is None or constant is not docstring:
                yield from self.of(constant)
        for name in code.co_names:
            if name in scope:
                yield from self.of(scope[name], code.co_names)


def _folders() -> Iterator[Path]:
    """Where kernels may be kept, in order of preference."""
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        yield Path(chosen) / "gongdan"
        return
    yield Path(AppDirs("gongdan", appauthor=False).user_cache_dir) / "kernels"
    yield Path(__file__).parent / "__pycache__"
    with suppress(OSError):
        user = os.getuid() if sys.platform != "win32" else None
        folder = Path(tempfile.gettempdir()) / f"gongdan-kernels-{user or 0}"
        folder.mkdir(mode=0o700, exist_ok=True)
        # Kernels are code, and outside Windows everyone shares the temporary folder.
        found = folder.lstat()
        if user is None or (found.st_uid, found.st_mode) == (user, stat.S_IFDIR | 0o700):
            yield folder


def _mark_used(path: Path) -> None:
    with suppress(OSError):
        if time.time() - path.stat().st_mtime > _DAY:
            os.utime(path)


def _remove_unused(folder: Path) -> None:
    for path in folder.glob(f"*{_SUFFIX}"):
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > _UNUSED_FOR:
                path.unlink()
