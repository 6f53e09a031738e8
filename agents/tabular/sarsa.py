"""Tabular SARSA (Rummery & Niranjan 1994)."""

from collections.abc import Sequence
from typing import Any

from agents.tabular.base import TabularAgent, chance_of, learn, look_up, td_error
from motivcore import records
from motivcore.jit import kernel, rule


@rule
def _expected_value(me: Any, state: int) -> float:
    """The value of a state under the agent's own policy. It leaves `action_values` as they were."""
    for action in range(me.n_actions):
        me.kept_values[action] = me.action_values[action]
    look_up(me, state)
    value = 0.0
    for action in range(me.n_actions):
        value += chance_of(me, action) * me.q[state, action]
    for action in range(me.n_actions):
        me.action_values[action] = me.kept_values[action]
    return value


@kernel
def observe(subjects: Any, shared: Any, steps: Any) -> None:
    for me, step in zip(subjects, steps):
        me.chosen_value, me.prediction_error = me.q[step.state, step.action], 0.0
        last = me.last
        if me.is_waiting and last.next_state == step.state:
            me.prediction_error = td_error(me, last, me.chosen_value)
            learn(me, last, me.prediction_error)
        me.is_waiting = not (step.terminated or step.truncated)
        if me.is_waiting:
            last.state, last.action, last.reward = step.state, step.action, step.reward
            last.next_state = step.next_state
        else:  # no next action will come
            learn(me, step, td_error(me, step, _expected_value(me, step.next_state)))


class SarsaAgent(TabularAgent):
    """Learns the values of its own policy, exploration included.

    A step's update waits for the next action, so `prediction_error` belongs to the step before.
    """

    observe_kernel = observe

    def _fields(self, states: int, actions: int) -> Sequence[records.Field]:
        return [("last", records.STEP), ("is_waiting", "?"), ("kept_values", "f8", (actions,))]
