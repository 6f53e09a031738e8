"""A long Markov chain Monte Carlo run, against which a group fit's intervals are checked.

It shares the fit's likelihoods and weak priors, and makes none of its approximations.
"""

from typing import Any

import numpy as np

CHAINS = 16


class Chains:
    """Metropolis within Gibbs. Arrays hold the chains along their first axis."""

    def __init__(self, fitted: Any, seed: int) -> None:
        self.rng, self.functions = np.random.default_rng(seed), fitted.model.log_likelihoods
        found = fitted.estimation
        self.model, self.design = found.model, found.model.design
        self.strides = found.weighed.posterior.root  # only a proposal's shape
        self.own = np.repeat(found.weighed.posterior.mean[None], CHAINS, axis=0)
        self.coefficients = np.repeat(found.population.coefficients[None], CHAINS, axis=0)
        self.spreads = np.tile(self.model.widths / 2, (CHAINS, 1))
        self.levels = self._scored(self.own)

    def _scored(self, own: Any) -> Any:
        return np.array([each(own[:, unit], lambda: None) for unit, each in enumerate(self.functions)]).T

    def _accepts(self, gain: Any) -> Any:
        return np.log(self.rng.random(gain.shape)) < gain

    def _log_prior(self, coefficients: Any, spreads: Any) -> Any:
        """Of the coefficients and the spreads' logarithms."""
        away = (coefficients - self.model.start().coefficients).reshape(CHAINS, -1)
        of_spreads = np.log(spreads) - (spreads / self.model.widths) ** 2 / 2
        return of_spreads.sum(axis=1) - (away @ self.model.prior_precision * away).sum(axis=1) / 2

    def _log_density(self, own: Any, spreads: Any) -> Any:
        standard = (own - self.design @ self.coefficients) / spreads[:, None]
        return -(standard**2) / 2 - np.log(spreads[:, None])

    def move_subjects(self) -> None:
        """Mostly a random walk, but one proposal in four comes from the population, to reach other peaks."""
        noise, is_jump = self.rng.normal(size=self.own.shape), self.rng.random(self.levels.shape) < 0.25
        stride = (
            self.rng.choice([0.3, 1.0], (*self.levels.shape, 1)) * (self.strides @ noise[..., None])[..., 0]
        )
        drawn = self.design @ self.coefficients + self.spreads[:, None] * noise
        own = np.where(is_jump[..., None], drawn, self.own + stride)
        levels = self._scored(own)
        prior = (self._log_density(own, self.spreads) - self._log_density(self.own, self.spreads)).sum(axis=2)
        taken = self._accepts(levels - self.levels + prior * ~is_jump)
        self.own[taken], self.levels[taken] = own[taken], levels[taken]

    def move_population(self) -> None:
        """Given the subjects, the coefficients are normal. The spreads take a random step."""
        gram, prior = self.design.T @ self.design, self.model.prior_precision
        precision = np.array([np.kron(gram, np.diag(each**-2.0)) for each in self.spreads]) + prior
        pull = (self.design.T @ self.own / self.spreads[:, None] ** 2).reshape(CHAINS, -1)
        pull = pull + prior @ self.model.start().coefficients.ravel()
        covariance, noise = np.linalg.inv(precision), self.rng.normal(size=(*pull.shape, 1))
        drawn = covariance @ pull[..., None] + np.linalg.cholesky(covariance) @ noise
        self.coefficients = drawn.reshape(self.coefficients.shape)
        for axis in np.eye(self.model.size):
            spreads = self.spreads * np.exp(axis * self.rng.normal(0, len(self.design) ** -0.5, (CHAINS, 1)))
            new, old = (
                self._log_density(self.own, each).sum(axis=(1, 2)) + self._log_prior(self.coefficients, each)
                for each in (spreads, self.spreads)
            )
            self.spreads = np.where(self._accepts(new - old)[:, None], spreads, self.spreads)

    def move_together(self, axis: Any) -> None:
        """Carry the subjects along with one parameter's population, or small spreads would mix slowly."""
        stride = 2 * len(self.design) ** -0.5 * self.rng.choice([0.3, 1.0]) * axis
        coefficients = self.coefficients + stride * self.rng.normal(size=self.coefficients.shape)
        factor = np.exp(stride * self.rng.normal(size=self.spreads.shape))
        own = self.design @ coefficients + (self.own - self.design @ self.coefficients) * factor[:, None]
        levels, spreads = self._scored(own), self.spreads * factor
        prior = self._log_prior(coefficients, spreads) - self._log_prior(self.coefficients, self.spreads)
        taken = self._accepts((levels - self.levels).sum(axis=1) + prior)
        self.own[taken], self.levels[taken] = own[taken], levels[taken]
        self.coefficients[taken], self.spreads[taken] = coefficients[taken], spreads[taken]


def draws(fitted: Any, sweeps: int, seed: int = 0) -> Any:
    """Return draws by sweep, chain, parameter and term, in `.population`'s order, less the first quarter."""
    chains, kept = Chains(fitted, seed), []
    for sweep in range(sweeps):
        chains.move_subjects()
        chains.move_population()
        chains.move_together(np.eye(chains.model.size)[sweep % chains.model.size])
        kept.append(np.insert(chains.coefficients, 1, chains.spreads, axis=1).mT)
    return np.array(kept[sweeps // 4 :])


def r_hat(found: Any) -> Any:
    """Gelman and Rubin's measure of whether the chains agree."""
    return np.sqrt(1 + found.mean(axis=0).var(axis=0, ddof=1) / found.var(axis=0).mean(axis=0))
