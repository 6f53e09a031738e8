"""One model's group fit: its estimates for the population and for each subject."""

import contextlib
import math
import zlib
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from motivcore.checks import InputError
from motivlab.fitting.groups.design import Design
from motivlab.fitting.groups.estimation import Estimation
from motivlab.fitting.groups.gaussians import Gaussians
from motivlab.fitting.groups.population import MixedModel
from motivlab.fitting.groups.sampling import Sample, Score
from motivlab.fitting.groups.scales import GroupModel, Quantity
from motivlab.fitting.models import NOT_FITTED, Fitter, Outcome, title
from motivlab.fitting.optimiser import Floats
from motivlab.fitting.parallel import Parallel, Pulse
from motivlab.fitting.ranges import Estimate
from motivlab.parallel.progress import Progress

FOLDS = 10
_WITHOUT_INTERVALS = ("term", "estimate", "value")
_Z = 1.959964
_PRIORS_SHARE = 0.5  # of what is known about a mean, from which the data count as not identifying it
_USUAL_POINTS = 1000  # for each subject, for the progress bar


class FittedGroup:
    def __init__(self, name: str, fitter: Fitter, design: Design, parallel: Parallel, seed: int) -> None:
        self.name, self.design, self._parallel, self._seed = name, design, parallel, seed
        self.model: GroupModel = fitter.group_model(name, parallel)
        self._titles = [title(fitter.subjects[row]) for row in design.rows]
        self._keys = [zlib.crc32(each.encode()) for each in self._titles]
        mixed = MixedModel(
            design.matrix, design.owner, self.model.spans, are_correlated=self.model.are_correlated
        )
        with self._scoring(self.model.log_likelihoods) as score:
            self.estimation = Estimation(mixed, score, self._keys, self.model.starts, seed)
        self.uncertainty, self.failure = self.estimation.uncertainty(), self.estimation.failure
        self.vague = [name for name, each in self.model.quantities.items() if self._is_vague(each)]
        self.outcomes = [Outcome(problems=[each.problem]) for each in fitter.subjects]
        for row, outcome in zip(design.rows, self._outcomes()):
            self.outcomes[row] = outcome
        self.is_approximate = any(each.is_approximate for each in self.outcomes)

    @contextlib.contextmanager
    def _scoring(self, functions: Sequence[Callable[[Floats, Pulse], Floats]]) -> Iterator[Score]:
        """How many points a fit will take isn't known ahead, so its bar slows towards the end."""
        bar, done = Progress(f"Fitting {self.name} to the group", 1, shown=self._parallel.shows_progress), 0.0

        def score(rows: Sequence[int], points: Floats) -> Floats:
            nonlocal done
            share = points.shape[0] * points.shape[1] / (len(functions) * _USUAL_POINTS)
            found = self._parallel.watched(
                _score,
                [(functions[row], own) for row, own in zip(rows, points)],
                lambda part: bar.update(1 - math.exp(-done - part * share)),
                in_threads=self.model.in_threads,
            )
            done += share
            return np.array(found)

        with contextlib.closing(bar):
            yield score

    def _contrast(self, quantity: Quantity, term: int) -> Floats:
        return np.kron(np.eye(len(self.design.terms))[term], quantity.weights)

    def _is_vague(self, quantity: Quantity) -> bool:
        """Whether the weak prior says as much about the average subject as the data do."""
        average = np.kron(self.design.matrix.mean(axis=0), quantity.weights)
        before = average @ np.linalg.solve(self.estimation.model.prior_precision, average)
        return bool(average @ self.estimation.slopes.covariance @ average > _PRIORS_SHARE * before)

    def _outcomes(self) -> Iterator[Outcome]:
        found = self.estimation
        mean, covariance = found.weighed.posterior
        # A subject leans on the population's mean, and so shares in the doubt about it.
        leaning = covariance @ np.linalg.inv(
            found.model.priors(found.population, found.summaries)[0].covariance
        )
        moves = found.model.by_term(leaning)
        covariance = covariance + moves @ self.uncertainty.coefficients @ moves.mT
        for unit, point in enumerate(mean):
            outcome = self.model.judge(unit, point)
            if outcome.verdict == NOT_FITTED:
                raise InputError(
                    f"{self.name} can't be fitted to subject {self._titles[unit]}: {outcome.problems[0]}"
                )
            outcome.estimates = {}
            for name, (scale, weights, offset) in self.model.quantities.items():
                error = (
                    math.nan
                    if outcome.is_approximate or self.failure
                    else math.sqrt(weights @ covariance[unit] @ weights)
                )
                best, low, high = scale.value(
                    offset + weights @ point + np.array([0, -_Z * error, _Z * error])
                ).tolist()
                outcome.estimates[name] = Estimate(best, low, high, name not in self.vague)
            yield outcome

    def rows(self) -> Iterator[dict[str, Any]]:
        """Yield the population's rows. Intervals and p-values stand only where they can be trusted."""
        for name, quantity in self.model.quantities.items():
            is_trusted = not (self.failure or self.is_approximate or name in self.vague)
            mean, *effects = (self._coefficient(quantity, term) for term in range(len(self.design.terms)))
            mean |= {"p": math.nan}
            ends = quantity.scale.value(np.array([mean[key] for key in ("estimate", "low", "high")]))
            mean |= dict(zip(("value", "value_low", "value_high"), ends.tolist()))
            for row in (mean, *self._spreads(quantity), *effects):
                kept = {key: each for key, each in row.items() if is_trusted or key in _WITHOUT_INTERVALS}
                yield {"model": self.name, "parameter": name, "scale": quantity.scale.name, **kept}

    def _coefficient(self, quantity: Quantity, term: int) -> dict[str, Any]:
        contrast = self._contrast(quantity, term)
        estimate = contrast @ self.estimation.population.coefficients.ravel() + quantity.offset * (term == 0)
        error = math.sqrt(contrast @ self.uncertainty.coefficients @ contrast)
        freedom = self.uncertainty.degrees_of_freedom(contrast)
        reach = error * special.stdtrit(freedom, 0.975)
        return {
            "term": self.design.terms[term],
            "estimate": estimate,
            "low": estimate - reach,
            "high": estimate + reach,
            "p": 2 * special.stdtr(freedom, -abs(estimate) / error),
            "standard_error": error,
        }

    def _spreads(self, quantity: Quantity) -> Iterator[dict[str, Any]]:
        """A variance is a known multiple of a chi-squared, less the noise of measurement.

        So its interval is found for the sum of the two, and can reach 0.
        """
        mixed, variation = self.estimation.model, self.estimation.population.variation
        variances = mixed.covariances(variation) @ quantity.weights @ quantity.weights
        changes = mixed.changes(variation) @ quantity.weights @ quantity.weights
        subjects = mixed.owner.max() + 1
        freedoms = {
            "spread": subjects - len(self.design.terms),
            "session_spread": len(mixed.owner) - subjects,
        }
        for (term, count), variance, slopes in zip(freedoms.items(), variances[: mixed.levels], changes.T):
            freedom = max(2, count)
            total = math.sqrt(slopes @ self.uncertainty.variation @ slopes * freedom / 2)
            ends = variance + total * ((freedom - 1) / special.chdtri(freedom, np.array([0.025, 0.975])) - 1)
            low, high = np.sqrt(np.maximum(ends, 0)).tolist()
            yield {"term": term, "estimate": math.sqrt(variance), "low": low, "high": high}

    @cached_property
    def held_out(self) -> dict[str, Floats]:
        """For each subject, log-likelihoods under a population that was fitted without it."""
        owner, model = self.design.owner, self.model
        # Dealt out in turn, so that every fold has its share of each group.
        order = np.lexsort((self._keys, *self.design.matrix.T))
        turn = np.argsort(np.argsort(np.unique(owner[order], return_index=True)[1]))
        subjects, units = np.zeros(len(turn)), np.zeros(len(owner))
        prior = Gaussians(*map(np.copy, self.estimation.weighed.posterior))
        for fold in range(min(FOLDS, len(turn))):
            is_out = turn % FOLDS == fold
            rows, other = is_out[owner], self.estimation.without(is_out[owner])
            subjects[is_out], units[rows] = other.log_evidence()[is_out], other.weighed.log_evidence[rows]
            prior.mean[rows], prior.covariance[rows] = other.model.priors(other.population, other.summaries)[
                0
            ].take(rows)
        found, mixed = {"held_out_subjects": subjects}, self.estimation.model
        if mixed.levels > 1:  # each unit's prior already holds what its subject's other sessions say
            found["held_out_sessions"] = mixed.by_subject(units * (mixed.sessions > 1))
        elif model.before_last_session:
            with self._scoring(model.before_last_session) as score:
                sample = Sample(self._keys, mixed.size, self.estimation.sample.points.shape[1], self._seed)
                guess = sample.draw(
                    score, np.arange(len(owner)), prior, self.estimation.weighed.posterior, 10
                )
            found["held_out_sessions"] = subjects - sample.weigh(prior, guess).log_evidence
        return found


def _score(job: tuple[Callable[[Floats, Pulse], Floats], Floats], pulse: Pulse) -> Floats:
    function, points = job
    return function(points, pulse) if points.shape[1] else function(points[:1], pulse).repeat(len(points))
