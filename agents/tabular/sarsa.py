"""Tabular SARSA (Rummery & Niranjan 1994)."""

import math
from collections.abc import Sequence
from typing import Any

from agents.tabular.base import KEPT_STEP, TabularAgent, learn, look_up, probability_of, td_error
from motivcore import records
from motivcore.jit import kernel, rule


@rule
def _expected_value(agent: Any, state: int) -> float:
    """The value of a state under the agent's own policy. It leaves `action_values` as they were."""
    for action in range(agent.n_actions):
        agent.kept_values[action] = agent.action_values[action]
    look_up(agent, state)
    value = 0.0
    for action in range(agent.n_actions):
        value += probability_of(agent, action) * agent.q[state, action]
    for action in range(agent.n_actions):
        agent.action_values[action] = agent.kept_values[action]
    return value


@kernel
def observe(subjects: Any, shared: Any, steps: Any) -> None:
    for agent, step in zip(subjects, steps):
        agent.chosen_value, agent.prediction_error = agent.q[step.state, step.action], math.nan
        last = agent.last
        if agent.is_waiting and last.next_state == step.state:
            agent.prediction_error = td_error(agent, last, agent.chosen_value)
            learn(agent, last, agent.prediction_error)
        agent.is_waiting = not (step.terminated or step.truncated)
        if agent.is_waiting:
            last.state, last.action, last.reward = step.state, step.action, step.reward
            last.next_state = step.next_state
        else:  # no next action will come
            learn(agent, step, td_error(agent, step, _expected_value(agent, step.next_state)))


class SarsaAgent(TabularAgent):
    """Learns the values of its own policy, exploration included.

    A step's update waits for the next action, so `prediction_error` belongs to the step before, and is NaN on
    an episode's first.
    """

    observe_kernel = observe

    def _fields(self) -> Sequence[records.Field]:
        kept = "kept_values", "f8", self._padded_shape[1:]
        return [*super()._fields(), ("last", KEPT_STEP), ("is_waiting", "?"), kept]
