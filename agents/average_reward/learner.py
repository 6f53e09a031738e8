"""What the two chamber learners share beside their critic: exploration, settings and the frozen policy."""

import math
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from scipy import special

from agents.average_reward import aids, critic, migrations
from agents.average_reward.pricing import PricesTime
from agents.base import parameter
from agents.chamber import ChamberAgent
from agents.kernel_agent import Internal
from gym_vigor.equations import Floats
from motivcore import checks, records
from motivcore.jit import Kernel, rule
from motivcore.streams import below, uniform

FIRST_LATENCY = 1.0  # seconds, for an action that the learner knows nothing about
# Reading a normal draw off its quantiles is several times quicker than computing one. It stays within 3.7.
_QUANTILES = special.ndtri(np.linspace(1e-4, 1 - 1e-4, 2048))


@rule
def explores(agent: Any, step: Any, familiar_steps: float) -> Any:
    """Epsilon-greedy: decide whether to take the random `bout_action`, whatever it seems worth."""
    if aids.bout_goes_on(agent, step):
        agent.bout_length += 1
    elif uniform(agent) < max(agent.epsilon, aids.naivety(agent, familiar_steps)):
        agent.bout_length, agent.bout_action = 1, below(agent, agent.n_actions)
    else:
        agent.bout_length = 0
    return agent.bout_length > 0


@rule
def in_range(agent: Any, latency: float) -> Any:
    return min(max(latency, agent.shortest), agent.longest)


@rule
def scattered(agent: Any, latency: float, spread: float) -> Any:
    """Draw a log-normal latency around this one. The scatter is how a learner finds a better one."""
    place = uniform(agent) * (len(_QUANTILES) - 1)
    low = int(place)
    normal = _QUANTILES[low] + (place - low) * (_QUANTILES[low + 1] - _QUANTILES[low])
    return in_range(agent, latency * math.exp(spread * normal))


class ChamberLearner(ChamberAgent, PricesTime):
    """Learns from observations, rewards and durations. It is told only the spaces.

    A subclass supplies `plan_kernel(subjects, states, features, probabilities, latencies)`, which writes one
    subject's probability and aimed-for latency of each action in each situation, and changes nothing learned.
    """

    plan_kernel: ClassVar[Kernel]

    learning_rate: float = parameter(
        default=0.1, low=0, high=0.25, meaning="The critic's, at first; 0 stops all learning"
    )
    epsilon: float = parameter(
        default=0.005, low=0, high=1, meaning="Probability of starting a bout of exploration"
    )
    naive_steps: float = parameter(
        default=300, low=0, meaning="That probability starts at 1, and has halved after this many steps"
    )
    latency_spread: float = parameter(
        default=0.6, low=0.01, high=1.5, meaning="Standard deviation of the log latency"
    )

    state_value = Internal(each_step=True)  # of the state that the last step left
    prediction_error = Internal(each_step=True)
    surprises = Internal()  # how often the learner has found the world changed

    def _fields(self) -> Sequence[records.Field]:
        return [("bout_length", "i8"), ("bout_action", "i8"), *critic.FIELDS, *aids.FIELDS]

    def migrate(self, arrays: dict[str, Any], version: int) -> dict[str, Any]:
        return migrations.from_format_1(arrays)

    def best_action(self, observation: Any) -> tuple[int, float]:
        """Return the likeliest action and the latency aimed for, without scatter."""
        state, *features = self.situation(observation)
        (probabilities,), (latencies,) = self._plan([state], [features])
        action = int(probabilities.argmax())
        return action, float(latencies[action])

    def frozen_policy(self, states: NDArray[np.intp], features: Floats) -> tuple[Floats, Floats]:
        """What the learner would do without exploring, in the form that `gym_vigor.exact.long_run` scores."""
        probabilities, latencies = self._plan(states, features)
        return probabilities[..., None], latencies[..., None]

    def _plan(self, states: Any, features: Any) -> tuple[Floats, Floats]:
        states, features = np.array(states, np.intp, ndmin=1), np.array(features, float, order="C")
        if features.shape != (*states.shape, 2) or not np.isin(states, range(self.n_states)).all():
            raise checks.InputError(
                f"Each situation is a state from 0 to {self.n_states - 1} and two memories; "
                f"got {states} and {features}"
            )
        probabilities, latencies = np.zeros((2, len(states), self.n_actions))
        self.plan_kernel(self.memory, states, features, probabilities, latencies)
        return probabilities, latencies
