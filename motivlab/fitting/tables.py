"""Checks that tables of events and of choices share."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from motivcore.checks import InputError

MAX_ROWS = 10**8


def require(table: pd.DataFrame, columns: Sequence[str], purpose: str) -> None:
    if missing := [name for name in columns if name not in table]:
        raise InputError(
            f"{purpose} needs the columns {', '.join(columns)}; the table has no {', '.join(missing)}, "
            f"only {', '.join(map(str, table.columns[:20])) or 'none'}"
        )
    if not 0 < len(table) <= MAX_ROWS:
        raise InputError(f"A fit takes 1 to {MAX_ROWS:,} rows; the table has {len(table):,}")
    if (nameless := table["subject"].isna()).any():
        raise InputError(f"{place(table, nameless.argmax())} has no subject")


def place(table: pd.DataFrame, row: Any) -> str:
    """Name a row, by its file and line if it came from one."""
    if table.index.name == "line":
        return f"{table.attrs.get('source', 'the file')}, line {table.index[row]}"
    return f"row {table.index[row]}"


def numbers(column: pd.Series) -> NDArray[np.float64]:
    """Return floats, with NaN for anything else."""
    if column.dtype.kind in "mM":  # which pandas would count in units of its own choosing
        raise InputError(f"The column {column.name} must hold plain numbers, with times in seconds")
    values: NDArray[np.float64] = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
    return values


def by_subject(table: pd.DataFrame) -> Iterator[tuple[Any, NDArray[np.intp]]]:
    """Yield each subject with the positions of its rows, both in the table's order."""
    who, subjects = pd.factorize(table["subject"])
    yield from zip(subjects, np.split(np.argsort(who, kind="stable"), np.cumsum(np.bincount(who))[:-1]))
