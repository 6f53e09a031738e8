"""Cocaine addiction as a homeostatic reinforcement learning disorder (Keramati et al. 2017)."""

import math
from collections.abc import Sequence
from typing import Any

from agents.base import parameter
from agents.homeostatic.regulation import (
    OFF,
    ON,
    RegulatingAgent,
    delta_rule,
    expected_dose,
    learn_dose,
    mixed,
    on_drug,
    other_reward,
    regulate,
    worth_of_dose,
)
from agents.kernel_agent import Internal
from agents.tabular.base import choose, probability_of
from motivcore import checks, records
from motivcore.jit import kernel, rule

MAX_STATES = 1_024


@rule
def expected_reward(agent: Any, state: int, action: int, u: float) -> Any:
    """The worth of the expected dose at the present level, and the other reward."""
    other = mixed(agent.rewards[OFF, state, action], agent.rewards[ON, state, action], u)
    return worth_of_dose(agent, expected_dose(agent, state, action, u)) + other


@rule
def action_value(agent: Any, state: int, action: int, u: float) -> Any:
    """Q(s, a) = R(s, a) + discount * sum over s' of P(s' | s, a) V(s')."""
    off = on = 0.0
    for after in range(len(agent.value)):
        off += agent.transitions[OFF, state, action, after] * agent.value[after]
        on += agent.transitions[ON, state, action, after] * agent.value[after]
    return agent.expected[state, action] + agent.discount * mixed(off, on, u)


@rule
def look_ahead(agent: Any, present: int) -> None:
    """Value the present state's actions over `depth` steps, from the last step back to the first."""
    u, (n_states, n_actions) = on_drug(agent), agent.expected.shape
    for state in range(n_states):
        agent.value[state] = 0.0
        for action in range(n_actions):
            agent.expected[state, action] = expected_reward(agent, state, action, u)
    for _ in range(agent.depth - 1):
        for state in range(n_states):
            best = -math.inf
            for action in range(n_actions):
                best = max(best, action_value(agent, state, action, u))
            agent.longer_value[state] = best
        for state in range(n_states):
            agent.value[state] = agent.longer_value[state]
    for action in range(n_actions):
        agent.action_values[action] = action_value(agent, present, action, u)


@rule
def learn_model(agent: Any, step: Any, model: int, rate: float) -> None:
    """Move an action's other reward and next-state probabilities toward what happened."""
    place = model, step.state, step.action
    agent.rewards[place] = delta_rule(agent.rewards[place], other_reward(step), rate)
    probabilities = agent.transitions[place]
    for after in range(len(probabilities)):
        happened = after == step.next_state and not step.terminated
        probabilities[after] = delta_rule(probabilities[after], happened, rate)


@kernel
def act(subjects: Any, shared: Any, steps: Any) -> None:
    for agent, step in zip(subjects, steps):
        look_ahead(agent, step.state)
        step.action = choose(agent, False)


@kernel
def likelihood(subjects: Any, shared: Any, steps: Any) -> None:
    for agent, step in zip(subjects, steps):
        look_ahead(agent, step.state)
        step.probability = probability_of(agent, step.action)


@kernel
def observe(subjects: Any, shared: Any, steps: Any) -> None:
    for agent, step in zip(subjects, steps):
        u = on_drug(agent)
        learn_model(agent, step, OFF, agent.learning_rate * (1 - u))
        learn_model(agent, step, ON, agent.learning_rate * u)
        learn_dose(agent, step, u)
        regulate(agent, step)


class HomeostaticAgent(RegulatingAgent):
    """Takes drug to bring its level to a set point, which the drug slowly raises (Keramati et al. 2017).

    It learns one model of the box off the drug and one on it, and looks a few steps ahead in their mixture.
    """

    act_kernel, observe_kernel, likelihood_kernel = act, observe, likelihood

    learning_rate: float = parameter(
        default=0.2,
        low=0,
        high=1,
        fit=(0.001, 1),
        typical=(0.05, 0.5),
        free=True,
        symbol="α",
        meaning="Share of each error that the models learn",
    )
    discount: float = parameter(default=0.9, low=0, high=1, symbol="γ", meaning="For each step looked ahead")
    inverse_temperature: float = parameter(
        default=300.0, low=0, fit=(0.1, 3000), typical=(100, 400), noise=True, meaning="Sharpness of softmax"
    )
    depth: int = parameter(default=3, low=1, high=1000, whole=True, fit=(1, 8), meaning="Steps looked ahead")

    transitions = Internal("n_models", "n_states", "n_actions", "n_states")  # off the drug, then on it
    rewards = Internal("n_models", "n_states", "n_actions")
    action_values = Internal("n_actions", each_step=True)

    def _fields(self) -> Sequence[records.Field]:
        checks.integer(f"The number of states for {type(self).__name__}", self.n_states, 1, MAX_STATES)
        states, actions = self.n_states, self.n_actions
        return [
            # Exact sizes let the compiler unroll the search.
            ("transitions", "f8", (self.n_models, states, actions, states)),
            ("rewards", "f8", (self.n_models, states, actions)),
            ("expected", "f8", (states, actions)),
            *((name, "f8", (states,)) for name in ("value", "longer_value")),
            ("weights", "f8", (actions,)),
            ("epsilon", "f8"),  # always 0: the tabular agents' choice rule reads it
            *super()._fields(),
        ]

    def _allocate(self) -> None:
        super()._allocate()
        self.transitions = 1 / self.n_states

    def best_action(self, observation: Any) -> int:
        with self._holding(inverse_temperature=math.inf):
            return self.act(observation)
