"""What `run`, `compare`, `sweep` and `load` return."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from motivcore import checks
from motivcore.output.display import Displayed
from motivcore.tasks import EventTable
from motivlab.analysis import summaries, tables
from motivlab.analysis.columns import COUNT, Tables, as_column, length, stack
from motivlab.analysis.measures import attach, described, headline

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SMALL_TABLES = ("subjects", "windows", "curve")
_MOST_ROWS_SHOWN = 60


@dataclass(repr=False, eq=False)
class Result(Displayed):
    """Tidy tables, each with a column for everything varied. A table that wasn't asked for is empty.

    Args:
        subjects: One row a subject.
        windows: One row a subject and phase or window.
        curve: One row a subject and point of the learning curve.
        settings: The resolved parameters, the seed and the versions of packages.
    """

    subjects: pd.DataFrame
    windows: pd.DataFrame
    curve: pd.DataFrame
    settings: dict[str, Any]
    read_steps: Callable[[], pd.DataFrame] | None = None
    remarks: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        for name in SMALL_TABLES:
            attach(getattr(self, name), self.settings["task"]["measures"])

    @property
    def varied(self) -> list[str]:
        return list(self.settings["varied"])

    @cached_property
    def steps(self) -> pd.DataFrame:
        """One row a step. Steps that were streamed to disk are read on first use."""
        if self.read_steps is None:
            raise checks.InputError("No steps were recorded; run with record=True")
        return self.read_steps()

    @cached_property
    def events(self) -> pd.DataFrame:
        """One row an event: its subject, time and name. By default each flag of `info` is an event."""
        flags = self.steps.select_dtypes(bool).columns.difference(
            ["terminated", "truncated", *self.varied], False
        )
        declared = self.settings["task"]["events"]
        table = (
            EventTable(**declared)
            if declared and set(declared["names"]) <= set(flags)
            else EventTable(dict(zip(flags, flags)))
        )
        if not self.varied:
            return table.from_steps(self.steps)
        groups = self.steps.groupby(self.varied, sort=False, dropna=False)
        labelled = [table.from_steps(steps).assign(**dict(zip(self.varied, key))) for key, steps in groups]
        return pd.concat(labelled, ignore_index=True)

    @property
    def notes(self) -> list[str]:
        """What a reader must know before trusting the numbers."""
        notes, rows = list(self.remarks), self.subjects
        for name in self.settings["task"]["measures"]:
            measure = described(rows, name)
            if measure.note and name in rows and (count := int((rows[name] == measure.noted_at).sum())):
                notes.append(f"For {count:,} of {len(rows):,} subjects {measure.note} (column {name}).")
        return notes

    def summary(self, *measures: str, table: str = "subjects") -> pd.DataFrame:
        """Return means over subjects for each condition, with 95% intervals in `_low` and `_high` columns."""
        rows = getattr(self, checks.one_of("table", table, SMALL_TABLES))
        if rows.empty:
            raise checks.InputError(f"This result has no {table} table; run with {table}=")
        within = [name for name in ("window", "start", "stop") if name in rows]
        if within:  # where runs differ in length, a window or point of the curve gets its mean bounds
            keys = [rows[name] for name in self.varied]
            point = rows.get("window", rows.groupby([*keys, "subject"], dropna=False).cumcount())
            bounds = rows.groupby([*keys, point], dropna=False)[["start", "stop"]]
            rows = rows.assign(**bounds.transform("mean"))
        return summaries.summarise(rows, self.varied + within, measures or self._headline(rows))

    def wins(self, measure: str = "reward_rate") -> pd.DataFrame:
        """Return the probability that a subject of each row's condition beats one of each column's."""
        return summaries.wins(self.subjects, self.varied, measure)

    def plot(self, measure: str | None = None) -> "Figure":
        """Draw the result with its intervals: agents side by side, curves, or a heat map."""
        from motivlab.analysis import plots  # Matplotlib is slow to import

        names = plots.chosen(self.subjects, measure, self._headline(self.subjects), self.settings["task"])
        followed = measure or "reward_rate"
        curve = self.summary(followed, table="curve") if followed in self.curve else None
        view = plots.View(self.subjects, self.summary(*names), curve, followed, self.settings["curve_unit"])
        return plots.draw(view, self.varied, names, is_default=measure is None)

    def _headline(self, rows: pd.DataFrame) -> list[str]:
        return headline(rows, self.settings["task"], self.varied)

    def to_latex(self, *measures: str, table: str = "subjects") -> str:
        """Return `summary` as a paper's table, each mean with its interval. It needs the package booktabs."""
        return tables.as_latex(summaries.readable(self.summary(*measures, table=table)))

    def to_markdown(self, *measures: str, table: str = "subjects") -> str:
        """Return `summary` as a Markdown table, each mean with its interval."""
        return tables.as_markdown(summaries.readable(self.summary(*measures, table=table)))

    def _shown(self) -> list[Any]:
        summary = self.summary()
        more = [f"... and {len(summary) - _MOST_ROWS_SHOWN:,} more conditions in .summary()"]
        shown = summaries.readable(summary.head(_MOST_ROWS_SHOWN))
        return [shown, *more * (len(summary) > _MOST_ROWS_SHOWN), *self.notes]


def labelled(labels: Sequence[Mapping[str, Any]], parts: Sequence[tuple[int, Any]]) -> pd.DataFrame:
    """Join the pieces of one table, each given with the index of its cell in `labels`."""
    if not parts:
        return pd.DataFrame()
    cells = np.repeat([index for index, _ in parts], [length(table) for _, table in parts])
    varied = {name: as_column([each[name] for each in labels])[cells] for name in labels[0]}
    pieces = [table for _, table in parts]
    rest = {
        name: column.astype(np.int64) if column.dtype == COUNT else column
        for name, column in stack(pieces, absent_flags="step" in pieces[0]).items()
        if name not in varied
    }
    return pd.DataFrame(varied | rest, copy=False)


def assemble(
    labels: Sequence[Mapping[str, Any]], parts: Sequence[tuple[int, Tables]], settings: dict[str, Any]
) -> Result:
    subjects, windows, curve, steps = (
        labelled(labels, [(index, part[name]) for index, part in parts if name in part])
        for name in (*SMALL_TABLES, "steps")
    )
    return Result(subjects, windows, curve, settings, None if steps.empty else partial(pd.DataFrame, steps))
