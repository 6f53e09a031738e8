"""Refusing an agent that would run with other values than it was given, and than the results state."""

import contextlib
import inspect
import math
from collections.abc import Callable, Mapping
from numbers import Real
from typing import Any

from agents.base import Agent
from motivcore import checks
from motivcore.parameters import Parameter


def check_declared(agent: Agent, given: Mapping[str, Any]) -> None:
    """Refuse an agent whose declared parameters are not those that it was given."""
    cls = type(agent)
    for name, value in given.items():
        declared = inspect.getattr_static(cls, name, None)
        if isinstance(declared, Parameter) and _differ(value, kept := getattr(agent, name)):
            raise checks.InputError(
                f"{cls.__name__} was given {name}={value!r}, but has {kept!r}. What makes it must pass its "
                f"keywords on, as in super().__init__(env, **parameters), and leave them as they are. For a "
                f"new default, write {name} = ... in the class's body"
            )


def check_keywords(
    maker: Callable[..., Agent], agent: Agent, given: Mapping[str, Any], without: Callable[[str], Agent]
) -> None:
    """Refuse a constructor that puts another number in place of a keyword's.

    It may have reason to keep another, such as the inverse. So the test is that `without(name)`, the agent
    that is made with that keyword's default, is just the same.
    """
    for name, each in checks.parameters(maker).items():
        if name not in given or each.default is each.empty or not _differ(given[name], each.default):
            continue
        kept = vars(agent).get(name)
        if isinstance(kept, Real) and _differ(given[name], kept) and _is_like(agent, without, name):
            raise checks.InputError(
                f"{type(agent).__name__} was given {name}={given[name]!r}, but its __init__ sets self.{name} "
                f"to {kept!r}, and makes no use of the value given"
            )


def _is_like(agent: Agent, without: Callable[[str], Agent], name: str) -> bool:
    from cloudpickle import dumps

    with contextlib.suppress(Exception), contextlib.closing(without(name)) as other:  # a pickle may fail
        return bool(dumps(vars(agent)) == dumps(vars(other)))
    return False


def _differ(given: Any, kept: Any) -> bool:
    """Whether a number was given, and something else is kept."""
    return isinstance(given, Real) and not (isinstance(kept, Real) and math.isclose(given, kept))
