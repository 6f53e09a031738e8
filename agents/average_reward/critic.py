"""The critic of both chamber learners: TD(0) for the values of states, and for the reward rate.

delta = r - R tau + V(S') - V(S);    V(S) += alpha delta;    R += eta delta / mean tau
"""

from typing import Any

from agents.average_reward import aids
from agents.average_reward.pricing import td_error
from gym_vigor.chamber import ACTIONS, START
from motivcore import records
from motivcore.jit import rule

N_ACTIONS = len(ACTIONS)  # records have room for two levers, so that all chambers share compiled code
N_STATES = 2 * N_ACTIONS

FIELDS: list[records.Field] = [
    ("state_terms", "f8", (N_STATES,)),
    *((name, "f8", (2,)) for name in ("slopes", "pellet_slopes", "first_features")),
    ("mean_duration", "f8"),
    ("is_under_way", "?"),
]


@rule
def value(agent: Any, state: int, features: Any) -> Any:
    """V: a term for the discrete state, and a slope in each lever's memory that a waiting pellet alters."""
    total = agent.state_terms[state]
    for lever in range(2):
        slope = agent.slopes[lever] + state % 2 * agent.pellet_slopes[lever]
        total += slope * (features[lever] - agent.feature_means[lever])
    return total


@rule
def prediction_error(agent: Any, step: Any) -> Any:
    """Return the step's TD error, and leave a trace for `record`."""
    if not agent.is_under_way:
        agent.first_features[0], agent.first_features[1] = step.features[0], step.features[1]
    agent.is_under_way = not (step.truncated or step.terminated)
    # A session's end leads on to the next one's start. On a progressive ratio, whose memory only grows,
    # values would otherwise lean on states that are never visited, and diverge.
    if agent.is_under_way:
        next_value = value(agent, step.next_state, step.next_features)
    else:
        next_value = value(agent, START, agent.first_features)
    agent.state_value = value(agent, step.state, step.features)
    agent.prediction_error = td_error(agent, step, agent.state_value, next_value)
    return agent.prediction_error


@rule
def learn_value(agent: Any, step: Any, error: float, alpha: float) -> None:
    """V(S) += alpha delta, shared among V's terms."""
    agent.state_terms[step.state] += alpha * error
    own_step = aids.pellet_slope_step(step)
    for lever in range(2):
        turn = alpha * error * aids.slope_step(agent, step, lever, alpha)
        agent.pellet_slopes[lever] += turn * own_step
        agent.slopes[lever] += turn * (own_step == 0)


@rule
def learn_rate(agent: Any, step: Any, error: float, eta: float) -> None:
    """R += eta delta / mean tau: the error is a reward, and R is a reward a second."""
    agent.mean_duration += max(eta, 1 / agent.experience) * (step.duration - agent.mean_duration)
    agent.reward_rate += eta * error / agent.mean_duration


@rule
def learn(agent: Any, step: Any, error: float) -> None:
    """Learn from a step. `error` is zero for one that says nothing about the policy being judged."""
    learn_value(agent, step, error, agent.learning_rate * aids.value_step(agent))
    learn_rate(agent, step, error, agent.learning_rate * aids.rate_step(agent))
