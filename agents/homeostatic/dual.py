"""This project's own theory: the dual agent, with homeostatic reward and state-dependent expectation.

It chooses by the dual agent's rules, unchanged. Only what it learns from, and what it plans for, differ.
"""

from typing import Any

from agents.base import parameter
from agents.dual import DualAgent
from agents.dual.model import learn_model, summarise
from agents.homeostatic.regulation import (
    RegulatingAgent,
    dose_taken,
    expected_dose,
    learn_dose,
    on_drug,
    other_reward,
    regulate,
    worth_of_dose,
)
from agents.kernel_agent import Internal
from agents.tabular.base import learn_from_experience, q_learning_error
from motivcore.jit import kernel, rule


@rule
def learn_habit(agent: Any, step: Any) -> None:
    """Q-learning, from the drive that the dose reduced. The habit is blind to the drug level."""
    felt = worth_of_dose(agent, dose_taken(agent, step)) + other_reward(step)
    learn_from_experience(agent, step, q_learning_error(agent, step) - step.reward + felt)


@rule
def learn_outcomes(agent: Any, step: Any) -> None:
    """The dual agent's model learns where an action leads, and what it earns apart from drug."""
    place = step.state, step.action
    agent.mean_reward[place] = agent.other_rewards[place]
    learn_model(agent, step, other_reward(step), agent.model_decay)
    agent.other_rewards[place] = agent.mean_reward[place]


@rule
def drug_context(agent: Any) -> Any:
    """How far the animal learns, and recalls, what it knows when on the drug."""
    return agent.state_dependence * on_drug(agent)


@rule
def revalue(agent: Any) -> None:
    """R(s, a) for the planner: the other reward, and the expected dose's worth at the present level."""
    u = drug_context(agent)
    for state in range(agent.n_states):
        for action in range(agent.n_actions):
            worth = worth_of_dose(agent, expected_dose(agent, state, action, u))
            agent.mean_reward[state, action] = agent.other_rewards[state, action] + worth
        summarise(agent, state)


@kernel
def observe(subjects: Any, shared: Any, steps: Any) -> None:
    for agent, step in zip(subjects, steps):
        learn_habit(agent, step)
        learn_outcomes(agent, step)
        learn_dose(agent, step, drug_context(agent))
        regulate(agent, step)
        revalue(agent)
        agent.n_steps += 1


class HomeostaticDualAgent(RegulatingAgent, DualAgent):
    """Habit and bounded planning, paid by the drive that a dose reduces.

    It was designed, and its defaults chosen, with the scorecard in view: its score is only a fit.
    """

    observe_kernel = observe

    mb_weight = 0.5
    learning_rate = 0.2
    inverse_temperature = 300.0
    epsilon = 0.002
    drive_exponent = 3.0
    state_dependence: float = parameter(
        default=1.0,
        low=0,
        high=1,
        meaning="How far doses expected on the drug are kept apart from those off it",
    )

    other_rewards = Internal("n_states", "n_actions")
