"""What an env's `reset` and `step` must return. Many envs are still written for the old Gym."""

import contextlib
import copy
from collections.abc import Mapping
from typing import Any

import gymnasium as gym

from motivcore import checks
from motivcore.checks import InputError
from motivcore.tasks import WATCHING_WRAPPERS

Env = gym.Env[Any, Any]


def reset(env: Env, seed: int | None) -> Any:
    """Start an episode, and return its first observation."""
    try:
        answer = env.reset(seed=seed)
    except (AssertionError, TypeError, ValueError) as error:
        taken = checks.parameters(_watched(env).reset)
        is_open = any(each.kind is each.VAR_KEYWORD for each in taken.values())
        if isinstance(error, TypeError) and not (is_open or {"seed", "options"} <= taken.keys()):
            raise InputError(
                "An env's reset must take a seed and options, as in Gymnasium: "
                "reset(self, *, seed=None, options=None)"
            ) from error
        look_beneath(env)
        raise
    return _first_observation(answer)


def _first_observation(answer: Any) -> Any:
    # The old Gym's observation alone may be a pair too.
    if not (isinstance(answer, tuple) and len(answer) == 2 and isinstance(answer[1], Mapping | None)):
        raise InputError(
            f"An env's reset must return (observation, info), as in Gymnasium; got {answer!r:.60}"
        )
    return answer[0]


def check_step(answer: Any) -> None:
    if not (isinstance(answer, tuple | list) and len(answer) == 5):
        raise InputError(
            "An env's step must return (observation, reward, terminated, truncated, info), as in Gymnasium, "
            f"where the old Gym's `done` is two flags; got {answer!r:.80}"
        )
    _, reward, _, _, info = answer
    if not isinstance(info, Mapping):
        raise InputError(f"The info of an env's step must be a dict, if only an empty one; got {info!r:.60}")
    for name, value in (("reward", reward), ("duration", info.get("duration", 1.0))):
        if not hasattr(value, "__float__") or getattr(value, "size", 1) != 1:
            raise InputError(f"The {name} of an env's step must be one number; got {value!r:.60}")


def look_beneath(env: Env) -> None:
    """Say what is wrong with an env whose answer made the wrappers of `gym.make` fail, if that was it."""
    if (inner := _watched(env)) is env:
        return
    found: list[Any] = []
    with contextlib.suppress(Exception):  # then the first error tells more
        found.append(inner.reset(seed=0))
        found.append(inner.step(copy.deepcopy(inner.action_space).sample()))
    for check, answer in zip((_first_observation, check_step), found):
        check(answer)


def _watched(env: Any) -> Any:
    """A wrapper of the user's may be there to translate the old answers, so this stops at one."""
    while type(env) in WATCHING_WRAPPERS:
        env = env.env
    return env
