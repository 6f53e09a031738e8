"""Shares of subjects: their intervals, how they are compared, and how they are drawn."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from motivlab.analysis import intervals
from motivlab.studies.base import lies_within

SMALLEST_EFFECT = 0.1
EXTREME = 0.125  # a preference this near to 0 or 1 marks a settled subject
MEASURES = {"addicted": "addicted (the paper's measure)", "addicted_by_doses": "addicted by doses"}
WITH_COUNT = (*MEASURES, "neither_visited")


class Share(NamedTuple):
    share: float
    low: float
    high: float

    @classmethod
    def of(cls, flags: pd.Series) -> Self:
        return cls.among(flags.mean(), len(flags)) if len(flags) else cls(np.nan, 0.0, 1.0)

    @classmethod
    def among(cls, share: float, count: int) -> Self:
        return cls(share, *intervals.wilson(share, count))

    def __str__(self) -> str:
        if np.isnan(self.share):
            return "no subjects"
        return f"{self.share:.0%} ({100 * self.low:.0f}-{100 * self.high:.0f})"

    def is_most(self) -> bool | None:
        return lies_within(self.low, self.high, least=0.5)

    def exceeds(self, other: "Share") -> bool | None:
        low, high = intervals.difference(self, other)
        return True if low > 0 else False if high < SMALLEST_EFFECT else None


def percent(share: float) -> str:
    return "none" if np.isnan(share) else f"{share:.0%}"


def listed(shares: Iterable[Share]) -> list[str]:
    return [percent(each.share) for each in shares]


def both(rows: pd.DataFrame) -> str:
    """Describe some subjects by both measures."""
    return f"{Share.of(rows['addicted'])} [by doses {percent(rows['addicted_by_doses'].mean())}]"


def settled(rows: pd.DataFrame) -> Share:
    return Share.of((rows["preference"] < EXTREME) | (rows["preference"] > 1 - EXTREME))


def unvisited(rows: pd.DataFrame) -> str:
    return f"{rows['neither_visited'].sum():,} of {len(rows):,} runs visited neither state"


def share_axis(axes: Axes, label: str) -> None:
    axes.set(ylim=(-0.03, 1.03), ylabel=label)
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
