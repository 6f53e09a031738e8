"""The chamber as a finite model: each discrete state, with each lever's memory at one of its nodes.

A fixed ratio has a node for each count. An interval's clock is never rounded: its memory 1 - exp(-x / T)
falls between two nodes, whose values are interpolated. Nodes crowd towards 0, where lean schedules live.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gym_vigor import dynamics
from gym_vigor.chamber import LEVER_ACTIONS, POKE, PRESS, PRESS2, Chamber, state_rule
from motivcore import records
from motivcore.checks import InputError
from motivcore.jit import rule
from motivcore.operant import schedules
from motivcore.operant.schedules import COUNTED, EXTINCTION, RANDOM_INTERVAL, RANDOM_RATIO

MAX_NODES = 20_000
MAX_TIMED_NODES = 4_100  # FR100 beside an interval
_COARSE, _FINE = 41, 161  # nodes of an interval's clock: beside another clock, and alone

_TERMS = records.layout([*dynamics.TERMS, ("settings", "f8", (2,)), ("nodes", "i8", (2,)), ("is_timed", "?")])


class UnsolvableError(InputError):
    """The chamber has no exact solution here."""


def require_solvable(chamber: Chamber) -> None:
    for lever in chamber.levers:
        is_known = schedules.kind_of(lever) in (EXTINCTION, RANDOM_RATIO, COUNTED, RANDOM_INTERVAL)
        if not is_known or isinstance(lever, schedules.ProgressiveRatio):
            raise UnsolvableError(
                f"There is no exact solution for the schedule {lever}: the solver covers RR, FR, RI and EXT, "
                "on one lever or two. The learners r-learning and vigor-actor-critic run on any schedule"
            )


class Lattice:
    """Points are numbered as an array of `shape`: discrete state, first lever's node, second lever's node."""

    def __init__(self, chamber: Chamber) -> None:
        require_solvable(chamber)
        self.terms = np.zeros(1, _TERMS)
        terms = self.terms[0]
        dynamics.write_terms(terms, chamber)
        terms.settings[: terms.n_levers] = [lever.values[0] for lever in chamber.schedule]
        terms.is_timed = RANDOM_INTERVAL in terms.kinds
        counts = terms.settings[terms.kinds == COUNTED].prod()
        fineness = (
            _COARSE
            if (terms.kinds == RANDOM_INTERVAL).all()
            else np.clip(_COARSE**2 // counts, _COARSE, _FINE)
        )
        terms.nodes[:] = [
            {COUNTED: setting, RANDOM_INTERVAL: fineness}.get(kind, 1)
            for kind, setting in zip(terms.kinds, terms.settings)
        ]
        if terms.nodes.prod() > (most := MAX_TIMED_NODES if terms.is_timed else MAX_NODES):
            raise UnsolvableError(
                f"{chamber.label} has {terms.nodes.prod():,} states of memory; the solver takes {most:,}"
            )
        self.n_actions = chamber.n_actions
        self.shape = (2 * self.n_actions, *terms.nodes.tolist())
        self.size = math.prod(self.shape)
        memories = [
            np.linspace(0, 1, count) ** 2 if kind == RANDOM_INTERVAL else np.arange(count) / count
            for kind, count in zip(terms.kinds, terms.nodes)
        ]
        states, first, second = np.indices(self.shape).reshape(3, -1)
        self.states: NDArray[np.intp] = states
        self.features: NDArray[np.float64] = np.column_stack([memories[0][first], memories[1][second]])
        # Only a press can lower a memory. With the points that follow such a press last, and the rest by
        # node, a policy's matrix is nearly triangular, and factors far faster than in SciPy's own order.
        follows_fall = np.zeros(self.size, bool)
        for action, node, count in zip(LEVER_ACTIONS, (first, second), terms.nodes):
            follows_fall |= (states // 2 == action) & (node == 0) & (count > 1)
        self.order = np.lexsort((-second, -first, follows_fall))


@rule
def _between(terms: Any, i: int, memory: float) -> tuple[int, float]:
    """Return the node at or below a memory, and the weight of the next node."""
    count = terms.nodes[i]
    if terms.kinds[i] != RANDOM_INTERVAL:
        return min(int(memory * count + 0.5), count - 1), 0.0
    below = min(int(math.sqrt(memory) * (count - 1)), count - 2)
    return below, max(0.0, (memory * (count - 1) ** 2 - below**2) / (2 * below + 1))


@rule
def corners(terms: Any, first: float, second: float) -> Any:
    """Return the four nodes around two memories, and their weights."""
    (i, up), (j, across) = _between(terms, 0, first), _between(terms, 1, second)
    node, row, column = i * terms.nodes[1] + j, terms.nodes[1] * (up > 0), 1 * (across > 0)
    weights = (1 - up) * (1 - across), (1 - up) * across, up * (1 - across), up * across
    return (node, node + column, node + row, node + row + column), weights


@rule
def _lever_after(terms: Any, i: int, memory: float, pressed: bool, pellet: int, duration: float) -> Any:
    """Return the probability that this lever pays in a step, and its memory afterwards either way."""
    kind, setting, counts = terms.kinds[i], terms.settings[i], pressed and not pellet
    if kind == RANDOM_INTERVAL:
        baited = 1 - (1 - memory) * math.exp(-duration / setting)
        return baited * counts, 0.0 if pressed else baited
    if kind == COUNTED and counts:
        presses = int(memory * setting + 0.5) + 1
        return (1.0, 0.0) if presses >= setting else (0.0, presses / setting)
    return 1 / setting if kind == RANDOM_RATIO and counts else 0.0, memory


@rule
def successors(terms: Any, pellet: int, first: float, second: float, action: int, latency: float) -> Any:
    """Return a step's probability of a new pellet, the state if none comes, and the `corners` after it."""
    duration = latency + dynamics.utility_and_eating(terms, pellet, action)[1]
    one, first = _lever_after(terms, 0, first, action == PRESS, pellet, duration)
    two, second = _lever_after(terms, 1, second, action == PRESS2, pellet, duration)
    return one + two, state_rule(action, pellet * (action != POKE)), corners(terms, first, second)


@rule
def onward_value(
    terms: Any, values: Any, pellet: int, first: float, second: float, action: int, latency: float
) -> Any:
    """The last term of Eq. 2: the expected V of the next state. `values` is by discrete state and node."""
    probability, unpaid, (nodes, weights) = successors(terms, pellet, first, second, action, latency)
    paid, total = state_rule(action, 1), 0.0
    for k in range(4):
        total += weights[k] * (
            (1 - probability) * values[unpaid, nodes[k]] + probability * values[paid, nodes[k]]
        )
    return total
