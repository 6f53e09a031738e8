"""Checks on what users pass in. Compiled code checks no bounds, so everything is checked before it."""

import difflib
import functools
import inspect
import math
import numbers
from collections.abc import Callable, Iterable
from typing import Any


class InputError(ValueError):
    """Something that the user gave is wrong. The command line prints it as one line."""


class OptionError(InputError, TypeError):
    """A misspelt keyword, which Python itself calls a TypeError."""


def _is_number(value: Any) -> bool:
    return isinstance(value, (float, int, numbers.Real)) and not isinstance(value, bool)  # Real alone is slow


def number(
    name: str,
    value: Any,
    low: float = -math.inf,
    high: float = math.inf,
    *,
    above: float = -math.inf,
    below: float = math.inf,
) -> float:
    """Return `value` as a finite float. `low` and `high` are allowed, `above` and `below` are not."""
    if _is_number(value) and low <= value <= high and above < value < below:
        return float(value)
    bounds = {"at least": low, "above": above, "at most": high, "below": below}
    limits = " and ".join(f"{word} {bound:g}" for word, bound in bounds.items() if math.isfinite(bound))
    raise InputError(f"{name} must be a finite number{limits and ', '}{limits}; got {value!r}")


def probability(name: str, value: Any) -> float:
    return number(name, value, 0, 1)


def integer(name: str, value: Any, low: int = 0, high: int = 10**12) -> int:
    """Return `value` as an int. Whole floats pass, since people write 1e6."""
    if _is_number(value) and low <= value <= high and value == int(value):
        return int(value)
    raise InputError(f"{name} must be a whole number from {low:,} to {high:,}; got {value!r}")


def seed(value: Any) -> int:
    return integer("seed", value, 0, 2**64 - 1)


def env_seed(value: Any) -> int:
    """Gymnasium's own seeds have 128 bits."""
    return integer("seed", value, 0, 2**128 - 1)


def listed(names: str | Iterable[str]) -> list[str]:
    """Take one name wherever several may be given."""
    return [names] if isinstance(names, str) else list(names)


def one_of(kind: str, value: Any, allowed: Iterable[str]) -> str:
    """Return `value` if it is an allowed name, and otherwise point to the nearest one."""
    names = list(allowed)
    if isinstance(value, str) and value in names:
        return value
    by_lower = {name.lower(): name for name in names}
    nearest = difflib.get_close_matches(str(value).lower(), by_lower, n=1, cutoff=0.5)
    hint = f" Did you mean {by_lower[nearest[0]]!r}?" if nearest else ""
    raise InputError(f"Unknown {kind} {value!r}.{hint} Allowed: {', '.join(names) or 'none'}.")


def parameters(maker: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    """Return what a class or function takes."""
    if inspect.ismethod(maker):  # the cache must not keep its object alive
        return dict(list(_parameters(maker.__func__).items())[1:])
    return _parameters(maker)


@functools.lru_cache(maxsize=256)
def _parameters(maker: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    if isinstance(maker, type) and getattr(maker, "__signature__", None) is None:
        return dict(list(inspect.signature(inspect.getattr_static(maker, "__init__")).parameters.items())[1:])
    return dict(inspect.signature(maker).parameters)


def option(kind: str, name: str, allowed: Iterable[str]) -> None:
    try:
        one_of(kind, name, allowed)
    except InputError as error:
        raise OptionError(*error.args) from None


def options(kind: str, maker: Callable[..., Any], given: Iterable[str], *, skip: int = 0) -> None:
    """Refuse any name in `given` that `maker` doesn't take after its first `skip` parameters."""
    taken = parameters(maker)
    names = list(taken)[skip:]
    for name in given:
        if name not in names and all(each.kind != each.VAR_KEYWORD for each in taken.values()):
            option(kind, name, names)
