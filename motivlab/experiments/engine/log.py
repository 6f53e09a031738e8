"""Both loops write the same log of steps. This turns it into totals and, on request, a table."""

from collections.abc import Mapping
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from agents.base import Env
from motivcore import records
from motivcore.env import Columns, KernelEnv, per
from motivcore.jit import kernel
from motivcore.records import MAX_EVENTS
from motivlab.experiments.engine.condition import Condition, Life

ENTRY = records.layout(
    [
        *((name, "f8") for name in ("time", "latency", "reward", "duration", "level")),
        *((name, "i8") for name in ("step", "episode")),
        *((name, "i4") for name in ("who", "state", "action", "next_state")),
        *((name, "?") for name in ("terminated", "truncated")),
        ("events", "u1"),
    ]
)
_TOTAL = records.layout(
    [
        ("steps", "i8"),
        ("duration", "f8"),
        ("reward", "f8"),
        ("peak", "f8"),
        ("counts", "i8", (MAX_EVENTS,)),
        ("latencies", "f8", (MAX_EVENTS,)),
    ]
)


@kernel
def _add(entries: Any, totals: Any, edges: Any, places: Any, by_step: bool, n_events: int) -> None:
    """Add each step to the bin in which it began. `places` holds each subject's current bin."""
    for entry in entries:
        position = entry.step if by_step else entry.time
        while position >= edges[places[entry.who] + 1]:
            places[entry.who] += 1
        total = totals[entry.who, places[entry.who]]
        total.steps += 1
        total.duration += entry.duration
        total.reward += entry.reward
        total.peak = max(total.peak, entry.level)
        for bit in range(n_events):
            happened = entry.events >> bit & 1
            total.counts[bit] += happened
            total.latencies[bit] += happened * entry.latency


class _Tally:
    """Totals for each subject between consecutive edges."""

    def __init__(self, count: int, edges: Any, by_step: bool, events: tuple[str, ...]) -> None:
        self._edges = np.unique([0.0, *edges, np.inf])
        self._totals = np.zeros((count, len(self._edges) - 1), _TOTAL)
        self._state = self._totals, self._edges, np.zeros(count, np.intp), by_step, len(events)
        self._add = _add.bind(np.zeros(0, ENTRY), *self._state)
        self._events = events

    def add(self, entries: records.Records) -> None:
        self._add(entries, *self._state)

    def between(self, bounds: Any) -> Columns:
        """Return totals of shape (subjects, stretches) for a list of (start, stop)."""
        # reduceat sums between each index and the next, so every other result is a stretch.
        cuts = np.searchsorted(self._edges, bounds).ravel()
        totals = np.concatenate([self._totals, np.zeros((len(self._totals), 1), _TOTAL)], axis=1)
        sums = {
            name: (np.maximum if name == "peak" else np.add).reduceat(totals[name], cuts, axis=1)[:, ::2]
            for name in _TOTAL.names or ()
        }
        counts, latencies = sums.pop("counts"), sums.pop("latencies")
        for bit, event in enumerate(self._events):
            sums[event], sums[f"{event}_latency"] = counts[..., bit], latencies[..., bit]
        return sums


class Log:
    """Takes the steps of some consecutive subjects, a piece at a time, in each subject's order."""

    def __init__(self, condition: Condition, env: Env, life: Life, numbers: range) -> None:
        self._condition, self._env, self._life, self._numbers = condition, env, life, numbers
        self._inner = env.unwrapped if isinstance(env.unwrapped, KernelEnv) else None
        self._events = self._inner.events if self._inner else ()
        edges = [edge for bounds in life.windows.values() for edge in bounds]
        self._by_clock = _Tally(len(numbers), edges, False, self._events)
        self._curve = None
        if condition.curve:
            self._curve = _Tally(len(numbers), life.curve_edges, bool(life.steps), self._events)
        self._kept: list[tuple[records.Records, NDArray[np.float64]]] = []

    def add(self, entries: records.Records, internals: NDArray[np.float64]) -> None:
        self._by_clock.add(entries)
        if self._curve:
            self._curve.add(entries)
        if self._condition.record:
            self._kept.append((records.join([entries]), internals.copy()))

    def tables(self) -> dict[str, Columns]:
        tables = {"subjects": self._rows(self._by_clock, {}, [(0, np.inf)])}
        if windows := self._life.windows:
            bounds = np.array(list(windows.values()), float)
            names = {"window": np.array(list(windows), object), "start": bounds[:, 0], "stop": bounds[:, 1]}
            tables["windows"] = self._rows(self._by_clock, names, bounds)
        if self._curve:
            edges = self._life.curve_edges
            names = {"start": edges[:-1], "stop": edges[1:]}
            tables["curve"] = self._rows(self._curve, names, np.column_stack([edges[:-1], edges[1:]]))
        if self._condition.record:
            tables["steps"] = self._steps()
        return tables

    def _rows(self, tally: _Tally, names: Mapping[str, NDArray[Any]], bounds: Any) -> Columns:
        totals = {name: values.ravel() for name, values in tally.between(bounds).items()}
        duration = totals["duration"]
        return {
            "subject": np.repeat(np.array(self._numbers), len(bounds)),
            **{name: np.tile(values, len(self._numbers)) for name, values in names.items()},
            "reward_rate": per(totals["reward"], duration),
            **(self._inner.measures(totals) if self._inner else {}),
            "total_reward": totals["reward"],
            "steps": totals["steps"],
            **({"duration": duration} if self._is_timed else {}),
        }

    @property
    def _is_timed(self) -> bool:
        return self._inner is not None and self._inner.life_steps is None

    def _steps(self) -> Columns:
        def column(name: str) -> NDArray[Any]:
            return np.concatenate([entries[name] for entries, _ in self._kept])

        who = column("who")
        order = np.argsort(who, kind="stable")
        has_actions = self._inner is not None or isinstance(self._env.action_space, gym.spaces.Discrete)
        wanted = {
            "episode": True,
            "step": True,
            "time": True,
            "state": self._condition.is_discrete,
            "action": has_actions,
            "latency": self._is_timed,
            "reward": True,
            "duration": self._is_timed,
            "next_state": self._condition.is_discrete,
            "terminated": True,
            "truncated": True,
        }
        table = {"subject": who[order] + np.int64(self._numbers.start)}
        table |= {name: column(name)[order] for name, is_wanted in wanted.items() if is_wanted}
        bits = column("events")[order]
        table |= {event: (bits >> bit & 1).astype(bool) for bit, event in enumerate(self._events)}
        values = iter(np.concatenate([internals for _, internals in self._kept])[order].T)
        for name, shape in self._condition.internals.items():
            name = f"agent_{name}" if name in table else name
            table |= {name + "".join(f"_{i}" for i in index): next(values) for index in np.ndindex(shape)}
        return table
