"""Fingerprints of users' code and objects, which change whenever their behaviour might."""

import contextlib
import dis
import functools
import random
import sys
import sysconfig
import types
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from motivcore.jit import OWN_PACKAGES, Kernel
from motivlab.experiments.storage.source import LIBRARIES, digest

_STANDARD_FOLDERS = tuple({sysconfig.get_path(name) for name in ("stdlib", "platstdlib")})
# Python and Numba keep these on a class for their own ends.
_BOOKKEEPING = {
    "__dict__",
    "__doc__",
    "__firstlineno__",
    "__module__",
    "__slotnames__",
    "__static_attributes__",
    "__weakref__",
    "_abc_impl",
}
# Each subject seeds these anew, so their present state decides nothing.
_GLOBAL_GENERATORS = [getattr(each, "__self__", None) for each in (random.random, np.random.random)]


def is_library(module: str | None) -> bool:
    """Whether a module is ours, Python's or an installed library's. Such code is noted, and not opened."""
    top = (module or "").partition(".")[0]
    return top in (*OWN_PACKAGES, *LIBRARIES) or _is_standard(top) or _is_installed(_location(top))


def _is_standard(top: str) -> bool:
    if top in sys.builtin_module_names:
        return True
    return top in sys.stdlib_module_names and _location(top).startswith(_STANDARD_FOLDERS)


def _location(top: str) -> str:
    module = sys.modules.get(top) if top != "__main__" else None
    return str(getattr(module, "__file__", None) or next(iter(getattr(module, "__path__", ())), ""))


@functools.cache
def _is_installed(location: str) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(Path(location).parts)


def table_digest(table: pd.DataFrame | pd.Series) -> str:
    """Hash a table's content, however pandas happens to hold it."""
    frame = pd.DataFrame(table)
    as_text = frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number"), str))
    return digest(repr(list(frame)).encode() + pd.util.hash_pandas_object(as_text).to_numpy().tobytes())


class Fingerprint:
    """A hash of a value with all that it refers to: helpers, base classes, constants and captured values.

    Source files would not do. A notebook has none, and a script's also holds the sweep's own call.
    """

    def __init__(self, value: Any) -> None:
        self.modules: set[str] = set()  # ours and libraries', at which the search stopped
        self.functions: dict[str, str] = {}  # the user's, so that a message can name one that changed
        self.digest = self._hash(value)

    def _hash(self, value: Any) -> str:
        words: list[str] = []
        waiting, seen = [value], dict[int, tuple[int, Any]]()
        while waiting:
            item = waiting.pop()
            if item is None or isinstance(item, bytes | complex | float | int | str):
                words.append(repr(item))
            elif id(item) in seen:
                words.append(f"@{seen[id(item)][0]}")
            else:
                if not isinstance(item, tuple | frozenset):  # whether equal ones are shared is an accident
                    seen[id(item)] = len(words), item
                word, inside = self._open(item)
                words.append(f"{word}({len(inside)})")
                waiting += inside
        return digest(" ".join(words))

    def _stops_at(self, module: str | None) -> bool:
        if module is None or not is_library(module):
            return False
        if not _is_standard(module.partition(".")[0]):
            self.modules.add(module)
        return True

    def _open(self, item: Any) -> tuple[str, list[Any]]:
        """Return a word for an object, and the objects that it is made of."""
        if isinstance(item, types.ModuleType):
            if self._stops_at(item.__name__):
                return item.__name__, []
            return item.__name__, [each for name, each in vars(item).items() if not name.startswith("__")]
        if isinstance(item, type | types.FunctionType) and self._stops_at(item.__module__):
            return item.__qualname__, _captured(item)
        if isinstance(item, type):
            body = {name: each for name, each in vars(item).items() if name not in _BOOKKEEPING}
            return item.__qualname__, [item.__bases__, body]
        if isinstance(item, types.FunctionType):
            code = self.functions[item.__qualname__] = self._hash(item.__code__)
            outside = list(_outside(item.__code__, item.__globals__))
            return "function", [code, item.__defaults__, item.__kwdefaults__, _captured(item), outside]
        if isinstance(item, types.CodeType):  # instructions hold no comment, docstring or line number
            steps = [(each.opname, each.argval) for each in _instructions(item)]
            return "code", [steps, item.co_varnames, item.co_exceptiontable]
        if isinstance(item, Mapping):
            return "mapping", [each for pair in item.items() for each in pair]
        if isinstance(item, list | tuple):
            return "sequence", list(item)
        if isinstance(item, set | frozenset):
            return "set", sorted(map(self._hash, item))
        if isinstance(item, np.ndarray) and item.dtype != object:
            return f"{item.dtype}{item.shape}", [digest(item.tobytes())]
        if isinstance(item, pd.DataFrame | pd.Series):
            return "table", [table_digest(item)]
        if isinstance(item, property):
            return "property", [item.fget, item.fset]
        if isinstance(item, functools.cached_property):
            return "property", [item.func]
        if isinstance(item, Kernel):
            return "kernel", [item.function]
        if any(item is each for each in _GLOBAL_GENERATORS):
            return "global generator", []
        if hasattr(item, "__wrapped__"):  # static and class methods, caches and Numba's functions
            return type(item).__qualname__, [item.__wrapped__]
        if hasattr(item, "detach"):  # a torch tensor
            return "tensor", [item.tolist()] if hasattr(item, "tolist") else []
        return _pickled_parts(item)


def _pickled_parts(item: Any) -> tuple[str, list[Any]]:
    try:
        parts = item.__reduce_ex__(4)
    except TypeError:  # locks, files and the like hold nothing that decides a result
        return type(item).__qualname__, [getattr(item, "__dict__", None)]
    if isinstance(parts, str):
        return "object", [parts, sys.modules.get(getattr(item, "__module__", ""))]
    return "object", [*parts[:3], *(list(each or ()) for each in parts[3:5])]


def _captured(function: Any) -> list[Any]:
    found = []
    for cell in getattr(function, "__closure__", None) or ():
        with contextlib.suppress(ValueError):  # not assigned yet
            found.append(cell.cell_contents)
    return found


def _instructions(code: types.CodeType) -> list[dis.Instruction]:
    return [each for each in dis.get_instructions(code) if each.opname not in ("EXTENDED_ARG", "NOP")]


def _outside(code: types.CodeType, scope: dict[str, Any]) -> Iterator[Any]:
    """Yield the globals that code reads and what it imports. Of a module, only the member that is named."""
    steps = _instructions(code)
    for at, step in enumerate(steps):
        if isinstance(step.argval, types.CodeType):
            yield from _outside(step.argval, scope)
        elif step.opname == "IMPORT_NAME":
            level, members = (each.argval for each in steps[at - 2 : at])
            with contextlib.suppress(ImportError):
                module = __import__(step.argval, scope, None, members, level)
                yield from [getattr(module, name, None) for name in members] if members else [module]
        elif step.opname in ("LOAD_GLOBAL", "LOAD_NAME") and step.argval in scope:
            value = scope[step.argval]
            for after in steps[at + 1 :]:
                if not isinstance(value, types.ModuleType) or after.opname not in (
                    "LOAD_ATTR",
                    "LOAD_METHOD",
                ):
                    break
                if is_library(value.__name__) and value.__name__.partition(".")[0] not in OWN_PACKAGES:
                    break
                value = getattr(value, after.argval, None)
            yield value
