"""One agent's fit to one subject's choices."""

import math
from collections.abc import Callable, Mapping

import numpy as np

from motivlab.fitting import intervals, optimiser
from motivlab.fitting.choices import baselines, replay
from motivlab.fitting.choices.histories import History
from motivlab.fitting.choices.lapses import Lapses
from motivlab.fitting.choices.likelihood import Likelihood, Scorer
from motivlab.fitting.models import NOT_FITTED, Outcome
from motivlab.fitting.optimiser import Floats
from motivlab.fitting.parallel import Pulse
from motivlab.fitting.ranges import Estimate, Range, values_at


def fit_subject(likelihood: Likelihood, history: History, pulse: Pulse, *, with_intervals: bool) -> Outcome:
    count, figures = len(history.choices), {"missed": history.missed}
    if history.problem:
        return Outcome(count, figures=figures, problems=[history.problem])
    size = history.reward_size
    ranges = {name: each.for_rewards_of(size) for name, each in likelihood.ranges.items()}
    score = likelihood.scorer(history, pulse)
    is_noisy = likelihood.is_simulated and likelihood.paths == 1
    again = likelihood.reseeded().scorer(history, pulse) if is_noisy and with_intervals else None
    search = _Search(likelihood, score, again, with_intervals)
    best, level, estimates = search.with_lapses(ranges) or search.plainly(ranges)
    if not with_intervals:
        return Outcome(count, level)
    outcome = judged(likelihood, history, best, score.probabilities(best))
    if outcome.verdict != NOT_FITTED:
        outcome.estimates = {
            name: each._replace(low=math.nan, high=math.nan) if outcome.is_approximate else each
            for name, each in estimates.items()
        }
    return outcome


def judged(likelihood: Likelihood, history: History, best: Floats, probabilities: Floats) -> Outcome:
    """Say how well the candidate `best`, which gave the choices these probabilities, describes them."""
    count, figures = len(history.choices), {"missed": history.missed}
    level = float(np.log(probabilities).sum())
    if impossible := (probabilities <= replay.FLOOR).sum():
        cause = (
            f"the agent gives no chance to {impossible:,} of the choices; free its noise, or fix it above 0"
        )
        return Outcome(count, figures=figures, problems=[cause])
    outcome = Outcome(count, level, len(best), remarks=list(history.remarks))
    outcome.parameters = likelihood.fixed | likelihood.named(best)
    outcome.is_approximate = likelihood.paths > 1  # intervals would cover the truth far too seldom
    by_chance = -count * math.log(likelihood.n_actions)
    outcome.figures = figures | {"pseudo_r2": 1 - level / by_chance}
    if len(best) and level - len(best) <= by_chance:
        outcome.problems.append("it predicts no better than chance")
    outcome.problems += baselines.diagnose(history.choices, likelihood.n_actions, probabilities)
    return outcome


Found = tuple[Floats, float, dict[str, Estimate]]  # the best candidate, its log-likelihood, and the intervals
Function = Callable[[Floats], Floats]


class _Search:
    """`again` is a simulated likelihood with other random numbers, which shows its noise."""

    def __init__(
        self, likelihood: Likelihood, score: Scorer, again: Scorer | None, with_intervals: bool
    ) -> None:
        self._likelihood, self._score, self._again = likelihood, score, again
        self._with_intervals = with_intervals

    def plainly(self, ranges: Mapping[str, Range]) -> Found:
        again = self._again.log_likelihoods if self._again else None
        surface, estimates = self._climbed(ranges, self._score.log_likelihoods, again)
        peak, level = surface.best()
        return values_at(ranges, peak[None])[0], level, estimates

    def with_lapses(self, ranges: Mapping[str, Range]) -> Found | None:
        """Return None unless the likelihood is costly, and one parameter proves to be a lapse rate."""
        name = next((name for name, each in ranges.items() if each.may_be_lapse_rate), None)
        if name is None or not self._likelihood.is_simulated:
            return None
        others = {key: each for key, each in ranges.items() if key != name}
        where = list(ranges).index(name), ranges[name], self._likelihood.n_actions
        lapses = Lapses(self._score, *where)
        again = Lapses(self._again, *where).log_likelihoods if self._again else None
        surface, estimates = self._climbed(others, lapses.log_likelihoods, again)
        peak, level = surface.best()
        best = values_at(others, peak[None])[0]
        if not math.isclose(
            self._score.log_likelihoods(lapses.completed(best)[None])[0], level, abs_tol=1e-6
        ):
            return None
        if self._with_intervals:
            plausible = values_at(others, intervals.plausible(surface))
            estimates[name] = lapses.estimate(best, plausible, level - surface.drop)
            estimates = {key: estimates[key] for key in ranges}
        return lapses.completed(best), level, estimates

    def _climbed(
        self, ranges: Mapping[str, Range], function: Function, again: Function | None
    ) -> tuple[optimiser.Surface, dict[str, Estimate]]:
        surface = optimiser.Surface(lambda points: function(values_at(ranges, points)), len(ranges))
        optimiser.maximise(
            surface,
            may_be_smooth=not any(each.is_whole for each in ranges.values()),
            is_cheap=self._likelihood.kernels is not None and not self._likelihood.is_simulated,
            is_rough=not self._with_intervals,
        )
        if not self._with_intervals:
            return surface, {}
        if ranges and again:
            intervals.allow_for_noise(surface, lambda points: again(values_at(ranges, points)))
        return surface, intervals.estimates(surface, ranges)
