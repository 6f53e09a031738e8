"""The event table: one row an event, with its subject, its time in seconds, and its kind."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from motivcore import checks

KINDS = ("press", "press2", "poke", "other", "reward", "eat")  # simultaneous events come in this order
PRESSES = ("press", "press2")
COLUMNS = ("subject", "time", "event")
NO_EVENT = "none"  # the one row of a session in which nothing happened, which keeps it in every mean
SESSION_COLUMNS = ("session", "day", "date", "start_time", "box", "file")
_FLAGS = tuple("pellet" if kind == "reward" else kind for kind in KINDS)


def from_steps(steps: pd.DataFrame) -> pd.DataFrame:
    """Build the table from a chamber's recorded steps. An event happens when its latency has passed."""
    _require(steps, ("subject", "time", "latency", *_FLAGS), "The recorded steps of a chamber")
    rows, kinds = np.nonzero(steps[list(_FLAGS)].to_numpy(bool))
    times = (steps["time"] + steps["latency"]).to_numpy()
    names = np.array(KINDS, object)[kinds]
    table = pd.DataFrame({"subject": steps["subject"].to_numpy()[rows], "time": times[rows], "event": names})
    table.attrs["kinds"] = KINDS
    return table


def session_columns(events: pd.DataFrame) -> list[str]:
    """Return the columns that tell one subject's sessions apart."""
    return [name for name in SESSION_COLUMNS if name in events]


def recorded_kinds(events: pd.DataFrame) -> list[str]:
    """Return the kinds that were recorded. A real log's lack of a kind doesn't say that it never happened."""
    found = {"press", *events["event"].unique(), *events.attrs.get("kinds", ())}
    return [kind for kind in KINDS if kind in found and (kind != "press2" or (events["event"] == kind).any())]


class Animal(NamedTuple):
    """One subject's events under one condition, in order of time."""

    labels: dict[str, Any]
    times: NDArray[np.float64]
    kinds: NDArray[np.intp]  # places in `KINDS`

    def when(self, *kinds: str) -> NDArray[np.float64]:
        return self.times.compress(np.array([kind in kinds for kind in KINDS])[self.kinds])

    @property
    def name(self) -> str:
        return ", ".join(f"{key} {value}" for key, value in self.labels.items())


def animals(events: pd.DataFrame, by: Sequence[str] | None = None) -> Iterator[Animal]:
    """Part a table by subject and by the columns `by`: all its other columns, unless they are named."""
    _require(events, COLUMNS, "An event table")
    if events.empty:
        raise checks.InputError("The event table has no rows")
    others = [name for name in events.columns if name not in COLUMNS]
    if by is not None:
        others = [checks.one_of("column", name, others) for name in ([by] if isinstance(by, str) else by)]
    kinds = pd.Index(KINDS).get_indexer(events["event"])
    if kinds.min() < 0:
        checks.one_of("event", events["event"].iloc[kinds.argmin()], KINDS)
    times = pd.to_numeric(events["time"], errors="coerce").to_numpy(float)
    if (bad := ~(np.isfinite(times) & (times >= 0)) | (events["time"].dtype.kind in "mM")).any():
        raise checks.InputError(
            f"Times must be seconds since the session began; got {events['time'].iloc[bad.argmax()]!r}"
        )
    keys = [*others, "subject"]
    groups = events.groupby(keys, sort=False, dropna=False, observed=True).ngroup().to_numpy()
    order = np.lexsort((times, groups))
    parts = np.split(order, np.flatnonzero(np.diff(groups[order])) + 1)
    for labels, rows in zip(events[keys].iloc[[part[0] for part in parts]].to_dict("records"), parts):
        yield Animal(labels, times[rows], kinds[rows])


def tidy(parts: Sequence[tuple[Animal, Mapping[str, Any]]]) -> pd.DataFrame:
    """Join each animal's columns of equal length into one table, beside its labels."""
    columns = {name: [np.atleast_1d(each[name]) for _, each in parts] for name in parts[0][1]}
    lengths = list(map(len, next(iter(columns.values()))))
    labels = pd.DataFrame([animal.labels for animal, _ in parts])
    table = labels.iloc[np.repeat(np.arange(len(parts)), lengths)].reset_index(drop=True)
    return table.assign(**{name: np.concatenate(pieces) for name, pieces in columns.items()})


def _require(table: Any, columns: Sequence[str], what: str) -> None:
    if not isinstance(table, pd.DataFrame) or not set(columns) <= set(table.columns):
        found = (
            ", ".join(map(str, table.columns)) if isinstance(table, pd.DataFrame) else type(table).__name__
        )
        raise checks.InputError(f"{what} must be a DataFrame with columns {', '.join(columns)}; got {found}")
