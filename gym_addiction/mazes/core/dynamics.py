"""The kernels that draw steps from the tables of a run's phases."""

import functools
from typing import Any

import numpy as np

from gym_addiction.mazes.core.rules import Rules
from motivcore import records
from motivcore.jit import kernel, rule
from motivcore.streams import uniform

_PHASE = records.layout([("end", "i8"), ("offset", "u8"), ("n_actions", "u8")])


@functools.cache
def _outcome(n_flags: int) -> np.dtype[Any]:
    return records.layout(
        [
            ("threshold", "f8"),  # a draw that reaches this has a later outcome of the row
            ("reward", "f8"),
            ("flags", "<u8", (max(1, -(-n_flags // 8)),)),  # a byte each
            ("next_state", "i4"),
            ("following", "u4"),  # where the row's next outcome is
            ("terminated", "?"),
        ]
    )


def record(start: int, n_flags: int) -> records.Records:
    own = [("start", "i4"), ("state", "i4"), ("age", "i8"), ("phase", "i8")]
    made = records.subject([*own, *records.info_fields(n_flags, labels=1)])
    made["start"] = made["state"] = start
    return made


@functools.lru_cache(maxsize=64)
def shared(rules: tuple[Rules, ...], lengths: tuple[int, ...], flags: tuple[str, ...]) -> tuple[Any, ...]:
    """Return all tables' outcomes end to end, and the phases."""
    offsets, size = {}, 0
    for each in dict.fromkeys(rules):
        offsets[each], size = size, size + len(each.table.row)
    outcomes, schedule = np.zeros(size, _outcome(len(flags))), np.zeros(len(rules), _PHASE)
    for each, offset in offsets.items():
        _fill(outcomes[offset : offset + len(each.table.row)], offset, each, flags)
    schedule["end"], schedule["offset"] = np.cumsum(lengths), [offsets[each] for each in rules]
    schedule["n_actions"] = rules[0].table.n_actions
    return outcomes, schedule


def _fill(part: records.Records, offset: int, rules: Rules, flags: tuple[str, ...]) -> None:
    """Lay out one table. Each row's first outcome stands at the row's own number, and the rest follow."""
    table, sums = rules.table, np.concatenate([[0], rules.table.probability.cumsum()])
    thresholds = sums[1:] - sums[table.first[table.row]]
    thresholds[table.first[1:] - 1] = np.inf  # no draw passes a row's last, however the sum rounds
    places = np.arange(len(part)) - table.row + len(table.first) - 2
    places[table.first[:-1]] = np.arange(len(table.first) - 1)
    marks = np.zeros((len(part), 8 * part["flags"].shape[1]), np.uint8)
    for column, name in enumerate(flags):
        marks[:, column] = rules.events.get(name, False)
    part["threshold"][places], part["flags"][places] = thresholds, marks.view("<u8")
    part["following"][places[:-1]] = offset + places[1:]
    for name in ("reward", "next_state", "terminated"):
        part[name][places] = getattr(table, name)


@rule
def restart(env: Any, step: Any) -> None:
    env.state, env.age, env.phase = env.start, 0, 0
    step.next_state, env.info_labels[0] = env.state, 0
    for k in range(len(env.info_flags)):
        env.info_flags[k] = 0


@rule
def advance(env: Any, shared: Any, step: Any) -> None:
    outcomes, schedule = shared
    phase, draw = schedule[np.uint64(env.phase)], uniform(env)
    place = phase.offset + np.uint64(env.state) * phase.n_actions + np.uint64(step.action)
    # Most draws end at the first or second outcome, which arithmetic finds faster than a branch.
    place += np.uint64(draw >= outcomes[place].threshold) * (outcomes[place].following - place)
    while draw >= outcomes[place].threshold:
        place = np.uint64(outcomes[place].following)
    outcome = outcomes[place]
    step.next_state = env.state = outcome.next_state
    step.reward, step.duration, step.terminated = outcome.reward, 1.0, outcome.terminated
    env.info_labels[0] = env.phase  # the one in which the step was taken
    for word in range(len(env.info_flags) // 8):  # the compiler copies these eight at once
        eight = outcome.flags[word]
        for k in range(8):
            env.info_flags[8 * word + k] = np.uint8(eight >> np.uint64(8 * k))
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
