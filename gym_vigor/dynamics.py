"""The kernels that step the chamber."""

from typing import Any

import numpy as np

from gym_vigor.chamber import LEVER_ACTIONS, OTHER, POKE, PRESS, PRESS2, START, Chamber, state_rule
from gym_vigor.equations import latency_cost_rule
from motivcore import records
from motivcore.jit import kernel, rule
from motivcore.kernels import EnvKernels
from motivcore.operant import schedules
from motivcore.operant.schedules import (
    IN_PYTHON,
    MAX_STAGES,
    RANDOM_INTERVAL,
    Lever,
    baited,
    memory_rule,
    probability_rule,
)
from motivcore.streams import uniform

# An action's flag has its number. "pellet2" marks those pellets that the second lever delivered.
FLAGS = ("press", "poke", "other", "press2", "pellet", "eat", "pellet2")
_PELLET, _EAT, _PELLET2 = map(FLAGS.index, ("pellet", "eat", "pellet2"))
NUMBERS = ("completed_ratio",)
_COMPLETED_RATIO = 0
_MOST_LEVERS = len(LEVER_ACTIONS)

_SUBJECT: list[records.Field] = [
    # The fields of a `Lever`, for each lever.
    ("presses", "i8", (2,)),
    ("pellets", "i8", (2,)),
    ("since_press", "f8", (2,)),
    ("since_pellet", "f8", (2,)),
    ("editions", "i8", (2,)),  # of the schedules under which those were counted
    ("baited", "f8", (2,)),  # on a random interval, both the memory and the probability that a press pays
    ("clock", "f8"),
    ("told_probability", "f8"),  # from a schedule that is written in Python
    ("previous", "i4"),
    ("pellet", "i4"),
    *records.info_fields(len(FLAGS), len(NUMBERS)),
]
TERMS: list[records.Field] = [
    ("unit_cost", "f8", (4, 4)),
    ("vigor_cost", "f8", (4, 4)),
    ("food_utility", "f8"),
    ("other_utility", "f8"),
    ("eating_time", "f8"),
    ("shortest", "f8"),
    ("longest", "f8"),
    ("n_levers", "i8"),
    ("kinds", "i8", (2,)),
]
_RULES = records.layout(
    [
        *TERMS,
        ("session_seconds", "f8"),
        ("editions", "i8", (2,)),  # how often each lever's schedule has been changed
        ("is_progressive", "u1", (2,)),
        ("stages", "i8", (2,)),
        ("settings", "f8", (2, MAX_STAGES)),  # the ratio or interval of each stage
    ]
)


def write_terms(terms: Any, chamber: Chamber) -> None:
    """Fill in the fields of `TERMS` in one record."""
    size = chamber.n_actions
    terms.unit_cost[:size, :size] = chamber.unit_cost_table()
    terms.vigor_cost[:size, :size] = chamber.vigor_cost_table()
    terms.food_utility, terms.other_utility = chamber.food_utility, chamber.other_utility
    terms.eating_time, terms.n_levers = chamber.eating_time, len(chamber.levers)
    terms.shortest, terms.longest = chamber.min_latency, chamber.max_latency
    terms.kinds[: terms.n_levers] = [schedules.kind_of(each) for each in chamber.levers]


def shared(chamber: Chamber, session_seconds: float, editions: Any = 0) -> records.Records:
    table = np.zeros(1, _RULES)
    rules = table[0]
    write_terms(rules, chamber)
    rules.session_seconds, rules.editions[:], rules.stages[:] = session_seconds, editions, 1
    for i, schedule in enumerate(chamber.levers):
        if isinstance(schedule, schedules.BuiltIn):
            rules.stages[i] = len(schedule.values)
            rules.settings[i, : len(schedule.values)] = schedule.values
            rules.is_progressive[i] = isinstance(schedule, schedules.ProgressiveRatio)
    return table


def kernels(chamber: Chamber, session_seconds: float) -> EnvKernels:
    record = records.subject(_SUBJECT)
    record["previous"] = POKE
    return EnvKernels(record, shared(chamber, session_seconds), reset, step)


@rule
def utility_and_eating(terms: Any, pellet: int, action: int) -> tuple[float, float]:
    """Return the utility that an action brings, and the time spent eating."""
    eats = (action == POKE) & (pellet == 1)
    return eats * terms.food_utility + (action == OTHER) * terms.other_utility, eats * terms.eating_time


@rule
def payoff(terms: Any, previous: int, pellet: int, action: int, latency: float) -> tuple[float, float]:
    """Return a step's utility less its costs, and its duration."""
    utility, eating = utility_and_eating(terms, pellet, action)
    effort = latency_cost_rule(latency, terms.vigor_cost[action, previous], 0.0)
    return utility - terms.unit_cost[action, previous] - effort, latency + eating


@rule
def _start_afresh(env: Any, rules: Any, i: int) -> None:
    env.presses[i], env.pellets[i], env.since_press[i], env.since_pellet[i] = 0, 0, 0.0, 0.0
    env.editions[i] = rules.editions[i]


@rule
def _lever(env: Any, i: int) -> Lever:
    return Lever(env.presses[i], env.pellets[i], env.since_press[i], env.since_pellet[i])


@rule
def _value(env: Any, rules: Any, i: int) -> Any:
    return rules.settings[i, min(env.pellets[i], rules.stages[i] - 1)]


@rule
def _memory(env: Any, rules: Any, i: int) -> Any:
    if rules.kinds[i] == RANDOM_INTERVAL:
        return env.baited[i]
    return memory_rule(rules.kinds[i], _value(env, rules, i), rules.stages[i], _lever(env, i))


@rule
def _probability(env: Any, rules: Any, i: int) -> Any:
    if rules.kinds[i] == IN_PYTHON:
        return env.told_probability
    if rules.kinds[i] == RANDOM_INTERVAL:
        return env.baited[i]
    return probability_rule(rules.kinds[i], _value(env, rules, i), _lever(env, i))


@rule
def _press(env: Any, rules: Any, i: Any) -> None:
    if not env.pellet:
        env.presses[i] += 1
        if uniform(env) < _probability(env, rules, i):
            env.info_flags[_PELLET], env.info_flags[_PELLET2] = True, i == 1
            env.info_numbers[_COMPLETED_RATIO] = _value(env, rules, i) * rules.is_progressive[i]
            env.pellet, env.presses[i], env.since_pellet[i] = 1, 0, 0.0
            env.pellets[i] += 1
    env.since_press[i] = env.baited[i] = 0.0


@rule
def _clear_info(env: Any) -> None:
    for flag in range(len(env.info_flags)):
        env.info_flags[flag] = False
    env.info_numbers[_COMPLETED_RATIO] = 0.0


@rule
def restart(env: Any, rules: Any, step: Any) -> None:
    env.previous, env.pellet, env.clock = POKE, 0, 0.0
    for i in range(_MOST_LEVERS):
        _start_afresh(env, rules, i)
        step.next_features[i] = 0.0
    step.next_state, step.truncated = START, False
    step.reward, step.duration = 0.0, 0.0
    _clear_info(env)


@rule
def wait(env: Any, rules: Any, step: Any) -> None:
    """A step's first part: the latency is paid for, and passes."""
    step.reward, step.duration = payoff(rules, env.previous, env.pellet, step.action, step.latency)
    env.clock += step.duration
    for i in range(_MOST_LEVERS):
        if env.editions[i] != rules.editions[i]:
            _start_afresh(env, rules, i)
        env.since_press[i] += step.duration
        env.since_pellet[i] += step.duration


@rule
def bait(subjects: Any, rules: Any) -> None:
    """Its second, in a loop of its own so that the CPU can take several subjects at once."""
    for i in range(rules.n_levers):
        if rules.kinds[i] == RANDOM_INTERVAL:
            interval = rules.settings[i, 0]
            for k in range(len(subjects)):
                subjects[k].baited[i] = baited(subjects[k].since_press[i], interval)


@rule
def respond(env: Any, rules: Any, step: Any) -> None:
    """Its last: the action takes effect."""
    action = np.uint32(step.action)
    eats = (action == POKE) & (env.pellet == 1)  # no branch: among many copies it would be mispredicted
    _clear_info(env)
    env.info_flags[action], env.info_flags[_EAT] = True, eats
    env.pellet -= eats
    if (action == PRESS) | (action == PRESS2):
        _press(env, rules, np.uint32(action == PRESS2))
    step.next_features[0] = _memory(env, rules, 0)
    if rules.n_levers == 2:
        step.next_features[1] = _memory(env, rules, 1)
    env.previous = action
    step.next_state, step.truncated = state_rule(action, env.pellet), env.clock >= rules.session_seconds


@kernel
def reset(subjects: Any, shared: Any, steps: Any) -> None:
    for env, each in zip(subjects, steps):
        restart(env, shared[0], each)


@kernel
def step(subjects: Any, shared: Any, steps: Any) -> None:
    for env, each in zip(subjects, steps):
        wait(env, shared[0], each)
    bait(subjects, shared[0])
    for env, each in zip(subjects, steps):
        respond(env, shared[0], each)
