"""From the log of steps to a result's tables."""

from collections.abc import Mapping
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from motivcore import records
from motivcore.checks import InputError
from motivcore.tasks import Columns, Task, per
from motivlab.analysis.columns import COUNT, stack
from motivlab.experiments.draws import Numbers
from motivlab.experiments.engine.condition import Condition
from motivlab.experiments.engine.loops.tally import Chunk, Tally
from motivlab.experiments.engine.timeline import Timeline


class Log:
    """Takes the steps of some subjects, a chunk at a time."""

    def __init__(self, condition: Condition, task: Task, timeline: Timeline, numbers: Numbers) -> None:
        self._condition, self._task, self._timeline, self._numbers = (
            condition,
            task,
            timeline,
            np.array(numbers),
        )
        self.is_timed = timeline.is_timed  # the plain loop may find that out later
        edges = [edge for bounds in timeline.windows.values() for edge in bounds]
        self._by_clock = Tally(len(numbers), edges, by_step=False)
        self._curve = None
        if condition.curve:
            self._curve = Tally(len(numbers), timeline.curve_edges, by_step=bool(timeline.steps))
        self._flags: dict[str, None] = {}
        self._kept: list[Chunk] = []

    def add(self, chunk: Chunk) -> None:
        self._flags |= dict.fromkeys(chunk.flag_names)
        self._by_clock.add(chunk)
        if self._curve:
            self._curve.add(chunk)
        if self._condition.record:
            copies = {name: getattr(chunk, name).copy() for name in ("flags", "numbers", "internals")}
            self._kept.append(chunk._replace(entries=records.join([chunk.entries]), **copies))

    def tables(self) -> dict[str, Columns]:
        whole = self._rows(self._by_clock, {}, np.array([(0, np.inf)]), None)
        tables, ends = {"subjects": whole}, None if self._task.time_away else whole.get("duration")
        if windows := self._timeline.windows:
            bounds = np.array(list(windows.values()), float)
            names = {"window": np.array(list(windows), object), "start": bounds[:, 0], "stop": bounds[:, 1]}
            tables["windows"] = self._rows(self._by_clock, names, bounds, ends)
        if self._curve:
            edges = self._timeline.curve_edges
            names, bounds = {"start": edges[:-1], "stop": edges[1:]}, np.column_stack([edges[:-1], edges[1:]])
            tables["curve"] = self._rows(self._curve, names, bounds, None if self._curve.by_step else ends)
        if self._condition.record:
            tables["steps"] = self._steps()
        return tables

    def _rows(self, tally: Tally, names: Mapping[str, NDArray[Any]], bounds: Any, ends: Any) -> Columns:
        """Measure each stretch. Given when each subject's run `ends`, the stretches are in seconds."""
        totals = tally.between(bounds, with_latencies=self._task.chooses_latencies)
        if ends is not None:  # steps straddle the edges, so their summed durations are not the width
            totals["duration"] = (np.clip(ends[:, None], *bounds.T) - bounds[:, 0]).ravel()
        labels = {
            "subject": np.repeat(self._numbers, len(bounds)),
            **{name: np.tile(values, len(self._numbers)) for name, values in names.items()},
            "reward_rate": per(totals["reward"], totals["duration"]),
        }
        sums = {"total_reward": totals["reward"], "steps": totals["steps"]}
        sums |= {"duration": totals["duration"]} if self.is_timed else {}
        sums |= {"time_away": totals[self._task.time_away]} if self._task.time_away else {}
        own = self._measures(totals, [*labels, *sums])
        measured = self._task.flags if self._task.measures else ()
        counts = {name: totals[name].astype(COUNT) for name in self._flags if name not in (*measured, *own)}
        return labels | own | counts | sums

    def _measures(self, totals: Any, taken: list[str]) -> Columns:
        if self._task.measures is None:
            return {}
        found, shape = self._task.measures(totals), totals["steps"].shape
        if not hasattr(found, "items"):
            raise InputError(f"measures must return a dict of columns; got {type(found).__name__}")
        for name, values in found.items():
            if name in taken:
                raise InputError(f"measures gives a column {name!r}, which results have already; rename it")
            if np.shape(values) != shape:
                raise InputError(
                    f"measures must work element by element: its totals have the shape {shape}, and its "
                    f"{name!r} has the shape {np.shape(values)}"
                )
        return {name: np.asarray(values) for name, values in found.items()}

    def _steps(self) -> Columns:
        env, chooses = self._task.env, self._task.chooses_latencies
        has_states = isinstance(env.observation_space, gym.spaces.Discrete)
        wanted = {
            "episode": True,
            "step": True,
            "time": True,
            "state": has_states,
            "action": chooses or isinstance(env.action_space, gym.spaces.Discrete),
            "latency": chooses,
            "reward": True,
            "duration": self.is_timed,
            "next_state": has_states,
            "terminated": True,
            "truncated": True,
        }
        kept, self._kept = self._kept, []
        table = stack(
            [
                {"subject": each.entries["who"]}
                | {name: each.entries[name] for name, is_wanted in wanted.items() if is_wanted}
                | dict(zip(each.flag_names, each.flags.T))
                | dict(zip(each.number_names, each.numbers.T))
                for each in kept
            ],
            absent_flags=True,
        )
        order = np.argsort(table["subject"], kind="stable")
        table = {name: values[order] for name, values in table.items()}
        table["subject"] = self._numbers[table["subject"]]
        values = iter(np.concatenate([each.internals for each in kept])[order].T)
        for name, shape in self._condition.internals.items():
            name = f"agent_{name}" if name in table else name
            table |= {name + "".join(f"_{i}" for i in index): next(values) for index in np.ndindex(shape)}
        return table
