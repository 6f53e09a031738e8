"""Optimal values and policies of a known table, by policy iteration."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from motivcore.mdp.table import Mask, Table

# A horizon of ten million steps: the best policy at this discount has the best long-run rate.
LONG_RUN = 1 - 1e-7
ROUNDING = 1e-13  # values that differ by less than this share of the largest are equal
_DENSE_STATES = 150  # up to here, a dense matrix is the faster

Floats = NDArray[np.float64]
Policy = NDArray[np.intp]


def optimal_q(
    table: Table, discount: float, starts: Floats | None = None, guess: Policy | None = None
) -> Floats:
    """Return the optimal action values. Given `starts`, an episode's end leads to a state drawn from them."""
    states, tried = np.arange(table.n_states), set()
    policy = table.expected_reward.argmax(axis=1) if guess is None else guess
    # One more state stands for the end of an episode.
    after = np.where(table.terminated, table.n_states, table.next_state)
    probability = table.probability / table.by_row(table.probability).ravel()[table.row]
    restart = np.zeros(table.n_states) if starts is None else starts / starts.sum()
    while True:
        tried.add(policy.tobytes())
        taken, first = follows(table, policy), np.flatnonzero(restart)
        values = _solve(
            np.append(table.state[taken], np.full(len(first), table.n_states)),
            np.append(after[taken], first),
            np.append(discount * probability[taken], restart[first]),
            np.append(table.expected_reward[states, policy], 0),
        )
        q: Floats = table.expected_reward + discount * table.by_row(probability * values[after])
        is_better = q.max(axis=1) > q[states, policy] + ROUNDING * np.abs(q).max()
        policy = np.where(is_better, q.argmax(axis=1), policy)
        if policy.tobytes() in tried:  # unchanged, or going round among policies that only rounding parts
            return q


def best_rate_policy(table: Table, starts: Floats) -> Policy:
    """Return the policy with the best long-run reward a step, over episode after episode."""
    policy: Policy = optimal_q(table, LONG_RUN, starts).argmax(axis=1)
    return policy


def follows(table: Table, policy: Policy) -> Mask:
    """Mark the outcomes of the actions that a policy takes."""
    taken: Mask = table.row % table.n_actions == policy[table.state]
    return taken


def reachable(table: Table, start: int, allowed: Mask) -> Mask:
    """Mark the states to which the `allowed` outcomes can lead from `start`."""
    successors: dict[int, list[int]] = {}
    for state, after in zip(table.state[allowed].tolist(), table.next_state[allowed].tolist()):
        successors.setdefault(state, []).append(after)
    reached, waiting = np.zeros(table.n_states, bool), [start]
    while waiting:
        reached[state := waiting.pop()] = True
        waiting += successors.pop(state, ())
    return reached


def _solve(state: Any, after: Any, weight: Floats, reward: Floats) -> Any:
    """Solve Bellman's equation for one policy: V(state) = reward(state) + the sum of weight * V(after)."""
    size = len(reward)
    if size <= _DENSE_STATES:
        chain = np.bincount(state * size + after, weight, size * size).reshape(size, size)
        return np.linalg.solve(np.eye(size) - chain, reward)
    from scipy import sparse
    from scipy.sparse.linalg import spsolve

    return spsolve(
        sparse.eye_array(size, format="csr") - sparse.csr_array((weight, (state, after)), (size, size)),
        reward,
    )
