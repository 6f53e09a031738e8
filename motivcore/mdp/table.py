"""A transition table as arrays, and its translation from and to FrozenLake's `P`."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from motivcore import checks
from motivcore.checks import InputError

TOLERANCE = 1e-6  # of a row's sum

Outcome = tuple[float, int, float, bool]  # probability, next state, reward, terminated
GymTable = dict[int, dict[int, list[Outcome]]]
Mask = NDArray[np.bool_]

_COLUMNS = ("row", "probability", "next_state", "reward", "terminated")


@dataclass(frozen=True, eq=False)
class Table:
    """Each array has an entry for each possible outcome. A row is the outcomes of one state and action."""

    n_states: int
    n_actions: int
    row: NDArray[np.intp]  # state * n_actions + action
    probability: NDArray[np.float64]
    next_state: NDArray[np.intp]
    reward: NDArray[np.float64]
    terminated: Mask
    events: Mapping[str, Mask] = field(default_factory=dict)

    @classmethod
    def from_rows(cls, n_states: int, n_actions: int, rows: Mapping[tuple[int, int], list[Outcome]]) -> Self:
        """Return a table of these rows alone, which `checked_row` has passed."""
        flat = [(state * n_actions + action, *each) for (state, action), row in rows.items() for each in row]
        row, probability, after, reward, terminated = np.array(flat, float).reshape(-1, 5).T
        return cls(
            n_states, n_actions, row.astype(int), probability, after.astype(int), reward, terminated > 0
        )

    @cached_property
    def state(self) -> NDArray[np.intp]:
        return self.row // self.n_actions

    @cached_property
    def first(self) -> NDArray[np.intp]:
        """Where each row starts, and then where the last ends."""
        return np.bincount(self.row + 1, minlength=self.n_states * self.n_actions + 1).cumsum()

    @cached_property
    def expected_reward(self) -> NDArray[np.float64]:
        return self.by_row(self.probability * self.reward)

    def by_row(self, values: NDArray[Any]) -> NDArray[np.float64]:
        """Add up a value of each outcome, for each state and action."""
        sums: Any = np.bincount(self.row, values, self.n_states * self.n_actions)
        return np.reshape(sums, (self.n_states, self.n_actions))

    def places(self, state: int, action: int) -> slice:
        row = state * self.n_actions + action
        return slice(self.first[row], self.first[row + 1])

    def outcomes(self, state: int, action: int) -> list[Outcome]:
        """Return `P[state][action]`. Outcomes that differ only in their events are one there."""
        merged: dict[tuple[int, float, bool], float] = {}
        places = self.places(state, action)
        for probability, *rest in zip(*(getattr(self, name)[places].tolist() for name in _COLUMNS[1:])):
            merged[*rest] = merged.get((rest[0], rest[1], rest[2]), 0.0) + probability
        return [(probability, *rest) for rest, probability in merged.items()]

    def as_dict(self) -> GymTable:
        actions = range(self.n_actions)
        return {
            state: {each: self.outcomes(state, each) for each in actions} for state in range(self.n_states)
        }

    def replaced(self, rows: "Table") -> "Table":
        """Return this table with each row that the other has taken from the other."""
        kept = np.append(~np.isin(self.row, rows.row), rows.probability > 0)
        order = np.flatnonzero(kept)[np.argsort(np.append(self.row, rows.row)[kept], kind="stable")]
        columns = {name: np.append(getattr(self, name), getattr(rows, name))[order] for name in _COLUMNS}
        events = {
            name: np.append(self.happens(name), rows.happens(name))[order]
            for name in {**self.events, **rows.events}
        }
        return Table(self.n_states, self.n_actions, **columns, events=events)

    def happens(self, event: str) -> Mask:
        return self.events[event] if event in self.events else np.zeros(len(self.row), bool)

    def __deepcopy__(self, memo: object) -> Self:
        return self  # it never changes


def staying(n_states: int, n_actions: int) -> Table:
    """Return the table in which every action stays in place for nothing."""
    row = np.arange(n_states * n_actions)
    return Table(n_states, n_actions, row, np.ones(len(row)), row // n_actions, np.zeros(len(row)), row < 0)


def row_of(P: Any, state: int, action: int) -> list[Any]:
    try:
        return list(P[state][action])
    except (LookupError, TypeError):
        raise InputError(
            f"P[{state}][{action}] must be a list of (probability, next state, reward, terminated); P needs "
            "one for every state and action"
        ) from None


def checked_row(
    P: Any, state: int, action: int, states: range, reward: Callable[[str, Any], float] = checks.number
) -> list[Outcome]:
    """Return the outcomes of `P[state][action]` that can happen, with states counted from 0."""
    name, outcomes = f"P[{state}][{action}]", []
    for each in row_of(P, state, action):
        if not isinstance(each, tuple | list | np.ndarray) or len(each) != 4 or each[3] not in (True, False):
            raise InputError(f"{name} must list (probability, next state, reward, terminated); got {each!r}")
        probability = checks.number(f"A probability in {name}", each[0], 0, 1 + TOLERANCE)
        after = checks.integer(f"A next state in {name}", each[1], states[0], states[-1]) - states[0]
        outcomes.append((probability, after, reward(f"A reward in {name}", each[2]), bool(each[3])))
    if abs((total := math.fsum(each[0] for each in outcomes)) - 1) > TOLERANCE:
        raise InputError(f"The probabilities in {name} sum to {total:.8g}, and must sum to 1")
    return [each for each in outcomes if each[0]]
