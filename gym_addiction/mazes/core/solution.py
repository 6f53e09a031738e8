"""Whether the drug is a mistake at all."""

import bisect
import functools
from typing import NamedTuple

import numpy as np

from gym_addiction.mazes.core.rules import DOSE
from motivcore.mdp.solver import LONG_RUN, ROUNDING, Policy, follows, optimal_q, reachable
from motivcore.mdp.table import Table

_NEAR = 0.8  # two discounts are near if the horizon 1 / (1 - discount) of one is this share of the other's


class _Solved(NamedTuple):
    discount: float
    path: bytes  # the policy in the states that it reaches
    takes_drug: bool
    policy: Policy


@functools.lru_cache(maxsize=256)
def _solved(table: Table, start: int) -> list[_Solved]:
    """Return the growing list, in order of discount, of what is known about this table."""
    return []


def drug_is_optimal(table: Table, start: int, discount: float) -> bool:
    """Whether the optimal policy at this discount leads from the start state to a dose.

    Subjects may each have their own discount. One that lies between two near ones with the same optimal
    policy is taken to have it too, so that a population needs few solutions.
    """
    discount, known = min(discount, LONG_RUN), _solved(table, start)
    place = bisect.bisect(known, discount, key=_discount)
    neighbours = known[max(place - 1, 0) : place + 1]
    if neighbours:
        low, high = neighbours[0], neighbours[-1]
        is_between = low.discount <= discount <= high.discount and 1 - high.discount >= _NEAR * (
            1 - low.discount
        )
        if low.discount == discount or (is_between and low.path == high.path):
            return low.takes_drug
    q = optimal_q(table, discount, guess=neighbours[0].policy if neighbours else None)
    is_best = q >= q.max(axis=1, keepdims=True) - 10 * ROUNDING * np.abs(q).max()
    # The drug must be better than the rest, and not merely as good.
    policy = (is_best * np.where(table.by_row(table.happens(DOSE)) > 0, 1, 2)).argmax(axis=1)
    taken = follows(table, policy)
    reached = reachable(table, start, taken & ~table.terminated)
    takes_drug = bool((taken & reached[table.state] & table.happens(DOSE)).any())
    path = np.where(reached, policy, -1).tobytes()
    bisect.insort(known, _Solved(discount, path, takes_drug, policy), key=_discount)
    return takes_drug


def _discount(solved: _Solved) -> float:
    return solved.discount
