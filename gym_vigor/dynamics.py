"""The kernels that step the chamber."""

from typing import Any

import numpy as np

from gym_vigor.chamber import LEVER_ACTIONS, OTHER, POKE, PRESS, PRESS2, START, Chamber, state_rule
from gym_vigor.equations import latency_cost_rule
from motivcore import records
from motivcore.jit import kernel, rule
from motivcore.kernels import EnvKernels
from motivcore.operant import schedules
from motivcore.operant.schedules import IN_PYTHON, MAX_STAGES, Lever, memory_rule, probability_rule
from motivcore.streams import uniform

# An action's flag has its number. "pellet2" marks those pellets that the second lever delivered.
FLAGS = ("press", "poke", "other", "press2", "pellet", "eat", "pellet2")
_PELLET, _EAT, _PELLET2 = map(FLAGS.index, ("pellet", "eat", "pellet2"))
NUMBERS = ("completed_ratio",)
_COMPLETED_RATIO = 0

_SUBJECT: list[records.Field] = [
    # The fields of a `Lever`, for each lever.
    ("presses", "i8", (2,)),
    ("pellets", "i8", (2,)),
    ("since_press", "f8", (2,)),
    ("since_pellet", "f8", (2,)),
    ("editions", "i8", (2,)),  # of the schedules under which those were counted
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
def _press(env: Any, rules: Any, i: int) -> None:
    if not env.pellet:
        env.presses[i] += 1
        kind, value = rules.kinds[i], _value(env, rules, i)
        if uniform(env) < (
            env.told_probability if kind == IN_PYTHON else probability_rule(kind, value, _lever(env, i))
        ):
            env.pellet, env.presses[i], env.since_pellet[i] = 1, 0, 0.0
            env.pellets[i] += 1
            env.info_flags[_PELLET], env.info_flags[_PELLET2] = True, i == 1
            env.info_numbers[_COMPLETED_RATIO] = value * rules.is_progressive[i]
    env.since_press[i] = 0.0


@rule
def _clear_info(env: Any) -> None:
    for flag in range(len(env.info_flags)):
        env.info_flags[flag] = False
    env.info_numbers[_COMPLETED_RATIO] = 0.0


@rule
def restart(env: Any, rules: Any, step: Any) -> None:
    env.previous, env.pellet, env.clock = POKE, 0, 0.0
    for i in range(len(LEVER_ACTIONS)):
        _start_afresh(env, rules, i)
        step.next_features[i] = 0.0
    step.next_state, step.truncated = START, False
    step.reward, step.duration = 0.0, 0.0
    _clear_info(env)


@rule
def advance(env: Any, rules: Any, step: Any) -> None:
    action = step.action
    step.reward, step.duration = payoff(rules, env.previous, env.pellet, action, step.latency)
    eats = (action == POKE) & (env.pellet == 1)  # no branch: among many copies it would be mispredicted
    _clear_info(env)
    env.info_flags[action], env.info_flags[_EAT] = True, eats
    env.pellet -= eats
    for i in range(rules.n_levers):
        if env.editions[i] != rules.editions[i]:
            _start_afresh(env, rules, i)
        env.since_press[i] += step.duration
        env.since_pellet[i] += step.duration
    if (action == PRESS) | (action == PRESS2):
        _press(env, rules, int(action == PRESS2))
    for i in range(rules.n_levers):
        step.next_features[i] = memory_rule(
            rules.kinds[i], _value(env, rules, i), rules.stages[i], _lever(env, i)
        )
    env.previous = action
    env.clock += step.duration
    step.next_state, step.truncated = state_rule(action, env.pellet), env.clock >= rules.session_seconds


@kernel
def reset(subjects: Any, shared: Any, steps: Any) -> None:
    for env, each in zip(subjects, steps):
        restart(env, shared[0], each)


@kernel
def step(subjects: Any, shared: Any, steps: Any) -> None:
    for env, each in zip(subjects, steps):
        advance(env, shared[0], each)
