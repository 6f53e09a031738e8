"""How rules and kernels are compiled and cached.

A *rule* is a small function of one subject. A *kernel* applies rules to a batch of subjects and is what
Python and the population loop call. Ours are compiled without Numba's reference counting, so that threads
share tables at no cost. They therefore can't allocate arrays or call NumPy functions that do, such as
`.max()`. Users' kernels have no such limit, and their indices are checked.
"""

import contextlib
import functools
import hashlib
import re
import sys
import threading
import types
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite.binding import get_host_cpu_name

Function = TypeVar("Function", bound=Callable[..., Any])

OWN_PACKAGES = ("agents", "gym_addiction", "gym_vigor", "motivcore", "motivlab")
_IMPORT = re.compile(r"^from ([\w.]+) import (?:\(([^)]*)\)|(.*))", re.MULTILINE)
_compiling = threading.RLock()


def rule(function: Function) -> Function:
    """Compile `function` into each kernel that calls it."""
    # Inlining also keeps cached kernels apart: Numba can give one symbol to two record layouts.
    compiler = numba.njit(forceinline=True, no_cpython_wrapper=True, **_options(function))
    return cast(Function, compiler(function))


class Kernel:
    """A function that is compiled once for each set of argument types, and kept on disk if it is ours."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.__doc__, self.__module__ = function.__doc__, function.__module__
        # Users' kernels may freeze globals that differ between runs, so only ours are cached.
        self._sources = _source_digest(function.__module__) if _is_ours(function.__module__) else None
        self._versions: dict[tuple[Any, ...], Any] = {}

    def __call__(self, *arguments: Any) -> Any:
        return self.bind(*arguments)(*arguments)

    def __reduce__(self) -> str | tuple[Any, ...]:
        return self.function.__qualname__ if _is_ours(self.__module__) else (Kernel, (self.function,))

    def bind(self, *arguments: Any) -> Callable[..., Any]:
        """Return machine code that takes arguments of exactly these types, and doesn't check them."""
        return self.entry(tuple(map(type_of, arguments)))

    def entry(self, signature: tuple[Any, ...]) -> Callable[..., Any]:
        """Like `bind`, given the Numba types."""
        version = self.version(signature)
        return cast(Callable[..., Any], version if numba.config.DISABLE_JIT else version.entry_point)

    def version(self, signature: tuple[Any, ...]) -> Any:
        if numba.config.DISABLE_JIT:
            return self.function
        if signature not in self._versions:
            with _compiling:
                if signature not in self._versions:
                    self._versions[signature] = self._compile(signature)
        return self._versions[signature]

    def _compile(self, signature: tuple[Any, ...]) -> Any:
        # Numba names a cache file after the function. With the sources and types in that name, an edit
        # in another file can't leave stale code, and two processes can't mix up their signatures.
        source = self.function
        key = f"{self._sources}{signature}{get_host_cpu_name()}"
        copy = types.FunctionType(source.__code__, source.__globals__, closure=source.__closure__)
        copy.__qualname__ = f"{source.__name__}_{hashlib.sha256(key.encode()).hexdigest()[:16]}"
        dispatcher = numba.njit(nogil=True, **_options(source))(copy)
        if self._sources:
            with contextlib.suppress(RuntimeError):  # no folder is writable: each process compiles anew
                dispatcher.enable_caching()
        dispatcher.entry_point = dispatcher.compile(signature)
        dispatcher.disable_compile()
        # Numba looks up a kernel's address whenever it is passed to another, which takes longer than a life.
        (result,) = dispatcher.overloads.values()
        dispatcher.get_compile_result = lambda signature: result
        result.library.get_pointer_to_function = functools.cache(result.library.get_pointer_to_function)
        return dispatcher


def kernel(function: Callable[..., Any]) -> Kernel:
    """Mark a function of a batch of subjects: `(subjects, shared, steps) -> None` for envs and agents."""
    return Kernel(function)


@functools.lru_cache(maxsize=256)
def linked(loop: Kernel, parts: tuple[tuple[Kernel, Any], ...], data: Any) -> Callable[..., Any]:
    """Return `loop` with kernels filled in as its first arguments.

    `parts` pairs each kernel with the types of its arguments, and `data` holds those of the loop's others.
    """
    kinds = [numba.types.FunctionType(numba.types.none(*signature)) for _, signature in parts]
    versions = [each.version(signature) for each, signature in parts]
    return functools.partial(loop.entry((*kinds, *data)), *versions)


def type_of(value: Any) -> Any:
    """Return the Numba type of `value`, quickly for arrays of records."""
    if getattr(value, "ndim", 0) and value.flags.c_contiguous:
        return _array_type(value.dtype, value.ndim, value.flags.writeable)
    if isinstance(value, tuple):
        return _tuple_type(tuple(map(type_of, value)), type(value))
    return numba.typeof(value)


_tuple_type = functools.cache(numba.types.BaseTuple.from_types)


@functools.cache
def _array_type(dtype: Any, dimensions: int, writeable: bool) -> Any:
    return numba.types.Array(numba.from_dtype(dtype), dimensions, "C", readonly=not writeable)


def _options(function: Callable[..., Any]) -> dict[str, Any]:
    if _is_ours(function.__module__):
        return {"_nrt": False, "error_model": "numpy"}
    return {"_nrt": True, "boundscheck": True}


def _is_ours(module: str) -> bool:
    return module.partition(".")[0] in OWN_PACKAGES and module in sys.modules


@functools.cache
def _source(module: str) -> str:
    return Path(sys.modules[module].__file__ or "").read_text(encoding="utf-8")


@functools.cache
def _source_digest(module: str) -> str:
    """Hash a module with all of our modules that it imports, directly or not."""
    found, waiting = set(), [module]
    while waiting:
        name = waiting.pop()
        if name not in found and _is_ours(name):
            found.add(name)
            for origin, *names in _IMPORT.findall(_source(name)):
                waiting += [origin, *(f"{origin}.{word}" for word in re.findall(r"\w+", " ".join(names)))]
    return hashlib.sha256("".join(map(_source, sorted(found))).encode()).hexdigest()
