"""How an env's observations, actions and rewards look to Stable-Baselines3."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete

from agents.base import Env
from motivcore.checks import InputError

_AVERAGING_RATE = 0.001


def is_chamber(env: Env) -> bool:
    from gym_vigor.env import FreeOperantEnv

    return isinstance(env.unwrapped, FreeOperantEnv)


def takes_latencies(env: Env) -> bool:
    return is_chamber(env) and isinstance(env.action_space, gym.spaces.Tuple)


def _is_readable(space: gym.Space[Any]) -> bool:
    if isinstance(space, Discrete | MultiDiscrete):
        return not space.start.any()
    return isinstance(space, Box | MultiBinary)


class Observations:
    """Leaves alone the spaces that Stable-Baselines3 reads, and flattens the rest."""

    def __init__(self, space: gym.Space[Any]) -> None:
        self._is_as_given = all(map(_is_readable, space.values() if isinstance(space, Dict) else [space]))
        if not space.is_np_flattenable:
            raise InputError(f"Stable-Baselines3 can't read {space}; wrap the env to give it a fixed size")
        self._given = space
        self.space = space if self._is_as_given else gym.spaces.flatten_space(space)

    def encode(self, observation: Any) -> Any:
        if self._is_as_given:
            return observation
        if self._given.shape is not None and np.ndim(observation) > len(self._given.shape):  # a batch
            return np.array(list(map(self.encode, observation)))
        return gym.spaces.flatten(self._given, observation)


class Actions:
    """The env's own actions, with discrete ones counted from 0."""

    def __init__(self, space: gym.Space[Any]) -> None:
        self.space, self._start = space, getattr(space, "start", None)
        if isinstance(space, Discrete):
            self.space = Discrete(int(space.n)) if space.start else space
        elif isinstance(space, MultiDiscrete):
            self.space = MultiDiscrete(space.nvec)

    def decode(self, action: Any) -> Any:
        if self._start is None:
            return action
        return action + self._start if self._start.ndim else int(action) + int(self._start)


def actions_of(env: Env, *, discrete: bool) -> Any:
    """Return something with a `space` and a `decode`."""
    if not takes_latencies(env):
        return Actions(env.action_space)
    from gym_vigor.adapters import DEFAULT_LATENCIES, BoxCode, DiscreteCode
    from gym_vigor.env import chamber_of

    chamber = chamber_of(env, "Stable-Baselines3's adapter")
    return DiscreteCode(chamber, DEFAULT_LATENCIES) if discrete else BoxCode(chamber)


def latency_range(actions: gym.Space[Any]) -> tuple[float, float] | None:
    """Return the seconds that a chamber adapter's actions span. Other spaces have none."""
    return getattr(actions, "latency_range", None)


def decode_each(actions: Any, chosen: Any) -> Any:
    """Decode what `predict` returns: one action or a batch."""
    if chosen.shape == actions.space.shape:
        return actions.decode(chosen)
    decoded = list(map(actions.decode, chosen))
    return decoded if isinstance(decoded[0], tuple) else np.array(decoded)


class OpportunityCost:
    """Charges each second at the recent reward rate. Uncharged, a per-step learner waits all it can."""

    def __init__(self) -> None:
        self._reward = self._duration = self.price = 0.0

    def charge(self, reward: float, duration: float) -> float:
        self._reward += _AVERAGING_RATE * (reward - self._reward)
        self._duration += _AVERAGING_RATE * (duration - self._duration)
        self.price = max(0.0, self._reward / self._duration)
        return reward - self.price * duration
