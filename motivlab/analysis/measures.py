"""What a task has declared about its measures, as it travels with a result's tables."""

import json
from collections.abc import Mapping
from typing import Any

import pandas as pd

from motivcore.tasks import Measure

_KEY = "measures"
_SIGNED = ("reward_rate", "total_reward", "reward", "score", "random_rate", "optimal_rate")
_BOOKKEEPING = (
    "subject",
    "start",
    "stop",
    "total_reward",
    "steps",
    "duration",
    "time_away",
    "random_rate",
    "optimal_rate",
)


def attach(table: pd.DataFrame, descriptions: Mapping[str, Mapping[str, Any]]) -> None:
    """Keep descriptions in `attrs`, which follow a subset of rows. As text, they cost nothing to copy."""
    table.attrs[_KEY] = json.dumps(descriptions)


def described(table: pd.DataFrame, name: str) -> Measure:
    """Return what is declared of a column. Unless it is signed, one with no negative value starts at 0."""
    measure = Measure(**json.loads(table.attrs.get(_KEY, "{}")).get(name, {}))
    if name in table and table[name].dtype == bool:
        return measure._replace(low=0, high=1)
    if name in table and measure.low is None and not (measure.signed or name in _SIGNED):
        return measure._replace(low=None if (table[name] < 0).any() else 0)
    return measure


def is_share(table: pd.DataFrame, name: str) -> bool:
    """Whether a summary's column is the share of subjects for which something holds."""
    return name in table.attrs.get("shares", "").splitlines()


def headline(rows: pd.DataFrame, task: Mapping[str, Any], varied: list[str]) -> list[str]:
    """Return the measures that tables show by default: all of them, if the task names none."""
    names = task["headline"] or [
        name
        for name in rows.select_dtypes(["number", "bool"])
        if name not in (*_BOOKKEEPING, *varied) and not name.startswith(("agent.", "env."))
    ]
    wanted = dict.fromkeys(["reward_rate", "score", *names, *task["agent_headline"]])
    return [name for name in wanted if name in rows and rows[name].notna().any()]
