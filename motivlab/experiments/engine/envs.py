"""Finding the env that a user names."""

import copy
import functools
import importlib
from collections.abc import Callable
from typing import Any

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec, load_env_creator

import gym_addiction
import gym_vigor
from agents.base import Env
from motivcore import checks
from motivcore.env import KernelEnv
from motivcore.forms import EnvForm, form_is_faithful

EnvLike = str | EnvSpec | Env | Callable[..., Env]
EnvMaker = EnvSpec | Callable[..., Env]

_OPTIONS_OF_MAKE = {"max_episode_steps", "disable_env_checker"}
_HARMLESS_WRAPPERS = (gym.wrappers.OrderEnforcing, gym.wrappers.PassiveEnvChecker)
_WATCHING_WRAPPERS = (gym.wrappers.TimeLimit, gym.wrappers.RecordEpisodeStatistics)


def own_ids() -> list[str]:
    packages = (gym_addiction.__name__, gym_vigor.__name__)
    return [name for name, spec in gym.registry.items() if str(spec.entry_point).startswith(packages)]


def resolve(env: EnvLike) -> EnvMaker:
    """Return something that makes a fresh env, here or in a worker that has registered nothing."""
    if isinstance(env, gym.Env):
        return functools.partial(_copy_of, env)
    if isinstance(env, EnvSpec) or callable(env):
        return env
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


def _copy_of(env: Env) -> Env:
    return copy.deepcopy(env)


def creator(maker: EnvMaker) -> Callable[..., Any]:
    """Return the class or function whose parameters are the env's options."""
    entry: Any = maker.entry_point if isinstance(maker, EnvSpec) else maker
    return load_env_creator(entry) if isinstance(entry, str) else entry


def make(maker: EnvMaker, options: dict[str, Any]) -> Env:
    registered = isinstance(maker, EnvSpec)
    checks.options("env option", creator(maker), options.keys() - (_OPTIONS_OF_MAKE if registered else set()))
    return gym.make(maker, **options) if isinstance(maker, EnvSpec) else maker(**options)


def altering_wrappers(env: Any) -> list[str]:
    """Name the wrappers round one of our envs that may change its steps in ways that it knows nothing of."""
    names = []
    while isinstance(env, gym.Wrapper) and isinstance(env.unwrapped, KernelEnv):
        kind = type(env)
        is_known = kind in (*_HARMLESS_WRAPPERS, *_WATCHING_WRAPPERS) or kind.__module__.startswith(
            "gym_vigor."
        )
        if not is_known and kind.step is not gym.Wrapper.step:
            names.append(kind.__name__)
        env = env.env
    return names


def compiled_form(env: Any) -> EnvForm | None:
    """Return the env's compiled form, unless that would skip a wrapper or an overridden method."""
    while type(env) in _HARMLESS_WRAPPERS:
        env = env.env
    return env.compiled() if form_is_faithful(env, "reset", "step") else None
