"""Tables of choices with one row a step, as `record=True` writes them."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from motivcore.reading import cells, sheets
from motivcore.reading.sheets import Sheet, key
from motivcore.tasks import TRIAL_ENDED
from motivlab.readers import files
from motivlab.readers.events import listed, subject_labels
from motivlab.readers.missed import Codes, is_spelt_like_a_miss, missed_trials

_FLAG_COLUMNS = ("terminated", "truncated", TRIAL_ENDED)
_NUMBER_COLUMNS = ("step", "duration")


def read_choices(
    path: files.Paths,
    *,
    subject: str | Sequence[str] | None = "subject",
    state: str | None = "state",
    action: str = "action",
    reward: str = "reward",
    next_state: str | None = "next_state",
    session: str | Sequence[str] | None = None,
    trial: str | None = None,
    missed: Codes = None,
    decimal: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read a CSV, TSV or Excel table of choices, or many. The index is the line of each row.

    States and actions are numbers or names. A missed trial keeps its row, with no action. Other columns,
    such as session, trial and terminated, are kept.

    Args:
        path: A file, a folder, a pattern such as "data/*.csv", or a list of them. Unless they have a column
            of sessions, a subject's files are its sessions.
        subject: The column of subjects, several columns, or None if the file is one subject.
        state: The column of states, or None for a task with one state, such as a bandit.
        next_state: Its column, or None if each trial stands alone and so ends an episode.
        session: The column of sessions, or several, unless it is called session.
        trial: The column of trial numbers, unless it is called trial.
        missed: Your codes for a missed trial, such as [0]. A blank, NA or NaN is one anyway.
        decimal: "." or ",", for numbers that could be read in two ways.
        sheet: The Excel sheet, if several hold such a table.
        encoding: Needed only for a text file that is neither Unicode nor Western European.
    """
    if state is None and next_state == "next_state":
        next_state = None
    names = _Names(
        listed(subject), [*listed(state), *listed(next_state)], action, reward, listed(session), listed(trial)
    )
    notes: list[str] = []

    def read(file: Path) -> pd.DataFrame:
        table = sheets.load(file, names.required, sheet=sheet, encoding=encoding)
        choices = _choices(table, names, missed, decimal)
        notes.extend(table.notes)
        choices.attrs["source"] = str(table.path)
        if next_state is None:
            choices["terminated"] = True
        return choices

    parts = files.read_each(path, read, notes, suffixes=sheets.SUFFIXES)
    choices = _joined(parts) if len(parts) > 1 else next(iter(parts.values()))
    choices.attrs["notes"] = list(dict.fromkeys(notes))
    return choices


class _Names(NamedTuple):
    """What the file calls each of our columns."""

    subject: list[str]
    states: list[str]  # the state and the next state, where it has them
    action: str
    reward: str
    session: list[str]
    trial: list[str]

    @property
    def required(self) -> list[str]:
        return [*self.subject, *self.states, self.action, self.reward, *self.session, *self.trial]


def _choices(table: Sheet, names: _Names, missed: Codes, decimal: str | None) -> pd.DataFrame:
    lines, action = table.cells.index, names.action
    is_missed, rewards = _missed_and_rewards(table, action, names.reward, missed, decimal)
    answered = only(table, ~is_missed)
    count, subjects = len(answered.cells), subject_labels(table, names.subject)
    refuse_total(table, subjects, is_missed)
    states = _states(answered, names.states, decimal) if names.states else np.zeros(count, int)
    columns = {
        "subject": subjects,
        "state": spread(states[:count], ~is_missed),
        "action": spread(_labels(answered, [answered.column(action)], decimal), ~is_missed),
        "reward": rewards,
        "next_state": spread(states[-count:], ~is_missed),
    }
    if names.session:
        columns["session"] = cells.labels(table, table.column(*names.session))
    if names.trial:
        columns["trial"] = other_column(table, key(names.trial[0]), is_missed, decimal)
    for name in table.cells:
        if name not in columns and name not in map(key, names.required):
            columns[name] = other_column(table, name, is_missed, decimal)
    if is_missed.any():
        spellings = ", ".join(map(repr, table.cells[key(action)][is_missed].unique()[:10]))
        table.notes.append(f"Under {action!r}, read {spellings} as a missed trial.")
    return pd.DataFrame(columns, lines.rename("line"))


def refuse_total(table: Sheet, subjects: NDArray[Any], is_missed: NDArray[np.bool_]) -> None:
    if not is_missed.all() and is_missed[-1] and (subjects == subjects[-1]).sum() == 1:
        cause = f"{subjects[-1]!r} has no choice and no other row. Remove it if it is a total"
        table.refuse(table.cells.index[-1], cause)


def _joined(parts: dict[str, pd.DataFrame]) -> pd.DataFrame:
    table = pd.concat([each.assign(file=name) for name, each in parts.items()])
    for name in ("subject", "state", "action", "next_state"):
        if table[name].dtype.kind == "O":  # one name may be spelt in another case in each file
            first: dict[str, Any] = {}
            spellings = table[name].dropna().unique()
            table[name] = table[name].map(
                {each: first.setdefault(str(each).casefold(), each) for each in spellings}
            )
    if "session" not in table and table.groupby("subject")["file"].nunique().max() > 1:
        table["session"] = table["file"]
    return table


def _missed_and_rewards(
    table: Sheet, action: str, reward: str, codes: Codes, decimal: str | None
) -> tuple[NDArray[np.bool_], NDArray[np.float64]]:
    """A missed trial needs no reward, but the rewards settle whether a label such as "None" is a miss."""
    actions, rewards = table.cells[key(action)], np.full(len(table.cells), np.nan)
    has_reward = ~missed_trials(actions, rewards, codes)
    has_reward[~has_reward] = cells.is_number(table.cells[key(reward)][~has_reward]).to_numpy(bool)
    if has_reward.any():
        rewards[has_reward] = cells.numbers(table, only(table, has_reward).column(reward), decimal)
    return missed_trials(actions, rewards, codes), rewards


def only(table: Sheet, rows: NDArray[np.bool_]) -> Sheet:
    return table if rows.all() else replace(table, cells=table.cells[rows])


def spread(values: Any, rows: NDArray[np.bool_]) -> Any:
    """Put the values in these rows, and NA in the others."""
    if rows.all():
        return values
    column = values if values.dtype.kind in "fO" else pd.array(values)  # whole numbers and flags stay so
    return pd.api.extensions.take(column, np.where(rows, rows.cumsum() - 1, -1), allow_fill=True)


def _states(table: Sheet, names: Sequence[str], decimal: str | None) -> Any:
    """States and next states are read together, so that a name is spelt alike in both."""
    columns = [table.column(name) for name in names]
    for column in columns:
        if gaps := [each for each in column.unique() if cells.is_not_available(each)]:
            table.refuse(
                (column == gaps[0]).idxmax(),
                f"{gaps[0]!r} under {column.name!r} is no state, beside a choice",
            )
    return _labels(table, columns, decimal)


def _labels(table: Sheet, columns: list[pd.Series], decimal: str | None) -> Any:
    texts = pd.concat(columns).rename(columns[0].name)
    if not cells.is_number(texts.drop_duplicates()).all():
        return cells.labels(table, texts)
    return _whole_if_all_are(np.concatenate([cells.numbers(table, column, decimal) for column in columns]))


def other_column(table: Sheet, name: str, is_missed: NDArray[np.bool_], decimal: str | None) -> Any:
    has_value = ~is_missed
    on_misses = table.cells[name][is_missed]
    has_value[is_missed] = ~on_misses.isin(list(filter(is_spelt_like_a_miss, on_misses.unique())))
    return spread(_values(only(table, has_value), name, decimal), has_value)


def _values(table: Sheet, name: str, decimal: str | None) -> Any:
    texts = table.cells[name]
    if name in _FLAG_COLUMNS:
        return cells.flags(table, table.column(name))
    if name in _NUMBER_COLUMNS:
        return _whole_if_all_are(cells.numbers(table, table.column(name), decimal))
    if not cells.is_number(texts).all():
        return cells.flags(table, texts) if cells.is_flag(texts).all() else texts.to_numpy(object)
    try:
        return _whole_if_all_are(cells.numbers(table, texts, decimal))
    except ValueError:  # a column that fitting doesn't need is no reason to refuse the file
        return texts.to_numpy(object)


def _whole_if_all_are(values: NDArray[np.float64]) -> Any:
    return values.astype(int) if ((values % 1 == 0) & (abs(values) < 2**53)).all() else values
