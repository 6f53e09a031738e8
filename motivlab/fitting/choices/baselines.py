"""Predictors of choices that hold no theory, against which a fitted agent is judged.

Each is blended into the agent's own predictions. If the agent were the true model, no blend could beat it
by log(k) in more than one of k subjects (Ville's inequality).
"""

import math
from typing import Any

import numpy as np

from motivcore import records
from motivlab.fitting.optimiser import Floats

_BLENDS = (0.03, 0.1, 0.3, 0.7, 0.97)
_RARE = 100
_SMALL_GAIN = 0.01  # in log-likelihood a choice; real subjects always differ a little from any model


def diagnose(choices: records.Records, n_actions: int, probabilities: Floats) -> list[str]:
    """`probabilities` are those that the fitted agent gave to the choices."""
    state, action = choices["state"].astype(np.int64), choices["action"].astype(np.int64)
    before, even = last_visits(state), 1 / n_actions
    repeating = np.where(before < 0, even, action[before] == action)
    last_sign = np.where(before < 0, 0, np.sign(choices["reward"][before])).astype(int)
    situation = (state * (n_actions + 1) + np.where(before < 0, n_actions, action[before])) * 3 + last_sign
    rivals = {
        "random choices": np.full(len(state), even),
        "repeating the last choice in each state": repeating,
        "each state's past choices": _counting(state, action, n_actions),
        "what followed the same choice and outcome before": _counting(situation, action, n_actions),
    }
    gains = {
        name: max(np.log1p(blend * (rival / probabilities - 1)).sum() for blend in _BLENDS)
        for name, rival in rivals.items()
    }
    name = max(gains, key=gains.__getitem__)
    if gains[name] < max(math.log(_RARE * len(rivals) * len(_BLENDS)), _SMALL_GAIN * len(state)):
        return []
    return [f"allowing for {name} raises the log-likelihood by {gains[name]:,.0f}"]


def last_visits(state: Any) -> Any:
    """Return the step at which each step's state was last visited, or -1."""
    order, before = np.argsort(state, kind="stable"), np.full(len(state), -1)
    same = np.diff(state[order]) == 0
    before[order[1:][same]] = order[:-1][same]
    return before


def _counting(context: Any, action: Any, n_actions: int) -> Any:
    return (_times_before(context * n_actions + action) + 1 / n_actions) / (_times_before(context) + 1)


def _times_before(keys: Any) -> Any:
    order, counts = np.argsort(keys, kind="stable"), np.empty(len(keys))
    counts[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return counts
