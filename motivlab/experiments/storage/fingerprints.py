"""Fingerprints of users' code and objects, which change whenever their behaviour might."""

import contextlib
import dis
import hashlib
import sys
import sysconfig
import types
from collections.abc import Mapping
from typing import Any

import numpy as np

from motivcore.jit import OWN_PACKAGES, Kernel

LIBRARIES = ("motivlab", "gymnasium", "numba", "numpy", "scipy", "stable-baselines3", "torch")
_LIBRARY_FOLDERS = tuple({sysconfig.get_path(name) for name in ("stdlib", "platstdlib")})
# Python and Numba keep these on a class for their own ends.
_BOOKKEEPING = {
    "__dict__",
    "__doc__",
    "__firstlineno__",
    "__module__",
    "__slotnames__",
    "__weakref__",
    "_abc_impl",
}


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def is_library(module: str | None) -> bool:
    """Whether a module's code is fixed by the versions that we note."""
    top = (module or "").partition(".")[0]
    file = getattr(sys.modules.get(top), "__file__", None) or ""
    known = top in (*OWN_PACKAGES, "stable_baselines3", *LIBRARIES, *sys.builtin_module_names)
    return known or (top in sys.stdlib_module_names and file.startswith(_LIBRARY_FOLDERS))


def fingerprint(value: Any) -> str:
    """Hash code with all that it refers to: helpers, base classes, constants and captured values.

    Source files would not do. A notebook has none, and a script's also holds the sweep's own call.
    """
    words: list[str] = []
    waiting, seen = [value], {}
    while waiting:
        item = waiting.pop()
        if item is None or isinstance(item, bytes | complex | float | int | str):
            words.append(repr(item))
        elif id(item) not in seen:
            seen[id(item)] = item
            word, inside = _open(item)
            words.append(f"{word}({len(inside)})")
            waiting += inside
    return digest(" ".join(words))


def _open(item: Any) -> tuple[str, list[Any]]:
    """Return a word for an object, and the objects that it is made of."""
    if isinstance(item, types.ModuleType):
        file = getattr(item, "__file__", None) or ""
        if is_library(item.__name__) or "site-packages" in file:
            return item.__name__, [str(getattr(item, "__version__", ""))]
        return item.__name__, [each for name, each in vars(item).items() if not name.startswith("__")]
    if isinstance(item, type | types.FunctionType) and is_library(item.__module__):
        cells = getattr(item, "__closure__", None) or ()
        return item.__qualname__, [cell.cell_contents for cell in cells]
    if isinstance(item, type):
        body = {name: each for name, each in vars(item).items() if name not in _BOOKKEEPING}
        return item.__qualname__, [item.__bases__, body]
    if isinstance(item, types.FunctionType):
        used = {name: item.__globals__[name] for name in _names(item.__code__) if name in item.__globals__}
        captured = [cell.cell_contents for cell in item.__closure__ or ()]
        return "function", [
            item.__code__,
            item.__defaults__,
            item.__kwdefaults__,
            captured,
            used,
            _imported(item),
        ]
    if isinstance(item, types.CodeType):
        return "code", [item.co_code, item.co_consts, item.co_names]
    if isinstance(item, Mapping):
        return "mapping", [each for pair in item.items() for each in pair]
    if isinstance(item, list | tuple):
        return "sequence", list(item)
    if isinstance(item, set | frozenset):
        return "set", sorted(map(fingerprint, item))
    if isinstance(item, np.ndarray) and item.dtype != object:
        return f"{item.dtype}{item.shape}", [hashlib.sha256(item.tobytes()).digest()]
    if isinstance(item, property):
        return "property", [item.fget, item.fset]
    if isinstance(item, Kernel):
        return "kernel", [item.function]
    if hasattr(item, "__wrapped__"):  # static and class methods, caches and Numba's functions
        return type(item).__qualname__, [item.__wrapped__]
    if hasattr(item, "detach"):  # a torch tensor
        return "tensor", [item.tolist()] if hasattr(item, "tolist") else []
    try:
        parts = item.__reduce_ex__(4)
    except TypeError:  # locks, files and the like hold nothing that decides a result
        return type(item).__qualname__, [getattr(item, "__dict__", None)]
    return "object", [parts] if isinstance(parts, str) else [
        *parts[:3],
        *(list(each or ()) for each in parts[3:5]),
    ]


def _imported(function: types.FunctionType) -> list[types.ModuleType]:
    """Return the modules that a function imports as it runs."""
    found, waiting = [], [function.__code__]
    while waiting:
        code = waiting.pop()
        waiting += [each for each in code.co_consts if isinstance(each, types.CodeType)]
        steps = [each for each in dis.get_instructions(code) if each.opname != "EXTENDED_ARG"]
        for level, members, step in zip(steps, steps[1:], steps[2:]):
            if step.opname == "IMPORT_NAME":
                with contextlib.suppress(ImportError):
                    found.append(
                        __import__(step.argval, function.__globals__, None, members.argval, level.argval)
                    )
    return found


def _names(code: types.CodeType) -> list[str]:
    inner = (name for each in code.co_consts if isinstance(each, types.CodeType) for name in _names(each))
    return [*code.co_names, *inner]
