"""Checks that tables of events and of choices share."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from motivcore.checks import InputError
from motivcore.reading.cells import is_not_available

MAX_ROWS = 10**8
MOST_GROUPS = 12  # in a figure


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
        file = table["file"].iloc[row] if "file" in table else "the file"
        return f"{table.attrs.get('source', file)}, line {table.index[row]}"
    return f"row {table.index[row]}"


def numbers(column: pd.Series) -> NDArray[np.float64]:
    """Return floats, with NaN for anything else."""
    if column.dtype.kind in "mM":  # which pandas would count in units of its own choosing
        raise InputError(f"The column {column.name} must hold plain numbers, with times in seconds")
    values: NDArray[np.float64] = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
    return values


def is_blank(column: pd.Series) -> NDArray[np.bool_]:
    blanks = [each for each in column.unique() if isinstance(each, str) and is_not_available(each)]
    marks: NDArray[np.bool_] = (column.isna() | column.isin(blanks)).to_numpy()
    return marks


def numbered(table: pd.DataFrame, columns: Sequence[str]) -> NDArray[np.intp]:
    """Number the rows' combinations of these columns, in the order in which they first appear."""
    if len(columns) == 1:
        codes: NDArray[np.intp] = pd.factorize(table[columns[0]], use_na_sentinel=False)[0]
        return codes
    found: NDArray[np.intp] = (
        table.groupby(list(columns), sort=False, dropna=False, observed=True).ngroup().to_numpy()
    )
    return found


def groups(codes: NDArray[np.intp]) -> Iterator[tuple[int, NDArray[np.intp]]]:
    """Yield each code from 0 up with the positions at which it stands."""
    return enumerate(np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1]))


def by_columns(
    table: pd.DataFrame, columns: Sequence[str]
) -> Iterator[tuple[dict[str, Any], NDArray[np.intp]]]:
    """Yield each combination of these columns with the positions of its rows, both in the table's order."""
    parts = [rows for _, rows in groups(numbered(table, columns))]
    firsts = [rows[0] for rows in parts]
    for labels, rows in zip(zip(*(table[name].iloc[firsts].tolist() for name in columns)), parts):
        yield dict(zip(columns, labels)), rows


def parted(items: Sequence[Any], labels: pd.DataFrame) -> dict[str, list[Any]]:
    """Part the items by their rows of labels, for a figure. Without any columns, all are one group."""
    found: dict[str, list[Any]] = {}
    for item, row in zip(items, labels.to_numpy(object)):
        found.setdefault(", ".join(map(str, row)), []).append(item)
    if len(found) > MOST_GROUPS:
        raise InputError(f"{', '.join(labels)} makes {len(found)} groups, and a figure shows {MOST_GROUPS}")
    return found
