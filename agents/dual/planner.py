"""Early interrupted stochastic prioritized sweeping.

A backup is a chain of steps, each waiting for the one before. `plan` takes a step for every subject before
the next, so that the CPU works on several chains at once.
"""

import math
from typing import Any

import numpy as np

from motivcore import records
from motivcore.jit import rule
from motivcore.lanes import (
    WIDTH,
    count_below,
    exp2,
    filled,
    largest,
    last,
    load,
    maximum,
    multiply_add,
    running_sum,
    store,
)
from motivcore.streams import uniform

SLOTS_AT_ONCE = 4  # most states have no more successors, so the loop over them rarely repeats
_SAFE_PRIORITY = 100  # up to here, weights can't overflow and need no offset


def fields(states: int, actions: int) -> list[records.Field]:
    return [
        ("value", "f4", (states,)),
        ("priority", "f4", (states,)),  # H / (temperature ln 2), so that a state's weight is 2 ** priority
        ("cumulative_weight", "f4", (states,)),
        ("planned", "f4", (states, actions)),
        ("priority_scale", "f4"),
        ("offset", "f4"),
        ("change", "f4"),
        ("drawn", "i4"),
        ("backups", "i8"),  # set by the caller: how many this subject makes now
    ]


@rule
def _start_afresh(me: Any, state: int) -> None:
    me.priority_scale = me.offset = 1 / (me.planning_temperature * math.log(2))
    for first in range(0, len(me.value), WIDTH):
        store(me.value, first, filled(0.0))
        store(me.priority, first, filled(me.priority_scale))
    for padding in range(me.n_states, len(me.value)):
        me.priority[padding] = 0
    for first in range(0, me.planned.shape[1], WIDTH):
        store(me.planned[state], first, filled(0.0))


@rule
def _weigh(me: Any) -> None:
    """Weigh each state by exp(H / temperature)."""
    before = np.float32(0)
    for first in range(0, len(me.priority), WIDTH):
        sums = running_sum(exp2(load(me.priority, first) - me.offset))
        if first:
            sums = sums + before
        store(me.cumulative_weight, first, sums)
        before = last(sums)


@rule
def _draw(me: Any) -> None:
    """Step 1: draw a state in proportion to its weight."""
    final = np.uint32(me.n_states - 1)
    point, state = np.float32(1 - uniform(me)) * me.cumulative_weight[final], 0
    for first in range(0, len(me.priority), WIDTH):
        state += count_below(load(me.cumulative_weight, first), point)
    me.drawn = drawn = np.uint32(min(state, me.n_states - 1))
    me.priority[drawn] = 0


@rule
def _back_up(me: Any) -> None:
    """Step 2: back up all of the drawn state's actions."""
    state, best = np.uint32(me.drawn), filled(-np.inf)
    for first in range(0, me.planned.shape[1], WIDTH):
        future, group = filled(0.0), 0
        while True:
            for slot in range(group, group + SLOTS_AT_ONCE):
                at = np.uint32(slot)
                later = me.value[np.uint16(me.successor[at, state])]
                future = multiply_add(load(me.chance[at, state], first), later, future)
            group += SLOTS_AT_ONCE
            if group >= me.n_successors[state]:
                break
        values = multiply_add(future, me.discount, load(me.mean_reward[state], first))
        store(me.planned[state], first, values)
        best = maximum(best, values) if first else values
    value = largest(best)
    me.change, me.value[state] = abs(value - me.value[state]) * me.priority_scale, value


@rule
def _raise_priorities(me: Any) -> None:
    """Step 3: raise H(p) to the change times max over a of P(s | p, a), wherever that is higher."""
    inflow, top = me.inflow[np.uint32(me.drawn)], filled(0.0)
    for first in range(0, len(me.priority), WIDTH):
        raised = maximum(load(me.priority, first), load(inflow, first) * me.change)
        store(me.priority, first, raised)
        top = maximum(top, raised)
    if max(me.change, me.offset) > _SAFE_PRIORITY:
        me.offset = largest(top)


@rule
def plan(subjects: Any, steps: Any) -> None:
    """Make as many backups as each subject's `backups` says. Only its step's row of `planned` is cleared."""
    most = 0
    for me, step in zip(subjects, steps):
        most = max(most, me.backups)
        if me.backups:
            _start_afresh(me, step.state)
    for done in range(most):
        for me in subjects:
            if done < me.backups:
                _weigh(me)
        for me in subjects:
            if done < me.backups:
                _draw(me)
        for me in subjects:
            if done < me.backups:
                _back_up(me)
        for me in subjects:
            if done < me.backups:
                _raise_priorities(me)
