"""The likelihood of intervals that were read off a clock, with or without pauses among them.

A clock with ticks of length d records a true interval t as k ticks with probability max(0, 1 - |t / d - k|),
since the first press falls anywhere within its tick. That makes an interval of 0 an ordinary observation.
"""

import functools
import math
from typing import Any

import numpy as np
from scipy import sparse

from motivlab.fitting.latencies.distributions import Distribution, pause_log_density
from motivlab.fitting.latencies.presses import FINEST_CLOCK, Presses
from motivlab.fitting.optimiser import Floats

_POINTS, _WEIGHTS = np.polynomial.legendre.leggauss(5)
_PANEL = 0.12  # in log time; narrow enough for the sharpest distribution
_FINE = 100  # ticks, beyond which the density hardly changes within one
_POOLED = 0.004  # long intervals within this share of each other are evaluated once, at their mean
_CURVE_POINTS = 4_000


@functools.lru_cache(maxsize=64)
def _quadrature(low: float, high: float) -> tuple[Floats, Floats]:
    edges = np.linspace(math.log(low), math.log(high), math.ceil(math.log(high / low) / _PANEL) + 1)
    half = np.diff(edges)[:, None] / 2
    nodes = np.exp(edges[:-1, None] + half * (_POINTS + 1))
    return nodes.ravel(), (nodes * half * _WEIGHTS).ravel()


@functools.lru_cache(maxsize=4_096)
def _tick_rule(ticks: int, tick: float, span: tuple[float, float]) -> tuple[Floats, Floats]:
    """Return nodes and weights that turn a density into the probability of recording `ticks`."""
    edges = np.clip(np.array([ticks - 1, ticks, ticks + 1]) * tick, *span)
    parts = [_quadrature(low, high) for low, high in zip(edges, edges[1:]) if high > low * (1 + 1e-9)]  # noqa: RUF007
    nodes, weights = map(np.concatenate, zip(*parts))
    return nodes, weights * (1 - abs(nodes / tick - ticks))


class RoundedTimes:
    """A row of `logs` holds the logarithms of a distribution's coordinates, and then of any pauses'."""

    def __init__(self, presses: Presses, span: tuple[float, float]) -> None:
        self.span, self.tick, intervals = span, presses.resolution, presses.intervals
        self.intervals = intervals
        is_fine = (intervals > _FINE * self.tick) | (self.tick <= FINEST_CLOCK)
        ticks, coarse_counts = np.unique((intervals[~is_fine] / self.tick).round(), return_counts=True)
        rules = [_tick_rule(int(each), self.tick, span) for each in ticks]
        _, pools, fine_counts = np.unique(
            np.log(intervals[is_fine]) // _POOLED, return_inverse=True, return_counts=True
        )
        means = np.bincount(pools, intervals[is_fine]) / fine_counts
        self._counts = np.concatenate([coarse_counts, fine_counts]).astype(float)
        whole = _quadrature(*span)  # the last row: what the density must be divided by
        # Times without a clock have a density, and the others a probability.
        unit = 1.0 if self.tick <= FINEST_CLOCK else self.tick
        self._nodes = np.concatenate([*(nodes for nodes, _ in rules), means, whole[0]])
        weights = np.concatenate([*(each for _, each in rules), np.full(len(means), unit), whole[1]])
        ends = np.cumsum([0, *(len(nodes) for nodes, _ in rules), *[1] * len(means), len(whole[0])])
        self._sums = sparse.csr_array((weights, np.arange(len(weights)), ends))
        self._whole = len(whole[0])

    def log_likelihood(self, distribution: Distribution, logs: Floats) -> Floats:
        probabilities = 0.0
        for share, log_density in _parts(distribution, logs, self._nodes[:, None]):
            # Far out the density falls slowly instead of to 0, so that a search still finds a slope.
            log_density = log_density - log_density[-self._whole :].max(axis=0)
            if log_density.min() < -500:
                log_density = np.maximum(
                    log_density, -500 - 10 * np.log1p(np.maximum(-500 - log_density, 0) / 10)
                )
            masses = self._sums @ np.exp(log_density)
            probabilities = probabilities + share * masses[:-1] / masses[-1]
        values: Floats = self._counts @ np.log(probabilities)
        return values

    def misfit(self, distribution: Distribution, logs: Floats) -> float:
        """Return the largest gap between the real and the predicted share of intervals up to any length."""
        values, counts = np.unique(self.intervals, return_counts=True)
        edges, below = _cumulative(distribution, logs, self.span)
        within = (np.arange(32) + 0.5) / 32 * self.tick if self.tick > FINEST_CLOCK else np.zeros(1)
        reached = np.cumsum(counts)
        gaps = [
            np.interp(ends[:, None] + within, edges, below).mean(axis=1) - share / reached[-1]
            for ends, share in ((values, reached), (values - self.tick, reached - counts))
        ]
        return float(np.abs(gaps).max())


def sample(
    distribution: Distribution, logs: Floats, span: tuple[float, float], count: int, seed: Any
) -> Floats:
    """Draw true intervals."""
    edges, below = _cumulative(distribution, logs, span)
    return np.interp(np.random.default_rng(seed).random(count), below, edges)


def _cumulative(distribution: Distribution, logs: Floats, span: tuple[float, float]) -> tuple[Floats, Floats]:
    """Return latencies, and the probability of a true interval up to each."""
    edges, masses = np.geomspace(*span, _CURVE_POINTS + 1), np.zeros(_CURVE_POINTS)
    for share, log_density in _parts(distribution, logs[None], np.sqrt(edges[:-1] * edges[1:])[:, None]):
        weights = np.exp(log_density[:, 0] - log_density.max()) * np.diff(edges)
        masses += share * weights / weights.sum()
    return edges, np.concatenate([[0], np.cumsum(masses)])


def _parts(distribution: Distribution, logs: Floats, latency: Floats) -> list[tuple[Any, Floats]]:
    """Return the share and the log density of runs and, if there are any, of pauses."""
    values, size = np.exp(logs.T), 2 if distribution.shapes else 1
    runs = distribution.log_density(latency, *values[:size])
    if len(values) == size:
        return [(1.0, runs)]
    share, multiple, spread = values[size:]
    return [
        (1 - share, runs),
        (share, pause_log_density(latency, distribution.rough_mean(*values[:size]) * multiple, spread)),
    ]
