"""R-learning (Schwartz 1993) on a table, for steps of any duration."""

from collections.abc import Sequence
from typing import Any

from agents.average_reward.pricing import PricesTime, surcharge, td_error
from agents.base import parameter
from agents.tabular.base import (
    TabularAgent,
    best_value,
    choose,
    explores,
    learn_from_experience,
    probability_of,
)
from motivcore import records
from motivcore.jit import kernel, rule


@rule
def _look_up_priced(agent: Any, state: int) -> None:
    for action in range(agent.n_actions):
        # An action never tried is taken to last as long as the last step did.
        duration = agent.durations[state, action] or agent.last_duration
        agent.action_values[action] = agent.q[state, action] - surcharge(agent) * (
            duration - agent.last_duration
        )


@rule
def _learn_duration(agent: Any, step: Any) -> Any:
    known = agent.durations[step.state, step.action] or step.duration
    agent.durations[step.state, step.action] = known + agent.learning_rate * (step.duration - known)
    agent.last_duration = step.duration
    return agent.durations[step.state, step.action]


@rule
def _speaks_for_policy(agent: Any, step: Any) -> Any:
    """The rate is the greedy policy's, so only its steps count. An untried action is greedy by default only.

    A rate that exploration has dragged below zero would make any idle loop seem better with every turn.
    """
    values = agent.q[step.state]
    return values[step.action] == best_value(agent, values) and agent.durations[step.state, step.action] > 0


@kernel
def act(subjects: Any, shared: Any, steps: Any) -> None:
    for agent, step in zip(subjects, steps):
        _look_up_priced(agent, step.state)
        step.action = choose(agent, explores(agent))


@kernel
def likelihood(subjects: Any, shared: Any, steps: Any) -> None:
    for agent, step in zip(subjects, steps):
        _look_up_priced(agent, step.state)
        step.probability = probability_of(agent, step.action)


@kernel
def observe(subjects: Any, shared: Any, steps: Any) -> None:
    for agent, step in zip(subjects, steps):
        if not agent.is_under_way:
            agent.first_state = step.state
        agent.is_under_way = not (step.terminated or step.truncated)
        # A reward rate spans episodes, so a terminal state leads on to the start.
        after = agent.first_state if step.terminated else step.next_state
        error = td_error(agent, step, agent.q[step.state, step.action], best_value(agent, agent.q[after]))
        counts = _speaks_for_policy(agent, step)
        # A trial's values owe nothing to the next one's, so only the rate looks past its end.
        next_trial = best_value(agent, agent.q[after]) if step.trial_ended else 0.0
        learn_from_experience(agent, step, error - next_trial)
        agent.reward_rate += counts * agent.rate_learning_rate * error / _learn_duration(agent, step)


class DiscreteRLearningAgent(TabularAgent, PricesTime):
    """Learns the policy with the most reward per unit of time, and that policy's `reward_rate`.

    A step lasts `info["duration"]`, or 1. Where all steps last the same, `tonic_dopamine` reprices every
    action alike and so changes no choice.
    """

    act_kernel, observe_kernel, likelihood_kernel = act, observe, likelihood

    learning_rate: float = 0.2
    discount: float = parameter(
        default=1, low=1, high=1, meaning="An average-reward learner doesn't discount"
    )
    rate_learning_rate: float = parameter(default=0.002, low=0, high=1, meaning="That of the reward rate")

    def _fields(self) -> Sequence[records.Field]:
        states, actions = self._padded_shape
        return [
            *super()._fields(),
            ("durations", "f8", (states, actions)),
            ("last_duration", "f8"),
            ("first_state", "i8"),
            ("is_under_way", "?"),
        ]
