"""An average-reward actor-critic: a softmax over actions, and a log-normal latency for each.

The actor follows the policy gradient: each parameter moves by delta times the slope of log p(a, tau | S).
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

from agents.average_reward import aids, critic
from agents.average_reward.critic import N_ACTIONS, N_STATES
from agents.average_reward.learner import FIRST_LATENCY, ChamberLearner, explores, in_range, scattered
from agents.average_reward.pricing import surcharge
from agents.base import parameter
from gym_vigor.equations import Floats
from motivcore import records
from motivcore.jit import kernel, rule
from motivcore.streams import weighted

_PREFERENCE_STEP = 2.0  # times `actor_learning_rate`
_SCALE_STEP = 0.002
_QUADRATURE = 24

# A preference and a log latency are each a line: a level, and a slope in each lever's memory.
_HABIT = records.layout([("preference", "f8", (3,)), ("log_latency", "f8", (3,)), ("tries", "f8")])


@rule
def _read(line: Any, features: Any) -> Any:
    return line[0] + line[1] * features[0] + line[2] * features[1]


@rule
def _move(agent: Any, line: Any, change: float) -> None:
    line[0] += change
    for lever in range(2):
        turn = change * agent.slope_steps[lever]
        line[1 + lever] += turn
        line[0] -= turn * agent.feature_means[lever]


@rule
def _softmax(agent: Any, state: int, features: Any) -> None:
    """Write p(a | S), which is proportional to exp(preference), into `probabilities`."""
    probabilities, top, total = agent.probabilities, -math.inf, 0.0
    for action in range(agent.n_actions):
        probabilities[action] = _read(agent.habits[state, action].preference, features)
        top = max(top, probabilities[action])
    for action in range(agent.n_actions):
        probabilities[action] = math.exp(probabilities[action] - top)
        total += probabilities[action]
    for action in range(agent.n_actions):
        probabilities[action] /= total


@rule
def _free_aim(agent: Any, habit: Any, features: Any) -> Any:
    """Tonic dopamine k acts at once, by Eq. 4: a price k times as high divides a latency by its root."""
    learned = FIRST_LATENCY * math.exp(_read(habit.log_latency, features))
    return learned / math.sqrt(max(agent.tonic_dopamine, 1e-6))


@rule
def _aim(agent: Any, state: int, action: int, features: Any) -> Any:
    return in_range(agent, _free_aim(agent, agent.habits[state, action], features))


@kernel
def act(subjects: Any, shared: Any, steps: Any) -> None:
    for agent, step in zip(subjects, steps):
        _softmax(agent, step.state, step.features)
        if explores(agent, step, agent.experience):
            step.action = agent.bout_action
        else:
            step.action = weighted(agent, agent.probabilities, agent.n_actions, 1.0)
        aim = _aim(agent, step.state, step.action, step.features)
        step.latency = scattered(agent, aim, agent.latency_spread)


@rule
def _learn_latency(agent: Any, step: Any, error: float) -> None:
    """The policy gradient of a log-normal: log aim += alpha delta log(tau / aim) / sigma."""
    habit = agent.habits[step.state, step.action]
    free = _free_aim(agent, habit, step.features)
    aim = in_range(agent, free)
    habit.tries += 1
    alpha = agent.actor_learning_rate * aids.latency_step(habit.tries)
    change = alpha * error * math.log(step.latency / aim) / agent.latency_spread
    _move(agent, habit.log_latency, min(max(change, -1.0), 1.0))  # a large learning rate mustn't overflow
    if aim != free:  # past the range's end no latency differs, so nothing would lead back
        _move(agent, habit.log_latency, 0.1 * math.log(aim / free))


@rule
def _learn_preferences(agent: Any, step: Any, error: float) -> None:
    """The policy gradient of a softmax: preference(a) += alpha delta ([a was taken] - p(a))."""
    alpha = _PREFERENCE_STEP * agent.actor_learning_rate
    for action in range(agent.n_actions):
        change = alpha * error * ((action == step.action) - agent.probabilities[action])
        _move(agent, agent.habits[step.state, action].preference, change)


@rule
def _actors_error(agent: Any, step: Any, error: float) -> Any:
    """Only the actor pays dopamine's surcharge, on the seconds beyond those that the critic expects."""
    if agent.tonic_dopamine == 1:
        return error
    usual = 0.0
    for action in range(agent.n_actions):
        usual += agent.probabilities[action] * _aim(agent, step.state, action, step.features)
    return error - surcharge(agent) * (step.latency - usual)


@rule
def _standardised(agent: Any, error: float) -> Any:
    """In units of its own scatter, an error suits one step size whatever the unit of utility."""
    agent.actor_square += max(_SCALE_STEP, 1 / agent.experience) * (error**2 - agent.actor_square)
    return error / math.sqrt(agent.actor_square + 1e-30)


@rule
def _restart(agent: Any) -> None:
    for state in range(N_STATES):
        for action in range(N_ACTIONS):
            agent.habits[state, action].tries = 0


@kernel
def observe(subjects: Any, shared: Any, steps: Any) -> None:
    for agent, step in zip(subjects, steps):
        error = critic.prediction_error(agent, step)
        if agent.learning_rate > 0:
            if agent.steady_steps == 0:
                _restart(agent)
            aids.keep_track(agent, step, error)
            critic.learn(agent, step, error)
            _softmax(agent, step.state, step.features)
            error = _standardised(agent, _actors_error(agent, step, error))
            for lever in range(2):
                agent.slope_steps[lever] = aids.slope_step(agent, step, lever, 1.0)
            _learn_latency(agent, step, error)
            _learn_preferences(agent, step, error)


@kernel
def plan(subjects: Any, states: Any, features: Any, probabilities: Any, latencies: Any) -> None:
    agent = subjects[0]
    for i, state in enumerate(states):
        _softmax(agent, state, features[i])
        for action in range(agent.n_actions):
            probabilities[i, action] = agent.probabilities[action]
            latencies[i, action] = _aim(agent, state, action, features[i])


class ActorCriticAgent(ChamberLearner):
    """An actor that follows the critic's prediction errors, with each latency priced at k times the rate.

    The critic's values and `reward_rate` are those of the actor's own behaviour, and k doesn't scale them.
    """

    act_kernel, observe_kernel, plan_kernel = act, observe, plan

    actor_learning_rate: float = parameter(default=0.03, low=0, high=1, meaning="That of the actor")
    naive_steps: float = 500
    latency_spread: float = 0.25

    def _fields(self) -> Sequence[records.Field]:
        return [
            ("habits", _HABIT, (N_STATES, N_ACTIONS)),
            ("probabilities", "f8", (N_ACTIONS,)),
            ("slope_steps", "f8", (2,)),
            ("actor_square", "f8"),
            *super()._fields(),
        ]

    def frozen_policy(self, states: NDArray[np.intp], features: Floats) -> tuple[Floats, Floats]:
        """The actor, with its softmax and its scatter of latencies, and no bouts of exploration."""
        probabilities, aims = super().frozen_policy(states, features)
        draws, weights = special.roots_hermitenorm(_QUADRATURE)
        latencies = np.clip(
            aims * np.exp(self.latency_spread * draws), self.memory["shortest"], self.memory["longest"]
        )
        return probabilities * weights / weights.sum(), latencies
