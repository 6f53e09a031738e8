"""What `run`, `compare`, `sweep` and `load` return."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from motivcore import checks
from motivlab.analysis import summaries
from motivlab.experiments.engine.columns import Tables, as_column, length, stack

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SMALL_TABLES = ("subjects", "windows", "curve")


@dataclass(repr=False, eq=False)
class Result:
    """Tidy tables, each with a column for everything varied. A table that wasn't asked for is empty."""

    subjects: pd.DataFrame  # one row a subject
    windows: pd.DataFrame  # one row a subject and phase or window
    curve: pd.DataFrame  # one row a subject and point of the learning curve
    settings: dict[str, Any]
    read_steps: Callable[[], pd.DataFrame] | None = None
    remarks: list[str] = field(default_factory=list)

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
        """The chamber's event table: subject, time and event."""
        from gym_vigor.events import from_steps

        if "latency" not in self.steps:
            raise checks.InputError("Only the chamber has an event table; see .steps")
        if not self.varied:
            return from_steps(self.steps)
        groups = self.steps.groupby(self.varied, sort=False, dropna=False)
        labelled = [from_steps(steps).assign(**dict(zip(self.varied, key))) for key, steps in groups]
        return pd.concat(labelled, ignore_index=True)

    @property
    def notes(self) -> list[str]:
        """What a reader must know before trusting the numbers."""
        notes = list(self.remarks)
        if flagged := int((self.subjects.get("drug_optimal", pd.Series()) == 1).sum()):
            notes.append(
                f"For {flagged:,} of {len(self.subjects):,} subjects the drug is optimal at the agent's "
                "discount (column drug_optimal), so taking it is no mistake."
            )
        if idle := int((self.subjects.get("updates", pd.Series()) == 0).sum()):
            notes.append(f"{idle:,} subjects made no update, and so learned nothing (column updates).")
        return notes

    def summary(self, *measures: str, table: str = "subjects") -> pd.DataFrame:
        """Return means over subjects for each condition, with 95% intervals in `_low` and `_high` columns."""
        rows = getattr(self, checks.one_of("table", table, SMALL_TABLES))
        if rows.empty:
            raise checks.InputError(f"This result has no {table} table; run with {table}=")
        within = [name for name in ("window", "start", "stop") if name in rows]
        if within:  # where lives differ in length, a window or point of the curve gets its mean bounds
            keys = [rows[name] for name in self.varied]
            point = rows.get("window", rows.groupby([*keys, "subject"], dropna=False).cumcount())
            bounds = rows.groupby([*keys, point], dropna=False)[["start", "stop"]]
            rows = rows.assign(**bounds.transform("mean"))
        return summaries.summarise(rows, self.varied + within, measures or summaries.headline(rows))

    def wins(self, measure: str = "reward_rate") -> pd.DataFrame:
        """Return the probability that a subject of each row's condition beats one of each column's."""
        return summaries.wins(self.subjects, self.varied, measure)

    def plot(self, measure: str | None = None) -> "Figure":
        """Draw the result with its intervals: agents side by side, curves, or a heat map."""
        from motivlab.analysis.plots import draw

        return draw(self, measure)

    def __repr__(self) -> str:
        return "\n".join([summaries.readable(self.summary()).to_string(index=False), *self.notes])


def labelled(labels: Sequence[Mapping[str, Any]], parts: Sequence[tuple[int, Any]]) -> pd.DataFrame:
    """Join the pieces of one table, each given with the index of its cell in `labels`."""
    if not parts:
        return pd.DataFrame()
    cells = np.repeat([index for index, _ in parts], [length(table) for _, table in parts])
    varied = {name: as_column([each[name] for each in labels])[cells] for name in labels[0]}
    rest = {
        name: column for name, column in stack([table for _, table in parts]).items() if name not in varied
    }
    return pd.DataFrame(varied | rest, copy=False)


def assemble(
    labels: Sequence[Mapping[str, Any]], parts: Sequence[tuple[int, Tables]], settings: dict[str, Any]
) -> Result:
    subjects, windows, curve, steps = (
        labelled(labels, [(index, tables[name]) for index, tables in parts if name in tables])
        for name in (*SMALL_TABLES, "steps")
    )
    return Result(subjects, windows, curve, settings, None if steps.empty else partial(pd.DataFrame, steps))
