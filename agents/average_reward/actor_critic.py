"""An average-reward actor-critic: a softmax over actions, and a log-normal latency for each."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

from agents.average_reward import critic
from agents.average_reward.critic import N_ACTIONS, N_STATES
from agents.average_reward.learner import (
    FIRST_LATENCY,
    ChamberLearner,
    explores,
    in_range,
    naivety,
    scattered,
)
from agents.average_reward.pricing import surcharge
from agents.base import parameter
from gym_vigor.equations import Floats
from motivcore import records
from motivcore.jit import kernel, rule
from motivcore.streams import weighted

_PATIENCE = 1000.0  # tries until a latency's step size has halved
_LEAST_SHARE = 0.005  # of that step size
_PREFERENCE_PACE = 2.0
_PREFERENCE_PATIENCE = 5000.0
_PREFERENCE_FLOOR = 0.05
_LEAST_CHANCE = 1e-3  # a preference sinks no further, since that would only take longer to undo
_KEPT_PREFERENCE = 0.3
_NAIVE_CREDIT = 10.0
_SCALE_STEP = 0.002
_QUADRATURE = 24

# A preference and a log latency are each a level and a slope in each lever's memory.
_HABIT = records.layout([("preference", "f8", (3,)), ("pace", "f8", (3,)), ("tries", "f8")])


@rule
def _read(line: Any, features: Any) -> Any:
    return line[0] + line[1] * features[0] + line[2] * features[1]


@rule
def _move(me: Any, line: Any, features: Any, change: float) -> None:
    line[0] += change
    for lever in range(2):
        turn = change * me.leverages[lever]
        line[1 + lever] += turn
        line[0] -= turn * me.memory_means[lever]


@rule
def _weigh(me: Any, state: int, features: Any) -> None:
    """Write the softmax into `chances`."""
    top, total = -math.inf, 0.0
    for action in range(me.n_actions):
        me.chances[action] = _read(me.habits[state, action].preference, features)
        top = max(top, me.chances[action])
    for action in range(me.n_actions):
        me.chances[action] = math.exp(me.chances[action] - top)
        total += me.chances[action]
    for action in range(me.n_actions):
        me.chances[action] /= total


@rule
def _free_aim(me: Any, habit: Any, features: Any) -> Any:
    """Tonic dopamine k acts at once, by Eq. 4: a price k times as high divides a latency by its root."""
    return FIRST_LATENCY * math.exp(_read(habit.pace, features)) / math.sqrt(max(me.tonic_dopamine, 1e-6))


@kernel
def act(subjects: Any, shared: Any, steps: Any) -> None:
    for me, step in zip(subjects, steps):
        _weigh(me, step.state, step.features)
        step.action = me.bout_action if explores(me, step) else weighted(me, me.chances, me.n_actions, 1.0)
        aim = _free_aim(me, me.habits[step.state, step.action], step.features)
        step.latency = scattered(me, in_range(me, aim))


@rule
def _learn_pace(me: Any, step: Any, error: float) -> None:
    """Move the latency aimed for towards one that turned out well, and away from one that didn't."""
    habit = me.habits[step.state, step.action]
    free = _free_aim(me, habit, step.features)
    aim = in_range(me, free)
    habit.tries += 1
    size = me.actor_learning_rate * max(_LEAST_SHARE, _PATIENCE / (_PATIENCE + habit.tries))
    change = size * error * math.log(step.latency / aim) / me.latency_spread
    _move(me, habit.pace, step.features, min(max(change, -1.0), 1.0))
    if aim != free:  # past the range's end no latency differs, so nothing would lead back
        _move(me, habit.pace, step.features, 0.1 * math.log(aim / free))


@rule
def _learn_preferences(me: Any, step: Any, error: float) -> None:
    """The policy gradient of a softmax, after `_weigh`."""
    share = max(_PREFERENCE_FLOOR, _PREFERENCE_PATIENCE / (_PREFERENCE_PATIENCE + me.age))
    size = _PREFERENCE_PACE * me.actor_learning_rate * share
    for action in range(me.n_actions):
        change = size * error * ((action == step.action) - me.chances[action])
        if change > 0 or me.chances[action] > _LEAST_CHANCE:
            _move(me, me.habits[step.state, action].preference, step.features, change)


@rule
def _loosen_habits(me: Any) -> None:
    """After a surprise, latencies move fast again. After a startling one, choices vary more too."""
    for state in range(N_STATES):
        for action in range(N_ACTIONS):
            habit = me.habits[state, action]
            habit.tries = 0
            if me.is_startled:
                for term in range(3):
                    habit.preference[term] *= _KEPT_PREFERENCE


@rule
def _usual_latency(me: Any, step: Any) -> Any:
    total = 0.0
    for action in range(me.n_actions):
        total += me.chances[action] * in_range(
            me, _free_aim(me, me.habits[step.state, action], step.features)
        )
    return total


@kernel
def observe(subjects: Any, shared: Any, steps: Any) -> None:
    for me, step in zip(subjects, steps):
        error = critic.appraise(me, step)
        if me.learning_rate > 0:
            if me.age == 0:
                _loosen_habits(me)
            # The critic judges the actor, so bouts of exploration count fully only early in life,
            # when they are most of what there is to learn from.
            weight = min(1.0, _NAIVE_CREDIT * naivety(me)) if me.bout_length else 1.0
            critic.learn(me, step, weight * error)
            _weigh(me, step.state, step.features)
            if me.tonic_dopamine != 1:  # only the actor pays the surcharge
                error -= surcharge(me) * (step.latency - _usual_latency(me, step))
            # In units of its own scatter, an error suits one step size whatever the utilities.
            me.actor_square += max(_SCALE_STEP, 1 / me.experience) * (error**2 - me.actor_square)
            error /= math.sqrt(me.actor_square + 1e-30)
            for lever in range(2):
                me.leverages[lever] = critic.leverage(me, step, lever, 1.0)
            _learn_pace(me, step, error)
            _learn_preferences(me, step, error)


@kernel
def plan(subjects: Any, states: Any, features: Any, chances: Any, latencies: Any) -> None:
    me = subjects[0]
    for i, state in enumerate(states):
        _weigh(me, state, features[i])
        for action in range(me.n_actions):
            chances[i, action] = me.chances[action]
            latencies[i, action] = in_range(me, _free_aim(me, me.habits[state, action], features[i]))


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
            ("chances", "f8", (N_ACTIONS,)),
            ("leverages", "f8", (2,)),
            ("actor_square", "f8"),
            *super()._fields(),
        ]

    def frozen_policy(self, states: NDArray[np.intp], features: Floats) -> tuple[Floats, Floats]:
        """The actor, with its softmax and its scatter of latencies, and no bouts of exploration."""
        chances, aims = super().frozen_policy(states, features)
        draws, weights = special.roots_hermitenorm(_QUADRATURE)
        latencies = np.clip(
            aims * np.exp(self.latency_spread * draws), self.memory["shortest"], self.memory["longest"]
        )
        return chances * weights / weights.sum(), latencies
