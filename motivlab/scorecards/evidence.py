"""What a phenomenon's function is given, and the criteria from which it builds its answer."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gym_addiction.self_administration.days import Day, DayLike
from motivcore import checks
from motivlab.analysis import intervals
from motivlab.scorecards.protocols import Protocol

SHOWN, INCONCLUSIVE, NOT_SHOWN = VERDICTS = "shown", "inconclusive", "not shown"
_DIGITS = 9  # so that rounding can't decide a mean that sits exactly on its criterion


@dataclass(frozen=True)
class Group:
    """One group's results. The same subjects, with the same past, are in every group."""

    days: Sequence[Day]  # training included
    training_days: int
    measures: Mapping[str, Any]  # each by subject and day

    def by_day(self, measure: str) -> pd.DataFrame:
        """Return a row for each subject, and a column for each day, counted from 1."""
        values = self.measures[checks.one_of("measure", measure, self.measures)]
        return pd.DataFrame(values, columns=range(1, len(self.days) + 1), dtype=float)

    def trained(self, measure: str) -> pd.Series:
        """On the last day of training."""
        return self.by_day(measure)[self.training_days]

    def first(self, measure: str) -> pd.Series:
        """On the first day after training."""
        return self.by_day(measure)[self.training_days + 1]

    def last(self, measure: str, days_before: int = 0) -> pd.Series:
        return self.by_day(measure)[len(self.days) - days_before]


class Criterion(NamedTuple):
    """It is met if the mean margin is 0 or more. `low` and `high` are the margin's 95% interval."""

    criterion: str
    margin: float
    low: float
    high: float
    verdict: str


def at_least(criterion: str, values: pd.Series, bound: float) -> Criterion:
    """The subjects' mean is `bound` or more. What can't be measured is not shown."""
    margins = np.asarray(values, float) - bound
    found = margins.mean(), *intervals.student(margins.mean(), margins.std(ddof=1), len(margins))
    margin, low, high = np.round(found, _DIGITS).tolist()
    verdict = SHOWN if low >= 0 else INCONCLUSIVE if high >= 0 else NOT_SHOWN
    return Criterion(criterion, margin, low, high, verdict)


def exceeds(criterion: str, larger: pd.Series, smaller: pd.Series) -> Criterion:
    """One mean is at least another, judged within subjects. Nothing is not twice as much as nothing."""
    found = at_least(criterion, larger - smaller, 0)
    return found if larger.any() or smaller.any() else found._replace(verdict=NOT_SHOWN)


def share(part: pd.Series, whole: pd.Series) -> pd.Series:
    """Return values whose mean is the ratio of the two means, and whose spread is its own (the delta method).

    Unlike each subject's own ratio, they exist for a subject whose `whole` is 0.
    """
    mean = whole.mean() or np.nan
    ratio = part.mean() / mean
    return ratio + (part - ratio * whole) / mean


def verdict_of(criteria: Iterable[Criterion]) -> str:
    """A phenomenon is as good as its worst criterion."""
    return max((each.verdict for each in criteria), key=VERDICTS.index)


class Evidence(NamedTuple):
    """A phenomenon's answer for one agent."""

    measured: str
    criteria: Sequence[Criterion]
    curves: Mapping[str, pd.DataFrame]  # the figure's lines: a row for each subject, a column for each x
    x_label: str
    y_label: str


Days = Mapping[str, Sequence[DayLike]]


class Phenomenon(NamedTuple):
    """Something that rats do, and the test of whether an agent does it too."""

    judge: Callable[[Mapping[str, Group]], Evidence]
    groups: Days | Callable[[Protocol], Days]  # each group's days after training
    seen_by: str = ""
    needs_acquisition: bool = True
