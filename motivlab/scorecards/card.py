"""What `scorecard` returns."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from motivcore import checks
from motivcore.output.display import Displayed
from motivlab.scorecards.evidence import SHOWN, Criterion, Evidence, Group, Phenomenon, verdict_of
from motivlab.scorecards.protocols import Protocol

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_KEYS = ["agent", "phenomenon"]


class Settings(NamedTuple):
    agents: list[str]
    phenomena: Mapping[str, Phenomenon]
    subjects: int
    seed: int
    protocol: Protocol


class Cell(NamedTuple):
    evidence: Evidence
    groups: Mapping[str, Group]


@dataclass(repr=False, eq=False)
class Scorecard(Displayed):
    """Which agent shows which phenomenon, with the evidence."""

    cells: Mapping[tuple[str, str], Cell]  # by agent and phenomenon
    settings: Settings
    page: Path | None = None  # the report, if one was written

    @cached_property
    def verdicts(self) -> pd.DataFrame:
        """One row an agent and phenomenon: what was measured, and "shown", "not shown" or "inconclusive"."""
        rows = [(*key, each.measured, verdict_of(each.criteria)) for key, (each, _) in self.cells.items()]
        return pd.DataFrame(rows, columns=[*_KEYS, "measured", "verdict"])

    @cached_property
    def criteria(self) -> pd.DataFrame:
        """One row a criterion: the margin by which it is met, and that margin's 95% interval."""
        rows = [(*key, *each) for key, cell in self.cells.items() for each in cell.evidence.criteria]
        return pd.DataFrame(rows, columns=[*_KEYS, *Criterion._fields])

    @cached_property
    def days(self) -> pd.DataFrame:
        """One row a subject and day, in each group of each phenomenon. Shared days are in each group."""
        tables = []
        for key, cell in self.cells.items():
            for name, group in cell.groups.items():
                subjects = np.arange(self.settings.subjects).repeat(len(group.days))
                measures = {measure: values.ravel() for measure, values in group.measures.items()}
                labels = dict(zip(_KEYS, key)) | {"group": name, "subject": subjects}
                tables.append(pd.DataFrame(labels | measures).astype({"day": int}))
        return pd.concat(tables, ignore_index=True)

    @cached_property
    def grid(self) -> pd.DataFrame:
        """The verdicts, with a row for each agent and a column for each phenomenon."""
        table = self.verdicts.pivot(index="agent", columns="phenomenon", values="verdict")
        return table.loc[self.settings.agents, list(self.settings.phenomena)]

    @property
    def scores(self) -> pd.Series:
        """The number of phenomena that each agent shows."""
        return (self.grid == SHOWN).sum(axis=1)

    def plot(self, phenomenon: str | None = None) -> "Figure":
        """Draw the grid or, for one phenomenon, the figure that a lab would draw.

        Args:
            phenomenon: The name of one of those that were run.
        """
        from motivlab.scorecards import plots  # Matplotlib is slow to import

        if phenomenon is None:
            return plots.grid(self.grid)
        checks.one_of("phenomenon", phenomenon, self.settings.phenomena)
        return plots.evidence({agent: self.cells[agent, phenomenon].evidence for agent in self.grid.index})

    def _shown(self) -> list[pd.DataFrame]:
        totals = self.scores.astype(str).to_frame(f"shown, of {len(self.grid.columns)}")
        return [pd.concat([self.grid, totals], axis=1).T.rename_axis("", columns=None).reset_index()]
