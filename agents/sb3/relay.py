"""Turning `learn` inside out. It owns its loop, so it runs in a greenlet that pauses in `env.step`."""

import copy
import sys
from typing import Any

import gymnasium as gym
import numpy as np
from greenlet import getcurrent, greenlet
from stable_baselines3.common.logger import HumanOutputFormat, Logger
from stable_baselines3.common.vec_env import DummyVecEnv

from agents.isolation import own_global_randomness
from agents.sb3.randomness import OwnGlobals

Outcome = tuple[Any, float, bool, bool]  # observation, reward, terminated, truncated


class _Relay(gym.Env[Any, Any]):
    """The env that the algorithm sees."""

    def __init__(self, observations: gym.Space[Any], actions: gym.Space[Any]) -> None:
        # Copies, since the algorithm seeds its spaces and samples from them.
        self.observation_space, self.action_space = copy.deepcopy((observations, actions))
        self.first_observation: Any = None

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        return self.first_observation, {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated = getcurrent().parent.switch(action)
        return observation, reward, terminated, truncated, {}


class _OneEnv(DummyVecEnv):
    """A `DummyVecEnv` of one env, without the deep copies that slow each of its steps."""

    def step_wait(self) -> Any:
        observation, reward, terminated, truncated, info = self.envs[0].step(self.actions[0])
        info["TimeLimit.truncated"] = truncated and not terminated
        if is_over := terminated or truncated:
            info["terminal_observation"] = observation
            observation, _ = self.envs[0].reset()
        batch: dict[str | None, Any] = {
            key: np.array([observation if key is None else observation[key]], like.dtype).reshape(like.shape)
            for key, like in self.buf_obs.items()
        }
        return batch.get(None, batch), np.array([reward], np.float32), np.array([is_over], bool), [info]


class Learner:
    """A model and its one `learn` call. The call holds no reference back, so it dies with this object."""

    def __init__(
        self,
        algorithm: type,
        observations: gym.Space[Any],
        actions: gym.Space[Any],
        seed: int,
        settings: dict[str, Any],
    ) -> None:
        self._relay = relay = _Relay(observations, actions)
        self.globals = OwnGlobals(seed)
        with own_global_randomness(None), self.globals:
            self.model = algorithm(env=_OneEnv([lambda: relay]), seed=seed, **settings)
        if not settings.get("tensorboard_log"):  # the default logger would make a temp folder
            self.model.set_logger(Logger(None, [HumanOutputFormat(sys.stdout)] if self.model.verbose else []))
        self._call: Any = None

    @property
    def is_learning(self) -> bool:
        return bool(self._call)

    def start(self, observation: Any, steps: int) -> Any:
        """Call `learn`, and return its first action."""
        self.model.set_env(self.model.get_env())  # so that a later call starts from `observation` too
        self._call = greenlet(self.model.learn)
        return self._switch(observation, steps, reset_num_timesteps=False)

    def resume(self, outcome: Outcome, observation: Any) -> Any:
        """Answer the last action, and return the next. `observation` opens an episode if one has ended."""
        return self._switch(observation, outcome)

    def stop(self) -> None:
        if self._call:
            self._call.parent = getcurrent()
            with self.globals:
                self._call.throw()
        self._call = None

    def _switch(self, observation: Any, *arguments: Any, **keywords: Any) -> Any:
        self._relay.first_observation, self._call.parent = observation, getcurrent()
        with self.globals:
            return self._call.switch(*arguments, **keywords)
