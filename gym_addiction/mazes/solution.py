"""Exact answers about a known table."""

import functools

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import spsolve

from gym_addiction.mazes.phases import Terms
from gym_addiction.mazes.tables import Table, table
from gym_addiction.mazes.world import World

# A horizon of ten million steps: the best policy at this discount has the best long-run rate.
LONG_RUN = 1 - 1e-7


def optimal_q(dynamics: Table, discount: float) -> NDArray[np.float64]:
    """Return the optimal action values, by policy iteration."""
    states = np.arange(len(dynamics.reward))
    expected = (dynamics.probability * dynamics.reward).sum(axis=-1)
    policy = expected.argmax(axis=1)
    while True:
        values = spsolve(
            sparse.eye_array(len(states), format="csr") - discount * _chain(dynamics, policy),
            expected[states, policy],
        )
        q: NDArray[np.float64] = expected + discount * (
            dynamics.probability * values[dynamics.next_state]
        ).sum(axis=-1)
        better = q.max(axis=1) > q[states, policy] + 1e-13 * np.abs(q).max()
        if not better.any():
            return q
        policy = np.where(better, q.argmax(axis=1), policy)


@functools.lru_cache(maxsize=1024)
def optimal_policy(world: World, terms: Terms, discount: float = LONG_RUN) -> NDArray[np.intp]:
    policy: NDArray[np.intp] = optimal_q(table(world, terms), min(discount, LONG_RUN)).argmax(axis=1)
    return policy


@functools.lru_cache(maxsize=1024)
def drug_is_optimal(world: World, terms: Terms, discount: float) -> bool:
    """Whether the optimal policy at this discount leads from the start state to a dose."""
    policy, door = optimal_policy(world, terms, discount), world.corridor[-1]
    chain = _chain(table(world, terms), policy)
    reached = sparse.csgraph.breadth_first_order(chain, world.start, return_predecessors=False)
    return bool(door in reached and policy[door] == world.drug)


def _chain(dynamics: Table, policy: NDArray[np.intp]) -> sparse.csr_array:
    chosen = np.arange(len(policy)), policy
    chance, after = dynamics.probability[chosen], dynamics.next_state[chosen]
    state, outcome = np.nonzero(chance)
    entries = chance[state, outcome], (state, after[state, outcome])
    return sparse.csr_array(entries, shape=(len(policy), len(policy)))
