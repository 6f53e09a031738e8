"""Tables of choices with one row a step, as `record=True` writes them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from motivcore.reading import cells, sheets
from motivcore.reading.sheets import Sheet, key
from motivlab.readers import files
from motivlab.readers.columns import (
    listed,
    other_column,
    refuse_total,
    spread,
    subject_labels,
    whole_if_all_are,
)
from motivlab.readers.missed import Codes, missed_trials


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
    answered = table.only(~is_missed)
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
        columns["session"] = cells.required_labels(table, table.column(*names.session), "session")
    if names.trial:
        columns["trial"] = other_column(table, key(names.trial[0]), is_missed, decimal)
    for name in table.cells:
        if name not in columns and name not in map(key, names.required):
            columns[name] = other_column(table, name, is_missed, decimal)
    if is_missed.any():
        spellings = ", ".join(map(repr, table.cells[key(action)][is_missed].unique()[:10]))
        table.notes.append(f"Under {action!r}, read {spellings} as a missed trial.")
    return pd.DataFrame(columns, lines.rename("line"))


def _joined(parts: dict[str, pd.DataFrame]) -> pd.DataFrame:
    table = pd.concat([each.assign(file=name) for name, each in parts.items()])
    # One name may be spelt in another case in each file, and a state must match its next state.
    for names in (["subject"], ["action"], ["state", "next_state"]):
        first: dict[str, Any] = {}
        for name in [name for name in names if table[name].dtype.kind == "O"]:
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
        rewards[has_reward] = cells.numbers(table, table.only(has_reward).column(reward), decimal)
    return missed_trials(actions, rewards, codes), rewards


def _states(table: Sheet, names: Sequence[str], decimal: str | None) -> Any:
    """States and next states are read together, so that a name is spelt alike in both."""
    columns = [table.column(name) for name in names]
    for column in columns:
        cells.refuse_gaps(table, column, "is no state, beside a choice")
    return _labels(table, columns, decimal)


def _labels(table: Sheet, columns: list[pd.Series], decimal: str | None) -> Any:
    texts = pd.concat(columns).rename(columns[0].name)
    if not cells.is_number(texts.drop_duplicates()).all():
        return cells.labels(table, texts)
    return whole_if_all_are(np.concatenate([cells.numbers(table, column, decimal) for column in columns]))
