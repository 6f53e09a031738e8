"""Prospect valence learning with the delta rule (PVL-delta; Ahn, Busemeyer, Wagenmakers & Stout 2008)."""

import math
from collections.abc import Sequence
from typing import Any

from agents.base import parameter
from agents.discrete import DiscreteAgent
from agents.kernel_agent import Internal
from agents.tabular.base import best_value
from motivcore import records
from motivcore.jit import kernel, rule
from motivcore.streams import weighted


@rule
def utility(agent: Any, outcome: float, log_size: float) -> Any:
    """u = x^a for a gain and -L |x|^a for a loss, where `log_size` is log |x|."""
    if outcome == 0:
        return 0.0
    return (1.0 if outcome > 0 else -agent.loss_aversion) * math.exp(agent.curvature * log_size)


@kernel
def act(subjects: Any, shared: Any, steps: Any) -> None:
    for agent, step in zip(subjects, steps):
        values = agent.q[step.state]
        best, total = best_value(agent, values), 0.0
        for action in range(len(values)):
            agent.weights[action] = math.exp(agent.inverse_temperature * (values[action] - best))
            total += agent.weights[action]
        step.action = weighted(agent, agent.weights, len(values), total)


@kernel
def likelihood(subjects: Any, shared: Any, steps: Any) -> None:
    for agent, step in zip(subjects, steps):
        values, total = agent.q[step.state], 1.0
        for action in range(len(values)):
            if action != step.action:
                total += math.exp(agent.inverse_temperature * (values[action] - values[step.action]))
        step.probability = 1 / total


@kernel
def observe(subjects: Any, shared: Any, steps: Any) -> None:
    known, log_size = 1.0, 0.0
    for agent, step in zip(subjects, steps):
        outcome = step.reward / agent.reward_unit
        if outcome not in (known, 0.0):  # in a fit the whole batch has one outcome, and needs one logarithm
            known, log_size = outcome, math.log(abs(outcome))
        agent.chosen_value = agent.q[step.state, step.action]
        agent.prediction_error = utility(agent, outcome, log_size) - agent.chosen_value
        agent.q[step.state, step.action] += agent.learning_rate * agent.prediction_error


class ProspectAgent(DiscreteAgent):
    """Learns each action's expected utility, and chooses by softmax. It never looks past the next reward."""

    act_kernel, observe_kernel, likelihood_kernel = act, observe, likelihood

    learning_rate: float = parameter(
        default=0.1,
        low=0,
        high=1,
        fit=(0.001, 1),
        typical=(0.05, 0.5),
        free=True,
        symbol="A",
        meaning="Share of each error that is learned",
    )
    inverse_temperature: float = parameter(
        default=2.0,
        low=0,
        fit=(0.01, 1000),
        typical=(1, 5),
        noise=True,
        symbol="θ",
        meaning="Sharpness of softmax choice",
    )
    curvature: float = parameter(
        default=0.5,
        low=0,
        high=1,
        typical=(0.2, 0.8),
        free=True,
        symbol="a",
        meaning="Exponent of utility: at 0 only an outcome's sign counts",
    )
    loss_aversion: float = parameter(
        default=1.0,
        low=0,
        fit=(0.01, 100),
        typical=(0.3, 3),
        free=True,
        symbol="L",
        meaning="Weight of a loss against a gain of the same size",
    )
    reward_unit: float = parameter(default=100.0, above=0, meaning="The reward whose utility is 1")

    q = Internal("n_states", "n_actions")  # expected utilities
    chosen_value = Internal(each_step=True)
    prediction_error = Internal(each_step=True)

    def _fields(self) -> Sequence[records.Field]:
        # Unpadded, since a fit copies the record for every candidate.
        return [("q", "f8", (self.n_states, self.n_actions)), ("weights", "f8", (self.n_actions,))]

    def best_action(self, observation: Any) -> int:
        with self._holding(inverse_temperature=1e300):
            return self.act(observation)
