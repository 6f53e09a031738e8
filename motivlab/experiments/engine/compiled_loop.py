"""The population loop: a batch of subjects, stepped side by side by the env's and the agent's kernels."""

import time
from collections.abc import Callable, Mapping
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from agents.base import Env
from motivcore import records
from motivcore.checks import InputError
from motivcore.forms import AgentForm, EnvForm
from motivcore.jit import kernel, linked, rule, type_of
from motivlab.experiments.engine.log import ENTRY

LOG_ENTRIES = 2**15
_SECONDS_A_CALL = 0.05  # compiled code can't see Ctrl-C, so it comes up for air this often
_UNLIMITED = 2**62

_LIFE = records.layout([("clock", "f8"), ("step", "i8"), ("episode", "i8"), ("who", "i4"), ("is_over", "?")])
_LIMITS = records.layout(
    [
        ("rounds", "i8"),
        ("until", "f8"),
        ("steps", "i8"),
        ("spans_episodes", "?"),
        ("n_actions", "i8"),
        ("shortest", "f8"),
        ("longest", "f8"),
    ]
)


@rule
def _is_due(life: Any, limits: Any) -> Any:
    return not life.is_over and life.clock < limits.until


@rule
def _note(entry: Any, life: Any, step: Any) -> None:
    entry.who, entry.episode, entry.step, entry.time = life.who, life.episode, life.step, life.clock
    entry.state, entry.action, entry.latency = step.state, step.action, step.latency
    entry.reward, entry.duration, entry.next_state = step.reward, step.duration, step.next_state
    entry.terminated, entry.truncated = step.terminated, step.truncated
    entry.events, entry.level = step.events, step.level


@kernel
def _live(
    act: Any,
    observe: Any,
    advance: Any,
    restart: Any,
    agent: Any,
    env: Any,
    steps: Any,
    lives: Any,
    output: Any,
) -> int:
    """Step every subject that is due, for some rounds. Return the entries logged, or -1 - i if i errs."""
    (agents, agent_shared), (envs, env_shared) = agent, env
    log, internals, agent_floats, offsets, limits = output
    limit, count, logged = limits[0], len(lives), 0
    for _ in range(limit.rounds):
        before, first = logged, 0
        while first < count:
            # Kernels get each unbroken run of due subjects, and so need no mask.
            stop = first
            while stop < count and _is_due(lives[stop], limit):
                step = steps[stop]
                step.state = step.next_state
                step.features[0], step.features[1] = step.next_features[0], step.next_features[1]
                stop += 1
            if stop > first:
                act(agents[first:stop], agent_shared, steps[first:stop])
                for i in range(first, stop):
                    step = steps[i]
                    if not (
                        0 <= step.action < limit.n_actions and limit.shortest <= step.latency <= limit.longest
                    ):
                        return -1 - i
                advance(envs[first:stop], env_shared, steps[first:stop])
                observe(agents[first:stop], agent_shared, steps[first:stop])
            for i in range(first, stop):
                life, step = lives[i], steps[i]
                _note(log[logged], life, step)
                for k in range(len(offsets)):
                    internals[logged, k] = agent_floats[i, offsets[k]]
                logged += 1
                life.step += 1
                life.clock += step.duration
                ended = step.terminated or step.truncated
                life.is_over = life.step == limit.steps or (ended and not limit.spans_episodes)
                if ended and not life.is_over:
                    life.episode += 1
                    restart(envs[i : i + 1], env_shared, steps[i : i + 1])
            first = stop + 1
        if logged == before:
            break
    return logged


class CompiledLoop:
    """Runs batches one after another, with the same buffers."""

    def __init__(self, env: Env, steps: int | None, internals: Mapping[str, tuple[int, ...]]) -> None:
        self._space, self._internals = env.action_space, internals
        self._log = np.empty(LOG_ENTRIES, ENTRY)
        self._values = np.empty((LOG_ENTRIES, sum(int(np.prod(shape)) for shape in internals.values())))
        self._rounds = 4
        self._limits = np.zeros(1, _LIMITS)
        choices: Any = self._space
        shortest, longest = -np.inf, np.inf
        if isinstance(choices, gym.spaces.Tuple):
            latencies: Any = choices[1]
            choices, shortest, longest = choices[0], latencies.low, latencies.high
        self._limits[0] = 0, 0, steps or _UNLIMITED, steps is not None, choices.n, shortest, longest

    def start(self, env: EnvForm, who: range) -> None:
        """Begin the lives of a batch whose envs are seeded. `who` numbers its subjects in the log."""
        self._steps, self.lives = np.zeros(len(who), records.STEP), np.zeros(len(who), _LIFE)
        self.lives["who"] = who
        env.reset(env.memory, env.shared, self._steps)

    def run(
        self, env: EnvForm, agent: AgentForm, until: float, take: Callable[[records.Records, Any], None]
    ) -> None:
        """Live until each subject's clock reaches `until` or its life ends, handing the log to `take`."""
        floats = agent.memory.view(np.float64).reshape(len(agent.memory), -1)
        output = self._log, self._values, floats, self._offsets(agent.memory), self._limits
        data = (agent.memory, agent.shared), (env.memory, env.shared), self._steps, self.lives, output
        mind, world = (tuple(map(type_of, (each.memory, each.shared, self._steps))) for each in (agent, env))
        parts = (agent.act, mind), (agent.observe, mind), (env.step, world), (env.reset, world)
        live = linked(_live, parts, tuple(map(type_of, data)))
        self._limits["until"], most = until, LOG_ENTRIES // len(self.lives)
        while (~self.lives["is_over"] & (self.lives["clock"] < until)).any():
            self._limits["rounds"] = rounds = min(self._rounds, most)
            began = time.perf_counter()
            logged = live(*data)
            if logged < 0:
                step, life = self._steps[-1 - logged], self.lives[-1 - logged]
                raise InputError(
                    f"At step {life.step} the agent chose action {step.action}, latency {step.latency:g}, "
                    f"outside {self._space}"
                )
            pace = min(rounds, logged) / (time.perf_counter() - began)
            self._rounds = max(1, min(int(pace * _SECONDS_A_CALL), 64 * self._rounds, LOG_ENTRIES))
            take(self._log[:logged], self._values[:logged])

    def _offsets(self, memory: records.Records) -> NDArray[np.intp]:
        """Locate each recorded number in a subject's record, read as a row of floats."""
        offsets = []
        for name, shape in self._internals.items():
            kind, start = records.place(memory.dtype, name)
            places = start // 8 + np.arange(kind.itemsize // 8).reshape(kind.shape)
            offsets += np.ravel(places[tuple(map(slice, shape))]).tolist()
        return np.array(offsets, np.intp)
