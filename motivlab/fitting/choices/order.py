"""Sessions, and the order of trials. What is learnt depends on both, so neither is ever ignored."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from motivcore.reading.sheets import key
from motivlab.fitting import tables

_SUFFIX = "_?(?:number|num|no|nr|n|index|idx)?"
_SESSION = re.compile(f"(?:session|sess|ses|day|visit)(?:_?id|{_SUFFIX})")
_COUNTERS = [re.compile(name + _SUFFIX) for name in ("episode", "trial", "step")]  # outermost first


def session_columns(table: pd.DataFrame) -> list[str]:
    """Return the columns called session, or by one of its usual other names."""
    return [
        name for name in table if _SESSION.fullmatch(key(name)) and not tables.is_blank(table[name]).all()
    ]


def counter_columns(table: pd.DataFrame) -> list[str]:
    return [name for pattern in _COUNTERS for name in table if pattern.fullmatch(key(name))]


def counts(column: pd.Series) -> NDArray[np.float64]:
    """Read 3, "3" and "day 3" as 3. Labels that hold no order, such as "pre" and "post", are NaN."""
    if column.dtype.kind in "iufbmM":
        return _floats(column.rank(method="dense") if column.dtype.kind in "mM" else column)
    codes, labels = pd.factorize(column)
    parts = pd.Series(labels.astype(str)).str.extract(r"^(\D*?)(-?\d+(?:\.\d+)?)(\D*)$")
    numbers = (
        _floats(parts[1]) if parts[0].nunique() == parts[2].nunique() == 1 else np.full(len(labels), np.nan)
    )
    # In "day-3" the dash is no minus.
    values: NDArray[np.float64] = np.append(np.abs(numbers) if parts[0].any() else numbers, np.nan)[codes]
    return values


def out_of_order(counters: Sequence[NDArray[np.float64]], may_repeat: NDArray[np.bool_]) -> NDArray[np.intp]:
    """Return, for each row after the first, the place of the counter that it breaks, or -1.

    A counter may start again when one before it goes up, as steps do in a new episode. Where none
    changes, `may_repeat` says whether the rows can be steps of one trial.
    """
    broken = np.where(may_repeat, -1, len(counters) - 1)
    for place, counter in reversed(list(enumerate(counters))):
        change = np.diff(counter)
        broken = np.where(change < 0, place, np.where(change == 0, broken, -1))
    return broken


def _floats(column: pd.Series) -> NDArray[np.float64]:
    values: NDArray[np.float64] = pd.to_numeric(column).to_numpy(float, na_value=np.nan)
    return values
