"""Step 1 of Algorithm 1: drawing a state with probability proportional to exp(H / temperature).

`_draw_by_softmax` does just that, but must weigh every state. `_draw_by_rejection` gives the same
distribution in a time that doesn't grow with the world. Each state has a slot of length 1, filled as far as
its weight. What doesn't fit, its *excess*, goes into a pool, of which an equal part is laid after each slot.
A random place in a random slot draws the state whose weight or excess lies there, or else is thrown away.

A state is *fresh* until it is first drawn, and *stale* while its backup could change something. Drawing a
state that isn't stale only uses up budget.
"""

import math
from typing import Any

import numpy as np

from motivcore import records
from motivcore.jit import rule
from motivcore.streams import below_and_uniform, weighted

NO_STATE = np.uint32(2**32 - 1)
# Rejection is used while the log of the total weight is between these. Below, nearly all points would be
# thrown away. Above, adding and removing an excess would cost the total its precision.
_LIGHTEST, _HEAVIEST = -1.0, 16.0
_VANISHING = -40.0  # the log of a weight that is lost in rounding beside 1


def fields(states: int) -> list[records.Field]:
    return [
        ("is_fresh", "u1", (states,)),
        ("raised_to", "f8", (states,)),  # the highest priority passed to a state since its last backup
        ("stale_bound", "f8", (states,)),  # a stale state's slot is filled no further; 0 if it isn't stale
        ("excess", "f8", (states,)),
        ("overflowed", "u4", (states + 1,)),  # the states that have had an excess in this plan
        ("has_overflowed", "u1", (states,)),
        ("n_overflowed", "i8"),
        ("total_excess", "f8"),
        ("state_share", "f8"),  # 1 / the number of states
        ("priority_scale", "f8"),  # 1 / temperature
        ("least_weight", "f8"),  # at H = 0
        ("next_slot", "u8"),  # this and the next are drawn a turn ahead, so that the CPU needn't wait
        ("next_uniform", "f8"),
        ("needs_softmax", "?"),
        ("softmax_weights", "f8", (states,)),
    ]


@rule
def _priority(agent: Any, state: int) -> Any:
    """H(s), which is at least 1 while s is fresh."""
    return max(agent.raised_to[state], agent.is_fresh[state])


@rule
def _log_weight(agent: Any, priority: float) -> Any:
    """H / temperature, shifted so that an H of 1 weighs 1."""
    return (priority - 1) * agent.priority_scale


@rule
def reset_priorities(agent: Any, temperature: float, is_stale: Any) -> None:
    """H = 1 in every state."""
    for state in range(len(agent.is_fresh)):
        agent.is_fresh[state], agent.raised_to[state], agent.stale_bound[state] = True, 0.0, is_stale[state]
        agent.excess[state], agent.has_overflowed[state] = 0.0, False
    agent.n_overflowed, agent.total_excess, agent.needs_softmax = 0, 0.0, False
    agent.priority_scale, agent.state_share = 1 / temperature, 1 / agent.n_states
    agent.next_slot, agent.next_uniform = below_and_uniform(agent, agent.n_states)
    agent.least_weight = math.exp(_log_weight(agent, 0.0))


@rule
def zero_priority(agent: Any, state: int) -> None:
    """H(s) = 0."""
    agent.total_excess -= agent.excess[state]
    agent.is_fresh[state] = False
    agent.raised_to[state] = agent.stale_bound[state] = agent.excess[state] = 0.0


@rule
def raise_priority(agent: Any, state: int, priority: float) -> None:
    """H(s) = max(H(s), priority)."""
    earlier, bound = agent.raised_to[state], max(_weight_bound(agent, priority), agent.is_fresh[state])
    agent.raised_to[state] = max(earlier, priority)
    agent.stale_bound[state] = max(agent.stale_bound[state], bound * (priority > 0))
    if priority > max(earlier, 1.0):
        if _log_weight(agent, priority) > _HEAVIEST:
            agent.needs_softmax = True
        else:
            _set_excess(agent, state, math.exp(_log_weight(agent, priority)) - 1)


@rule
def _set_excess(agent: Any, state: int, excess: float) -> None:
    agent.overflowed[np.uint32(agent.n_overflowed)] = state
    agent.n_overflowed += not agent.has_overflowed[state]
    agent.total_excess += excess - agent.excess[state]
    agent.excess[state], agent.has_overflowed[state] = excess, True


@rule
def draw(agent: Any, budget: int) -> tuple[Any, int]:
    """Make one draw or more. Return the state to back up, or NO_STATE, and the budget that is left."""
    if agent.needs_softmax:
        return _draw_by_softmax(agent), budget - 1
    return _draw_by_rejection(agent, budget)


@rule
def _draw_by_softmax(agent: Any) -> Any:
    """P(s) = exp(H(s) / temperature) / the sum of that over all states."""
    highest, total = 0.0, 0.0
    for state in range(agent.n_states):
        highest = max(highest, _priority(agent, state))
    for state in range(agent.n_states):
        power = (_priority(agent, state) - highest) * agent.priority_scale
        agent.softmax_weights[state] = math.exp(power) if power > _VANISHING else 0.0
        total += agent.softmax_weights[state]
    agent.needs_softmax = not _LIGHTEST < _log_weight(agent, highest) + math.log(total) < _HEAVIEST
    return np.uint32(weighted(agent, agent.softmax_weights, agent.n_states, total))


@rule
def _draw_by_rejection(agent: Any, budget: int) -> tuple[Any, int]:
    """Draw until a stale state comes up, or for so long that softmax may be quicker."""
    least, length = agent.least_weight, 1 + agent.total_excess * agent.state_share
    for _ in range(8 * agent.n_states + 64):
        state, place = np.uint32(agent.next_slot), agent.next_uniform * length
        agent.next_slot, agent.next_uniform = below_and_uniform(agent, agent.n_states)
        if place >= 1:
            return _owner_of_excess(agent, (place - 1) * agent.n_states), budget - 1
        if place < agent.stale_bound[state]:
            if _is_filled(agent, state, place):
                return state, budget - 1
        else:  # a fresh state fills its slot, and any state fills it as far as `least`
            budget -= agent.is_fresh[state] | (place < least)
            agent.is_fresh[state] = False
            if budget == 0:
                return NO_STATE, budget
    agent.needs_softmax = True
    return NO_STATE, budget


@rule
def _owner_of_excess(agent: Any, point: float) -> Any:
    state = np.uint32(0)
    for i in range(agent.n_overflowed - 1, -1, -1):  # the latest are the likeliest
        state = agent.overflowed[np.uint32(i)]
        point -= agent.excess[state]
        if point < 0:
            break
    return state


@rule
def _weight_bound(agent: Any, priority: float) -> Any:
    """The weight's power series in H, with H² for every higher power: too high for an H below 1."""
    least, slope = agent.least_weight, agent.least_weight * agent.priority_scale
    return least + priority * (slope + priority * (1 - least - slope))


@rule
def _is_filled(agent: Any, state: Any, place: float) -> Any:
    """Whether place < weight. The series' first three terms are too low, and spare most calls of exp."""
    priority = agent.raised_to[state]
    power = priority * agent.priority_scale
    surely = agent.is_fresh[state] + agent.least_weight * (1 + power + power * power / 2)
    return place < surely or place < math.exp(_log_weight(agent, priority))
