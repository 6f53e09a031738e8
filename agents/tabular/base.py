"""What the value-based agents share: exploration, choice and the temporal-difference update."""

import math
from collections.abc import Sequence
from typing import Any

from agents.base import parameter
from agents.discrete import DiscreteAgent
from agents.kernel_agent import Internal
from motivcore import records
from motivcore.jit import kernel, rule
from motivcore.kernels import batched
from motivcore.streams import below, uniform, weighted

DEFAULT_EPSILON = 0.1
ROUNDING = 1e-12  # values reached in a different order differ by less than this share, and are still tied
# What an agent keeps of a step, to learn from it later.
KEPT_STEP = records.layout(
    [("reward", "f8"), ("state", "i4"), ("action", "i4"), ("next_state", "i4"), ("terminated", "?")]
)


@rule
def best_value(agent: Any, values: Any) -> Any:
    best = values[0]
    for action in range(1, agent.n_actions):
        best = max(best, values[action])
    return best


@rule
def _weight(agent: Any, action: int, best: float) -> Any:
    """Softmax. At an infinite inverse temperature the best actions share all the weight."""
    gap = agent.action_values[action] - best
    if agent.inverse_temperature == math.inf:
        return 1.0 * (gap >= -ROUNDING * abs(best))
    return math.exp(agent.inverse_temperature * gap)


@rule
def _weigh(agent: Any) -> float:
    best, total = best_value(agent, agent.action_values), 0.0
    for action in range(agent.n_actions):
        agent.weights[action] = _weight(agent, action, best)
        total += agent.weights[action]
    return total


@rule
def explores(agent: Any) -> Any:
    return uniform(agent) < agent.epsilon


@rule
def choose(agent: Any, exploring: bool) -> int:
    """Pick any action if exploring, and otherwise one by `action_values`, with ties broken at random."""
    if exploring:
        return below(agent, agent.n_actions)
    return weighted(agent, agent.weights, agent.n_actions, _weigh(agent))


@rule
def probability_of(agent: Any, action: int) -> Any:
    """The probability that `explores` and `choose` lead to this action."""
    total = _weigh(agent)
    return agent.epsilon / agent.n_actions + (1 - agent.epsilon) * agent.weights[action] / total


@rule
def td_error(agent: Any, step: Any, next_value: float) -> Any:
    future = 0.0 if step.terminated else agent.discount * next_value
    return step.reward + future - agent.q[step.state, step.action]


@rule
def q_learning_error(agent: Any, step: Any) -> Any:
    return td_error(agent, step, best_value(agent, agent.q[step.next_state]))


@rule
def learn(agent: Any, step: Any, error: float) -> None:
    agent.q[step.state, step.action] += agent.learning_rate * error


@rule
def learn_from_experience(agent: Any, step: Any, error: float) -> None:
    """`learn`, leaving a trace for `record`."""
    agent.chosen_value, agent.prediction_error = agent.q[step.state, step.action], error
    learn(agent, step, error)


@rule
def look_up(agent: Any, state: int) -> None:
    for action in range(agent.n_actions):
        agent.action_values[action] = agent.q[state, action]


@kernel
def act(subjects: Any, shared: Any, steps: Any) -> None:
    for agent, step in zip(subjects, steps):
        look_up(agent, step.state)
        step.action = choose(agent, explores(agent))


@kernel
def likelihood(subjects: Any, shared: Any, steps: Any) -> None:
    for agent, step in zip(subjects, steps):
        look_up(agent, step.state)
        step.probability = probability_of(agent, step.action)


@batched
def _usual_epsilon(agent: Any) -> float:
    return DEFAULT_EPSILON if agent.inverse_temperature in (None, math.inf) else 0.0


class TabularAgent(DiscreteAgent):
    """An agent that acts on a table `q`: epsilon-greedily, or by softmax given an `inverse_temperature`.

    A subclass supplies `observe_kernel`.
    """

    act_kernel, likelihood_kernel = act, likelihood

    learning_rate: float = parameter(
        default=0.05,
        low=0,
        high=1,
        fit=(0.001, 1),
        typical=(0.05, 0.8),
        free=True,
        symbol="α",
        meaning="Share of each error that is learned",
    )
    discount: float = parameter(
        default=0.9,
        low=0,
        high=1,
        typical=(0.5, 0.95),
        symbol="γ",
        meaning="Worth of a reward that is one step further off",
    )
    inverse_temperature: float | None = parameter(
        default=None,
        none=math.inf,
        low=0,
        fit=(0.01, 1000),
        typical=(1, 10),
        noise=True,
        reward_power=-1,
        meaning="Sharpness of softmax choice; None takes the best action",
    )
    epsilon: float | None = parameter(
        default=None,
        none=_usual_epsilon,
        low=0,
        high=1,
        typical=(0.05, 0.3),
        noise=True,
        symbol="ε",
        meaning="Probability of a random action; None is 0.1, or 0 under softmax",
    )

    q = Internal("n_states", "n_actions")
    action_values = Internal("n_actions", each_step=True)  # what the last choice was made on
    chosen_value = Internal(each_step=True)  # the last action's value in `q`, before learning
    prediction_error = Internal(each_step=True)

    def _fields(self) -> Sequence[records.Field]:
        return [("weights", "f8", self._padded_shape[1:])]

    @property
    def _padded_shape(self) -> tuple[int, int]:
        """The numbers of states and actions for which the record has room."""
        return records.padded(self.n_states), records.padded(self.n_actions)

    def best_action(self, observation: Any) -> int:
        with self._holding(epsilon=0, inverse_temperature=math.inf):
            return self.act(observation)
