"""Stacks of multivariate normal distributions, one for each subject."""

import math
from typing import Any, NamedTuple

import numpy as np

from motivlab.fitting.optimiser import Floats


def times(matrices: Any, vectors: Floats) -> Floats:
    product: Floats = (matrices @ vectors[..., None])[..., 0]
    return product


class Gaussians(NamedTuple):
    mean: Floats
    covariance: Floats

    @classmethod
    def matching(cls, points: Floats, weights: Floats) -> "Gaussians":
        """Each row of weights adds up to 1."""
        mean = weights[:, None] @ points
        offsets = points - mean
        covariance = (offsets.mT * weights[:, None]) @ offsets
        return cls(
            mean[:, 0], covariance * (1 + 1e-9 * np.eye(points.shape[2])) + 1e-200 * np.eye(points.shape[2])
        )

    def take(self, rows: Any) -> "Gaussians":
        return Gaussians(self.mean[rows], self.covariance[rows])

    def towards(self, other: "Gaussians", in_mean: Floats, in_covariance: Floats) -> "Gaussians":
        """Move each by these shares of the way."""
        return Gaussians(
            self.mean + in_mean[:, None] * (other.mean - self.mean),
            self.covariance + in_covariance[:, None, None] * (other.covariance - self.covariance),
        )

    def widened(self, factor: float) -> "Gaussians":
        return Gaussians(self.mean, self.covariance * factor**2)

    @property
    def root(self) -> Any:
        return np.linalg.cholesky(self.covariance)

    def at(self, standard: Floats) -> Floats:
        """Turn draws from the standard normal distribution into draws from these."""
        points: Floats = self.mean[:, None] + standard @ self.root.mT
        return points

    def log_density(self, points: Floats) -> Floats:
        root = self.root
        standard = (points - self.mean[:, None]) @ np.linalg.inv(root).mT
        constant = np.log(root.diagonal(0, 1, 2) * math.sqrt(2 * math.pi)).sum(axis=1)
        found: Floats = -0.5 * np.einsum("nmd,nmd->nm", standard, standard) - constant[:, None]
        return found


class Summaries(NamedTuple):
    """Each log-likelihood as a parabola, with this slope and curvature at `centre`.

    It is the parabola that gives the true posterior's mean and covariance (Minka 2001), and so allows for
    skew and flat tails, as the one at the peak doesn't.
    """

    centre: Floats
    slope: Floats
    curvature: Floats

    @classmethod
    def between(cls, prior: Gaussians, posterior: Gaussians) -> "Summaries":
        precision = np.linalg.inv(prior.covariance)
        slope = times(precision, posterior.mean - prior.mean)
        return cls(posterior.mean, slope, np.linalg.inv(posterior.covariance) - precision)

    def slope_at(self, points: Floats) -> Floats:
        return self.slope - times(self.curvature, points - self.centre)

    def bounded(self, covariance: Floats, share: Any) -> "Summaries":
        """A parabola may open upwards, but may undo only this share of a prior's precision."""
        root = np.linalg.cholesky(covariance)
        strengths, ways = np.linalg.eigh(root.T @ self.curvature @ root)
        ways = np.linalg.inv(root).T @ ways
        return self._replace(curvature=ways * np.maximum(strengths, -share[:, None])[:, None] @ ways.mT)

    def posterior(self, prior: Gaussians) -> Gaussians:
        covariance = np.linalg.inv(np.linalg.inv(prior.covariance) + self.curvature)
        return Gaussians(prior.mean + times(covariance, self.slope_at(prior.mean)), covariance)
