"""Box and Discrete actions, and a price on time, for learners that know neither latencies nor durations."""

import math
import operator
from typing import Any, SupportsFloat

import gymnasium as gym
import numpy as np

from gym_vigor.chamber import LARGEST, Chamber
from gym_vigor.env import chamber_of
from motivcore import checks
from motivcore.jit import rule

DEFAULT_LATENCIES = 16
MAX_LATENCIES = 10_000

Env = gym.Env[Any, Any]


def _latency_at(position: float, shortest: float, longest: float) -> float:
    """Spread -1 to 1 over the latency range, on a log scale."""
    return min(shortest * math.exp((position + 1) / 2 * math.log(longest / shortest)), longest)


latency_at_rule = rule(_latency_at)


class BoxCode:
    """One score for each action, of which the highest is taken, and then the log latency."""

    def __init__(self, chamber: Chamber) -> None:
        self.space = gym.spaces.Box(-1, 1, (chamber.n_actions + 1,), np.float32)
        self._size, self._range = chamber.n_actions + 1, (chamber.min_latency, chamber.max_latency)
        vars(self.space)["latency_range"] = self._range  # so that a saved model knows what its actions mean

    def decode(self, action: Any) -> tuple[int, float]:
        try:
            scores = action.tolist() if isinstance(action, np.ndarray) else list(map(float, action))
            for each in scores:
                if not -1.0 <= each <= 1.0:
                    raise ValueError
            if len(scores) != self._size:
                raise ValueError
        except (TypeError, ValueError):
            raise checks.InputError(self.complaint(action)) from None
        latency = _latency_at(scores.pop(), *self._range)
        return scores.index(max(scores)), latency

    def complaint(self, action: Any) -> str:
        return (
            f"An action is {self._size} numbers from -1 to 1, a score for each action and the log latency; "
            f"got {action!r}"
        )


class DiscreteCode:
    """Action a with the j-th of `n_latencies` log-spaced latencies is number a * n_latencies + j."""

    def __init__(self, chamber: Chamber, n_latencies: int) -> None:
        count = checks.integer("n_latencies", n_latencies, 2, MAX_LATENCIES)
        self.latencies = np.geomspace(chamber.min_latency, chamber.max_latency, count)
        self.pairs = [(a, latency) for a in range(chamber.n_actions) for latency in self.latencies.tolist()]
        self.space = gym.spaces.Discrete(len(self.pairs))
        vars(self.space)["latency_range"] = (chamber.min_latency, chamber.max_latency)  # as for `BoxCode`

    def decode(self, action: Any) -> tuple[int, float]:
        try:
            if (index := operator.index(action)) >= 0:
                return self.pairs[index]
        except (TypeError, IndexError):
            pass
        raise checks.InputError(self.complaint(action))

    def complaint(self, action: Any) -> str:
        return f"action must be a whole number from 0 to {len(self.pairs) - 1}; got {action!r}"


class BoxActions(gym.ActionWrapper[Any, Any, Any], gym.utils.RecordConstructorArgs):
    """Gives FreeOperant-v0 the actions of `BoxCode`, for PPO, A2C, SAC and TD3."""

    keeps_task = True

    def __init__(self, env: Env) -> None:
        gym.utils.RecordConstructorArgs.__init__(self)
        super().__init__(env)
        self.code = BoxCode(chamber_of(env, type(self).__name__))
        self.action_space = self.code.space

    def action(self, action: Any) -> tuple[int, float]:
        return self.code.decode(action)


class DiscreteActions(gym.ActionWrapper[Any, Any, Any], gym.utils.RecordConstructorArgs):
    """Gives FreeOperant-v0 the actions of `DiscreteCode`, for DQN."""

    keeps_task = True

    def __init__(self, env: Env, n_latencies: int = DEFAULT_LATENCIES) -> None:
        gym.utils.RecordConstructorArgs.__init__(self, n_latencies=n_latencies)
        super().__init__(env)
        self.code = DiscreteCode(chamber_of(env, type(self).__name__), n_latencies)
        self.action_space = self.code.space

    def action(self, action: Any) -> tuple[int, float]:
        return self.code.decode(action)


def checked_price(time_price: float) -> float:
    return checks.number("time_price", time_price, -LARGEST, LARGEST)


class TimePrice(gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    """Takes `time_price` for each second of `info["duration"]` off the reward. `info` is left as it is."""

    keeps_task = True

    def __init__(self, env: Env, time_price: float) -> None:
        gym.utils.RecordConstructorArgs.__init__(self, time_price=time_price)
        super().__init__(env)
        self.time_price = checked_price(time_price)

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        return observation, float(reward) - self.time_price * info["duration"], terminated, truncated, info
