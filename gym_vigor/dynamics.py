"""The kernels that step the chamber."""

from typing import Any

import numpy as np

from gym_vigor import schedules
from gym_vigor.chamber import LEVER_ACTIONS, OTHER, POKE, PRESS, PRESS2, START, Chamber, state_rule
from gym_vigor.equations import latency_cost_rule
from gym_vigor.schedules import IN_PYTHON, MAX_STAGES, Lever, chance_rule, memory_rule
from motivcore import records
from motivcore.forms import EnvForm
from motivcore.jit import kernel, rule
from motivcore.streams import uniform

# An action's bit is its number. "pellet2" marks those pellets that the second lever delivered.
EVENTS = ("press", "poke", "other", "press2", "pellet", "eat", "pellet2")
_PELLET, _EAT, _PELLET2 = (1 << EVENTS.index(name) for name in ("pellet", "eat", "pellet2"))

_SUBJECT: list[records.Field] = [
    # The fields of a `Lever`, for each lever.
    ("presses", "i8", (2,)),
    ("pellets", "i8", (2,)),
    ("since_press", "f8", (2,)),
    ("since_pellet", "f8", (2,)),
    ("editions", "i8", (2,)),  # of the schedules under which those were counted
    ("clock", "f8"),
    ("told_chance", "f8"),  # from a schedule that is written in Python
    ("previous", "i4"),
    ("pellet", "i4"),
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


def form(chamber: Chamber, session_seconds: float) -> EnvForm:
    memory = records.subject(_SUBJECT)
    memory["previous"] = POKE
    return EnvForm(memory, shared(chamber, session_seconds), reset, step)


@rule
def bounty(terms: Any, pellet: int, action: int) -> tuple[float, float]:
    """Return the utility that an action brings, and the time spent eating."""
    eats = (action == POKE) & (pellet == 1)
    return eats * terms.food_utility + (action == OTHER) * terms.other_utility, eats * terms.eating_time


@rule
def payoff(terms: Any, previous: int, pellet: int, action: int, latency: float) -> tuple[float, float]:
    """Return a step's utility less its costs, and its duration."""
    utility, eating = bounty(terms, pellet, action)
    effort = latency_cost_rule(latency, terms.vigor_cost[action, previous], 0.0)
    return utility - terms.unit_cost[action, previous] - effort, latency + eating


@rule
def _start_afresh(me: Any, rules: Any, i: int) -> None:
    me.presses[i], me.pellets[i], me.since_press[i], me.since_pellet[i] = 0, 0, 0.0, 0.0
    me.editions[i] = rules.editions[i]


@rule
def _lever(me: Any, i: int) -> Lever:
    return Lever(me.presses[i], me.pellets[i], me.since_press[i], me.since_pellet[i])


@rule
def _value(me: Any, rules: Any, i: int) -> Any:
    return rules.settings[i, min(me.pellets[i], rules.stages[i] - 1)]


@rule
def _press(me: Any, rules: Any, i: int, step: Any) -> None:
    if not me.pellet:
        me.presses[i] += 1
        kind, value = rules.kinds[i], _value(me, rules, i)
        if uniform(me) < (me.told_chance if kind == IN_PYTHON else chance_rule(kind, value, _lever(me, i))):
            me.pellet, me.presses[i], me.since_pellet[i] = 1, 0, 0.0
            me.pellets[i] += 1
            step.events |= _PELLET | i * _PELLET2
            step.level = value * rules.is_progressive[i]
    me.since_press[i] = 0.0


@rule
def restart(me: Any, rules: Any, step: Any) -> None:
    me.previous, me.pellet, me.clock = POKE, 0, 0.0
    for i in range(len(LEVER_ACTIONS)):
        _start_afresh(me, rules, i)
        step.next_features[i] = 0.0
    step.next_state, step.truncated = START, False
    step.reward, step.duration, step.events, step.level = 0.0, 0.0, 0, 0.0


@rule
def advance(me: Any, rules: Any, step: Any) -> None:
    action = step.action
    step.reward, step.duration = payoff(rules, me.previous, me.pellet, action, step.latency)
    eats = (action == POKE) & (me.pellet == 1)  # no branch: among many copies it would be mispredicted
    step.events, step.level = 1 << action | eats * _EAT, 0.0
    me.pellet -= eats
    for i in range(rules.n_levers):
        if me.editions[i] != rules.editions[i]:
            _start_afresh(me, rules, i)
        me.since_press[i] += step.duration
        me.since_pellet[i] += step.duration
    if (action == PRESS) | (action == PRESS2):
        _press(me, rules, int(action == PRESS2), step)
    for i in range(rules.n_levers):
        step.next_features[i] = memory_rule(
            rules.kinds[i], _value(me, rules, i), rules.stages[i], _lever(me, i)
        )
    me.previous = action
    me.clock += step.duration
    step.next_state, step.truncated = state_rule(action, me.pellet), me.clock >= rules.session_seconds


@kernel
def reset(subjects: Any, shared: Any, steps: Any) -> None:
    for me, each in zip(subjects, steps):
        restart(me, shared[0], each)


@kernel
def step(subjects: Any, shared: Any, steps: Any) -> None:
    for me, each in zip(subjects, steps):
        advance(me, shared[0], each)
