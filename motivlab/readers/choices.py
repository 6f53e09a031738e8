"""Tables of choices with one row a step, as `record=True` writes them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from motivlab.readers import cells, sheets
from motivlab.readers.events import listed, subject_labels
from motivlab.readers.sheets import Sheet, key

_FLAG_COLUMNS = ("terminated", "truncated")
_NUMBER_COLUMNS = ("step", "duration")


def read_choices(
    path: str | Path,
    *,
    subject: str | Sequence[str] | None = "subject",
    state: str | None = "state",
    action: str = "action",
    reward: str = "reward",
    next_state: str | None = "next_state",
    decimal: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read a CSV, TSV or Excel table of choices. Its index is the line of each row.

    States and actions are whole numbers or names. Other columns, such as terminated and dose, are kept.

    Args:
        subject: The column of subjects, several columns, or None if the file is one subject.
        state: The column of states, or None for a task with one state, such as a bandit.
        next_state: Its column, or None if each trial stands alone and so ends an episode.
        decimal: "." or ",", for numbers that could be read in two ways.
        sheet: The Excel sheet, if several hold such a table.
        encoding: Needed only for a text file that is neither Unicode nor Western European.
    """
    if state is None and next_state == "next_state":
        next_state = None
    required = [*listed(subject), *listed(state), action, reward, *listed(next_state)]
    table = sheets.load(path, required, sheet=sheet, encoding=encoding)
    count = len(table.cells)
    states = np.zeros(count, int)
    if places := [table.column(name) for name in (state, next_state) if name]:
        states = _codes(table, places, decimal)  # read together, so that a name is spelt alike in both
    columns = {
        "subject": subject_labels(table, subject),
        "state": states[:count],
        "action": _codes(table, [table.column(action)], decimal),
        "reward": cells.numbers(table, table.column(reward), decimal),
        "next_state": states[-count:],
    }
    if next_state is None:
        columns["terminated"] = np.ones(count, bool)
    for name in table.cells:
        if name not in columns and name not in map(key, required):
            columns[name] = _other_column(table, name, decimal)
    choices = pd.DataFrame(columns, table.cells.index.rename("line"))
    choices.attrs.update(notes=table.notes, source=str(table.path))
    return choices


def _codes(table: Sheet, columns: list[pd.Series], decimal: str | None) -> Any:
    """A column with any number in it must be all numbers: a stray "NA" is no new action."""
    if not any(cells.is_number(column).any() for column in columns):
        return cells.labels(table, pd.concat(columns).rename(columns[0].name))
    parts = [cells.numbers(table, column, decimal) for column in columns]
    for column, values in zip(columns, parts):
        if (broken := (values % 1 != 0) | (abs(values) > 2**53)).any():
            line = column.index[broken.argmax()]
            table.refuse(line, f"{column[line]!r} under {column.name!r} is not a whole number")
    return np.concatenate(parts).astype(int)


def _other_column(table: Sheet, name: str, decimal: str | None) -> Any:
    texts = table.cells[name]
    if name in _FLAG_COLUMNS:
        return cells.flags(table, table.column(name))
    if name in _NUMBER_COLUMNS:
        values = cells.numbers(table, table.column(name), decimal)
    elif cells.is_number(texts).all():
        try:
            values = cells.numbers(table, texts, decimal)
        except ValueError:  # a column that fitting doesn't need is no reason to refuse the file
            return texts.to_numpy(object)
    else:
        return cells.flags(table, texts) if cells.is_flag(texts).all() else texts.to_numpy(object)
    return values.astype(int) if ((values % 1 == 0) & (abs(values) < 2**53)).all() else values
