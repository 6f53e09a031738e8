"""The loop for any agent in any Gymnasium env, through `act`, `step` and `observe`."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import gymnasium as gym
import numpy as np

from agents.base import Agent, Transition
from motivcore import answers
from motivcore.checks import InputError
from motivcore.kernels import is_batched
from motivcore.tasks import TRIAL_ENDED, Task
from motivlab.experiments.engine.loops import infos
from motivlab.experiments.engine.loops.tally import ENTRY, Chunk

_STEPS_A_PULSE = 64
_STEPS_A_CHUNK = 2_048


class PlainLoop:
    """One subject's run."""

    def __init__(
        self,
        task: Task,
        agent: Agent,
        steps: int | None,
        internals: Iterable[str],
        seed: int | None,
        subject: int | None = None,
    ) -> None:
        self._whose = "" if subject is None else f" of subject {subject}"
        self._task, self._agent, self._limit, self._internals = task, agent, steps, list(internals)
        if seed is not None and isinstance(inner := getattr(task.env, "unwrapped", None), gym.Env):
            gym.Env.reset(inner, seed=seed)  # seeds `np_random`, in case the env's own `reset` forgets to
        self._observation = answers.reset(task.env, seed)
        self.step, self.clock, self.is_over, self.is_timed = 0, 0.0, False, False
        self._episode = 0
        self._pending: list[Transition] = []
        self._times: list[float] = []
        self._values: list[Any] = []

    def run(self, until: float, take: Callable[[Chunk], None] | None, pulse: Callable[[], None]) -> None:
        """Go on until the clock reaches `until` or the run ends, handing the log to `take`."""
        while not self.is_over and self.clock < until:
            self._burst(min(_STEPS_A_PULSE, (self._limit or math.inf) - self.step), until)
            pulse()
            if len(self._pending) >= _STEPS_A_CHUNK or self.is_over or self.clock >= until:
                if take:
                    take(self._chunk())
                self._pending, self._times, self._values = [], [], []

    def _burst(self, count: float, until: float) -> None:
        agent, internals, observation, clock = self._agent, self._internals, self._observation, self.clock
        act, observe, step, inf = agent.act, agent.observe, self._task.env.step, math.inf
        note, note_time, build = self._pending.append, self._times.append, tuple.__new__
        before, ended, away = len(self._pending), False, self._task.time_away
        may_reuse = not is_batched(step)
        try:
            for _ in range(int(count)):
                if internals:
                    agent.forget_step(internals)
                action = act(observation)
                try:
                    answer = step(action)
                except (AssertionError, TypeError, ValueError):
                    if not (self.step or self._pending):
                        answers.look_beneath(self._task.env)
                    raise
                try:
                    after, reward, terminated, truncated, info = answer
                    reward, duration = float(reward), info.get("duration", 1.0)
                    if not (-inf < reward < inf and 0 <= duration < inf):
                        raise InputError(
                            f"At step {self.step + len(self._pending) - before}{self._whose} the env gave "
                            f"the reward {reward} and the duration {duration}; both must be finite, and "
                            "time go on"
                        )
                except (AttributeError, TypeError, ValueError):
                    answers.check_step(answer)
                    raise
                if may_reuse:  # an env may hand out one dict again and again
                    info = {**info}
                seen = observation, action, reward, after, terminated, truncated, info
                transition = build(Transition, seen)
                if info.get(TRIAL_ENDED):
                    observe(build(Transition, (*seen[:4], True, *seen[5:])))
                else:
                    observe(transition)
                if internals:
                    self._values.append(
                        np.concatenate([np.ravel(getattr(agent, name)) for name in internals])
                    )
                note(transition)
                note_time(clock)
                observation, ended = after, terminated or truncated
                clock += duration
                if away:
                    clock += info.get(away, 0.0)
                if ended or clock >= until:
                    break
        finally:  # so that an error can name its step
            self.step += len(self._pending) - before
        self.is_over = self.step == self._limit or (bool(ended) and self._limit is None)
        if ended and not self.is_over:
            observation, _ = self._task.env.reset()
        self._observation, self.clock = observation, clock

    def _chunk(self) -> Chunk:
        states, actions, rewards, next_states, terminated, truncated, given = zip(*self._pending)
        count, task = len(given), self._task
        entries, found = np.zeros(count, ENTRY), infos.columns(given, task)
        entries["step"], entries["time"] = np.arange(self.step - count, self.step), self._times
        entries["reward"], entries["terminated"], entries["truncated"] = rewards, terminated, truncated
        ended = entries["terminated"] | entries["truncated"]
        entries["episode"] = self._episode + np.cumsum(ended) - ended
        self._episode += int(ended.sum())
        self.is_timed |= "duration" in found
        entries["duration"] = np.nan_to_num(found.pop("duration"), nan=1) if "duration" in found else 1
        if isinstance(task.env.observation_space, gym.spaces.Discrete):
            entries["state"], entries["next_state"] = states, next_states
        if isinstance(space := task.env.action_space, gym.spaces.Discrete):
            # A user's env may take any other action for its last `else`.
            taken, first, last = np.array(actions, float), int(space.start), int(space.start + space.n - 1)
            if (wrong := taken != np.clip(taken.round(), first, last)).any():
                raise InputError(
                    f"At step {entries['step'][wrong.argmax()]}{self._whose} the agent chose "
                    f"{actions[wrong.argmax()]!r}; an action must be a whole number from {first} to {last}"
                )
            entries["action"] = taken
        net = None
        if task.chooses_latencies:
            entries["action"], entries["latency"] = found.pop("action"), found.pop("latency")
            net = found.pop("net_reward", None)
        if price := task.time_price:
            # What a subclass took off still counts. What a wrapper did to a priced reward can't be undone.
            if net is None:
                entries["reward"] += price * entries["duration"]
            elif task.altering_wrappers:
                entries["reward"] = net
            else:
                entries["reward"] = net + (entries["reward"] - (net - price * entries["duration"]))
        internals = np.array(self._values, float).reshape(count, -1)
        return Chunk(entries, *infos.table(found, bool, count), *infos.table(found, float, count), internals)
