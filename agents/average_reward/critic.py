"""What both chamber learners estimate: the reward rate, the value of a state, and whether the world changed.

A state's value is a term for its discrete part, one for the pellet flag, and a slope in each lever's memory.
Step sizes shrink with `age`, the steps since the last surprise, so a steady world is learned precisely and
a changed one quickly.
"""

from typing import Any

from agents.average_reward.pricing import differential_error
from gym_vigor.chamber import ACTIONS, START
from motivcore import records
from motivcore.jit import rule

N_ACTIONS = len(ACTIONS)  # records have room for two levers, so that all chambers share compiled code
N_STATES = 2 * N_ACTIONS

# Values rest on the pellets, however many steps lie between them.
_VALUE_PATIENCE = 150.0  # meals until the values' step size has halved
_VALUE_FLOOR = 0.005  # the share of it that is never lost
_RATE_RECENCY = 5.0  # the reward rate averages over about the last third of the age
_RATE_FLOOR = 2e-4
_OWN_SHARE = 0.3  # of the step size, for a term that few steps share
_SLOPE_SHARE = 0.3
_LEAST_VARIANCE = 1e-3  # of a lever's memory
_LONG_RUN = 1e-4  # the step size of slow statistics
_WINDOWS = (100.0, 800.0, 6400.0)  # steps; a lean schedule needs a long one to show a change
_SURPRISING = 5.0  # standard errors
_UNHEARD_OF = 4.0  # times the largest error in memory

FIELDS: list[records.Field] = [
    *((name, "f8") for name in ("learning_rate", "state_value", "prediction_error", "surprises")),
    *(
        (name, "f8")
        for name in ("age", "meals", "experience", "mean_duration", "usual_square", "largest_error")
    ),
    ("state_terms", "f8", (N_STATES,)),
    ("pellet_terms", "f8", (2,)),
    *((name, "f8", (2,)) for name in ("slopes", "memory_means", "memory_variances", "first_features")),
    *((name, "f8", (len(_WINDOWS),)) for name in ("recent_errors", "recent_squares")),
    ("is_under_way", "?"),
    ("is_startled", "?"),
]


@rule
def value(me: Any, state: int, features: Any) -> Any:
    by_memory = me.slopes[0] * features[0] + me.slopes[1] * features[1]
    return me.state_terms[state] + me.pellet_terms[state % 2] + by_memory


@rule
def appraise(me: Any, step: Any) -> Any:
    """Return the step's prediction error, and leave a trace for `record`."""
    if not me.is_under_way:
        me.first_features[0], me.first_features[1] = step.features[0], step.features[1]
    me.is_under_way = not (step.truncated or step.terminated)
    # A session's end leads on to the next one's start. On a progressive ratio, whose memory only grows,
    # values would otherwise lean on states that are never visited, and diverge.
    if me.is_under_way:
        next_value = value(me, step.next_state, step.next_features)
    else:
        next_value = value(me, START, me.first_features)
    me.state_value = value(me, step.state, step.features)
    me.prediction_error = differential_error(me, step, me.state_value, next_value)
    return me.prediction_error


@rule
def leverage(me: Any, step: Any, lever: int, size: float) -> Any:
    """How far an error turns a slope about the memory's mean. Scaling suits memories of any spread."""
    offset = step.features[lever] - me.memory_means[lever]
    return _SLOPE_SHARE * offset / (me.memory_variances[lever] + _LEAST_VARIANCE + size * offset**2)


@rule
def _learn_value(me: Any, step: Any, error: float) -> None:
    size = me.learning_rate * max(_VALUE_FLOOR, _VALUE_PATIENCE / (_VALUE_PATIENCE + me.meals))
    me.state_terms[step.state] += _OWN_SHARE * size * error
    me.pellet_terms[step.state % 2] += size * error
    for lever in range(2):
        turn = size * error * leverage(me, step, lever, size)
        me.slopes[lever] += turn
        for pellet in range(2):
            me.pellet_terms[pellet] -= turn * me.memory_means[lever]


@rule
def _learn_rate(me: Any, step: Any, error: float) -> None:
    size = me.learning_rate * max(_RATE_FLOOR, _RATE_RECENCY / (_RATE_RECENCY + me.learning_rate * me.age))
    me.mean_duration += max(size, 1 / me.experience) * (step.duration - me.mean_duration)
    me.reward_rate += size * error / me.mean_duration


@rule
def _is_unheard_of(me: Any) -> Any:
    """Whether this one step was far outside all experience, like the first pellet after extinction."""
    size, largest = abs(me.prediction_error), me.largest_error
    me.largest_error = max(size, (1 - _LONG_RUN) * largest)
    return size > _UNHEARD_OF * largest and me.is_under_way


@rule
def _has_drifted(me: Any, error: float, slow: float) -> Any:
    """Whether recent errors have leaned further to one side than their scatter explains."""
    me.usual_square += slow * (error**2 - me.usual_square)
    found = False
    for i in range(len(_WINDOWS)):
        me.recent_errors[i] += (error - me.recent_errors[i]) * (1 / _WINDOWS[i])
        me.recent_squares[i] += (error**2 - me.recent_squares[i]) * (1 / _WINDOWS[i])
        scatter = max(me.usual_square, me.recent_squares[i])  # a dry spell has too little of its own
        found |= 2 * _WINDOWS[i] * me.recent_errors[i] ** 2 > _SURPRISING**2 * scatter
    return found


@rule
def learn(me: Any, step: Any, error: float) -> None:
    """Learn from a step. `error` is zero for one that says nothing about the policy being judged."""
    me.age += 1
    me.meals += step.state % 2 > step.next_state % 2
    me.experience += 1
    slow = max(_LONG_RUN, 1 / me.experience)
    for lever in range(2):
        offset = step.features[lever] - me.memory_means[lever]
        me.memory_means[lever] += slow * offset
        me.memory_variances[lever] += slow * (offset**2 - me.memory_variances[lever])
    me.is_startled = _is_unheard_of(me)
    if _has_drifted(me, error, slow) or me.is_startled:
        me.age, me.meals, me.surprises = 0, 0, me.surprises + 1
        for i in range(len(_WINDOWS)):
            me.recent_errors[i] = 0
    _learn_value(me, step, error)
    _learn_rate(me, step, error)
