"""The hybrid of model-based and model-free learning in the two-step task (after Daw et al. 2011)."""

import math
from collections.abc import Sequence
from typing import Any

from agents.base import Env, parameter
from agents.discrete import DiscreteAgent
from agents.kernel_agent import Internal
from motivcore import records
from motivcore.checks import InputError
from motivcore.jit import kernel, rule
from motivcore.kernels import batched
from motivcore.streams import uniform
from motivcore.tasks import Task


@rule
def planned_value(agent: Any, action: int) -> Any:
    """Q_MB(a) = the sum over second-stage states of P(s | a) max Q2(s, b)."""
    usual, other = (
        max(agent.q[1 + action, 0], agent.q[1 + action, 1]),
        max(agent.q[2 - action, 0], agent.q[2 - action, 1]),
    )
    return agent.common_probability * usual + (1 - agent.common_probability) * other


@rule
def net_value(agent: Any, action: int) -> Any:
    """Q_net(a) = w Q_MB(a) + (1 - w) Q1(a)."""
    return agent.mb_weight * planned_value(agent, action) + (1 - agent.mb_weight) * agent.q[0, action]


@rule
def _log_odds(agent: Any, state: int) -> Any:
    """Of action 1 against action 0. A softmax over two actions needs no more."""
    if state == 0:
        lead = net_value(agent, 1) - net_value(agent, 0) + agent.perseveration * agent.last_side
        return agent.inverse_temperature * lead
    own = agent.second_inverse_temperature
    return (agent.inverse_temperature if math.isnan(own) else own) * (agent.q[state, 1] - agent.q[state, 0])


@rule
def _probability(agent: Any, state: int, action: int) -> Any:
    return 1 / (1 + math.exp((1 - 2 * action) * _log_odds(agent, state)))


@kernel
def act(subjects: Any, shared: Any, steps: Any) -> None:
    for agent, step in zip(subjects, steps):
        step.action = uniform(agent) < _probability(agent, step.state, 1)


@kernel
def likelihood(subjects: Any, shared: Any, steps: Any) -> None:
    for agent, step in zip(subjects, steps):
        step.probability = _probability(agent, step.state, step.action)


@kernel
def observe(subjects: Any, shared: Any, steps: Any) -> None:
    for agent, step in zip(subjects, steps):
        agent.prediction_error = agent.first_prediction_error = math.nan
        if step.state == 0:  # learning waits for the second choice
            agent.chosen_value, agent.last_side = net_value(agent, step.action), 2 * step.action - 1
            agent.is_waiting = not (step.terminated or step.truncated)
            continue
        agent.chosen_value = value = agent.q[step.state, step.action]
        agent.prediction_error = error = step.reward - value
        if agent.is_waiting:
            first = int(agent.last_side > 0)
            agent.first_prediction_error = value - agent.q[0, first]
            agent.q[0, first] += agent.learning_rate * (agent.first_prediction_error + agent.trace * error)
        agent.q[step.state, step.action] += agent.learning_rate * error
        agent.is_waiting = False


class HybridAgent(DiscreteAgent):
    """Weighs a plan over the task's known transitions against a habit learned by SARSA(λ).

    State 0 is the first stage, from which action a usually leads to state 1 + a. The agent is told how
    usually when it is made, and hears of no later change.
    """

    act_kernel, observe_kernel, likelihood_kernel = act, observe, likelihood

    learning_rate: float = parameter(
        default=0.5,
        low=0,
        high=1,
        fit=(0.001, 1),
        typical=(0.2, 0.8),
        free=True,
        symbol="α",
        meaning="Share of each error that is learned",
    )
    inverse_temperature: float = parameter(
        default=5.0,
        low=0,
        fit=(0.01, 100),
        typical=(2, 8),
        noise=True,
        reward_power=-1,
        symbol="β",
        meaning="Sharpness of softmax choice",
    )
    mb_weight: float = parameter(
        default=0.5,
        low=0,
        high=1,
        typical=(0.1, 0.9),
        free=True,
        symbol="w",
        meaning="Weight of the plan against the habit",
    )
    trace: float = parameter(
        default=0.6,
        low=0,
        high=1,
        typical=(0.2, 0.9),
        free=True,
        symbol="λ",
        meaning="Share of the second stage's error that reaches the first choice",
    )
    perseveration: float = parameter(
        default=0.0,
        fit=(-5, 5),
        typical=(0, 0.3),
        free=True,
        reward_power=1,
        symbol="p",
        meaning="Bonus for the last trial's first choice",
    )
    second_inverse_temperature: float | None = parameter(
        default=None,
        none=math.nan,
        low=0,
        fit=(0.01, 100),
        typical=(2, 8),
        reward_power=-1,
        symbol="β₂",
        meaning="Sharpness of the second choice; None is inverse_temperature",
    )

    q = Internal("n_states", "n_actions")  # Q1 in row 0, and Q2 in the others
    chosen_value = Internal(each_step=True)  # Q_net of a first choice, or Q2 of a second
    prediction_error = Internal(each_step=True)  # reward - Q2, on a trial's second step
    first_prediction_error = Internal(each_step=True)  # Q2 - Q1, likewise

    def _fields(self) -> Sequence[records.Field]:
        if (self.n_states, self.n_actions) != (3, 2):
            raise InputError(
                f"{type(self).__name__} is a model of the two-step task, with 3 states and 2 actions as in "
                f"TwoStep-v0; this env has {self.n_states} and {self.n_actions}"
            )
        # `last_side` is -1 after a first choice of 0, and +1 after one of 1.
        return [("q", "f8", (3, 2)), ("common_probability", "f8"), ("last_side", "f8"), ("is_waiting", "?")]

    @batched
    def _set_up(self, env: Env) -> None:
        if (probability := Task(env).hook("common_probability")) is None:
            raise InputError(
                f"{type(self).__name__} must be told the probability of the common transition. To fit, give "
                'env="TwoStep-v0", with env_kwargs={"common_probability": ...} if it wasn\'t 0.7. An env of '
                "your own needs the attribute common_probability"
            )
        self.memory["common_probability"] = probability

    def best_action(self, observation: Any) -> int:
        with self._holding(inverse_temperature=1e300, second_inverse_temperature=1e300):
            return self.act(observation)
