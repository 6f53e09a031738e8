"""The population as a linear mixed model, once each likelihood is summed up as a parabola.

A session's coordinates are x B + its subject's own offset + the session's own offset. The last is there only
where subjects have several separate sessions. Below, a *unit* is whatever has one set of parameters.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg, sparse

from motivlab.fitting.groups.gaussians import Gaussians, Summaries, times
from motivlab.fitting.optimiser import Floats

_LEAN_PRIOR = 3.0  # the SD of a lean; 3 is a correlation of 0.95
_MOST_UNDONE = 0.9


class Population(NamedTuple):
    coefficients: Floats  # B, with a row for each term
    # For subjects and then any sessions: the logarithm of each SD, then any leans, which set correlations.
    variation: Floats


class Slopes(NamedTuple):
    """The score and the information of the restricted log-likelihood, with the weak priors."""

    of_coefficients: Floats
    covariance: Floats  # of the coefficients, if the variation were known
    of_variation: Floats
    information: Floats  # about the variation, as expected


class MixedModel:
    def __init__(
        self, design: Floats, owner: Any, spans: Sequence[tuple[float, float]], *, are_correlated: bool
    ) -> None:
        self.design, self.owner, self.size = design, owner, len(spans)
        ends = np.reshape(spans, (-1, 2))
        self.centres, self.widths = ends.mean(axis=1), np.diff(ends)[:, 0] / 4
        self.sessions = np.bincount(owner)[owner]
        self.levels = 2 if self.sessions.max() > 1 else 1
        self._leans = np.tril_indices(self.size if are_correlated else 0, -1)
        self.is_spread = np.tile(np.arange(self.size + len(self._leans[0])) < self.size, self.levels)
        self._members = sparse.csr_array((np.ones(len(owner)), (owner, np.arange(len(owner)))))
        # A unit-information prior (Kass & Wasserman 1995), which no recoding of the covariates changes.
        self.prior_precision = np.kron(design.T @ design / len(design), np.diag(self.widths**-2.0))

    def start(self) -> Population:
        coefficients = np.zeros((self.design.shape[1], self.size))
        coefficients[0] = self.centres
        variation = np.zeros(len(self.is_spread))
        variation[self.is_spread] = np.tile(np.log(self.widths / 2), self.levels)
        return Population(coefficients, variation)

    def covariances(self, variation: Floats) -> Floats:
        """Return that between subjects, and that between a subject's sessions."""
        found = np.zeros((2, self.size, self.size))
        for level, own in enumerate(np.split(variation, self.levels)):
            root = np.eye(self.size)
            root[self._leans] = own[self.size :]
            root *= (np.exp(own[: self.size]) / np.linalg.norm(root, axis=1))[:, None]
            found[level] = root @ root.T
        return found

    def changes(self, variation: Floats) -> Floats:
        """Return the derivative of `covariances` by each number of the variation."""
        nudges = 1e-5 * np.eye(len(variation))
        found = [self.covariances(variation + each) - self.covariances(variation - each) for each in nudges]
        return np.reshape(found, (len(variation), 2, self.size, self.size)) / 2e-5

    def by_subject(self, values: Floats) -> Floats:
        sums: Floats = self._members @ values.reshape(len(values), -1)
        return sums.reshape(len(sums), *values.shape[1:])

    def by_term(self, matrices: Floats) -> Floats:
        """Turn derivatives by each unit's mean into derivatives by the coefficients."""
        found: Floats = np.einsum("ut,uij->uitj", self.design, matrices)
        return found.reshape(len(matrices), self.size, len(self.prior_precision))

    def _messages(self, population: Population, summaries: Summaries) -> tuple[Summaries, Floats, Floats]:
        """Return what each unit says of its subject's offset: a slope at 0, and a curvature."""
        between, within = self.covariances(population.variation)
        summaries = summaries.bounded(between + within, _MOST_UNDONE / self.sessions)
        blur = np.linalg.inv(np.eye(self.size) + summaries.curvature @ within)
        slope = times(blur, summaries.slope_at(self.design @ population.coefficients))
        return summaries, slope, blur @ summaries.curvature

    def priors(self, population: Population, summaries: Summaries) -> tuple[Gaussians, Gaussians, Floats]:
        """Return each unit's prior given its subject's other sessions, and the posterior that is expected.

        The third turns the sum of a subject's log evidences under those priors into its joint one.
        """
        between, within = self.covariances(population.variation)
        summaries, slope, curvature = self._messages(population, summaries)
        all_slope, all_precision = self.by_subject(slope), np.linalg.inv(between) + self.by_subject(curvature)
        other_slope, other_precision = all_slope[self.owner] - slope, all_precision[self.owner] - curvature
        covariance = np.linalg.inv(other_precision)
        prior = Gaussians(
            self.design @ population.coefficients + times(covariance, other_slope), covariance + within
        )
        whole = _log_integral(all_slope, all_precision)
        overlap = self.by_subject(_log_integral(other_slope, other_precision) - whole[self.owner])
        return prior, summaries.posterior(prior), overlap + whole - np.linalg.slogdet(between)[1] / 2

    def slopes(self, population: Population, summaries: Summaries, kept: Any = None) -> Slopes:
        """`kept` marks the units that count; by default all do."""
        _, slope, curvature = self._messages(population, summaries)
        if kept is not None:
            slope, curvature = slope * kept[:, None], curvature * kept[:, None, None]
        owner, total = self.owner, self.by_subject(curvature)
        doubt = np.linalg.inv(np.linalg.inv(self.covariances(population.variation)[0]) + total)
        pooling = curvature @ doubt[owner]
        residual = slope - times(pooling, self.by_subject(slope)[owner])
        # How each residual falls as each coefficient rises.
        alone = self.by_term(curvature)
        response = alone - pooling @ self.by_subject(alone)[owner]
        information = np.tensordot(self.design, response, (0, 0)).reshape(self.prior_precision.shape)
        covariance = _inverse(information, self.prior_precision)
        away = (population.coefficients - self.start().coefficients).ravel()
        of_coefficients = (self.design.T @ residual).ravel() - self.prior_precision @ away

        precisions = total - total @ doubt @ total, curvature - pooling @ curvature
        parts = (self.by_subject(residual), self.by_subject(response)), (residual, response)
        # The last term makes up for the coefficients' having been fitted, as REML does.
        excess = [
            errors.T @ errors - precision.sum(axis=0) + (moves @ covariance @ moves.mT).sum(axis=0)
            for (errors, moves), precision in zip(parts, precisions)
        ]
        changes = self.changes(population.variation)
        of_variation = np.tensordot(changes, np.array(excess), 3) / 2
        expected = self._expected(changes, precisions, curvature, pooling)
        pull, firmness = self._prior_of(population.variation)
        return Slopes(of_coefficients, covariance, of_variation + pull, expected + np.diag(firmness))

    def _expected(self, changes: Floats, precisions: Any, curvature: Floats, pooling: Floats) -> Floats:
        """Fisher's information about the variation: tr(P dK P dK) / 2, summed over subjects."""

        def traces(blocks: Floats, left: Floats, right: Floats) -> Any:
            squares = np.tensordot(blocks, blocks, (0, 0))
            return np.tensordot(np.einsum("aik,ijkl->ajl", left, squares), right, ((1, 2), (1, 2))) / 2

        between, within = changes[:, 0], changes[:, 1]
        found = traces(precisions[0], between, between)
        if self.levels > 1:
            mixed = traces(curvature - self.by_subject(pooling)[self.owner] @ curvature, between, within)
            own = traces(precisions[1], within, within) - traces(pooling @ curvature, within, within)
            left, right = (
                self.by_subject(each.mT[:, None] @ within @ each[:, None]) for each in (pooling, curvature)
            )
            found += mixed + mixed.T + own + np.tensordot(left, right, ((0, 2, 3), (0, 2, 3))) / 2
        information: Floats = found
        return information

    def _prior_of(self, variation: Floats) -> tuple[Floats, Floats]:
        """Each SD has a half-normal prior, and the peak is sought for its logarithm.

        That keeps it off 0, where intervals would be too narrow (Chung et al. 2013). Return the log prior's
        slope, and the curvature that it brings about at the peak.
        """
        pull, firmness = -variation / _LEAN_PRIOR**2, np.full(len(variation), _LEAN_PRIOR**-2)
        pull[self.is_spread] = (
            1 - (np.exp(variation[self.is_spread]) / np.tile(self.widths, self.levels)) ** 2
        )
        firmness[self.is_spread] = 2
        return pull, firmness


def _log_integral(slope: Any, precision: Floats) -> Any:
    return (
        (slope * times(np.linalg.inv(precision), slope)).sum(axis=1) - np.linalg.slogdet(precision)[1]
    ) / 2


def _inverse(information: Any, prior: Any) -> Floats:
    """Invert their sum. Where the data's information is below 0, they are taken to say nothing."""
    strengths, ways = linalg.eigh((information + information.T) / 2, prior)
    covariance: Floats = ways / (np.maximum(strengths, 0) + 1) @ ways.T
    return covariance
