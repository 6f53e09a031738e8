"""The flags and numbers in any env's `info`, as arrays."""

import collections
import contextlib
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from numbers import Real
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from motivcore.tasks import RESERVED, TIMING_KEYS, Task


def columns(infos: Sequence[Mapping[Any, Any]], task: Task) -> dict[str, NDArray[Any]]:
    """Return each key that holds flags or numbers. An absent flag is False, and an absent number NaN."""
    count, found = len(infos), dict[Any, NDArray[Any] | None]()
    declared: dict[str, type] = dict.fromkeys(task.flags, bool)
    declared |= dict.fromkeys(task.numbers, float)
    declared |= dict.fromkeys(TIMING_KEYS if task.chooses_latencies else (), float)
    # Most envs give the same keys at every step, which is quicker to assume than to see.
    with contextlib.suppress(KeyError):
        if sum(map(len, infos)) == count * len(infos[0]):
            for key, first in infos[0].items():
                values = map(itemgetter(key), infos)
                if key in declared:
                    found[key] = np.fromiter(values, declared[key], count)
                elif isinstance(first, str):
                    collections.deque(values, maxlen=0)  # only to see that every step has it
                else:
                    found[key] = _column(list(values))
            return _completed(found, task, count)
    keys = dict.fromkeys(chain.from_iterable(infos))
    return _completed({key: _column([each.get(key) for each in infos]) for key in keys}, task, count)


def _completed(found: Mapping[Any, NDArray[Any] | None], task: Task, count: int) -> dict[str, NDArray[Any]]:
    """Put the keys that the task declares first, whether or not these steps have them."""
    given = {str(key): column for key, column in found.items() if column is not None}
    flags = {name: given.pop(name, np.zeros(count)) > 0 for name in task.flags}
    return flags | {name: np.full(count, np.nan) for name in task.numbers} | given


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
    return column_names(chosen), values


def column_names(keys: Iterable[str]) -> tuple[str, ...]:
    return tuple(f"info_{key}" if key in RESERVED else key for key in keys)
