"""The kernels that draw steps from the tables of a run's phases."""

import functools
from typing import Any

import numpy as np

from gym_addiction.mazes.core.rules import Rules
from motivcore import records
from motivcore.jit import kernel, rule
from motivcore.streams import uniform

_PHASE = records.layout([("end", "i8"), ("table", "u8")])


@functools.cache
def _outcome(n_flags: int) -> np.dtype[Any]:
    return records.layout(
        [
            ("threshold", "f8"),  # a draw that reaches this has a later outcome of the row
            ("reward", "f8"),
            ("info_flags", "<u8", (max(1, -(-n_flags // 8)),)),  # a byte each
            ("next_state", "i4"),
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
    """Return where each row starts, all tables' outcomes end to end, and the phases."""
    distinct, offset = {each: index for index, each in enumerate(dict.fromkeys(rules))}, 0
    firsts = np.empty((len(distinct), rules[0].table.n_states, rules[0].table.n_actions), np.uint32)
    outcomes = np.zeros(sum(len(each.table.row) for each in distinct), _outcome(len(flags)))
    for each, index in distinct.items():
        firsts[index] = offset + each.table.first[:-1].reshape(firsts.shape[1:])
        _fill(outcomes[offset : (offset := offset + len(each.table.row))], each, flags)
    schedule = np.zeros(len(rules), _PHASE)
    schedule["end"], schedule["table"] = np.cumsum(lengths), [distinct[each] for each in rules]
    return firsts, outcomes, schedule


def _fill(part: records.Records, rules: Rules, flags: tuple[str, ...]) -> None:
    table, sums = rules.table, np.concatenate([[0], rules.table.probability.cumsum()])
    thresholds = sums[1:] - sums[table.first[:-1]][table.row]
    thresholds[table.first[1:] - 1] = np.inf  # no draw passes a row's last, however the sum rounds
    part["threshold"], part["reward"] = thresholds, table.reward
    part["next_state"], part["terminated"] = table.next_state, table.terminated
    marks = np.zeros((len(part), 8 * part["info_flags"].shape[1]), np.uint8)
    for column, name in enumerate(flags):
        marks[:, column] = rules.events.get(name, False)
    part["info_flags"] = marks.view("<u8")


@rule
def restart(env: Any, step: Any) -> None:
    env.state, env.age, env.phase = env.start, 0, 0
    step.next_state, env.info_labels[0] = env.state, 0
    for k in range(len(env.info_flags)):
        env.info_flags[k] = 0


@rule
def advance(env: Any, shared: Any, step: Any) -> None:
    firsts, outcomes, schedule = shared
    phase, draw = schedule[np.uint64(env.phase)], uniform(env)
    place = np.uint64(firsts[phase.table, np.uint32(env.state), np.uint32(step.action)])
    place += np.uint64(draw >= outcomes[place].threshold)  # most draws end here, without a branch
    while draw >= outcomes[place].threshold:
        place += np.uint64(1)
    outcome = outcomes[place]
    step.next_state = env.state = outcome.next_state
    step.reward, step.duration, step.terminated = outcome.reward, 1.0, outcome.terminated
    env.info_labels[0] = env.phase  # the one in which the step was taken
    for word in range(len(env.info_flags) // 8):  # the compiler copies these eight at once
        eight = outcome.info_flags[word]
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
