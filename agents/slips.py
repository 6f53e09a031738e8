"""Refusing an agent that would run with other values than it was given, and than the results state."""

import contextlib
import copy
import functools
import inspect
from collections.abc import Callable, Mapping
from numbers import Real
from typing import Any

from agents.base import Agent, Env
from motivcore import checks
from motivcore.parameters import Parameter


@functools.lru_cache(maxsize=32)
def _converted(maker: Callable[..., Agent]) -> set[str]:
    """Return the growing set of parameters that this maker is known to keep in another form."""
    return set()


def refuse_dropped(agent: Agent, params: Mapping[str, Any]) -> None:
    """A constructor that keeps its `**keywords` to itself would run every condition at the defaults."""
    cls = type(agent)
    for name in params.keys() - checks.parameters(cls).keys():
        declared = inspect.getattr_static(cls, name, None)
        if isinstance(declared, Parameter) and params[name] != declared.default == getattr(agent, name):
            raise checks.InputError(
                f"{cls.__name__} was given {name}={params[name]!r}, but still has the default. Its __init__ "
                "must pass its keywords on, as in super().__init__(env, **parameters)"
            )


def refuse_overwritten(
    maker: Callable[..., Agent], env: Env, agent: Agent, params: Mapping[str, Any]
) -> None:
    """Refuse a maker that puts a number of its own in place of one that it was given.

    It may have reason to keep another, such as the inverse. So the test is that the agent is just the same
    when it is given that other number, or none.
    """
    cls = type(agent)
    for name, value in params.items():
        if not isinstance(value, Real) or name == "seed":
            continue
        is_declared = isinstance(inspect.getattr_static(cls, name, None), Parameter)
        kept = getattr(agent, name) if is_declared else vars(agent).get(name)
        if not (is_declared or isinstance(kept, Real)) or kept == value or name in _converted(maker):
            continue
        others = {key: each for key, each in params.items() if key != name}
        state = _state(maker, env, params)
        if state is None or state != _state(maker, env, others | {name: kept}):
            _converted(maker).add(name)
        elif state == _state(maker, env, others):
            raise checks.InputError(
                f"{cls.__name__} was given {name}={value!r}, but has {kept!r}, and makes no use of the value "
                f"given. Its __init__ or factory must pass {name} on or keep it, and not overwrite it"
            )


def _state(maker: Callable[..., Agent], env: Env, params: Mapping[str, Any]) -> bytes | None:
    """Return all that a new agent holds, or None if it can't be made so or can't be pickled."""
    from cloudpickle import dumps

    with contextlib.suppress(Exception), contextlib.closing(maker(env, **copy.deepcopy(params))) as agent:
        agent.reseed(0)
        return bytes(dumps(vars(agent)))
    return None
