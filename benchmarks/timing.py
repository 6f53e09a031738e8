"""What every benchmark uses: a stopwatch, the peers, and the form of a result."""

import functools
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import gymnasium as gym


class Ratio(NamedTuple):
    what: str
    measured: float
    target: float | None = None
    at_most: bool = False  # the target is a ceiling


def seconds(
    work: Callable[[], object], repeats: int = 3, clock: Callable[[], float] = time.process_time
) -> float:
    """Return the shortest of several timings, after one call that compiles and warms up."""
    work()
    timings = []
    for _ in range(repeats):
        began = clock()
        work()
        timings.append(clock() - began)
    return min(timings)


def step_seconds(env: gym.Env[Any, Any], count: int = 50_000) -> float:
    """Return the CPU time of one `env.step` under random actions, with resets as episodes end."""
    env.action_space.seed(0)
    actions: Sequence[Any] = [env.action_space.sample() for _ in range(500)] * (count // 500)

    def walk() -> None:
        env.reset(seed=0)
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()

    return seconds(walk) / len(actions)


def vector_step_seconds(env_id: str, num_envs: int = 1024, **options: Any) -> float:
    """Return the CPU time of one step of a native vector env under random actions."""
    envs = gym.make_vec(env_id, num_envs, "vector_entry_point", **options)
    envs.reset(seed=0)
    envs.action_space.seed(0)
    actions = [envs.action_space.sample() for _ in range(50)] * max(1, 40_000 // max(num_envs, 400))

    def walk() -> None:
        for action in actions:
            envs.step(action)

    return seconds(walk) / len(actions)


@functools.cache
def frozen_lake_seconds() -> float:
    """The unit of most targets: one FrozenLake-v1 step through `gym.make`."""
    return step_seconds(gym.make("FrozenLake-v1"))


@functools.cache
def cart_pole_seconds(num_envs: int = 1024) -> float:
    return vector_step_seconds("CartPole-v1", num_envs)
