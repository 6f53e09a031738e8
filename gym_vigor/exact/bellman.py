"""Eq. 2 and the maximum of Eq. 1, over actions and continuous latencies.

A *view* is `(terms, values, rate, price)`: a lattice's record, V by discrete state and node, the price of
eating time, and the price of a latency. Tonic dopamine parts the two prices.
"""

import math
from typing import Any

import numpy as np

from gym_vigor.chamber import Chamber, state_rule
from gym_vigor.dynamics import utility_and_eating
from gym_vigor.equations import Floats, action_value_rule
from gym_vigor.exact.lattice import onward_value
from gym_vigor.exact.scoring import RESTART
from motivcore.jit import kernel, rule

_GRID_STEP = 0.2  # in log latency: the search looks at this grid, and then refines its best point
_POLISH = 1e-3  # the second refinement's step
_NOISE = 1e-11  # a policy keeps its old choice only if that is better by more than this


def search_space(chamber: Chamber) -> tuple[Floats, Floats]:
    """Return the grid of latencies, and room for each action's `gain` along it."""
    count = max(3, math.ceil(math.log(chamber.max_latency / chamber.min_latency) / _GRID_STEP) + 1)
    return np.geomspace(chamber.min_latency, chamber.max_latency, count), np.empty((chamber.n_actions, count))


@rule
def _outcome(view: Any, pellet: int, memories: Any, action: int, latency: float) -> Any:
    """Return the utility, less the reward forgone while eating, and the expected V of the next state."""
    terms, values, rate, _ = view
    utility, eating = utility_and_eating(terms, pellet, action)
    onward = onward_value(terms, values, pellet, memories[0], memories[1], action, latency)
    return utility - rate * eating, (1 - RESTART) * onward


@rule
def gain(view: Any, pellet: int, memories: Any, action: int, latency: float) -> Any:
    """The terms of Eq. 2 that don't depend on the previous action or the price of the latency."""
    utility, next_value = _outcome(view, pellet, memories, action, latency)
    return utility + next_value


@rule
def _q(view: Any, state: int, action: int, latency: float, outcome: Any) -> Any:
    (terms, _, _, price), (utility, next_value) = view, outcome
    unit_cost, vigor_cost = terms.unit_cost[action, state // 2], terms.vigor_cost[action, state // 2]
    return action_value_rule(utility, unit_cost, vigor_cost, latency, price, next_value)


@rule
def q_value(view: Any, state: int, memories: Any, action: int, latency: float) -> Any:
    """Eq. 2, in this chamber."""
    return _q(view, state, action, latency, _outcome(view, state % 2, memories, action, latency))


@rule
def _tabulate_gains(view: Any, space: Any, pellet: int, memories: Any) -> None:
    grid, gains = space
    for action in range(len(gains)):
        for k in range(len(grid)):
            is_new = k == 0 or view[0].is_timed
            gains[action, k] = gain(view, pellet, memories, action, grid[k]) if is_new else gains[action, 0]


@rule
def _vertex(left: float, middle: float, right: float) -> float:
    """Return how many steps from the middle of three values their parabola peaks."""
    bend = 2 * middle - left - right
    return (right - left) / (2 * bend) if bend > 0 else 0.0


@rule
def _best(
    view: Any, space: Any, state: int, memories: Any, action: int, to_beat: float
) -> tuple[float, float]:
    """Return an action's highest Q and its latency, after `_tabulate_gains`: roughly, if below `to_beat`."""
    grid, gains = space
    top, at = -math.inf, 0
    for k in range(len(grid)):
        q = _q(view, state, action, grid[k], (gains[action, k], 0.0))
        if q > top:
            top, at = q, k
    best, middle = grid[at], min(max(at, 1), len(grid) - 2)
    drop = 0.0  # between grid points Q rises by less than it changes from one to the next
    for k in (middle - 1, middle + 1):
        drop = max(drop, top - _q(view, state, action, grid[k], (gains[action, k], 0.0)))
    if top + drop < to_beat:
        return top, best
    latency, stretch = grid[middle], grid[1] / grid[0]
    for _ in range(2):
        steps = _vertex(
            q_value(view, state, memories, action, latency / stretch),
            q_value(view, state, memories, action, latency),
            q_value(view, state, memories, action, latency * stretch),
        )
        latency = min(max(latency * stretch ** min(max(steps, -50.0), 50.0), grid[0]), grid[-1])
        q, stretch = q_value(view, state, memories, action, latency), 1 + _POLISH
        if q >= top:
            top, best = q, latency
    return top, best


@kernel
def best_of_each_action(model: Any, prices: Any, space: Any, where: Any, qs: Any, latencies: Any) -> None:
    view, (states, features) = (model[0][0], model[1], prices[0], prices[1]), where
    for i in range(len(states)):
        memories = features[i, 0], features[i, 1]
        _tabulate_gains(view, space, states[i] % 2, memories)
        for action in range(qs.shape[1]):
            qs[i, action], latencies[i, action] = _best(view, space, states[i], memories, action, -math.inf)


@kernel
def q_table(model: Any, prices: Any, where: Any, latencies: Any, qs: Any) -> None:
    view, (states, features) = (model[0][0], model[1], prices[0], prices[1]), where
    for i in range(len(states)):
        for action in range(qs.shape[1]):
            for k in range(len(latencies)):
                qs[i, action, k] = q_value(
                    view, states[i], (features[i, 0], features[i, 1]), action, latencies[k]
                )


@kernel
def improve(model: Any, prices: Any, space: Any, features: Any, actions: Any, latencies: Any) -> float:
    """Make the policy greedy, and return the largest rise of a value.

    Memories only grow until they are zeroed, so going down the nodes and updating V on the way carries news
    of a pellet through a whole ratio in one sweep. `prices` holds the price of a second, and that of a step.
    """
    (terms, values), rise = model, 0.0
    view = terms[0], values, prices[0], prices[0]
    for pellet in (1, 0):
        for node in range(values.shape[1] - 1, -1, -1):
            memories = features[node, 0], features[node, 1]
            _tabulate_gains(view, space, pellet, memories)
            for previous in range(len(space[1])):
                state = state_rule(previous, pellet)
                top = q_value(view, state, memories, actions[state, node], latencies[state, node]) - _NOISE
                for action in range(len(space[1])):
                    q, latency = _best(view, space, state, memories, action, top)
                    if q > top:
                        top, actions[state, node], latencies[state, node] = q, action, latency
                top -= prices[1]
                rise = max(rise, top - values[state, node])
                values[state, node] = top
    return rise
