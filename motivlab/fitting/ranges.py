"""Where a free parameter is searched, and what its interval says about it."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from motivcore import checks

_LOGARITHMIC = 100  # a positive range that spans this factor is searched on a log scale
_MOST_OF_A_RANGE = 0.8


class Range(NamedTuple):
    low: float
    high: float
    is_whole: bool = False

    @property
    def is_logarithmic(self) -> bool:
        return self.low > 0 and self.high >= _LOGARITHMIC * self.low

    def at(self, place: Any) -> Any:
        """Return the value at a place from 0 to 1."""
        if self.is_logarithmic:
            value = self.low * (self.high / self.low) ** place
        else:
            value = self.low + (self.high - self.low) * place
        value = np.minimum(np.maximum(value, self.low), self.high)
        return np.round(value) if self.is_whole else value

    @property
    def open_ends(self) -> tuple[bool, bool]:
        """Whether each end only limits the search. 0 below and 1 above are limits of the parameter itself."""
        return self.low != 0, self.high != 1

    def says_nothing(self, low: float, high: float) -> bool:
        if self.is_logarithmic:
            return high >= _LOGARITHMIC * low
        return high - low >= _MOST_OF_A_RANGE * (self.high - self.low)


RANGES = {
    "learning_rate": Range(0.001, 1),
    "discount": Range(0, 1),
    "epsilon": Range(0, 1),
    "inverse_temperature": Range(0.01, 1000),
    "mb_weight": Range(0, 1),
    "model_decay": Range(0, 1),
    "planning_budget": Range(1, 200, is_whole=True),
    "planning_temperature": Range(0.01, 100),
    "dopamine_surge": Range(0, 20),
}


def checked_ranges(free: Any) -> dict[str, Range]:
    """Read a name, a list of names, or a mapping from names to (low, high), a `range` or None."""
    if isinstance(free, str):
        free = [free]
    if not isinstance(free, Mapping | list | tuple):
        raise checks.InputError(f"free must list parameters, or map them to (low, high); got {free!r}")
    ranges = {}
    for name, bounds in (free if isinstance(free, Mapping) else dict.fromkeys(free)).items():
        if bounds is None and name in RANGES:
            ranges[name] = RANGES[name]
            continue
        is_whole = isinstance(bounds, range) or (name in RANGES and RANGES[name].is_whole)
        if isinstance(bounds, range):
            bounds = bounds.start, bounds.stop - 1
        if not isinstance(bounds, list | tuple) or len(bounds) != 2:
            raise checks.InputError(f"{name} needs a range to search, as in free={{{name!r}: (0, 1)}}")
        low = checks.number(f"The low end of {name}", bounds[0])
        ranges[name] = Range(low, checks.number(f"The high end of {name}", bounds[1], above=low), is_whole)
    return ranges


class Estimate(NamedTuple):
    best: float  # the maximum of the likelihood, whether or not it means anything
    low: float  # the 95% profile-likelihood interval; 0 or infinite where the data set no limit
    high: float
    is_identified: bool

    @classmethod
    def judged(
        cls, best: float, low: float, high: float, is_open: tuple[bool, bool], scale: Range
    ) -> "Estimate":
        is_identified = not (any(is_open) or scale.says_nothing(low, high))
        bottom = 0.0 if scale.low > 0 else -math.inf
        return cls(best, bottom if is_open[0] else low, math.inf if is_open[1] else high, is_identified)

    def columns(self, name: str) -> dict[str, float]:
        value = self.best if self.is_identified else math.nan
        return {name: value, f"{name}_low": self.low, f"{name}_high": self.high}
