"""The event table: one row an event, with its subject, its time in seconds, and its name."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gym_vigor.totals import EVENT_TABLE
from motivcore import checks
from motivcore.tasks import NO_EVENT as NO_EVENT

LEVERS = ("press", "active", "press2", "inactive")
KNOWN = (*LEVERS, "poke", "other", "reward", "eat", "infusion", "food", "cue", "shock")
COLUMNS = ("subject", "time", "event")
SESSION_COLUMNS = ("session", "day", "date", "start_time", "box", "file")
HEADER_COLUMNS = (
    "day",
    "date",
    "start_time",
    "experiment",
    "group",
    "box",
    "program",
    "header_seconds",
    "file",
)

By = Sequence[str] | None


def from_steps(steps: pd.DataFrame) -> pd.DataFrame:
    """Build the table from a chamber's recorded steps. An event happens when its latency has passed."""
    _require(steps, ("subject", "time", "latency", *EVENT_TABLE.names), "The recorded steps of a chamber")
    return EVENT_TABLE.from_steps(steps)


def session_columns(events: pd.DataFrame) -> list[str]:
    """Return the columns that tell one subject's sessions apart."""
    return [name for name in SESSION_COLUMNS if name in events]


def recorded_kinds(events: pd.DataFrame) -> list[str]:
    """Return the events that were recorded. A real log's lack of one doesn't say that it never happened."""
    present = set(events["event"].unique())
    declared = set(events.attrs.get("kinds", ()))
    if events.attrs.get("completes_last_action"):
        declared.discard("press2")  # a simulated chamber declares it even with one lever
    found = (present | declared) - {NO_EVENT} or {"press"}
    return [*(kind for kind in KNOWN if kind in found), *sorted(found - set(KNOWN))]


def recorded(events: pd.DataFrame, name: str) -> str:
    """Return `name`, if the table records such an event."""
    return checks.one_of("event", name, recorded_kinds(events))


def reinforcer(events: pd.DataFrame) -> str | None:
    """Return the event that presses earn."""
    kinds = recorded_kinds(events)
    return next((kind for kind in ("reward", "infusion") if kind in kinds), None)


class Session(NamedTuple):
    """One subject's events in one session, in order of time."""

    labels: dict[str, Any]
    times: NDArray[np.float64]
    kinds: NDArray[np.intp]  # places in `names`
    names: list[str]

    def when(self, *kinds: str | None) -> NDArray[np.float64]:
        return self.times.compress(np.array([name in kinds for name in self.names])[self.kinds])

    @property
    def name(self) -> str:
        shown = (name for name in ("subject", "session", "date") if name in self.labels)
        return ", ".join(f"{name} {self.labels[name]}" for name in shown)


def sessions(events: pd.DataFrame, by: By = None) -> list[Session]:
    """Part a table by subject, session and condition: all its other columns, unless `by` names them."""
    _require(events, COLUMNS, "An event table")
    if events.empty:
        raise checks.InputError("The event table has no rows")
    others = [name for name in events.columns if name not in COLUMNS]
    if by is not None:
        named = [checks.one_of("column", name, others) for name in checks.listed(by)]
        others = list(dict.fromkeys([*named, *session_columns(events)]))
    kinds, found = pd.factorize(events["event"], use_na_sentinel=False)
    names = list(map(_checked_name, found))
    times = pd.to_numeric(events["time"], errors="coerce").to_numpy(float)
    if (bad := ~(np.isfinite(times) & (times >= 0)) | (events["time"].dtype.kind in "mM")).any():
        raise checks.InputError(
            f"Times must be seconds since the session began; got {events['time'].iloc[bad.argmax()]!r}"
        )
    keys = [*others, "subject"]
    groups = events.groupby(keys, sort=False, dropna=False, observed=True).ngroup().to_numpy()
    order = np.argsort(groups, kind="stable")
    parts = np.split(order, np.flatnonzero(np.diff(groups[order])) + 1)
    labels = events[keys].iloc[[part[0] for part in parts]].to_dict("records")
    return [_in_order(Session(each, times[rows], kinds[rows], names)) for each, rows in zip(labels, parts)]


def _checked_name(name: Any) -> str:
    if not isinstance(name, str):
        raise checks.InputError(f"An event must be a name such as 'press'; got {name!r}")
    if name not in KNOWN and name.strip().lower() in KNOWN:
        checks.one_of("event", name, KNOWN)
    return name


def _in_order(session: Session) -> Session:
    """Times may start again only with another event, as when a table lists presses and then rewards."""
    backwards, changes = np.diff(session.times) < -1e-9, np.diff(session.kinds) != 0
    if backwards.any() and ((backwards & ~changes).any() or changes.sum() >= len(np.unique(session.kinds))):
        before, after = session.times[backwards.argmax() :][:2]
        raise checks.InputError(
            f"The time of {session.name} runs backwards, from {before:g} s to {after:g} s. If these are "
            "several sessions, tell them apart in a column 'session'; if they are conditions, name their "
            "column in by=. If rows are only out of order, use events.sort_values('time')"
        )
    order = np.argsort(session.times, kind="stable")
    return session._replace(times=session.times[order], kinds=session.kinds[order])


def tidy(parts: Sequence[tuple[Session, Mapping[str, Any]]]) -> pd.DataFrame:
    """Join each session's columns of equal length into one table, beside its labels."""
    columns = {name: [np.atleast_1d(each[name]) for _, each in parts] for name in parts[0][1]}
    lengths = list(map(len, next(iter(columns.values()))))
    labels = pd.DataFrame([session.labels for session, _ in parts])
    if both := columns.keys() & set(labels):
        raise checks.InputError(f"The event table's column {min(both)!r} has a measure's name; rename it")
    table = labels.iloc[np.repeat(np.arange(len(parts)), lengths)].reset_index(drop=True)
    return table.assign(**{name: np.concatenate(pieces) for name, pieces in columns.items()})


def _require(table: Any, columns: Sequence[str], what: str) -> None:
    if not isinstance(table, pd.DataFrame) or not set(columns) <= set(table.columns):
        found = (
            ", ".join(map(str, table.columns)) if isinstance(table, pd.DataFrame) else type(table).__name__
        )
        raise checks.InputError(f"{what} must be a DataFrame with columns {', '.join(columns)}; got {found}")
