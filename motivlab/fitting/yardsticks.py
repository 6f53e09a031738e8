"""Predictors of choices that hold no theory, against which a fitted agent is judged.

Each predicts an action from how often it followed the same context so far. If the agent were the true
model, none could beat it by log(k) more than once in k subjects (Ville's inequality).
"""

import math
from typing import Any

import numpy as np
from scipy.special import gammaln

from motivcore import records

_CONTEXTS = 3
MARGIN = math.log(100 * _CONTEXTS)


def best_counting(choices: records.Records, n_actions: int) -> float:
    """Return the best log-likelihood of counting by state, by the last choice there, or by its reward too."""
    state, action = choices["state"].astype(np.int64), choices["action"].astype(np.int64)
    before = last_visits(state)
    last_action = np.where(before < 0, n_actions, action[before])
    last_sign = np.where(before < 0, 0, np.sign(choices["reward"][before])).astype(int)
    habit = state * (n_actions + 1) + last_action
    return max(_counting(context, action, n_actions) for context in (state, habit, habit * 3 + last_sign))


def last_visits(state: Any) -> Any:
    """Return the step at which each step's state was last visited, or -1."""
    order, before = np.argsort(state, kind="stable"), np.full(len(state), -1)
    same = np.diff(state[order]) == 0
    before[order[1:][same]] = order[:-1][same]
    return before


def _counting(context: Any, action: Any, n_actions: int) -> float:
    """Multiply out the predictions (count + 1 / n_actions) / (total + 1), whose order doesn't matter."""
    prior = 1 / n_actions
    totals = np.unique(context, return_counts=True)[1]
    counts = np.unique(context * n_actions + action, return_counts=True)[1]
    return float((gammaln(counts + prior) - gammaln(prior)).sum() - gammaln(totals + 1).sum())
