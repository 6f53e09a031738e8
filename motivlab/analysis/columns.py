"""Tables as dicts of arrays, which are cheap to build and join by the thousand."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from motivcore.tasks import Columns

Tables = dict[str, Columns]

COUNT = np.dtype(np.uint64)  # marks the count of a flag, which a subject that never raised it may lack


def as_column(values: Sequence[Any]) -> NDArray[Any]:
    """Keep numbers as numbers. If any value is something else, all become text."""
    if all(isinstance(value, Real | np.bool_) for value in values):
        return np.array(values)
    return np.array([str(value) for value in values], object)


def length(table: Columns) -> int:
    return len(table["subject"])


def stack(tables: Sequence[Columns], *, absent_flags: bool = False) -> Columns:
    """Put tables end to end. A column that some lack is NaN there, but a `COUNT` is 0.

    With `absent_flags`, as among steps, a yes-or-no column is False where it is lacking.
    """
    if len(tables) == 1:
        return tables[0]
    kinds = {name: column.dtype for table in tables for name, column in table.items()}
    kinds |= {name: COUNT for table in tables for name, column in table.items() if column.dtype == COUNT}

    def piece(table: Columns, name: str) -> NDArray[Any]:
        if name in table:
            return table[name].astype(COUNT) if kinds[name] == COUNT else table[name]
        is_none = kinds[name] == COUNT or (absent_flags and kinds[name].kind == "b")
        return np.zeros(length(table), kinds[name]) if is_none else np.full(length(table), np.nan)

    return {name: np.concatenate([piece(each, name) for each in tables]) for name in kinds}


def join(parts: Sequence[Mapping[str, Columns]]) -> Tables:
    names = dict.fromkeys(name for part in parts for name in part)
    return {
        name: stack([part[name] for part in parts if name in part], absent_flags=name == "steps")
        for name in names
    }
