"""A study is a function from `StudySettings` to a `StudyResult`. Verdicts are computed, never written in."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure


class Verdict(StrEnum):
    REPRODUCED = "reproduced"
    PARTLY = "partly"
    NOT_REPRODUCED = "not reproduced"
    INCONCLUSIVE = "inconclusive"


@dataclass(frozen=True)
class Figures:
    """A run of numbers: a small table in the report, and a sentence in a CSV file."""

    title: str
    heading: str  # what the columns are values of
    columns: Sequence[object]
    rows: Mapping[str, Sequence[str]]

    def __str__(self) -> str:
        columns = " ".join(filter(None, [self.heading, ", ".join(map(str, self.columns))]))
        rows = "; ".join(f"{name}: {', '.join(cells)}" for name, cells in self.rows.items())
        return ". ".join(filter(None, [self.title, f"({columns}) {rows}"]))


class Claim(NamedTuple):
    claim: str
    paper: str  # what the source says, with its figures
    measured: str  # what this run gave, with the criterion
    verdict: Verdict
    figures: Figures | None = None  # shown above `measured`


@dataclass(frozen=True)
class StudyResult:
    title: str
    method: str  # a few sentences under the figure
    table: pd.DataFrame  # the numbers behind the figure
    figure: Figure
    claims: Sequence[Claim] = ()
    remarks: Sequence[str | Figures] = ()  # results that test no paper's claim
    more_tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)


@dataclass(frozen=True)
class StudySettings:
    quick: bool = False
    seed: int = 0
    workers: int | None = None
    progress: bool = True

    def size(self, full: int, quick: int) -> int:
        return quick if self.quick else full

    @property
    def options(self) -> dict[str, Any]:
        """What to pass on to `run` and `sweep`."""
        return {"seed": self.seed, "workers": self.workers, "progress": self.progress}


class Collection(NamedTuple):
    """The studies of one paper, or the project's own."""

    title: str
    introduction: str
    studies: Mapping[str, Callable[[StudySettings], StudyResult]]
    limits: Sequence[str] = ()


def lies_within(low: float, high: float, least: float = -np.inf, most: float = np.inf) -> bool | None:
    """Whether an interval is inside the bounds or outside them. None means that it straddles one."""
    if least <= low and high <= most:
        return True
    return False if high < least or low > most else None


def verdict(parts: Iterable[bool | np.bool_ | None]) -> Verdict:
    """Judge a claim by its parts, each of which held, failed, or (None) could not be told."""
    outcomes = {None if part is None else bool(part) for part in parts}
    if False in outcomes:
        return Verdict.PARTLY if True in outcomes else Verdict.NOT_REPRODUCED
    return Verdict.REPRODUCED if outcomes == {True} else Verdict.INCONCLUSIVE
