"""One agent's fit to one subject's choices."""

import math

import numpy as np

from motivlab.fitting import intervals, optimiser
from motivlab.fitting.choices import baselines, replay
from motivlab.fitting.choices.candidates import Candidates, Scorer
from motivlab.fitting.choices.histories import History
from motivlab.fitting.models import Outcome
from motivlab.fitting.ranges import Estimate


def fit_subject(
    candidates: Candidates, history: History, n_actions: int, pulse: replay.Pulse, *, with_intervals: bool
) -> Outcome:
    count, figures = len(history.choices), {"missed": history.missed}
    if history.problem:
        return Outcome(count, figures=figures, problems=[history.problem])
    candidates = candidates.for_rewards_of(history.reward_size)
    score, ranges = _scorer(candidates, history, pulse), candidates.ranges
    surface = optimiser.Surface(score.log_likelihoods, len(ranges))
    may_be_smooth = not any(each.is_whole for each in ranges.values())
    is_cheap = candidates.form is not None and not candidates.is_simulated
    optimiser.maximise(surface, may_be_smooth=may_be_smooth, is_cheap=is_cheap)
    if not with_intervals:
        return Outcome(count, surface.best()[1])
    if ranges and candidates.is_simulated and candidates.paths == 1:
        intervals.allow_for_noise(surface, _scorer(candidates.reseeded(), history, pulse).log_likelihoods)
    axes = np.eye(len(ranges))
    ends = intervals.extremes(surface, axes)
    peak, level = surface.best()
    probabilities = score.probabilities(peak)
    if impossible := (probabilities <= replay.FLOOR).sum():
        cause = (
            f"the agent gives no chance to {impossible:,} of the choices; free its noise, or fix it above 0"
        )
        return Outcome(count, figures=figures, problems=[cause])
    outcome = Outcome(
        count,
        level,
        len(ranges),
        remarks=list(history.remarks),
        parameters=candidates.fixed | candidates.values(peak),
    )
    faces = [each.open_ends for each in ranges.values()]
    for index, (name, scale) in enumerate(ranges.items()):
        best, low, high = (float(scale.at(point[index])) for point in (peak, *ends[index]))
        is_open = intervals.open_sides(surface, ends[index], axes[index], faces)
        outcome.estimates[name] = Estimate.judged(best, low, high, is_open, scale)
    if candidates.paths > 1:  # intervals from this likelihood cover the truth far too seldom
        outcome.is_approximate = True
        for name, each in outcome.estimates.items():
            outcome.estimates[name] = each._replace(low=math.nan, high=math.nan)
    by_chance = -count * math.log(n_actions)
    outcome.figures = figures | {"pseudo_r2": 1 - level / by_chance}
    if ranges and level - len(ranges) <= by_chance:
        outcome.problems.append("it predicts no better than chance")
    outcome.problems += baselines.diagnose(history.choices, n_actions, probabilities)
    return outcome


def _scorer(candidates: Candidates, history: History, pulse: replay.Pulse) -> Scorer:
    """Where sessions start afresh, each has an agent of its own, with the same parameters."""
    if not history.resets:
        return candidates.scorer(history, pulse)
    parts = [candidates.scorer(each, pulse) for each in history.fresh_starts()]
    return Scorer(
        lambda points: np.sum([each.log_likelihoods(points) for each in parts], axis=0),
        lambda point: np.concatenate([each.probabilities(point) for each in parts]),
    )
