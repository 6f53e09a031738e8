"""Maximising the likelihood of the population, with each subject's own parameters integrated out."""

import copy
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg

from motivlab.fitting.groups.gaussians import Gaussians, Summaries
from motivlab.fitting.groups.population import MixedModel, Population, Slopes
from motivlab.fitting.groups.sampling import ENOUGH, Sample, Score, Weighed
from motivlab.fitting.optimiser import Floats

ROUNDS = 6  # each with fresh points, twice as many as the last
_FEWEST_ROUNDS = 3
_USUAL_STEPS, _MOST_STEPS = 6, 60  # in a round
_SETTLED, _REPEATED = 0.03, 0.2  # in standard errors: a last step, and the gap between two rounds
_FIRST_TRIES, _TRIES = 30, 3
_NUDGE = 0.002
_LEAST_INFORMATION = 0.25  # observed, as a share of that expected


class Uncertainty(NamedTuple):
    coefficients: Floats  # their covariance, allowing for the doubt about the variation
    variation: Floats  # its covariance
    changes: Floats  # of the first, by each number of the variation

    def degrees_of_freedom(self, contrast: Floats) -> float:
        """Satterthwaite's. With subjects measured exactly, they are about those of a t-test."""
        slopes = self.changes @ contrast @ contrast
        variance = contrast @ self.coefficients @ contrast
        return max(1.0, float(2 * variance**2 / (slopes @ self.variation @ slopes + 1e-9 * variance**2)))


class Estimation:
    """Fisher scoring on the importance-sampled likelihood. `failure` says why it didn't converge, if so."""

    def __init__(
        self, model: MixedModel, score: Score, keys: Sequence[int], starts: Floats | None, seed: int
    ) -> None:
        self.model, self.population, self.failure = model, model.start(), ""
        nothing = np.zeros((len(keys), model.size))
        self.summaries = Summaries(nothing, nothing, nothing[..., None] * nothing[:, None])
        guess = model.priors(self.population, self.summaries)[0]
        if starts is not None:
            guess = Gaussians(starts, guess.covariance / 100)
        for number in range(ROUNDS):
            before, count = self.population, (64 if model.size < 3 else 128) << number
            self.sample = Sample(keys, model.size, count, seed)
            self._redraw(score, np.arange(len(keys)), guess, _TRIES if number else _FIRST_TRIES)
            # The first rounds only find the way, so they needn't go all of it.
            is_settled = self._climb(_SETTLED * (1 if number else 5), score)
            guess = self.weighed.posterior
            gap = self._in_standard_errors(*(new - old for new, old in zip(self.population, before)))
            if is_settled and gap < _REPEATED and number + 1 >= _FEWEST_ROUNDS:
                return
        self.failure = (
            f"with {count:,} points a subject, fresh ones moved an estimate by {gap:.2g} standard errors"
            if is_settled
            else f"its estimates were still moving after {_MOST_STEPS} steps"
        )

    def _redraw(self, score: Score, rows: Any, guess: Gaussians, tries: int) -> None:
        prior = self.model.priors(self.population, self.summaries)[0]
        self.summaries = Summaries.between(prior, self.sample.draw(score, rows, prior, guess, tries))

    def _weigh(self, population: Population, damping: float = 0) -> tuple[Weighed, Summaries]:
        prior, expected, _ = self.model.priors(population, self.summaries)
        weighed = self.sample.weigh(prior, expected)
        shares = np.full(len(prior.mean), damping)
        return weighed, Summaries.between(prior, weighed.posterior.towards(expected, shares, shares))

    def _climb(self, tolerance: float, score: Score | None, kept: Any = None) -> bool:
        """Say whether the steps settled. Without `score`, no subject can get new points."""
        rate, last, redrawn = 1.0, None, np.zeros(len(self.model.owner), int)
        for step in range(_MOST_STEPS):
            # The summary of a posterior with two peaks can swing between them.
            self.weighed, self.summaries = self._weigh(self.population, 0.5 * (step >= _USUAL_STEPS))
            due = np.flatnonzero((self.weighed.effective < ENOUGH) & (redrawn < _TRIES))
            if score and len(due):
                redrawn[due] += 1
                self._redraw(score, due, self.weighed.posterior, _TRIES)
                self.weighed, self.summaries = self._weigh(self.population)
            self.slopes = slopes = self.model.slopes(self.population, self.summaries, kept)
            shift, change = _step(slopes, self.population)
            if self._in_standard_errors(shift, change) < tolerance:
                return True
            if last is not None:  # a step that turns back has overshot
                is_back = (
                    slopes.of_coefficients @ last[0].ravel() + slopes.of_variation @ last[1] < -last[2] / 2
                )
                rate = max(rate / 2, 0.1) if is_back else min(1.0, rate * 1.25)
            last = shift, change, slopes.of_coefficients @ shift.ravel() + slopes.of_variation @ change
            # The points vouch only for priors near those that they were drawn under.
            spreads = np.sqrt(self.model.covariances(self.population.variation).sum(axis=0).diagonal())
            reach = np.sqrt(((self.model.design @ shift / spreads) ** 2).mean(axis=0)).max(initial=0)
            self.population = Population(
                self.population.coefficients + rate * shift / max(1, reach),
                self.population.variation + rate * change / max(1, abs(change).max(initial=0) / 0.4),
            )
        return False

    def _in_standard_errors(self, shift: Floats, change: Floats) -> float:
        errors = np.sqrt(
            [*self.slopes.covariance.diagonal(), *np.linalg.inv(self.slopes.information).diagonal()]
        )
        return float((abs(np.concatenate([shift.ravel(), change])) / errors).max(initial=0))

    def uncertainty(self) -> Uncertainty:
        """Invert the observed information, which nudges of the variation give (Kass & Steffey 1989)."""
        coefficients, variation = self.population
        nudged = (
            Population(coefficients, variation + each)
            for each in _NUDGE * np.eye(len(variation) + 1, len(variation), -1)
        )
        here, *others = (self.model.slopes(each, self._weigh(each)[1]) for each in nudged)
        cross, changes, curvature = (
            np.reshape([each[part] - here[part] for each in others], (len(others), *here[part].shape))
            / _NUDGE
            for part in range(3)
        )
        drift = cross @ here.covariance  # of the coefficients, as the variation changes
        observed = -(curvature + curvature.T) / 2 - drift @ cross.T
        strengths, ways = linalg.eigh(observed, here.information)
        doubt = ways / np.maximum(strengths, _LEAST_INFORMATION) @ ways.T
        return Uncertainty(here.covariance + drift.T @ doubt @ drift, doubt, changes)

    def without(self, held_out: Any) -> "Estimation":
        """Fit the population again without these units, on the same points."""
        other = copy.copy(self)
        other._climb(5 * _SETTLED, None, kept=~held_out)
        return other

    def log_evidence(self) -> Floats:
        """Return the probability of all that each subject did, given the population."""
        overlap = self.model.priors(self.population, self.summaries)[2]
        return self.model.by_subject(self.weighed.log_evidence) + overlap


def _step(slopes: Slopes, population: Population) -> tuple[Floats, Any]:
    shift = (slopes.covariance @ slopes.of_coefficients).reshape(population.coefficients.shape)
    return shift, np.linalg.solve(slopes.information, slopes.of_variation)
