"""Each subject's choices, checked and packed for replay."""

from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from motivcore import checks, records
from motivcore.checks import InputError
from motivcore.tasks import TRIAL_ENDED
from motivlab.fitting import tables
from motivlab.fitting.choices import order
from motivlab.fitting.choices.spaces import Spaces, describe, places

COLUMNS = ("subject", "state", "action", "reward", "next_state")
SESSIONS = ("reset", "continue", "separate")
FEWEST_CHOICES = 10
_LARGEST_REWARD = 1e12
_FLAGS = ("terminated", "truncated", TRIAL_ENDED)

# States and actions count from 0, as in the kernels.
CHOICE = records.layout(
    [
        *((name, "f8") for name in ("reward", "duration")),
        *((name, "i4") for name in ("state", "action", "next_state")),
        *((name, "?") for name in _FLAGS),
    ]
)


@dataclass
class History:
    """What one set of parameters must explain: a subject's choices, or those of one of its sessions."""

    labels: dict[str, Any]  # the subject, and the session if each is fitted separately
    rows: NDArray[np.intp]  # where the choices are in the table
    choices: records.Records
    info: dict[str, Any]  # the table's other columns
    resets: list[int] = field(default_factory=list)  # the choices before which learning starts afresh
    last_session: int = 0  # the choice with which it starts
    missed: int = 0
    problem: str = ""  # why it can't be fitted
    is_too_short: bool = False
    remarks: list[str] = field(default_factory=list)

    @property
    def subject(self) -> Any:
        return self.labels["subject"]

    @property
    def reward_size(self) -> float:
        """The mean size of the rewards that aren't 0: the unit in which parameters are searched."""
        sizes = abs(self.choices["reward"])
        return float(sizes.sum() / np.count_nonzero(sizes)) if sizes.any() else 1.0

    def between(self, start: int, stop: int) -> "History":
        return replace(
            self,
            rows=self.rows[start:stop],
            choices=self.choices[start:stop],
            info={name: each[start:stop] for name, each in self.info.items()},
            resets=[each - start for each in self.resets if start < each < stop],
        )

    def start(self, steps: int) -> "History":
        return self.between(0, steps)

    def fresh_starts(self) -> list["History"]:
        """Return the stretches that each begin with an agent that has learnt nothing."""
        return [self.between(*ends) for ends in pairwise([0, *self.resets, len(self.choices)])]


def histories(
    table: pd.DataFrame, spaces: Spaces, is_missed: NDArray[np.bool_], sessions: str | None
) -> list[History]:
    """`is_missed` marks the rows that are counted, but give no likelihood and teach nothing."""
    answered, positions = table[~is_missed] if is_missed.any() else table, np.flatnonzero(~is_missed)
    choices, faults = _packed(answered, spaces)
    session_names = order.session_columns(table)
    session = _sessions(table, session_names, sessions)[positions]
    for name in session_names:
        faults[name] = tables.is_blank(answered[name]), "names no session"
    is_faulty = np.logical_or.reduce([marks for marks, _ in faults.values()])
    others = {name: answered[name].to_numpy() for name in table if name not in COLUMNS}
    counters = {name: order.counts(answered[name]) for name in order.counter_columns(table)}
    dates = {name: order.counts(answered[name]) for name in session_names}
    found, as_bytes = [], choices.view(f"V{CHOICE.itemsize}")  # which NumPy copies far faster than fields
    place_among_answered = np.cumsum(~is_missed) - 1
    for labels, all_rows in tables.by_columns(table, ["subject", *session_names * (sessions == "separate")]):
        rows = place_among_answered[all_rows[~is_missed[all_rows]]]
        if sessions == "reset":  # then the sessions' order doesn't matter, and their rows may be mixed
            rows = rows[np.argsort(session[rows], kind="stable")]
        is_block = len(rows) and (np.diff(rows) == 1).all()
        where: Any = slice(rows[0], rows[-1] + 1) if is_block else rows
        info = {name: values[where] for name, values in others.items()}
        history = History(labels, positions[where], as_bytes[where].view(CHOICE), info)
        found.append(history)
        history.missed = len(all_rows) - len(rows)
        if is_faulty[where].any():
            row = rows[is_faulty[where].argmax()]
            name, cause = next((name, cause) for name, (marks, cause) in faults.items() if marks[row])
            history.problem = f"{tables.place(answered, row)}: {name} {answered[name].iloc[row]} {cause}"
            continue
        is_new_session = np.diff(session[where]) != 0
        history.choices["truncated"][:-1] |= is_new_session  # no step leads into the next session
        history.resets = (np.flatnonzero(is_new_session) + 1).tolist() if sessions == "reset" else []
        history.last_session = int(np.flatnonzero(is_new_session).max(initial=-1)) + 1
        disorder = _disorder(history, {name: each[where] for name, each in counters.items()}, is_new_session)
        if not disorder and sessions == "continue":
            disorder = _session_disorder(session[where], {name: each[where] for name, each in dates.items()})
        if disorder:
            history.problem = f"{tables.place(answered, rows[disorder[0]])}: {disorder[1]}"
        elif len(rows) < FEWEST_CHOICES:
            history.problem = f"too few choices: {len(rows)}, and a fit needs {FEWEST_CHOICES}"
            history.is_too_short = True
        elif jumps := _jumps(history.choices):
            history.remarks.append(f"{jumps:,} steps don't start where the one before ended")
    return found


def _packed(table: pd.DataFrame, spaces: Spaces) -> tuple[records.Records, dict[str, tuple[Any, str]]]:
    """Return the choices and, by column, the rows that are at fault and how."""
    choices, faults = np.zeros(len(table), CHOICE), {}
    for name, labels in (("state", spaces.states), ("action", spaces.actions), ("next_state", spaces.states)):
        choices[name] = places(table[name], labels)
        hint = ". Name a missed trial's code in missed, or list the table's own labels in actions"
        faults[name] = (
            choices[name] < 0,
            f"is outside the space, {describe(labels)}{hint * (name == 'action')}",
        )
    choices["reward"] = tables.numbers(table["reward"])
    faults["reward"] = (
        ~(abs(choices["reward"]) <= _LARGEST_REWARD),
        f"is no number within {_LARGEST_REWARD:g} of 0",
    )
    choices["duration"] = tables.numbers(table["duration"]) if "duration" in table else 1
    faults["duration"] = ~(np.isfinite(choices["duration"]) & (choices["duration"] > 0)), "is not above 0"
    for name in _FLAGS:
        if name in table:
            values = tables.numbers(table[name])
            choices[name] = values == 1
            faults[name] = (values != 0) & (values != 1), "is neither true nor false"
    choices["terminated"] |= choices[TRIAL_ENDED]
    return choices, faults


def _sessions(table: pd.DataFrame, names: list[str], sessions: str | None) -> NDArray[np.intp]:
    """Number each row's session, once it is clear what a new session means."""
    if sessions is not None:
        checks.one_of("value of sessions", sessions, SESSIONS)
    if not names:
        if sessions is not None:
            raise InputError(
                f"sessions={sessions!r} needs a column called session. Rename yours, or name it as in "
                "read_choices(session='block') (--column session=block)"
            )
        return np.zeros(len(table), np.intp)
    if sessions is None and (counts := table.groupby("subject")[names].nunique().max(axis=1)).max() > 1:
        raise InputError(
            f"Subject {counts.idxmax()} has {counts.max()} sessions under {' and '.join(map(repr, names))}. "
            "Say what a new one means (--sessions): sessions='reset' starts learning afresh, 'continue' "
            "carries it over, and 'separate' gives each session parameters of its own"
        )
    return tables.numbered(table, names)


def _disorder(
    history: History, counters: dict[str, Any], is_new_session: NDArray[np.bool_]
) -> tuple[int, str] | None:
    if not counters or len(history.choices) < 2:
        return None
    choices, names = history.choices, list(counters)
    ends = choices["terminated"] | choices["truncated"]
    # The steps of one trial share its number. In a task with one state, each row is a trial.
    may_repeat = ~ends[:-1] & ("step" not in counters) & (choices["state"] != choices["state"][0]).any()
    broken = order.out_of_order(list(counters.values()), may_repeat | (names == ["episode"]))
    if not (is_broken := (broken >= 0) & ~is_new_session).any():
        return None
    return int(is_broken.argmax()) + 1, (
        f"the {names[broken[is_broken.argmax()]]} column repeats or runs backwards. Sort the rows by its "
        "numbers. If a session starts here, call its column session; if a condition does, "
        "add it to the subject"
    )


def _session_disorder(session: NDArray[np.intp], dates: dict[str, Any]) -> tuple[int, str] | None:
    starts = np.flatnonzero(np.diff(session, prepend=-1))
    is_broken = pd.Series(session[starts]).duplicated().to_numpy()[1:]
    if dates:  # of two columns, such as day and session, one may start again where the other goes up
        changes = np.diff([each[starts] for each in dates.values()])
        is_broken = is_broken | ((changes < 0).any(axis=0) & ~(changes > 0).any(axis=0))
    if not is_broken.any():
        return None
    return int(starts[1:][is_broken.argmax()]), "the sessions are out of order. Sort the rows by session"


def _jumps(choices: records.Records) -> int:
    goes_on = ~(choices["terminated"] | choices["truncated"])[:-1]
    return int((goes_on & (choices["next_state"][:-1] != choices["state"][1:])).sum())
