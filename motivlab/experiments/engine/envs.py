"""Finding the env that a user names."""

import contextlib
import copy
import functools
import importlib
from collections.abc import Callable
from typing import Any

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec, load_env_creator

from agents.base import Env
from motivcore import checks, registration

EnvLike = str | EnvSpec | Env | Callable[..., Env]
EnvMaker = EnvSpec | Callable[..., Env]

_OPTIONS_OF_MAKE = {"max_episode_steps", "disable_env_checker"}


def own_ids() -> list[str]:
    return list(registration.IDS)


def resolve(env: EnvLike) -> EnvMaker:
    """Return something that makes a fresh env, here or in a worker that has registered nothing."""
    if isinstance(env, gym.Env):
        return functools.partial(_copy_of, env, _lost_attributes(env.unwrapped))
    if isinstance(env, EnvSpec) or callable(env):
        return env
    if hasattr(env, "step"):
        raise _not_an_env(env)
    module, _, name = str(env).rpartition(":")
    if module:
        try:
            importlib.import_module(module)
        except ModuleNotFoundError as error:
            raise checks.InputError(f"Can't import the module of env {env!r}: {error}") from error
    if name not in gym.registry:
        try:
            checks.one_of("env", name, gym.registry)
        except checks.InputError as error:
            nearest = str(error).partition(" Allowed:")[0]
            raise checks.InputError(
                f"{nearest} Allowed: {', '.join(own_ids())}, or any Gymnasium id."
            ) from None
    return gym.registry[name]


def _lost_attributes(env: Env) -> dict[str, Any]:
    """An `EzPickle` env is copied by building it anew. Return what that would lose, if it can be copied."""
    lost = {}
    for name, value in vars(env).items() if isinstance(env, gym.utils.EzPickle) else ():
        with contextlib.suppress(Exception):  # such as a physics engine, which the constructor makes again
            copy.deepcopy(value)
            lost[name] = value
    return lost


def _copy_of(env: Env, attributes: dict[str, Any]) -> Env:
    copied, attributes = copy.deepcopy((env, attributes))
    vars(copied.unwrapped).update(attributes)
    return copied


def creator(maker: EnvMaker) -> Callable[..., Any]:
    """Return the class or function whose parameters are the env's options."""
    entry: Any = maker.entry_point if isinstance(maker, EnvSpec) else maker
    return load_env_creator(entry) if isinstance(entry, str) else entry


def make(maker: EnvMaker, options: dict[str, Any]) -> Env:
    registered = isinstance(maker, EnvSpec)
    if options and isinstance(maker, functools.partial) and maker.func is _copy_of:
        raise checks.InputError(
            f"An env that is already made can't take {', '.join(options)}: give its id or its class instead"
        )
    checks.options("env option", creator(maker), options.keys() - (_OPTIONS_OF_MAKE if registered else set()))
    env = gym.make(maker, **options) if isinstance(maker, EnvSpec) else maker(**options)
    if not all(hasattr(env, name) for name in ("spec", "close")):
        raise _not_an_env(env)
    if missing := [name for name in ("observation_space", "action_space") if not hasattr(env, name)]:
        raise checks.InputError(f"{type(env).__name__} must set self.{missing[0]} when it is made")
    return env


def _not_an_env(given: Any) -> checks.InputError:
    return checks.InputError(f"An env must be a subclass of gymnasium.Env; got {given!r:.80}")
