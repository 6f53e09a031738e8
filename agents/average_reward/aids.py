"""What the chamber's learners add to the textbook rules, so that they learn quickly and follow a change.

Each public function is one aid. `python -m benchmarks.ablations` takes them out one at a time, and
docs/learners.md shows what is lost without each.
"""

import math
from typing import Any

from motivcore import records
from motivcore.jit import rule
from motivcore.streams import uniform

_LONG_RUN = 1e-4  # the step size of slow statistics
_WINDOW = 800.0  # steps over which errors must lean to one side

FIELDS: list[records.Field] = [
    ("experience", "f8"),  # steps learned from
    ("steady_steps", "f8"),  # those since a change was last detected
    ("steady_rewards", "f8"),  # pellets eaten since then
    *((name, "f8", (2,)) for name in ("feature_means", "feature_variances")),
    *((name, "f8") for name in ("recent_error", "recent_square", "usual_square", "largest_error")),
]

# Exploring


@rule
def naivety(agent: Any, steps: float) -> Any:
    """Explore most while the world is new: a probability that starts at 1, and fades with the steps."""
    return agent.naive_steps / (agent.naive_steps + steps + 1)


@rule
def bout_goes_on(agent: Any, step: Any) -> Any:
    """Explore in bouts of one action, now and then long ones (Dabney, Ostrovski & Barreto 2021).

    Lone presses never show that a long ratio pays, since each bears the cost of switching. A pellet ends it.
    """
    length = agent.bout_length
    return length > 0 and step.state % 2 == 0 and uniform(agent) * (length + 1) < 0.99 * length


@rule
def narrowing(agent: Any, curve: Any, latency: float) -> Any:
    """Vary a practised latency less, until its scatter costs only 3% of what a step earns.

    Around Eq. 4's best latency, a standard deviation s of the log latency costs about s^2 Cv / tau.
    """
    affordable = 0.03 * agent.reward_rate * agent.mean_duration * latency
    cost = agent.latency_spread**2 * curve.vigor_cost
    lasting = affordable / cost if cost > max(affordable, 0.0) else 1.0
    return math.sqrt(max(lasting, 1 / 16, 3000 / (3000 + curve.recent_tries)))


# Step sizes, as shares of a learning rate. A steady world is learned precisely, and a changed one quickly.


@rule
def value_step(agent: Any) -> Any:
    """Values rest on the pellets, however many steps lie between them."""
    return 400 / (400 + agent.steady_rewards)


@rule
def rate_step(agent: Any) -> Any:
    """The reward rate averages over about the last quarter of the steady steps."""
    return 3 / (3 + agent.learning_rate * agent.steady_steps)


@rule
def slope_step(agent: Any, step: Any, lever: int, size: float) -> Any:
    """How far an error turns a slope. A lever's memory is standardised, since a lean schedule's is tiny."""
    offset = step.features[lever] - agent.feature_means[lever]
    return 0.3 * offset / (agent.feature_variances[lever] + 1e-3 + size * offset**2)


@rule
def pellet_slope_step(step: Any) -> Any:
    """Errors while a pellet waits turn slopes of their own, and faster, since such steps are few.

    A pellet comes just as a memory is cleared, so in a shared slope it would seem to reward a low memory.
    """
    return 4.0 * (step.state % 2)


@rule
def forgetting(tries: float) -> Any:
    """The share of its certainty that an advantage loses at a try, so that later tries weigh more."""
    return 1 / (tries + 3)


# Detecting a change


@rule
def errors_have_drifted(agent: Any) -> Any:
    """Whether recent errors lean to one side by five standard errors, as when extinction begins."""
    scatter = max(agent.usual_square, agent.recent_square)  # a dry spell has too little of its own
    return 2 * _WINDOW * agent.recent_error**2 > 5**2 * scatter


@rule
def error_is_unheard_of(agent: Any, error: float) -> Any:
    """Whether an error is four times any recent error or reward, like the first pellet after extinction."""
    return abs(error) > 4 * agent.largest_error and agent.is_under_way


@rule
def keep_track(agent: Any, step: Any, error: float) -> None:
    """No aid itself: update the counts and statistics that the aids read, and restart them at a change.

    `error` is the part of the step's outcome that the learner didn't foresee.
    """
    agent.experience += 1
    agent.steady_steps += 1
    agent.steady_rewards += step.state % 2 > step.next_state % 2
    slow = max(_LONG_RUN, 1 / agent.experience)
    for lever in range(2):
        offset = step.features[lever] - agent.feature_means[lever]
        agent.feature_means[lever] += slow * offset
        agent.feature_variances[lever] += slow * (offset**2 - agent.feature_variances[lever])
    agent.usual_square += slow * (error**2 - agent.usual_square)
    agent.recent_error += (error - agent.recent_error) * (1 / _WINDOW)
    agent.recent_square += (error**2 - agent.recent_square) * (1 / _WINDOW)
    is_abrupt = error_is_unheard_of(agent, error)
    agent.largest_error = max(abs(error), abs(step.reward), (1 - _LONG_RUN) * agent.largest_error)
    if is_abrupt or errors_have_drifted(agent):
        agent.steady_steps, agent.steady_rewards, agent.recent_error = 0, 0, 0
        agent.surprises += 1


# For R-learning


@rule
def sign_of_effort(step: Any, error: float) -> Any:
    """Learn the vigor cost from rewards alone. In the TD errors it would drown in the luck of a pellet."""
    return step.reward


@rule
def cost_of_scatter(aimed: float, taken: float) -> Any:
    """What an advantage lost by a latency's scatter is given back, since the greedy policy has none."""
    return aimed - taken


# For the actor-critic


@rule
def latency_step(tries: float) -> Any:
    """A latency moves quickly at first, and again after a change."""
    return 1000 / (1000 + tries)
