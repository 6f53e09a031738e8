"""Where a free parameter is searched, and what its interval says about it."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from motivcore import checks
from motivcore.parameters import Parameter

_LOGARITHMIC = 100  # a positive range that spans this factor is searched on a log scale
_MOST_OF_A_RANGE = 0.8
SUFFIXES = ("", "_low", "_high", "_best")  # of a parameter's columns


class Range(NamedTuple):
    low: float
    high: float
    is_whole: bool = False
    limits: tuple[float, float] | None = None  # the values that are possible, where they are declared
    reward_power: int = 0  # the range is for rewards of size 1, and goes with this power of their size
    may_be_lapse_rate: bool = False
    scale: str = ""  # on which subjects vary normally, where that is declared

    def for_rewards_of(self, size: float) -> "Range":
        """Move the range so that a fit doesn't depend on the unit of reward."""
        if not self.reward_power:
            return self
        factor, (least, most) = size**self.reward_power, self.limits or (-math.inf, math.inf)
        return self._replace(
            low=max(self.low * factor, least), high=min(self.high * factor, most), reward_power=0
        )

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
        """Whether each end only limits the search. Without declared limits, 0 and 1 count as such."""
        least, most = self.limits or (0, 1)
        return self.low != least, self.high != most

    def says_nothing(self, low: float, high: float) -> bool:
        if self.is_logarithmic:
            return high >= _LOGARITHMIC * low
        return high - low >= _MOST_OF_A_RANGE * (self.high - self.low)


def values_at(ranges: Mapping[str, Range], points: NDArray[np.float64]) -> NDArray[np.float64]:
    """Turn rows of places from 0 to 1 into rows of the parameters' values."""
    values = np.empty(points.shape)
    for index, each in enumerate(ranges.values()):
        values[:, index] = each.at(points[:, index])
    return values


def stated_ranges(free: Any) -> dict[str, Any]:
    """Read a name, a list of names, or a mapping from names to (low, high), a `range` or None."""
    if not isinstance(free, str | Mapping | list | tuple):
        raise checks.InputError(f"free must list parameters, or map them to (low, high); got {free!r}")
    return dict(free) if isinstance(free, Mapping) else dict.fromkeys(checks.listed(free))


def checked_range(name: str, bounds: Any, declared: Parameter | None) -> Range:
    """The user's `bounds` are in the data's own unit of reward. Without them, the declaration says where."""
    is_whole, reward_power = isinstance(bounds, range) or bool(declared and declared.whole), 0
    if isinstance(bounds, range):
        bounds = bounds.start, bounds.stop - 1
    elif bounds is None and declared:
        bounds, reward_power = declared.fit, declared.reward_power
    if not isinstance(bounds, list | tuple) or len(bounds) != 2:
        raise checks.InputError(f"{name} needs a range to search, as in free={{{name!r}: (0, 1)}}")
    low = checks.number(f"The low end of {name}", bounds[0])
    high = checks.number(f"The high end of {name}", bounds[1], above=low)
    if declared is None:
        return Range(low, high, is_whole)
    limits = max(declared.low, declared.above), declared.high
    return Range(
        low, high, is_whole, limits, reward_power, declared.noise and limits == (0, 1), declared.scale
    )


class Estimate(NamedTuple):
    best: float  # the maximum of the likelihood, whether or not it means anything
    low: float  # the 95% profile-likelihood interval; where the data set no end, that of what is possible
    high: float
    is_identified: bool

    @classmethod
    def judged(
        cls, best: float, low: float, high: float, is_open: tuple[bool, bool], scale: Range
    ) -> "Estimate":
        is_identified = not (any(is_open) or scale.says_nothing(low, high))
        least, most = scale.limits or (scale.low, scale.high)
        return cls(best, least if is_open[0] else low, most if is_open[1] else high, is_identified)

    def columns(self, name: str) -> dict[str, float]:
        value = self.best if self.is_identified else math.nan
        return dict(zip((name + suffix for suffix in SUFFIXES), (value, self.low, self.high, self.best)))
