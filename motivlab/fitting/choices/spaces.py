"""The states and actions of a table. Both are labels: their spelling and their numbers mean nothing."""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import coo_array, csgraph

from agents.base import Env
from motivcore import checks
from motivcore.checks import InputError
from motivlab.fitting import tables
from motivlab.readers.missed import is_spelt_like_a_miss, is_unpaid

Labels = int | Sequence[Any] | None  # how many, or what they are called

_STRAY = 0.05  # of an even share of the choices


class Spaces(gym.Env[Any, Any]):
    """What the table calls each state and action. It stands in for an env that wasn't given."""

    is_stand_in = True  # the table's columns take the place of `info`, and the fit checks those

    def __init__(self, states: Sequence[Any], actions: Sequence[Any]) -> None:
        self.states, self.actions = states, actions
        self.observation_space = gym.spaces.Discrete(len(states))
        self.action_space = gym.spaces.Discrete(len(actions))


def as_labels(given: Any) -> Labels:
    """Take an array, such as `table["action"].unique()`, as a list."""
    labels: Labels = given.tolist() if hasattr(given, "tolist") else given
    return labels


def spaces_of(env: Env, states: Labels = None, actions: Labels = None) -> Spaces:
    """The table uses the env's own numbers, unless `states` or `actions` list its labels in their order."""
    found = []
    for name, space, stated in (
        ("states", env.observation_space, states),
        ("actions", env.action_space, actions),
    ):
        if not isinstance(space, gym.spaces.Discrete):
            raise InputError(f"Fitting choices needs Discrete observations and actions; the env has {space}")
        own = range(space.start, space.start + space.n)
        labels = own if stated is None or stated == len(own) else _listed(name, stated)
        if len(labels) != len(own):
            raise InputError(f"The env has {len(own)} {name}, but {name} names {len(labels)}")
        found.append(labels)
    return Spaces(*found)


def spaces_in(table: pd.DataFrame, states: Labels, actions: Labels) -> Spaces:
    """Take from the table what isn't stated."""
    visited = pd.concat([table[name].drop_duplicates() for name in ("state", "next_state")])
    spaces = _labels("states", states, visited), _labels("actions", actions, table["action"])
    if len(spaces[1]) < 2 or not spaces[0]:
        raise InputError(
            f"With the actions {describe(spaces[1])} there is no choice; list all that were on offer in "
            "actions (--actions)"
        )
    return Spaces(*spaces)


def places(column: pd.Series, labels: Sequence[Any]) -> NDArray[np.intp]:
    """Return the place of each value among the labels, or -1. The number 1 and the text "1" are one label."""
    codes, values = pd.factorize(column)
    if isinstance(labels, range):
        found = pd.Index(labels).get_indexer(tables.numbers(pd.Series(values, name=column.name)))
    else:
        place_of = {_label(each): place for place, each in enumerate(labels)}
        found = [place_of.get(_label(each), -1) for each in values]
    by_row: NDArray[np.intp] = np.append(found, -1).astype(np.intp)[codes]
    return by_row


def describe(labels: Sequence[Any]) -> str:
    if isinstance(labels, range) and len(labels) > 2:
        return f"{labels[0]} to {labels[-1]}"
    return ", ".join(map(repr, labels[:12])) + ", ..." * (len(labels) > 12)


def refuse_doubtful_actions(table: pd.DataFrame, spaces: Spaces, within: Sequence[str]) -> None:
    """A label that is no real action would become one more option for everyone, and bias every fit."""
    action, rewards, labels = (
        places(table["action"], spaces.actions),
        tables.numbers(table["reward"]),
        spaces.actions,
    )
    even_share, is_paid_bandit = len(table) / len(labels), len(spaces.states) == 1 and (rewards > 0).any()
    for place, rows in sorted(tables.groups(action), key=lambda group: len(group[1])):
        own = rewards[rows]
        signs = {
            "is spelt like a missed trial, but its rewards aren't a miss's": is_spelt_like_a_miss(
                labels[place]
            ),
            "is rare and never paid": len(labels) > 2
            and len(rows) < even_share
            and (is_unpaid(own) or (is_paid_bandit and not (own > 0).any())),
            "is very rare": len(labels) > 2 and len(rows) < _STRAY * even_share,
        }
        if sign := next((sign for sign, holds in signs.items() if holds), None):
            raise InputError(
                f"The action {labels[place]!r} {sign} ({len(rows):,} of {len(table):,} trials, first at "
                f"{tables.place(table, rows[0])}). If it marks a missed trial, say "
                f"missed=[{labels[place]!r}] (--missed). If it is a real choice, state the env or "
                f"actions={len(labels)} (--in or --actions)"
            )
    for name in within:
        if len(sets := _separate_sets(pd.factorize(table[name], use_na_sentinel=False)[0], action)) > 1:
            first, second = (describe([labels[place] for place in each]) for each in sets[:2])
            raise InputError(
                f"No {name} has both the actions {first} and the actions {second}, so they seem not to have "
                f"been on offer together. Give the options the same labels in every {name}, or, if all "
                f"were on offer, state actions={len(labels)} (--actions)"
            )


def _separate_sets(context: NDArray[np.intp], action: NDArray[np.intp]) -> list[NDArray[np.intp]]:
    """Return the sets of two actions or more that never share a context with another set."""
    chosen = coo_array((np.ones(len(action), bool), (context, action))).tocsr()
    sets = csgraph.connected_components(chosen.T @ chosen)[1]
    return [members for _, members in tables.groups(sets) if len(members) > 1]


def _labels(name: str, stated: Labels, column: pd.Series) -> Sequence[Any]:
    if isinstance(stated, list | tuple | range):
        return _listed(name, stated)
    seen = sorted(set(map(_label, column.dropna().unique())), key=lambda each: (isinstance(each, str), each))
    is_whole = bool(seen) and all(isinstance(each, int) for each in seen)
    if stated is None:
        return range(seen[0], seen[-1] + 1) if is_whole and seen[-1] - seen[0] + 1 == len(seen) else seen
    numbered = _listed(name, stated)
    if len(seen) > len(numbered):
        raise InputError(
            f"{name}={len(numbered)}, but the table has {len(seen)}: {describe(seen)}. List the real ones"
            + ", or name the code of a missed trial in missed (--missed)" * (name == "actions")
        )
    if is_whole and seen[0] in numbered and seen[-1] in numbered:
        return numbered
    return [*seen, *(f"unseen {each + 1}" for each in range(len(numbered) - len(seen)))]


def _listed(name: str, labels: int | Sequence[Any]) -> Sequence[Any]:
    if isinstance(labels, range):
        return labels
    if isinstance(labels, list | tuple):
        return list(dict.fromkeys(map(_label, labels)))
    return range(checks.integer(name, labels, 1, 2**24))


def _label(value: Any) -> Any:
    try:
        number = float(value)
    except (TypeError, ValueError):
        return str(value)
    return int(number) if number.is_integer() else number
