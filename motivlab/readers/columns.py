"""Columns that logs, choices and trials read alike: the subject, and those that only come along."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from motivcore.reading import cells
from motivcore.reading.sheets import Sheet
from motivcore.tasks import TRIAL_ENDED
from motivlab.readers.missed import is_spelt_like_a_miss

_FLAG_COLUMNS = ("terminated", "truncated", TRIAL_ENDED)
_NUMBER_COLUMNS = ("step", "duration")


def listed(names: str | Sequence[str] | None) -> list[str]:
    return [] if names is None else [str(names)] if isinstance(names, str | int) else list(map(str, names))


def subject_labels(table: Sheet, columns: Sequence[str]) -> NDArray[Any]:
    if not columns:
        return np.full(len(table.cells), table.path.stem, object)
    return cells.required_labels(table, table.column(*columns), "subject")


def refuse_total(table: Sheet, subjects: NDArray[Any], is_missed: NDArray[np.bool_]) -> None:
    if not is_missed.all() and is_missed[-1] and (subjects == subjects[-1]).sum() == 1:
        cause = f"{subjects[-1]!r} has no choice and no other row. Remove it if it is a total"
        table.refuse(table.cells.index[-1], cause)


def spread(values: Any, rows: NDArray[np.bool_]) -> Any:
    """Put the values in these rows, and NA in the others."""
    if rows.all():
        return values
    column = values if values.dtype.kind in "fO" else pd.array(values)  # whole numbers and flags stay so
    return pd.api.extensions.take(column, np.where(rows, rows.cumsum() - 1, -1), allow_fill=True)


def other_column(table: Sheet, name: str, is_missed: NDArray[np.bool_], decimal: str | None) -> Any:
    has_value = ~is_missed
    on_misses = table.cells[name][is_missed]
    has_value[is_missed] = ~on_misses.isin(list(filter(is_spelt_like_a_miss, on_misses.unique())))
    return spread(_values(table.only(has_value), name, decimal), has_value)


def _values(table: Sheet, name: str, decimal: str | None) -> Any:
    texts = table.cells[name]
    if name in _FLAG_COLUMNS:
        return cells.flags(table, table.column(name))
    if name in _NUMBER_COLUMNS:
        return whole_if_all_are(cells.numbers(table, table.column(name), decimal))
    if not cells.is_number(texts).all():
        return cells.flags(table, texts) if cells.is_flag(texts).all() else texts.to_numpy(object)
    try:
        return whole_if_all_are(cells.numbers(table, texts, decimal))
    except ValueError:  # a column that fitting doesn't need is no reason to refuse the file
        return texts.to_numpy(object)


def whole_if_all_are(values: NDArray[np.float64]) -> Any:
    return values.astype(int) if ((values % 1 == 0) & (abs(values) < 2**53)).all() else values
