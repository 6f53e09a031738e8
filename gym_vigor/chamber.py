"""A chamber's parameters, checked and frozen, and the layout of its states."""

import dataclasses
import functools
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from gym_vigor import schedules
from gym_vigor.schedules import Schedule
from motivcore import checks
from motivcore.jit import rule

PRESS, POKE, OTHER, PRESS2 = range(4)
ACTIONS = ("press", "poke", "other", "press2")
LEVER_ACTIONS = (PRESS, PRESS2)
LARGEST = 1e6  # of any utility, cost or time

Table = tuple[tuple[float, ...], ...]  # by action and previous action

_SHORTHANDS = {
    "unit_costs": ("press_cost", "poke_cost", "other_cost"),
    "vigor_costs": ("repeat_vigor_cost", "switch_vigor_cost", "changeover_vigor_cost"),
}


def state_of(previous: Any, pellet: Any) -> Any:
    """Number the discrete part of a state: the previous action, and whether a pellet waits."""
    return 2 * previous + pellet


state_rule = rule(state_of)
START = state_of(POKE, 0)


@functools.cache
def blank_observations(n_levers: int) -> NDArray[np.float32]:
    """Return each discrete state's observation, with zeros in its last places for the levers' memories."""
    n_actions = n_levers + 2
    rows = np.zeros((2 * n_actions, n_actions + 1 + n_levers), np.float32)
    for previous, pellet in np.ndindex(n_actions, 2):
        rows[state_of(previous, pellet), [previous, n_actions]] = 1, pellet
    rows.flags.writeable = False
    return rows


@dataclass(frozen=True)
class Chamber:
    """All that the best behaviour depends on. The defaults are this project's, not the paper's."""

    schedule: Any = "RR10"  # kept as a tuple with one `Schedule` for each lever
    food_utility: float = 100.0
    other_utility: float = 0.6
    press_cost: float = 0.1
    poke_cost: float = 0.5
    other_cost: float = 0.0
    repeat_vigor_cost: float = 0.2
    switch_vigor_cost: float = 1.0
    changeover_vigor_cost: float = 3.0
    unit_costs: Any = None  # a `Table` in place of the three costs above
    vigor_costs: Any = None  # likewise
    eating_time: float = 6.0
    min_latency: float = 0.05
    max_latency: float = 60.0

    def __post_init__(self) -> None:
        own = vars(self)
        own["schedule"] = schedules.parse(self.schedule)
        for name in ("food_utility", "other_utility"):
            own[name] = checks.number(name, own[name], -LARGEST, LARGEST)
        for name in ("eating_time", *_SHORTHANDS["unit_costs"], *_SHORTHANDS["vigor_costs"]):
            own[name] = checks.number(name, own[name], 0, LARGEST)
        own["min_latency"] = checks.number("min_latency", self.min_latency, 1 / LARGEST)
        own["max_latency"] = checks.number(
            "max_latency", self.max_latency, high=LARGEST, above=self.min_latency
        )
        for name, shorthands in _SHORTHANDS.items():
            if own[name] is not None:
                own[name] = self._table(name, own[name])
                if given := [each for each in shorthands if own[each] != getattr(Chamber, each)]:
                    raise checks.InputError(f"Give either {name} or {given[0]}: the table sets every cost")

    def _table(self, name: str, given: Any) -> Table:
        size, cells = self.n_actions, np.asarray(given, object)
        if cells.shape != (size, size):
            raise checks.InputError(
                f"{name} must be a {size} by {size} table, by action and previous action "
                f"({', '.join(ACTIONS[:size])}); got {given!r}"
            )
        return tuple(
            tuple(checks.number(f"Each of {name}", each, 0, LARGEST) for each in row) for row in cells
        )

    def changed(self, **changes: Any) -> Self:
        return dataclasses.replace(self, **changes)

    @property
    def levers(self) -> tuple[Schedule, ...]:
        return tuple(self.schedule)

    @property
    def n_actions(self) -> int:
        return len(self.schedule) + 2

    @property
    def label(self) -> str:
        return "/".join(map(str, self.schedule))

    def unit_cost_table(self) -> NDArray[np.float64]:
        """Return Cu by action and previous action."""
        by_action = self.press_cost, self.poke_cost, self.other_cost, self.press_cost
        return np.array(self.unit_costs or [[cost] * self.n_actions for cost in by_action[: self.n_actions]])

    def vigor_cost_table(self) -> NDArray[np.float64]:
        """Return Cv by action and previous action."""
        if self.vigor_costs:
            return np.array(self.vigor_costs)
        table = np.where(np.eye(len(ACTIONS)), self.repeat_vigor_cost, self.switch_vigor_cost)
        table[PRESS, PRESS2] = table[PRESS2, PRESS] = self.changeover_vigor_cost
        return table[: self.n_actions, : self.n_actions].copy()
