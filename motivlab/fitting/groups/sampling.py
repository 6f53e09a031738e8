"""Each subject's posterior, by adaptive importance sampling. It needs no slopes, so any likelihood will do.

The likelihood is worked out once at each point. Under another prior, the same points only get other weights.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import special
from scipy.stats import qmc

from motivlab.fitting.groups.gaussians import Gaussians, times
from motivlab.fitting.optimiser import Floats

# Of these subjects, at their rows of points.
Score = Callable[[Sequence[int], Floats], Floats]

ENOUGH = 0.12  # the effective share of a subject's points, below which it gets new ones
_BITS = 30
_SHARES = (0.5, 0.25, 0.25)  # of the points, from each of `_proposals`
_CAUTION = 1.0  # effective points that what was expected is worth


class Weighed(NamedTuple):
    posterior: Gaussians
    log_evidence: Floats
    effective: Floats  # the effective share of the points (Kish)


class Sample:
    """`count` points for each subject. Its key alone settles which, so the table's order doesn't matter."""

    def __init__(self, keys: Sequence[int], size: int, count: int, seed: int) -> None:
        self.points = np.zeros((len(keys), count, size))
        # The log density with which each point was proposed, and its log-likelihood less that.
        self._proposed, self._log_ratios = np.zeros((2, len(keys), count))
        # Sobol's points, with a random digital shift for each subject so that their errors cancel.
        self._grid = np.zeros((count, size), np.int64)
        if size:
            self._grid = (qmc.Sobol(size, bits=_BITS, rng=0).random(count) * 2**_BITS).astype(np.int64)
        generators = (np.random.default_rng([seed, key, count]) for key in keys)
        self._shifts = np.array([each.integers(2**_BITS, size=(1, size)) for each in generators])

    def draw(self, score: Score, rows: Any, prior: Gaussians, guess: Gaussians, tries: int) -> Gaussians:
        """Draw these subjects' points anew, homing in until enough count. Return everyone's last guess."""
        guess, count = Gaussians(guess.mean.copy(), guess.covariance.copy()), self.points.shape[1]
        for _ in range(tries):
            if not len(rows):
                break
            proposals = _proposals(prior.take(rows), guess.take(rows))
            standard = special.ndtri(((self._grid ^ self._shifts[rows]) + 0.5) / 2**_BITS)
            parts = np.split(standard, (np.cumsum(_SHARES[:-1]) * count).astype(int), axis=1)
            points = np.concatenate([each.at(part) for each, part in zip(proposals, parts)], axis=1)
            densities = [
                each.log_density(points) + math.log(share) for each, share in zip(proposals, _SHARES)
            ]
            self.points[rows], self._proposed[rows] = points, np.logaddexp.reduce(densities)
            self._log_ratios[rows] = score(rows, points) - self._proposed[rows]
            logs = self._log_ratios[rows] + prior.take(rows).log_density(points)
            weights = _normalised(logs)[0]
            is_due = _effective(weights) < 1.5 * ENOUGH
            # Where a few points have all the weight, the best fifth say how wide to look next.
            levelled = _normalised(np.minimum(logs, np.quantile(logs, 0.8, axis=1, keepdims=True)))[0]
            weights = np.where(is_due[:, None], (weights + levelled) / 2, weights)
            guess.mean[rows], guess.covariance[rows] = Gaussians.matching(points, weights)
            rows = rows[is_due]
        return guess

    def weigh(self, prior: Gaussians, expected: Gaussians) -> Weighed:
        """Return the posteriors under these priors.

        The points are also weighed for `expected`, whose moments are known. What they get wrong there, they
        get wrong alike for the posterior, and so it is taken out: a control variate.
        """
        weights, log_mass = _normalised(self._log_ratios + prior.log_density(self.points))
        control, log_one = _normalised(expected.log_density(self.points) - self._proposed)
        found, known = Gaussians.matching(self.points, weights), Gaussians.matching(self.points, control)
        effective = _effective(weights)
        # Where the points miss a distribution, their moments say little of it.
        count = effective * weights.shape[1]
        found = found.towards(expected, np.zeros(len(count)), _CAUTION / (count + _CAUTION))
        doubt = np.clip(2 - _effective(control) / ENOUGH, 0, 1)
        known = known.towards(expected, doubt, doubt)
        repair = expected.root @ np.linalg.inv(known.root)
        mean = expected.mean + times(repair, found.mean - known.mean)
        posterior = Gaussians(mean, repair @ found.covariance @ repair.mT)
        return Weighed(posterior, log_mass - (1 - doubt) * log_one, effective)


def _proposals(prior: Gaussians, guess: Gaussians) -> list[Gaussians]:
    """Points from the prior keep every weight bounded, and find any second peak (Hesterberg 1995)."""
    return [guess.widened(1.05), guess.widened(1.6), prior.widened(1.1)]


def _normalised(logs: Floats) -> tuple[Floats, Floats]:
    """Return weights that add up to 1, and the logarithm of their mean before."""
    top = logs.max(axis=1, keepdims=True)
    weights = np.exp(np.maximum(logs - top, -200))
    total = weights.sum(axis=1, keepdims=True)
    return weights / total, (top + np.log(total / logs.shape[1]))[:, 0]


def _effective(weights: Floats) -> Floats:
    share: Floats = 1 / (np.einsum("nm,nm->n", weights, weights) * weights.shape[1])
    return share
