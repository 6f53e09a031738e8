"""A shortcut for a noise such as epsilon, which only mixes random choices into the agent's own.

Then P = (1 - epsilon) p + epsilon / n, and one replay for p gives the likelihood at every epsilon. For a
costly likelihood, that takes a whole dimension out of the search.
"""

import functools
from typing import Any

import numpy as np
from scipy import optimize

from motivlab.fitting.choices.likelihood import Scorer
from motivlab.fitting.choices.replay import FLOOR
from motivlab.fitting.optimiser import Floats
from motivlab.fitting.ranges import Estimate, Range


class Lapses:
    """`others` are values of the remaining free parameters, among which the lapse rate stands at `index`."""

    def __init__(self, score: Scorer, index: int, scale: Range, n_actions: int) -> None:
        self._index, self._scale, self._even = index, scale, 1 / n_actions
        self._without_lapses = functools.cache(
            lambda others: np.unique(score.probabilities(np.insert(others, index, 0.0)), return_counts=True)
        )

    def log_likelihoods(self, rows: Floats) -> Floats:
        """Return each row's log-likelihood at its own best lapse rate."""
        return np.array([self._log_likelihood(self._best(others), others) for others in map(tuple, rows)])

    def completed(self, others: Floats) -> Floats:
        return np.insert(others, self._index, self._best(tuple(others)))

    def estimate(self, best: Floats, plausible: Floats, lowest: float) -> Estimate:
        """Return the lapse rates that reach the log-likelihood `lowest` beside any plausible others."""
        scale, ends = self._scale, []
        for others in set(map(tuple, plausible)):
            peak = self._best(others)
            ends += [
                _root(lambda rate, others=others: self._log_likelihood(rate, others) - lowest, peak, end)
                for end in (scale.low, scale.high)
            ]
        low, high = min(ends), max(ends)
        is_open = scale.open_ends[0] and low == scale.low, scale.open_ends[1] and high == scale.high
        return Estimate.judged(self._best(tuple(best)), low, high, is_open, scale)

    def _mixed(self, rate: float, own: Floats) -> Floats:
        return np.maximum((1 - rate) * own + rate * self._even, FLOOR)

    def _log_likelihood(self, rate: float, others: tuple[float, ...]) -> float:
        own, counts = self._without_lapses(others)
        return float(counts @ np.log(self._mixed(rate, own)))

    def _best(self, others: tuple[float, ...]) -> float:
        own, counts = self._without_lapses(others)
        return _root(
            lambda rate: counts @ ((self._even - own) / self._mixed(rate, own)),
            self._scale.low,
            self._scale.high,
        )


def _root(falling: Any, start: float, end: float) -> float:
    """Return where a function falls to 0 on the way from `start` to `end`, or the nearer of the two."""
    if falling(start) <= 0:
        return start
    return end if falling(end) >= 0 else float(optimize.brentq(falling, start, end, maxiter=1000))
