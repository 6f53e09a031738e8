"""The loop for any agent in any Gymnasium env, through `act`, `step` and `observe`."""

import math
from collections.abc import Callable, Iterable
from operator import itemgetter
from typing import Any

import gymnasium as gym
import numpy as np

from agents.base import Agent, Env, Transition
from motivcore import records
from motivcore.env import KernelEnv
from motivlab.experiments.engine.log import ENTRY

_STEPS_A_PULSE = 64
_STEPS_A_LOG = 2_048


class PlainLoop:
    """One subject's life."""

    def __init__(
        self, env: Env, agent: Agent, steps: int | None, internals: Iterable[str], seed: int | None
    ) -> None:
        self._env, self._agent, self._limit, self._internals = env, agent, steps, list(internals)
        self._observation, _ = env.reset(seed=seed)
        self.step, self.clock, self.is_over = 0, 0.0, False
        self._episode = 0
        self._pending: list[Transition] = []
        self._times: list[float] = []
        self._values: list[Any] = []

    def run(
        self, until: float, take: Callable[[records.Records, Any], None], pulse: Callable[[], None]
    ) -> None:
        """Live until the clock reaches `until` or the life ends, handing the log to `take`."""
        while not self.is_over and self.clock < until:
            self._burst(min(_STEPS_A_PULSE, (self._limit or math.inf) - self.step), until)
            pulse()
            if len(self._pending) >= _STEPS_A_LOG or self.is_over or self.clock >= until:
                take(self._entries(), np.array(self._values, float).reshape(len(self._pending), -1))
                self._pending, self._times, self._values = [], [], []

    def _burst(self, count: float, until: float) -> None:
        agent, internals, observation, clock = self._agent, self._internals, self._observation, self.clock
        act, observe, step = agent.act, agent.observe, self._env.step
        note, note_time, build = self._pending.append, self._times.append, tuple.__new__
        before, ended = len(self._pending), False
        try:
            for _ in range(int(count)):
                action = act(observation)
                after, reward, terminated, truncated, info = step(action)
                transition = build(
                    Transition, (observation, action, reward, after, terminated, truncated, info)
                )
                observe(transition)
                note(transition)
                note_time(clock)
                if internals:
                    self._values.append(
                        np.concatenate([np.ravel(getattr(agent, name)) for name in internals])
                    )
                observation, ended = after, terminated or truncated
                clock += info.get("duration", 1.0)
                if ended or clock >= until:
                    break
        finally:  # so that an error can name its step
            self.step += len(self._pending) - before
        self.is_over = self.step == self._limit or (bool(ended) and self._limit is None)
        if ended and not self.is_over:
            observation, _ = self._env.reset()
        self._observation, self.clock = observation, clock

    def _entries(self) -> records.Records:
        states, actions, rewards, next_states, terminated, truncated, infos = zip(*self._pending)
        count, env, inner = len(infos), self._env, self._env.unwrapped
        entries = np.zeros(count, ENTRY)
        entries["step"], entries["time"] = np.arange(self.step - count, self.step), self._times
        entries["reward"], entries["terminated"], entries["truncated"] = rewards, terminated, truncated
        ended = entries["terminated"] | entries["truncated"]
        entries["episode"] = self._episode + np.cumsum(ended) - ended
        self._episode += int(ended.sum())
        entries["duration"] = [info.get("duration", 1.0) for info in infos]
        if isinstance(env.observation_space, gym.spaces.Discrete):
            entries["state"], entries["next_state"] = states, next_states
        if isinstance(env.action_space, gym.spaces.Discrete):
            entries["action"] = actions
        if isinstance(inner, KernelEnv):
            # The chamber reports what really happened under any adapter or time price.
            for field, key in {
                "reward": "net_reward",
                "action": "action",
                "latency": "latency",
                "level": inner.level,
            }.items():
                if key in infos[0]:
                    entries[field] = list(map(itemgetter(key), infos))
            for bit, event in enumerate(inner.events):
                entries["events"] |= np.fromiter(map(itemgetter(event), infos), np.uint8, count) << bit
        return entries
