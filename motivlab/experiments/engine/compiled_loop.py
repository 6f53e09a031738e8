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
from motivcore.jit import LINKED, kernel, linked, rule
from motivcore.kernels import AgentKernels, EnvKernels
from motivcore.tasks import TRIAL_ENDED, Task
from motivlab.experiments.engine.infos import column_names
from motivlab.experiments.engine.tally import ENTRY, Chunk

_LOG_ENTRIES = 2**15
_LOG_VALUES = 2**20  # of recorded internals
_SECONDS_A_CALL = 0.05  # compiled code can't see Ctrl-C, so it comes up for air this often
_UNLIMITED = 2**62
_INFO = ("info_flags", "info_numbers")

_RUN = records.layout(
    [("clock", "f8"), ("step", "i8"), ("episode", "i8"), ("who", "i4"), ("is_over", "?"), ("terminated", "?")]
)
_PLAN = records.layout(
    [
        *((name, "i8") for name in ("rounds", "steps", "n_states", "n_actions", "n_cues")),
        ("time_away", "i8"),  # its place among the numbers, or -1
        *((name, "f8") for name in ("until", "shortest", "longest")),
        *((name, "i8", (records.MAX_CUES,)) for name in ("cue_flags", "cue_numbers")),  # places, or -1
        ("trial_flag", "i8"),  # the place of `TRIAL_ENDED`, or -1
        ("spans_episodes", "?"),
    ]
)

act = observe = step_envs = reset_envs = LINKED


@rule
def _is_due(run: Any, plan: Any) -> Any:
    return not run.is_over and run.clock < plan.until


@rule
def _is_sound_choice(step: Any, plan: Any) -> Any:
    return 0 <= step.action < plan.n_actions and plan.shortest <= step.latency <= plan.longest


@rule
def _is_sound_answer(step: Any, plan: Any) -> Any:
    return 0 <= step.next_state < plan.n_states and math.isfinite(step.reward + step.duration)


@rule
def _pass_cues(env: Any, step: Any, plan: Any) -> None:
    for k in range(plan.n_cues):
        if plan.cue_flags[k] >= 0:
            step.cues[k] = env.info_flags[plan.cue_flags[k]]
        elif plan.cue_numbers[k] >= 0:
            step.cues[k] = env.info_numbers[plan.cue_numbers[k]]


@rule
def _pass_trial_ends(envs: Any, steps: Any, runs: Any, flag: int) -> None:
    """Show agents the end of a trial as a terminated step, and keep what the env said."""
    for env, step, run in zip(envs, steps, runs):
        run.terminated, step.trial_ended = step.terminated, env.info_flags[flag] != 0
        step.terminated |= step.trial_ended


@rule
def _note(entry: Any, run: Any, step: Any) -> None:
    entry.who, entry.episode, entry.step, entry.time = run.who, run.episode, run.step, run.clock
    entry.state, entry.action, entry.latency = step.state, step.action, step.latency
    entry.reward, entry.duration, entry.next_state = step.reward, step.duration, step.next_state
    entry.terminated, entry.truncated = step.terminated, step.truncated


@rule
def _log_step(log: Any, row: Any, run: Any, step: Any, env: Any, floats: Any, offsets: Any) -> None:
    entries, flags, numbers, internals = log
    _note(entries[row], run, step)
    for k in range(len(env.info_flags)):
        flags[row][k] = env.info_flags[k]
    for k in range(len(env.info_numbers)):
        numbers[row][k] = env.info_numbers[k]
    for k in range(len(offsets)):
        internals[row, k] = floats[offsets[k]]


@rule
def _goes_on_to_new_episode(run: Any, step: Any, env: Any, plan: Any) -> Any:
    """Move the run's clock past this step, and say whether its env must be reset."""
    run.step += 1
    run.clock += step.duration
    if plan.time_away >= 0:
        run.clock += env.info_numbers[plan.time_away]
    ended = step.terminated or step.truncated
    run.is_over = run.step == plan.steps or (ended and not plan.spans_episodes)
    if run.is_over or not ended:
        return False
    run.episode += 1
    step.terminated = step.truncated = False
    return True


@kernel
def _run(agent: Any, env: Any, steps: Any, runs: Any, plans: Any, recorded: Any, log: Any) -> int:
    """Step every subject that is due, for some rounds. Return the entries logged, or -1 - i if i errs."""
    (agents, agent_shared), (envs, env_shared), (agent_floats, offsets) = agent, env, recorded
    plan, count, logged = plans[0], len(runs), 0
    for _ in range(plan.rounds):
        before, first = logged, 0
        while first < count:
            # Kernels get each unbroken stretch of due subjects, and so need no mask.
            stop = first
            while stop < count and _is_due(runs[np.uint64(stop)], plan):
                step = steps[np.uint64(stop)]
                if not 0 <= step.next_state < plan.n_states:
                    return -1 - stop
                step.state = step.next_state
                step.features[0], step.features[1] = step.next_features[0], step.next_features[1]
                stop += 1
            due, places = steps[first:stop], range(np.uint32(first), np.uint32(stop))  # unsigned is quicker
            act(agents[first:stop], agent_shared, due)
            for i in places:
                if not _is_sound_choice(steps[i], plan):
                    return -1 - int(i)
            step_envs(envs[first:stop], env_shared, due)
            for i in places:
                if not _is_sound_answer(steps[i], plan):
                    return -1 - int(i)
            if plan.n_cues:
                for i in places:
                    _pass_cues(envs[i], steps[i], plan)
            if plan.trial_flag >= 0:
                _pass_trial_ends(envs[first:stop], due, runs[first:stop], plan.trial_flag)
            observe(agents[first:stop], agent_shared, due)
            for i in places:
                run, step = runs[i], steps[i]
                if plan.trial_flag >= 0:
                    step.terminated = run.terminated
                _log_step(log, np.uint64(logged), run, step, envs[i], agent_floats[i], offsets)
                logged += 1
                if _goes_on_to_new_episode(run, step, envs[i], plan):
                    reset_envs(envs[i : i + 1], env_shared, steps[i : i + 1])
            first = stop + 1
        if logged == before:
            break
    return logged


class CompiledLoop:
    """Runs batches one after another, with the same buffers."""

    def __init__(self, task: Task, steps: int | None, internals: Mapping[str, tuple[int, ...]]) -> None:
        self._task, self._internals, self._rounds = task, internals, 4
        self._flags, self._numbers = column_names(task.flags), column_names(task.numbers)
        self._log: tuple[NDArray[Any], ...] = ()
        self._loops: dict[tuple[int, int], tuple[Any, ...]] = {}
        self._plans = np.zeros(1, _PLAN)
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
        self._steps, self.runs = np.zeros(len(who), records.STEP), np.zeros(len(who), _RUN)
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
        mind, world = ((each.records, each.shared, self._steps) for each in (agent, env))
        data = (
            mind[:2],
            world[:2],
            self._steps,
            self.runs,
            self._plans,
            (floats, self._offsets(agent)),
            self._log,
        )
        # Looking a loop up by its types takes as long as a run. Within one population only the tables differ.
        if (tables := (id(agent.shared), id(env.shared))) not in self._loops:
            parts = {
                "act": (agent.act, mind),
                "observe": (agent.observe, mind),
                "step_envs": (env.step, world),
                "reset_envs": (env.reset, world),
            }
            self._loops[tables] = linked(_run, parts, data), agent.shared, env.shared  # which keeps the ids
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
