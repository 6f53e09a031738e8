"""How rules and kernels are compiled and cached.

A *rule* is a small function of one subject. A *kernel* applies rules to a batch of subjects and is what
Python and the population loop call. Ours are compiled without Numba's reference counting, so that threads
share tables at no cost. They therefore can't allocate arrays or call NumPy functions that do, such as
`.max()`. Users' kernels have no such limit, and their indices are checked.
"""

import functools
import hashlib
import re
import sys
import threading
import types
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast

import numba
from llvmlite.binding import get_host_cpu_name
from numba.extending import register_jitable

from motivcore.garbage import uncollected

Function = TypeVar("Function", bound=Callable[..., Any])

OWN_PACKAGES = ("agents", "gym_addiction", "gym_vigor", "motivcore", "motivlab")
_IMPORT = re.compile(r"^from ([\w.]+) import (?:\(([^)]*)\)|(.*))", re.MULTILINE)
_compiling = threading.RLock()
_TUPLE_TYPES: dict[tuple[tuple[int, ...], type], Any] = {}

LINKED: Any = None  # see `linked`
Parts = tuple[tuple[str, "Kernel", tuple[Any, ...]], ...]


class _Version(NamedTuple):
    dispatcher: Any  # for other compiled code to call
    entry: Callable[..., Any]  # for Python to call


def rule(function: Function) -> Function:
    """Compile `function` into each kernel that calls it."""
    # Inlining also keeps cached kernels apart: Numba can give one symbol to two record layouts.
    compiler = numba.njit(forceinline=True, **_options(function, from_python=False))
    return cast(Function, compiler(function))


def plain_rule(function: Function) -> Function:
    """As `rule`, for a function that Python calls too. It is slower to compile."""
    compiler = register_jitable(forceinline=True, **_options(function, from_python=False))
    return cast(Function, compiler(function))


_as_rule = functools.cache(rule)


class Kernel:
    """A function that is compiled once for each set of argument types, and kept on disk if it is ours."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.__doc__, self.__module__ = function.__doc__, function.__module__
        # Users' kernels may freeze globals that differ between runs, so only ours are cached.
        self._sources = _source_digest(function.__module__) if _is_ours(function.__module__) else None
        self._versions: dict[tuple[Any, ...], tuple[_Version, Any, Parts]] = {}

    def __call__(self, *arguments: Any) -> Any:
        return self.bind(*arguments)(*arguments)

    def __reduce__(self) -> str | tuple[Any, ...]:
        return self.function.__qualname__ if _is_ours(self.__module__) else (Kernel, (self.function,))

    def bind(self, *arguments: Any, brief: bool = False) -> Callable[..., Any]:
        """Return machine code that takes arguments of exactly these types, and doesn't check them.

        It lets other threads run, unless it is so `brief` that doing so would take a good share of its time.
        """
        return self._version(_types(arguments), brief=brief).entry

    def _version(self, signature: tuple[Any, ...], parts: Parts = (), *, brief: bool = False) -> _Version:
        # Numba's types are slow to hash. Equal ones are one object, which the version keeps alive.
        key = _ids(signature), tuple((name, each, _ids(kinds)) for name, each, kinds in parts), brief
        if key not in self._versions:
            with _compiling, uncollected():
                if key not in self._versions:
                    self._versions[key] = self._compile(signature, parts, brief), signature, parts
        return self._versions[key][0]

    def _compile(self, signature: tuple[Any, ...], parts: Parts, brief: bool) -> _Version:
        source, called = self.function, {name: each._callee(kinds) for name, each, kinds in parts}
        scope = source.__globals__ | called if called else source.__globals__
        copy = types.FunctionType(source.__code__, scope, closure=source.__closure__)
        if numba.config.DISABLE_JIT:
            return _Version(copy, copy)
        # Numba names a cache file after the function. With the sources and types in that name, an edit
        # in another file can't leave stale code, and two processes can't mix up their signatures.
        sources = [self._sources, *(each._sources for _, each, _ in parts)]
        names = [(name, each.__module__, each.function.__qualname__) for name, each, _ in parts]
        key = f"{sources}{names}{signature}{brief}{get_host_cpu_name()}"
        copy.__qualname__ = f"{source.__name__}_{hashlib.sha256(key.encode()).hexdigest()[:16]}"
        compiler = functools.partial(numba.njit, nogil=not brief, **_options(source))
        try:
            dispatcher = compiler(cache=all(sources))(copy)
        except RuntimeError:  # no folder is writable: each process compiles anew
            dispatcher = compiler(copy)
        return _Version(dispatcher, dispatcher.compile(signature))

    def _callee(self, signature: tuple[Any, ...]) -> Any:
        """Return this kernel as another calls it. Ours are compiled into the caller, and only if it is."""
        return _as_rule(self.function) if self._sources else self._version(signature).dispatcher


def kernel(function: Callable[..., Any]) -> Kernel:
    """Mark a function of a batch of subjects: `(subjects, shared, steps) -> None` for envs and agents."""
    return Kernel(function)


def linked(
    loop: Kernel, parts: Mapping[str, tuple[Kernel, Sequence[Any]]], arguments: Sequence[Any]
) -> Callable[..., Any]:
    """Bind a loop whose module has `LINKED` names in place of the kernels that it calls.

    `parts` gives the kernel for each name, with arguments like those that the loop will pass it.
    """
    typed = tuple((name, each, _types(like)) for name, (each, like) in parts.items())
    return loop._version(_types(arguments), typed).entry


def _types(arguments: Sequence[Any]) -> tuple[Any, ...]:
    return tuple(map(type_of, arguments))


def type_of(value: Any) -> Any:
    """Return the Numba type of `value`, quickly for arrays of records."""
    if getattr(value, "ndim", 0) and value.flags.c_contiguous:
        return _array_type(value.dtype, value.ndim, value.flags.writeable)
    if isinstance(value, tuple):
        kinds = _types(value)
        if (key := (_ids(kinds), type(value))) not in _TUPLE_TYPES:
            _TUPLE_TYPES[key] = numba.types.BaseTuple.from_types(kinds, type(value))
        return _TUPLE_TYPES[key]
    return numba.typeof(value)


def _ids(kinds: Sequence[Any]) -> tuple[int, ...]:
    return tuple(map(id, kinds))


@functools.cache
def _array_type(dtype: Any, dimensions: int, writeable: bool) -> Any:
    return numba.types.Array(numba.from_dtype(dtype), dimensions, "C", readonly=not writeable)


def _options(function: Callable[..., Any], *, from_python: bool = True) -> dict[str, Any]:
    """The only options that Numba doesn't document. docs/architecture.md gives their tested range."""
    is_ours = _is_ours(function.__module__)
    checking: dict[str, Any] = {"error_model": "numpy"} if is_ours else {"boundscheck": True}
    wrappers = {"no_cpython_wrapper": not from_python, "no_cfunc_wrapper": True}  # each takes time to compile
    return {"_nrt": not is_ours, **wrappers, **checking}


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


@kernel
def wake() -> None:
    """Numba imports half of itself only when a first kernel is called."""
