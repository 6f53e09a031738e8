"""The agent API: two methods to write, and small optional protocols beside them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import cached_property
from numbers import Real
from types import MappingProxyType
from typing import Any, NamedTuple, Protocol, runtime_checkable

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from motivcore import checks

Env = gym.Env[Any, Any]

_FIXED = ("observation_space", "action_space", "seed", "rng", "memory")


class Transition(NamedTuple):
    """One step of experience."""

    observation: Any
    action: Any
    reward: float
    next_observation: Any
    terminated: bool = False
    truncated: bool = False
    info: Mapping[str, Any] = MappingProxyType({})

    @property
    def duration(self) -> float:
        """How long the step took: `info["duration"]`, or 1 in a world without a clock."""
        return float(self.info.get("duration", 1.0))


class Agent(ABC):
    """Write `act` and `observe`. Draw random numbers from `self.rng`, never from a global state."""

    def __init__(self, env: Env, *, seed: int | None = None) -> None:
        self.observation_space = env.observation_space
        self.action_space = env.action_space
        self.seed = None if seed is None else checks.seed(seed)

    @cached_property
    def rng(self) -> np.random.Generator:
        # The spawn key parts this stream from that of an env reset with the same seed.
        return np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=(1,)))

    @abstractmethod
    def act(self, observation: Any) -> Any:
        """Return an action."""

    @abstractmethod
    def observe(self, transition: Transition) -> None:
        """Learn from a step."""

    def begin(self, steps: int | None) -> None:  # noqa: B027
        """Hear how many steps this life will have, or None where that is not known ahead."""

    def env_changed(self, env: Env) -> None:  # noqa: B027
        """Hear that a protocol has changed the env's options. Only agents that are told the world care."""

    def changeable(self) -> list[str]:
        """Return the attributes that a protocol may set in mid-life."""
        own = [name for name in vars(self) if name not in _FIXED and not name.startswith("_")]
        return own + self._class_attributes(lambda each: isinstance(each, property) and each.fset is not None)

    def internals(self) -> list[str]:
        """Return the attributes that `record` can add to each step: numbers, and arrays of fixed shape."""
        public = (name for name in dir(self) if name not in _FIXED and not name.startswith("_"))
        return [name for name in public if isinstance(getattr(self, name, None), Real | np.ndarray)]

    def _class_attributes(self, is_wanted: Callable[[Any], bool]) -> list[str]:
        return [name for name in dir(type(self)) if is_wanted(getattr(type(self), name, None))]

    def summary(self) -> dict[str, float]:
        """Return figures to add to this subject's row of the results."""
        return {}

    def close(self) -> None:  # noqa: B027
        """Release whatever the agent holds. The runner calls it when a life ends, even by an error."""

    def best_action(self, observation: Any) -> Any:
        """Return an action without exploring. Agents that can't tell the difference just act."""
        return self.act(observation)

    def predict(
        self, observation: Any, state: Any = None, episode_start: Any = None, deterministic: bool = False
    ) -> tuple[Any, None]:
        """Act on one observation or a batch, without learning, as Stable-Baselines3's models do."""
        choose = self.best_action if deterministic else self.act
        if np.ndim(observation) == len(self.observation_space.shape or ()):
            return choose(observation), None
        actions = [choose(each) for each in observation]
        return (actions if isinstance(self.action_space, gym.spaces.Tuple) else np.array(actions)), None


@runtime_checkable
class GivesProbabilities(Protocol):
    """An agent that can be fitted to choices."""

    def action_probabilities(self, observation: Any) -> NDArray[np.float64]:
        """Return the chance of each action that `act` would take now."""
