"""The learned model: fading counts of outcomes, kept in the form that the planner reads.

Each state lists the successors seen from it. A successor's place in that list is its *slot*, and slot 0
is the state itself.
"""

from typing import Any

import numpy as np

from motivcore import records
from motivcore.checks import InputError
from motivcore.jit import rule
from motivcore.lanes import WIDTH, filled, largest, load, maximum

NEW_OUTCOME_COUNT = 5.0
_EPISODE_END = -1  # the slot of an outcome that has no future
# A chance below this is forgotten, and so is a mean reward below this share of the largest reward met.
# Otherwise a planner waits at a dead goal for a reward of 1e-30, for as long as the float format holds it.
_NEGLIGIBLE = 1e-8


def fields(states: int, actions: int, slots: int) -> list[records.Field]:
    return [
        # What the planner reads.
        ("chance", "f4", (slots, states, actions)),
        ("mean_reward", "f4", (states, actions)),
        ("inflow", "f4", (states, states)),  # [s, p] is the max over a of P(s | p, a)
        ("successor", "i2", (slots, states)),
        ("n_successors", "i2", (states,)),
        # What it is computed from.
        ("counts", "f8", (states, actions, slots)),
        ("total_count", "f8", (states, actions)),
        ("total_reward", "f8", (states, actions)),
        ("largest_reward", "f8"),
        ("fading", "f8"),  # the log of the factor by which counts have shrunk since birth
        ("fading_when_tried", "f8", (states, actions)),
        # The latest distinct outcomes of each action, to tell new ones from old.
        ("seen_reward", "f4", (states, actions, slots)),
        ("seen_slot", "i2", (states, actions, slots)),
        ("n_seen", "i4", (states, actions)),
    ]


def set_prior(me: Any) -> None:
    """An untried action is believed to stay in place for nothing."""
    states = np.arange(len(me.n_successors))
    me.successor[:], me.n_successors[:] = states, 1
    me.chance[0, :, : me.n_actions], me.inflow[states, states] = 1, 1
    me.mean_reward[:, me.n_actions :] = -np.inf  # padding is never the best action


@rule
def _slot(me: Any, state: int, after: int) -> Any:
    count = me.n_successors[state]
    for slot in range(count):
        if me.successor[slot, state] == after:
            return slot
    if count == len(me.successor):
        raise InputError("A state of this env leads to more states than max_successors; raise that parameter")
    me.successor[count, state], me.n_successors[state] = after, count + 1
    return count


@rule
def _is_new(me: Any, state: int, action: int, slot: int, reward: float) -> bool:
    """Note an outcome and say whether it is new. Rewards that never repeat overwrite the oldest notes."""
    count, room = me.n_seen[state, action], me.seen_slot.shape[2]
    for i in range(min(count, room)):
        if me.seen_slot[state, action, i] == slot and me.seen_reward[state, action, i] == np.float32(reward):
            return False
    me.seen_slot[state, action, count % room], me.seen_reward[state, action, count % room] = slot, reward
    me.n_seen[state, action] = count + 1 if count + 1 < 2 * room else room
    return True


@rule
def update(me: Any, step: Any) -> None:
    """Shrink all counts, then count the outcome seen. A row catches up on shrinking when it's touched."""
    state, action = step.state, step.action
    slot = _EPISODE_END if step.terminated else _slot(me, state, step.next_state)
    gain = NEW_OUTCOME_COUNT if _is_new(me, state, action, slot, step.reward) else 1.0
    me.fading += np.log(max(1 - me.model_decay, _NEGLIGIBLE**2))
    kept = np.exp(me.fading - me.fading_when_tried[state, action])
    me.fading_when_tried[state, action] = me.fading
    total = me.total_count[state, action] = kept * me.total_count[state, action] + gain
    me.largest_reward = max(me.largest_reward, abs(step.reward))
    earned = kept * me.total_reward[state, action] + gain * step.reward
    is_faded = step.reward == 0 and abs(earned) < _NEGLIGIBLE * me.largest_reward * total
    me.total_reward[state, action] = 0.0 if is_faded else earned
    me.mean_reward[state, action] = me.total_reward[state, action] / total
    for each in range(me.n_successors[state]):
        count = kept * me.counts[state, action, each] + gain * (each == slot)
        count = me.counts[state, action, each] = count if count > _NEGLIGIBLE * total else 0.0
        me.chance[each, state, action], most = count / total, filled(0.0)
        for first in range(0, me.chance.shape[2], WIDTH):
            most = maximum(most, load(me.chance[each, state], first))
        me.inflow[me.successor[each, state], state] = largest(most)
