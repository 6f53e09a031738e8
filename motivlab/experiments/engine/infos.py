"""The flags and numbers in any env's `info`, as arrays."""

from collections.abc import Collection, Mapping, Sequence
from itertools import chain
from numbers import Real
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from motivcore.tasks import Task

# A key with the name of one of the results' own columns or totals gets "info_" in front.
_TAKEN = {
    *("subject", "episode", "step", "time", "state", "action", "latency", "reward", "next_state"),
    *("terminated", "truncated", "window", "start", "stop", "reward_rate", "total_reward", "steps", "score"),
}


def columns(infos: Sequence[Mapping[Any, Any]], task: Task) -> dict[str, NDArray[Any]]:
    """Return each key that holds flags or numbers. An absent flag is False, and an absent number NaN."""
    keys: Collection[Any] = infos[0]
    try:  # most envs give the same keys at every step, which is quicker to assume than to see
        values = {key: list(map(itemgetter(key), infos)) for key in keys}
        is_regular = sum(map(len, infos)) == len(infos) * len(keys)
    except KeyError:
        is_regular = False
    if not is_regular:
        values = {key: [each.get(key) for each in infos] for key in dict.fromkeys(chain.from_iterable(infos))}
    found = {name: np.zeros(len(infos), bool) for name in task.flags}
    found |= {name: np.full(len(infos), np.nan) for name in task.numbers}
    for key, each in values.items():
        if (column := _column(each)) is not None:
            found[str(key)] = column.astype(bool) if key in task.flags and column.dtype != bool else column
    return found


def _column(values: list[Any]) -> NDArray[Any] | None:
    kinds = set(map(type, values))
    if np.ndarray in kinds and all(np.ndim(each) == 0 for each in values):
        return _column([each.item() if isinstance(each, np.ndarray) else each for each in values])
    kinds -= {type(None)}
    if kinds and kinds <= {bool, np.bool_}:
        return np.fromiter(values, bool, len(values))
    if kinds and all(issubclass(each, Real | np.bool_) for each in kinds):
        return np.array(values, float)
    return None


def table(found: Mapping[str, NDArray[Any]], kind: type, rows: int) -> tuple[tuple[str, ...], NDArray[Any]]:
    """Return the names of the flags or of the numbers, and their values with a row a step."""
    chosen = {name: column for name, column in found.items() if column.dtype == kind}
    values: NDArray[Any] = np.empty((rows, len(chosen)), kind)
    for place, column in enumerate(chosen.values()):
        values[:, place] = column
    return tuple(f"info_{name}" if name in _TAKEN else name for name in chosen), values
