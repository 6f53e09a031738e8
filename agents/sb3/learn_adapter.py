"""Turning `learn` inside out. It owns its loop, so it runs in a greenlet that pauses in `env.step`."""

import copy
import functools
import sys
import threading
from typing import Any

import gymnasium as gym
import numpy as np
from greenlet import getcurrent, greenlet
from stable_baselines3.common.logger import HumanOutputFormat, Logger
from stable_baselines3.common.vec_env import DummyVecEnv

from agents.isolation import own_global_randomness
from agents.sb3 import private
from agents.sb3.randomness import OwnGlobals
from motivcore.checks import InputError

ENDLESS = 10**15

Outcome = tuple[Any, float, bool, bool]  # observation, reward, terminated, truncated


class _PausingEnv(gym.Env[Any, Any]):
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


class LearnCall(greenlet):  # type: ignore[misc]
    """A call of `learn`. It holds no reference back to its adapter, so it dies with it."""

    planned_steps = ENDLESS  # schedules follow the share of these that has passed
    is_between_stretches = False


class LearnAdapter:
    """A model and its one `learn` call, which stays open between stretches so that no rollout is dropped."""

    def __init__(
        self,
        algorithm: type,
        observations: gym.Space[Any],
        actions: gym.Space[Any],
        seed: int,
        settings: dict[str, Any],
    ) -> None:
        self._env = env = _PausingEnv(observations, actions)
        self.globals = OwnGlobals(seed)
        with own_global_randomness(None), self.globals:
            self.model = algorithm(env=_OneEnv([lambda: env]), seed=seed, **settings)
        if not settings.get("tensorboard_log"):  # the default logger would make a temp folder
            self.model.set_logger(Logger(None, [HumanOutputFormat(sys.stdout)] if self.model.verbose else []))
        self.planned_steps = 0
        self._call: Any = None
        self._thread = 0
        self._next_action: Any = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_call": None}  # a greenlet can't be copied

    @property
    def is_learning(self) -> bool:
        return bool(self._call)

    def start(self, observation: Any) -> Any:
        """Open a stretch with a new episode, and return its first action."""
        if not self._call:
            self.model.set_env(self.model.get_env())  # so that a later call starts from `observation` too
            learn = functools.partial(self.model.learn, ENDLESS, reset_num_timesteps=False)
            self._call, self._thread = LearnCall(learn), threading.get_ident()
            return self._switch(observation)
        self._check_thread()
        self._env.first_observation, self._call.is_between_stretches = observation, False
        private.start_episode(self.model)
        # Before `learning_starts`, an off-policy algorithm draws its action without looking, so it has one.
        return self._switch(observation) if self._next_action is None else self._next_action

    def resume(self, outcome: Outcome, observation: Any) -> Any:
        """Answer the last action, and return the next. `observation` opens an episode if one has ended."""
        return self._switch(observation, outcome)

    def pause(self, outcome: Outcome) -> None:
        """Answer a stretch's last action. The env may be reset next, so it counts as a time limit."""
        observation, reward, terminated, _ = outcome
        self._call.is_between_stretches = True
        self._next_action = self._switch(observation, (observation, reward, terminated, True))

    def stop(self) -> None:
        if self._call and self._thread == threading.get_ident():
            self._call.parent = getcurrent()
            with self.globals:
                self._call.throw()
        self._call = None

    def _switch(self, observation: Any, *arguments: Any) -> Any:
        self._check_thread()
        self._env.first_observation, self._call.parent = observation, getcurrent()
        self._call.planned_steps = self.planned_steps or ENDLESS
        # The hooks are on only while the call runs, so the model that users save, copy or train is plain.
        algorithm: Any = type(self.model)
        self.model.__class__ = private.pausable(algorithm)
        try:
            with self.globals:
                return self._call.switch(*arguments)
        finally:
            self.model.__class__ = algorithm

    def _check_thread(self) -> None:
        if self._thread != threading.get_ident():
            raise InputError(
                "This agent has been learning in another thread, where its unfinished rollout stays. "
                "Go on in that thread, or call agent.close() first, which drops that rollout"
            )
