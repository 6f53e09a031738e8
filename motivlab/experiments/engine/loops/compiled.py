"""The compiled loop: a batch of subjects, stepped side by side by the env's and the agent's kernels."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from motivcore import records
from motivcore.checks import InputError
from motivcore.jit import linked
from motivcore.kernels import AgentKernels, EnvKernels
from motivcore.tasks import TRIAL_ENDED, Task
from motivlab.experiments.engine.loops.infos import column_names
from motivlab.experiments.engine.loops.rounds import PLAN, RUN, run_rounds
from motivlab.experiments.engine.loops.tally import ENTRY, Chunk

_LOG_ENTRIES = 2**15
_LOG_VALUES = 2**20  # of recorded internals
_SECONDS_A_CALL = 0.05  # compiled code can't see Ctrl-C, so it comes up for air this often
_UNLIMITED = 2**62
_INFO = ("info_flags", "info_numbers")


class CompiledLoop:
    """Runs batches one after another, with the same buffers."""

    def __init__(self, task: Task, steps: int | None, internals: Mapping[str, tuple[int, ...]]) -> None:
        self._task, self._internals, self._rounds = task, internals, 4
        self._flags, self._numbers = column_names(task.flags), column_names(task.numbers)
        self._log: tuple[NDArray[Any], ...] = ()
        self._loops: dict[tuple[int, int], tuple[Any, ...]] = {}
        self._plans = np.zeros(1, PLAN)
        plan, choices = self._plans[0], task.env.action_space
        plan.steps, plan.spans_episodes = steps or _UNLIMITED, steps is not None
        plan.time_away = task.numbers.index(task.time_away) if task.time_away else -1
        plan.n_states = getattr(task.env.observation_space, "n", _UNLIMITED)
        if isinstance(choices, gym.spaces.Tuple):
            latencies: Any = choices[1]
            choices, plan.shortest, plan.longest = choices[0], latencies.low, latencies.high
        plan.n_actions = getattr(choices, "n", 0)
        plan.trial_flag = task.flags.index(TRIAL_ENDED) if TRIAL_ENDED in task.flags else -1

    def start(self, env: EnvKernels, who: range, subjects: Sequence[int] | NDArray[Any] = (0,)) -> None:
        """Begin the runs of a batch whose envs are seeded. `who` holds their places in `subjects`."""
        self._steps, self.runs = np.zeros(len(who), records.STEP), np.zeros(len(who), RUN)
        self.runs["who"], self._subjects = who, subjects
        self._steps["duration"] = 1  # where the env has no clock, its kernels needn't write one
        env.reset.bind(env.records, env.shared, self._steps, brief=True)(env.records, env.shared, self._steps)
        if not self._log or len(self._log[0]) < len(who):
            width = sum(math.prod(shape) for shape in self._internals.values())
            rows = max(len(who), min(_LOG_ENTRIES, _LOG_VALUES // max(width, 1)))
            info = [np.empty((rows, *(kind := env.records.dtype[name]).shape), kind.base) for name in _INFO]
            self._log = np.empty(rows, ENTRY), *info, np.empty((rows, width))

    def run(
        self,
        env: EnvKernels,
        agent: AgentKernels,
        cues: Sequence[str],
        until: float,
        take: Callable[[Chunk], None],
    ) -> None:
        """Go on until each subject's clock reaches `until` or its run ends, handing the log to `take`."""
        plan, task = self._plans[0], self._task
        plan.until, plan.n_cues = until, len(cues)
        for places, names in ((plan.cue_flags, task.flags), (plan.cue_numbers, task.numbers)):
            places[: len(cues)] = [names.index(cue) if cue in names else -1 for cue in cues]
        floats = agent.records.view(np.float64).reshape(len(agent.records), -1)
        of_agents, of_envs = ((each.records, each.shared, self._steps) for each in (agent, env))
        data = (
            of_agents[:2],
            of_envs[:2],
            self._steps,
            self.runs,
            self._plans,
            (floats, self._offsets(agent)),
            self._log,
        )
        # Looking a loop up by its types takes as long as a run. Within one population only the tables differ.
        if (tables := (id(agent.shared), id(env.shared))) not in self._loops:
            parts = {
                "act": (agent.act, of_agents),
                "observe": (agent.observe, of_agents),
                "step_envs": (env.step, of_envs),
                "reset_envs": (env.reset, of_envs),
            }
            # Holding the tables keeps their ids from being used again.
            self._loops[tables] = linked(run_rounds, parts, data), agent.shared, env.shared
        loop, most = self._loops[tables][0], len(self._log[0]) // len(self.runs)
        while (~self.runs["is_over"] & (self.runs["clock"] < until)).any():
            plan.rounds = rounds = min(self._rounds, most)
            began = time.perf_counter()
            if (logged := loop(*data)) < 0:
                raise self._complaint(-1 - logged)
            pace = min(rounds, logged) / (time.perf_counter() - began)
            self._rounds = max(1, min(int(pace * _SECONDS_A_CALL), 64 * self._rounds, _LOG_ENTRIES))
            entries, flags, numbers, internals = (each[:logged] for each in self._log)
            take(Chunk(entries, self._flags, flags.view(bool), self._numbers, numbers, internals))

    def _complaint(self, index: int) -> InputError:
        step, run, plan, env = self._steps[index], self.runs[index], self._plans[0], self._task.env
        where = f"At step {run.step} of subject {self._subjects[run.who]}"
        if not 0 <= step.next_state < plan.n_states:
            return InputError(
                f"{where} the env gave the state {step.next_state}, outside {env.observation_space}"
            )
        if not math.isfinite(step.reward + step.duration):
            return InputError(
                f"{where} the env gave the reward {step.reward} and the duration {step.duration}"
            )
        return InputError(
            f"{where} the agent chose action {step.action}, latency {step.latency:g}, "
            f"outside {env.action_space}"
        )

    def _offsets(self, agent: AgentKernels) -> NDArray[np.intp]:
        """Locate each recorded number in a subject's record, read as a row of floats."""
        offsets = [np.zeros(0, np.intp)]
        for name, shape in self._internals.items():
            kind, start = records.place(agent.records.dtype, name)
            places = start // 8 + np.arange(kind.itemsize // 8).reshape(kind.shape)
            offsets.append(np.ravel(places[tuple(map(slice, shape))]))
        return np.concatenate(offsets)
