"""What an env may declare about itself. Every hook is optional, and docs/custom-worlds.md shows each.

The rest of motivlab knows a task, ours or a user's, through this file alone.
"""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from motivcore import checks
from motivcore.kernels import EnvKernels, is_batched

Columns = dict[str, NDArray[Any]]
Totals = Mapping[str, NDArray[Any]]

TIMING_KEYS = ("action", "latency", "duration", "net_reward")  # of `info`, where latencies are chosen

# The flag of `info` that ends a trial. No value looks past it, so agents learn from such a step as from a
# terminated one, although the episode goes on.
TRIAL_ENDED = "trial_ended"

# A key of `info` with the name of one of the results' own columns or totals gets "info_" in front.
RESERVED = {
    *("subject", "episode", "step", "time", "state", "action", "latency", "reward", "next_state"),
    *("terminated", "truncated", "window", "start", "stop", "reward_rate", "total_reward", "steps", "score"),
}

_CHECKING_WRAPPERS = (gym.wrappers.OrderEnforcing, gym.wrappers.PassiveEnvChecker)
ADDED_BY_MAKE = (*_CHECKING_WRAPPERS, gym.wrappers.TimeLimit)
WATCHING_WRAPPERS = (*ADDED_BY_MAKE, gym.wrappers.RecordEpisodeStatistics)


def per(count: Any, whole: Any) -> Any:
    """Divide totals. Over nothing, the result is NaN."""
    return np.divide(count, whole, out=np.full(np.shape(whole), np.nan), where=whole > 0)


class Measure(NamedTuple):
    """How a column of the results is summarised and shown.

    Args:
        low: The least possible value, which no interval passes.
        high: The greatest.
        signed: Whether it can be negative, even if no subject's is.
        beside: A measure without which this one would mislead, and which is plotted with it.
        histogram: The graded measure whose histogram stands for this yes-or-no one.
        plotted: Whether, if it is a headline measure, the default figure has it.
        counted: Whether tables give the number of subjects for which it holds, and not their share.
        note: Words that follow "For 3 of 20 subjects" in a result's notes.
        noted_at: The value of the measure for which that note is made.
    """

    low: float | None = None
    high: float | None = None
    signed: bool = False
    beside: str | None = None
    histogram: str | None = None
    plotted: bool = True
    counted: bool = False
    note: str | None = None
    noted_at: float = 1


SHARE = Measure(low=0, high=1)
NO_EVENT = "none"  # the one row of a session in which nothing happened


class EventTable(NamedTuple):
    """How recorded steps become a table with one row an event.

    Args:
        names: Each flag's event. Simultaneous events come in this order.
        time: The number in `info` that is the session's clock. By default it is the run's own.
        session: The number in `info` that says which session it is.
    """

    names: Mapping[str, str]
    time: str | None = None
    session: str | None = None

    def from_steps(self, steps: Any) -> Any:
        """An event happens when its step's latency, if it has one, has passed. Each session starts at 0."""
        import pandas as pd

        labels = {"subject": steps["subject"]}
        times = steps[self.time or "time"]
        if self.session:
            numbers = steps[self.session].astype(int)  # they start again in each episode, and ours go on
            labels["session"] = numbers + steps.get("episode", 0) * (numbers.max() - numbers.min() + 1)
        elif "episode" in steps and steps["episode"].any():
            labels["session"] = steps["episode"] + 1
            times = times - times.groupby(list(labels.values())).transform("min")
        happened = steps[list(self.names)].to_numpy(bool)
        is_first = ~pd.DataFrame(labels).duplicated().to_numpy()
        sessions = np.cumsum(is_first) - 1
        is_silent = is_first & (np.bincount(sessions, happened.any(axis=1)) == 0)[sessions]
        rows, kinds = np.nonzero(np.column_stack([happened, is_silent]))
        times = np.where(is_silent, 0.0, times + steps.get("latency", 0))
        table = pd.DataFrame(
            {
                "subject": labels["subject"].to_numpy()[rows],
                "time": times[rows],
                "event": np.array([*self.names.values(), NO_EVENT], object)[kinds],
                **{name: each.to_numpy()[rows] for name, each in labels.items() if name != "subject"},
            }
        )
        table.attrs = {"kinds": tuple(self.names.values()), "completes_last_action": "latency" in steps}
        return table


class Task:
    """An env's declarations, read through its wrappers. The outermost that has a hook supplies it."""

    def __init__(self, env: gym.Env[Any, Any]) -> None:
        self.env, self._layers = env, [env]
        while isinstance(inner := self._layers[-1], gym.Wrapper):
            self._layers.append(inner.env)
        # Keys that `info` is sure to have, which the env's own measures account for.
        self.flags: tuple[str, ...] = tuple(self.hook("info_flags", ()))
        self.numbers: tuple[str, ...] = tuple(self.hook("info_numbers", ()))
        # The length of an episode. An env that states seconds, if only infinity, reports each `duration`.
        self.episode_steps: int | None = self.hook("episode_steps")
        self.episode_seconds: float | None = self.hook("episode_seconds")
        if limit := env.spec and env.spec.max_episode_steps:
            self.episode_steps = min(limit, self.episode_steps or limit)
        # The number in `info` that says how long the subject is out of the task after a step, as overnight.
        # That time moves the clock on, so that windows and changes stay in place, and counts in no rate.
        self.time_away: str | None = self.hook("time_away")
        if self.time_away:
            checks.one_of("time_away, which must be among info_numbers,", self.time_away, self.numbers)
        # `info` says which `action` was taken and after what `latency`, whatever the action space is.
        self.chooses_latencies: bool = self.hook("chooses_latencies", False)
        self.measures: Callable[[Totals], Columns] | None = self.hook("measures")

    def hook(self, name: str, default: Any = None) -> Any:
        for layer in self._layers:
            if (found := getattr(layer, name, None)) is not None:
                return found
        return default

    def phase_windows(self) -> dict[str, tuple[float, float]]:
        """Return the stretches of an episode that are measured apart by default."""
        windows = self.hook("phase_windows", {})
        return dict(windows() if callable(windows) else windows)

    def facts(self, agent: Any) -> dict[str, Any]:
        """Return yes-or-no facts about the task that belong beside this agent's results."""
        return dict(self.hook("facts", lambda agent: {})(agent))

    def configure(self, changes: Mapping[str, Any]) -> None:
        if (configure := self.hook("configure")) is None:
            raise checks.InputError(
                f"{type(self.env.unwrapped).__name__} can't change {', '.join(changes)} in mid-run: "
                "give it a method configure(**changes)"
            )
        checks.options("option to change", configure, changes)
        configure(**changes)

    @property
    def time_price(self) -> float:
        """What is taken off the reward for each second, to help learners. Measures leave it out."""
        return math.fsum(getattr(layer, "time_price", 0.0) for layer in self._layers)

    @property
    def altering_wrappers(self) -> list[str]:
        """Name the wrappers that may change steps in ways that the env beneath knows nothing of."""
        return [
            type(each).__name__
            for each in self._layers[:-1]
            if type(each).step is not gym.Wrapper.step
            and not (type(each) in WATCHING_WRAPPERS or vars(type(each)).get("keeps_task"))
        ]

    def can_pass(self, cues: Iterable[str]) -> bool:
        """Whether kernels can give an agent these keys of `info`. Some are added only in Python."""
        return not {*TIMING_KEYS, *self.hook("info_labels", ())} & set(cues)

    def kernels(self, *, configured: bool = False) -> EnvKernels | None:
        """Return the env's kernels, unless they would skip a wrapper or a method that they don't cover."""
        *wrappers, inner = self._layers
        methods = [inner.reset, inner.step, *([self.hook("configure")] if configured else [])]
        if all(type(each) in _CHECKING_WRAPPERS for each in wrappers) and is_batched(*methods):
            kernels: EnvKernels | None = self.hook("kernels")()
            return kernels
        return None


def description(task: Task, agent: Any) -> dict[str, Any]:
    """Return, in JSON's terms, how results are to be shown. An agent may describe its own `summary` too."""
    described = {**task.hook("measure_descriptions", {}), **getattr(agent, "measure_descriptions", {})}
    usual, events = Measure._field_defaults, task.hook("event_table")
    return {
        "headline": checks.listed(task.hook("headline", ())),
        "agent_headline": checks.listed(getattr(agent, "headline", ())),
        "measures": {
            name: {key: value for key, value in measure._asdict().items() if value != usual[key]}
            for name, measure in described.items()
        },
        "events": events and events._asdict(),
        "states": _span(task.env.observation_space),
        "actions": _span(task.env.action_space),
    }


def _span(space: gym.Space[Any]) -> list[int] | None:
    """Return the first value of a discrete space, and the one after its last."""
    return [int(space.start), int(space.start + space.n)] if isinstance(space, gym.spaces.Discrete) else None
