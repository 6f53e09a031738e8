"""Tables as dicts of arrays, which are cheap to build and join by the thousand."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from motivcore.env import Columns

Tables = dict[str, Columns]


def as_column(values: Sequence[Any]) -> NDArray[Any]:
    """Keep numbers as numbers. If any value is something else, all become text."""
    if all(isinstance(value, Real | np.bool_) for value in values):
        return np.array(values)
    return np.array([str(value) for value in values], object)


def length(table: Columns) -> int:
    return len(table["subject"])


def stack(tables: Sequence[Columns]) -> Columns:
    """Put tables end to end. A column that some lack is NaN there."""
    if len(tables) == 1:
        return tables[0]
    names = dict.fromkeys(name for table in tables for name in table)
    return {
        name: np.concatenate(
            [each[name] if name in each else np.full(length(each), np.nan) for each in tables]
        )
        for name in names
    }


def join(parts: Sequence[Mapping[str, Columns]]) -> Tables:
    names = dict.fromkeys(name for part in parts for name in part)
    return {name: stack([part[name] for part in parts if name in part]) for name in names}
