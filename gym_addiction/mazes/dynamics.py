"""The kernels that draw steps from a life's tables."""

import functools
from typing import Any

import numpy as np

from gym_addiction.mazes.phases import Phase
from gym_addiction.mazes.tables import OUTCOMES, table
from gym_addiction.mazes.world import World
from motivcore import records
from motivcore.forms import EnvForm
from motivcore.jit import kernel, rule
from motivcore.streams import uniform

_ROW = records.layout(
    [
        ("threshold", "f8", (OUTCOMES - 1,)),  # a draw that passes k of these has outcome k
        ("reward", "f8", (OUTCOMES,)),
        ("next_state", "i2", (OUTCOMES,)),
        ("events", "u1", (OUTCOMES,)),
    ]
)
_PHASE = records.layout([("end", "i8"), ("table", "i8")])


def form(world: World, phases: tuple[Phase, ...]) -> EnvForm:
    memory = records.subject([("start", "i4"), ("state", "i4"), ("age", "i8"), ("phase", "i8")])
    memory["start"] = memory["state"] = world.start
    return EnvForm(memory, _shared(world, phases), reset, step)


@functools.lru_cache(maxsize=64)
def _shared(world: World, phases: tuple[Phase, ...]) -> tuple[records.Records, records.Records]:
    terms = [phase.terms for phase in phases]
    distinct = {each: index for index, each in enumerate(dict.fromkeys(terms))}
    rows = np.zeros((len(distinct), world.n_states, world.n_actions), _ROW)
    for each, index in distinct.items():
        chance, row = table(world, each).probability, rows[index]
        _, row["next_state"], row["reward"], row["events"] = table(world, each)
        # Past the last possible outcome nothing can be drawn, however the sum rounds.
        left = np.cumsum(chance[..., :0:-1], axis=-1)[..., ::-1]
        row["threshold"] = np.where(left > 0, np.cumsum(chance[..., :-1], axis=-1), np.inf)
    schedule = np.zeros(len(phases), _PHASE)
    schedule["end"] = np.cumsum([phase.steps for phase in phases])
    schedule["table"] = [distinct[each] for each in terms]
    return rows, schedule


@rule
def restart(me: Any, step: Any) -> None:
    me.state, me.age, me.phase = me.start, 0, 0
    step.next_state, step.reward, step.events, step.truncated, step.level = me.state, 0.0, 0, False, 0.0


@rule
def advance(me: Any, shared: Any, step: Any) -> None:
    rows, schedule = shared
    phase = schedule[me.phase]
    row = rows[phase.table, me.state, step.action]
    draw, outcome = uniform(me), 0
    for k in range(OUTCOMES - 1):
        outcome += draw >= row.threshold[k]
    step.next_state = me.state = row.next_state[outcome]
    step.reward, step.duration, step.events = row.reward[outcome], 1.0, row.events[outcome]
    step.level = me.phase  # `info` names the phase in which the step was taken
    me.age += 1
    step.truncated = me.age == schedule[-1].end
    if me.age == phase.end and not step.truncated:
        me.phase += 1


@kernel
def reset(subjects: Any, shared: Any, steps: Any) -> None:
    for me, each in zip(subjects, steps):
        restart(me, each)


@kernel
def step(subjects: Any, shared: Any, steps: Any) -> None:
    for me, each in zip(subjects, steps):
        advance(me, shared, each)
