"""Tabular Q-learning (Watkins 1989), with the additions that studies of people usually fit."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from agents.base import parameter
from agents.tabular.base import TabularAgent, choose, explores, look_up, probability_of, q_learning_error
from motivcore import records
from motivcore.jit import kernel, rule

_SINCE_FORMAT_1 = ("has_traces", "last_action", "eligibility")
_NEGLIGIBLE = 1e-30  # a trace is dropped here, long before it would be slow to multiply


@rule
def _look_up_with_bonus(agent: Any, state: int) -> None:
    """Q(s, a) + p [a was the last action taken in s]."""
    look_up(agent, state)
    if agent.perseveration != 0 and agent.last_action[state] > 0:
        agent.action_values[agent.last_action[state] - 1] += agent.perseveration


@rule
def _learn_along_trace(agent: Any, step: Any, change: float) -> None:
    """Replacing traces (Singh & Sutton 1996): Q += α δ e everywhere, and then e fades by γ λ."""
    agent.eligibility[step.state, step.action] = 1.0
    kept = 0.0 if step.terminated or step.truncated else agent.discount * agent.trace
    for state in range(agent.n_states):
        for action in range(agent.n_actions):
            agent.q[state, action] += change * agent.eligibility[state, action]
            faded = kept * agent.eligibility[state, action]
            agent.eligibility[state, action] = faded if faded > _NEGLIGIBLE else 0.0
    agent.has_traces = kept > 0


@kernel
def act(subjects: Any, shared: Any, steps: Any) -> None:
    for agent, step in zip(subjects, steps):
        _look_up_with_bonus(agent, step.state)
        step.action = choose(agent, explores(agent))


@kernel
def likelihood(subjects: Any, shared: Any, steps: Any) -> None:
    for agent, step in zip(subjects, steps):
        _look_up_with_bonus(agent, step.state)
        step.probability = probability_of(agent, step.action)


@kernel
def observe(subjects: Any, shared: Any, steps: Any) -> None:
    for agent, step in zip(subjects, steps):
        state, action = np.uint32(step.state), np.uint32(step.action)  # unsigned indices are quicker
        error, rate, value = q_learning_error(agent, step), agent.learning_rate, agent.q[state, action]
        agent.chosen_value, agent.prediction_error = value, error
        agent.last_action[state] = action + 1  # 0 is none yet
        if not math.isnan(agent.loss_learning_rate):
            rate = agent.loss_learning_rate if error < 0 else rate
        if agent.trace > 0 or agent.has_traces:
            _learn_along_trace(agent, step, rate * error)
        else:
            agent.q[state, action] = value + rate * error


class QLearningAgent(TabularAgent):
    """Learns the values of the greedy policy, whatever it does itself.

    A `trace` is not cut after an exploring action, as Watkins cut it: under softmax no action is marked as
    one, and the likelihood would jump wherever two values cross.
    """

    act_kernel, observe_kernel, likelihood_kernel = act, observe, likelihood

    loss_learning_rate: float | None = parameter(
        default=None,
        none=math.nan,
        low=0,
        high=1,
        fit=(0.001, 1),
        typical=(0.05, 0.8),
        symbol="α₋",
        meaning="Share of a negative error that is learned; None is learning_rate",
    )
    perseveration: float = parameter(
        default=0.0,
        fit=(-5, 5),
        typical=(0, 0.3),
        reward_power=1,
        symbol="p",
        meaning="Bonus for the action last taken in the same state",
    )
    trace: float = parameter(
        default=0.0,
        low=0,
        high=1,
        typical=(0.2, 0.9),
        symbol="λ",
        meaning="Share of an error that reaches one step further back",
    )

    def _fields(self) -> Sequence[records.Field]:
        return [
            *super()._fields(),
            ("has_traces", "?"),
            ("last_action", "i4", self._padded_shape[:1]),
            ("eligibility", "f8", self._padded_shape),
        ]

    def migrate(self, arrays: dict[str, Any], version: int) -> dict[str, Any]:
        return {name: np.zeros_like(self.memory[name]) for name in _SINCE_FORMAT_1} | arrays
