"""The kernels that draw steps from a life's tables."""

import functools
from typing import Any

import numpy as np

from gym_addiction.mazes.phases import Phase
from gym_addiction.mazes.tables import EVENTS, OUTCOMES, table
from gym_addiction.mazes.world import World
from motivcore import records
from motivcore.jit import kernel, rule
from motivcore.kernels import EnvKernels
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


def kernels(world: World, phases: tuple[Phase, ...]) -> EnvKernels:
    own = [("start", "i4"), ("state", "i4"), ("age", "i8"), ("phase", "i8")]
    record = records.subject([*own, *records.info_fields(len(EVENTS), labels=1)])
    record["start"] = record["state"] = world.start
    return EnvKernels(record, _shared(world, phases), reset, step)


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
def _write_info(env: Any, events: int) -> None:
    env.info_labels[0] = env.phase  # the one in which the step was taken
    for bit in range(len(env.info_flags)):
        env.info_flags[bit] = events >> bit & 1


@rule
def restart(env: Any, step: Any) -> None:
    env.state, env.age, env.phase = env.start, 0, 0
    step.next_state = env.state
    _write_info(env, 0)


@rule
def advance(env: Any, shared: Any, step: Any) -> None:
    rows, schedule = shared
    phase = schedule[env.phase]
    row = rows[phase.table, env.state, step.action]
    draw, outcome = uniform(env), 0
    for k in range(OUTCOMES - 1):
        outcome += draw >= row.threshold[k]
    step.next_state = env.state = row.next_state[outcome]
    step.reward, step.duration = row.reward[outcome], 1.0
    _write_info(env, row.events[outcome])
    env.age += 1
    step.truncated = env.age == schedule[-1].end
    if env.age == phase.end and not step.truncated:
        env.phase += 1


@kernel
def reset(subjects: Any, shared: Any, steps: Any) -> None:
    for env, each in zip(subjects, steps):
        restart(env, each)


@kernel
def step(subjects: Any, shared: Any, steps: Any) -> None:
    for env, each in zip(subjects, steps):
        advance(env, shared, each)
