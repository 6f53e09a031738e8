"""Running one subject just as `motivlab.run` does, and noting on the way what a view needs."""

import inspect
import math
from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from agents.base import Agent, Transition
from agents.isolation import own_global_randomness
from agents.kernel_agent import Internal
from motivcore.tasks import Task
from motivcore.views import Recording, View
from motivlab.experiments.engine.condition import Condition
from motivlab.experiments.engine.log import Log
from motivlab.experiments.engine.loops.plain import PlainLoop
from motivlab.watching.tables import agent_tables

_NUMBERS = (float, int, np.bool_, Real)  # Real alone is slow


class Recorded(NamedTuple):
    run: Recording
    view: View | None
    measures: pd.DataFrame  # the subject's measures, and what it drew
    windows: dict[str, float]  # when each starts, in the recording's time
    remarks: set[str]


def view_of(task: Task, remarks: set[str]) -> View | None:
    """Return the task's own view, unless wrappers may have changed what its states and actions mean."""
    if (declare := task.hook("watch_view")) is None:
        return None
    if task.altering_wrappers and declare == getattr(task.env.unwrapped, "watch_view", None):
        remarks.add(f"The env's own view is not shown beneath {', '.join(task.altering_wrappers)}.")
        return None
    view: View = declare()
    return view


class _Onlooker:
    """Stands in for the agent in the loop. It passes every call on, and takes notes."""

    def __init__(
        self, agent: Agent, view: View | None, names: Iterable[str], frames: int, steps: int
    ) -> None:
        self._agent, self._names, self._frame = agent, list(names), view and view.frame
        self._most_frames, self._gap, self._step = frames, max(1, math.ceil(steps / frames)), 0
        self.numbers = defaultdict[str, "array[float]"](lambda: array("d"))
        self.frames: dict[int, Any] = {}  # by the number of steps taken
        self.remarks = set[str]()

    def act(self, observation: Any) -> Any:
        if self._step % self._gap == 0:
            self.take_frame()
        if len(self.frames) > self._most_frames:  # the run's length wasn't known ahead
            self._gap *= 2
            self.frames = {step: each for step, each in self.frames.items() if step % self._gap == 0}
        self._agent.forget_step(self._names)
        return self._agent.act(observation)

    def observe(self, transition: Transition) -> None:
        self._agent.observe(transition)
        found = {name: value for name, value in vars(self._agent).items() if isinstance(value, _NUMBERS)}
        for name in self._names:
            value = getattr(self._agent, name, None)
            if isinstance(value, _NUMBERS):
                found[name] = value
            elif isinstance(value, np.ndarray):
                found |= {name + "".join(f"_{i}" for i in at): each for at, each in np.ndenumerate(value)}
        for name, value in found.items():
            if not name.startswith("_") and name != "seed":
                self._padded(name).append(value)  # type: ignore[arg-type]
        self._step += 1

    def take_frame(self) -> None:
        if self._frame:
            self.frames[self._step] = self._frame(agent_tables(self._agent, self.remarks))

    def columns(self) -> dict[str, Any]:
        return {name: np.array(self._padded(name)) for name in self.numbers}

    def _padded(self, name: str) -> "array[float]":
        """On steps after which it was no number, a value is unknown."""
        column = self.numbers[name]
        column.extend([math.nan] * (self._step - len(column)))
        return column


def _single_internals(agent: Agent) -> list[str]:
    found = {name: inspect.getattr_static(agent, name, None) for name in dir(agent)}
    return [name for name, each in found.items() if isinstance(each, Internal) and not each.sizes]


def record(condition: Condition, number: int, names: Sequence[str], frames: int) -> Recorded:
    """Properties are read only if `names` or the view asks, since reading one runs the user's code."""
    (subject,), remarks = condition.subjects(range(number, number + 1)), set[str]()
    with own_global_randomness(subject.agent_seed), condition.opened(subject) as (env, agent):
        task = Task(env)
        timeline, view = condition.timeline(task), view_of(task, remarks)
        wanted = view.internals if view else _single_internals(agent)
        onlooker: Any = _Onlooker(agent, view, [*names, *wanted], frames, timeline.steps or 0)
        log = Log(condition, task, timeline, range(number, number + 1))
        agent.begin(timeline.steps)
        loop = PlainLoop(task, onlooker, condition.steps, (), subject.env_seed, number)
        for change in timeline.protocol:
            loop.run(change.at, log.add, lambda: None)
            change.apply(task, agent)
        loop.run(math.inf, log.add, lambda: None)
        onlooker.take_frame()
        log.is_timed |= loop.is_timed
        tables = log.tables()
    steps, numbers = pd.DataFrame(tables["steps"]), onlooker.columns()
    edges = np.r_[0, np.cumsum(steps.get("duration", np.ones(len(steps))))]
    run = Recording(
        steps, edges[:-1], edges[1:], numbers, list(onlooker.frames.values()), edges[list(onlooker.frames)]
    )
    # On the run's own clock, time away lies between a step's end and the next one's start.
    clock = np.column_stack([steps["time"], steps["time"] + np.diff(edges)]).ravel()
    windows = {
        name: float(np.interp(start, clock, np.repeat(edges, 2)[1:-1]))
        for name, (start, _) in timeline.windows.items()
        if start < clock[-1] and len(timeline.windows) > 1
    }
    draws = condition.draws(range(number, number + 1))
    drawn = {f"{owner}.{name}": values for owner in draws for name, values in draws[owner].items()}
    return Recorded(run, view, pd.DataFrame(tables["subjects"] | drawn), windows, remarks | onlooker.remarks)
