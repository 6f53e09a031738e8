"""Each subject's choices, checked and packed for replay."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import gymnasium as gym
import numpy as np
import pandas as pd

from agents.base import Env
from motivcore import checks, records
from motivcore.checks import InputError
from motivlab.fitting import tables

Labels = int | Sequence[Any] | None  # how many, counted from 0, or what they are called

COLUMNS = ("subject", "state", "action", "reward", "next_state")
FEWEST_CHOICES = 10
_LARGEST_REWARD = 1e12

# States and actions count from 0, as in the kernels.
CHOICE = records.layout(
    [
        *((name, "f8") for name in ("reward", "duration")),
        *((name, "i4") for name in ("state", "action", "next_state")),
        *((name, "?") for name in ("terminated", "truncated")),
        ("events", "u1"),
    ]
)


@dataclass
class History:
    subject: Any
    choices: records.Records
    info: dict[str, Any]  # the table's other columns
    problem: str = ""  # why it can't be fitted
    remarks: list[str] = field(default_factory=list)

    def start(self, steps: int) -> "History":
        return History(
            self.subject, self.choices[:steps], {name: each[:steps] for name, each in self.info.items()}
        )


class Spaces(gym.Env[Any, Any]):
    """Stands in for an env that wasn't given. `states` and `actions` hold what the table calls them."""

    def __init__(self, states: Sequence[Any], actions: Sequence[Any]) -> None:
        self.states, self.actions = states, actions
        self.observation_space, self.action_space = (
            gym.spaces.Discrete(len(each), start=each.start if isinstance(each, range) else 0)
            for each in (states, actions)
        )


def spaces_of(env: Env) -> Spaces:
    found = env.observation_space, env.action_space
    spans = [
        range(each.start, each.start + each.n) for each in found if isinstance(each, gym.spaces.Discrete)
    ]
    if len(spans) < 2:
        raise InputError(f"Fitting choices needs Discrete observations and actions; the env has {found}")
    return Spaces(*spans)


def spaces_in(table: pd.DataFrame, states: Labels, actions: Labels) -> Spaces:
    """Take from the data what isn't stated. An action beyond a gap in the numbers is taken for a mistake."""
    if states is None:
        states = _distinct(pd.concat([table[name].drop_duplicates() for name in ("state", "next_state")]))
        if states and isinstance(states[0], int) and states[-1] - states[0] < 4 * len(states) + 64:
            states = range(states[0], states[-1] + 1)
    if actions is None:
        actions = _distinct(table["action"])
        if actions and isinstance(actions[0], int):
            seen = [each for each in actions if each >= 0] or [0]
            actions = range(
                seen[0], seen[0] + sum(each == seen[0] + place for place, each in enumerate(seen))
            )
    spaces = _listed("states", states), _listed("actions", actions)
    if len(spaces[1]) < 2 or not spaces[0]:
        raise InputError(f"With the actions {describe(spaces[1])} there is no choice; state env or actions")
    return Spaces(*spaces)


def _listed(name: str, labels: int | Sequence[Any]) -> Sequence[Any]:
    if isinstance(labels, range) and labels.step == 1:
        return labels
    if isinstance(labels, list | tuple | range):
        return list(dict.fromkeys(labels))
    return range(checks.integer(name, labels, 1, 2**24))


def _distinct(column: pd.Series) -> Sequence[Any]:
    values = pd.Series(column.dropna().unique())
    numbers = tables.numbers(values)
    whole = numbers[np.isfinite(numbers) & (numbers == numbers.round())]
    return sorted(set(map(int, whole))) if len(whole) else sorted(values, key=str)


def describe(labels: Sequence[Any]) -> str:
    if isinstance(labels, range) and labels:
        return f"{labels[0]} to {labels[-1]}"
    return ", ".join(map(repr, labels[:12])) + ", ..." * (len(labels) > 12)


def histories(table: pd.DataFrame, spaces: Spaces, *, is_inferred: bool) -> list[History]:
    choices, wrong = np.zeros(len(table), CHOICE), {}
    hint = ". If it is no mistake, state env or actions" * is_inferred
    for name, labels in (("state", spaces.states), ("action", spaces.actions), ("next_state", spaces.states)):
        column = tables.numbers(table[name]) if isinstance(labels[0], int) else table[name]
        choices[name] = pd.Index(labels).get_indexer(column)
        wrong[name] = (
            choices[name] < 0,
            f"is outside the space, {describe(labels)}{hint * (name == 'action')}",
        )
    choices["reward"] = tables.numbers(table["reward"])
    wrong["reward"] = (
        ~(abs(choices["reward"]) <= _LARGEST_REWARD),
        f"is no number within {_LARGEST_REWARD:g} of 0",
    )
    choices["duration"] = tables.numbers(table["duration"]) if "duration" in table else 1
    wrong["duration"] = ~(np.isfinite(choices["duration"]) & (choices["duration"] > 0)), "is not above 0"
    for name in {"terminated", "truncated"} & set(table.columns):
        values = tables.numbers(table[name])
        choices[name], wrong[name] = values == 1, ((values != 0) & (values != 1), "is neither true nor false")
    is_wrong = np.logical_or.reduce([rows for rows, _ in wrong.values()])
    others = {name: table[name].to_numpy() for name in table if name not in COLUMNS}
    order = [tables.numbers(table[name]) for name in ("episode", "step") if name in table and "step" in table]
    found, as_bytes = [], choices.view(f"V{CHOICE.itemsize}")  # which NumPy copies far faster than fields
    for subject, rows in tables.by_subject(table):
        is_block = rows[-1] - rows[0] + 1 == len(rows)
        where: Any = slice(rows[0], rows[-1] + 1) if is_block else rows
        info = {name: values[where] for name, values in others.items()}
        found.append(history := History(subject, as_bytes[where].view(CHOICE), info))
        if is_wrong[where].any():
            row = rows[is_wrong[where].argmax()]
            name, cause = next((name, cause) for name, (marks, cause) in wrong.items() if marks[row])
            history.problem = f"{tables.place(table, row)}: {name} {table[name].iloc[row]} {cause}"
        elif order and (backwards := _backwards([each[where] for each in order])).any():
            history.problem = (
                f"{tables.place(table, rows[backwards.argmax() + 1])}: the step column repeats or runs "
                "backwards. Sort the rows, or give each condition its own subjects"
            )
        elif len(rows) < FEWEST_CHOICES:
            history.problem = f"too few choices: {len(rows)}, and a fit needs {FEWEST_CHOICES}"
        elif jumps := _jumps(history.choices):
            history.remarks.append(f"{jumps:,} steps don't start where the one before ended")
    return found


def _backwards(order: Sequence[Any]) -> Any:
    """Steps may start again in a later episode."""
    return (np.diff(order[-1]) <= 0) & (np.diff(order[0]) <= 0)


def _jumps(choices: records.Records) -> int:
    goes_on = ~(choices["terminated"] | choices["truncated"])[:-1]
    return int((goes_on & (choices["next_state"][:-1] != choices["state"][1:])).sum())
