"""Refusing what a user has stated on an env or agent, where it would be passed over in silence."""

from collections.abc import Collection, Mapping
from numbers import Real
from typing import Any

import gymnasium as gym

from motivcore import checks, tasks
from motivcore.jit import OWN_PACKAGES
from motivcore.tasks import Task

_HOOKS_THAT_ARE_NUMBERS = ("episode_steps", "episode_seconds", "chooses_latencies")


def _package(kind: type) -> str:
    return kind.__module__.partition(".")[0]


def check_wrappers(env: Any) -> None:
    """An attribute that is set on a wrapper never reaches the env. A user's own wrapper may read it."""
    while isinstance(wrapper := env, gym.Wrapper):
        kind, inner, env = type(wrapper), wrapper.unwrapped, wrapper.env
        if _package(kind) not in ("gymnasium", *OWN_PACKAGES):
            continue
        for name in [
            name for name in vars(wrapper) if name[0] != "_" and name not in checks.parameters(kind)
        ]:
            # Other wrappers keep numbers of their own, such as `episode_count`, which an env may have too.
            is_envs_number = kind in tasks.ADDED_BY_MAKE and isinstance(getattr(inner, name, None), Real)
            if name in checks.parameters(type(inner)):
                remedy = f"Give {name}= to gym.make or env_kwargs"
            elif is_envs_number and name not in _HOOKS_THAT_ARE_NUMBERS:
                remedy = f"Set env.unwrapped.{name}"
            else:
                continue
            raise checks.InputError(
                f"{name} was set on the wrapper {kind.__name__}, where {type(inner).__name__} never sees "
                f"it. {remedy}"
            )


def named_columns(task: Task, agent: Any) -> dict[str, str]:
    """Return the columns that the env and the agent name, each with the declaration that names it.

    Those that our own classes name are left out, since they come and go with the options.
    """
    named = _named("env", task.hook("headline", ()), task.hook("measure_descriptions", {}))
    named |= _named("agent", *_declared(agent))
    kinds = *type(getattr(task.env, "unwrapped", None)).__mro__, *type(agent).__mro__
    ours = {name for kind in kinds if _package(kind) in OWN_PACKAGES for name in _named("", *_declared(kind))}
    return {name: where for name, where in named.items() if name not in ours}


def _declared(owner: Any) -> tuple[Any, Any]:
    return getattr(owner, "headline", ()), getattr(owner, "measure_descriptions", {})


def _named(owner: str, headline: Any, descriptions: Mapping[str, tasks.Measure]) -> dict[str, str]:
    others = [name for each in descriptions.values() for name in (each.beside, each.histogram) if name]
    described = dict.fromkeys([*descriptions, *others], f"the {owner}'s measure_descriptions")
    return described | dict.fromkeys(checks.listed(headline), f"the {owner}'s headline")


def check_columns(named: Mapping[str, str], columns: Collection[str]) -> None:
    """Only a run shows which columns an env gives, so this is asked as each job ends."""
    for name, where in named.items():
        try:
            checks.one_of("column", name, [*columns, "score"])
        except checks.InputError as error:
            raise checks.InputError(
                f"In {where}: {error} To show a number of info, or a flag that info holds only now and "
                "then, return it from `measures`"
            ) from None
