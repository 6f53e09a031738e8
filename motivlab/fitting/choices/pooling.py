"""An agent's likelihoods, as a group fit takes them."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from motivlab.fitting.choices.histories import History
from motivlab.fitting.choices.likelihood import Likelihood
from motivlab.fitting.choices.subject import judged
from motivlab.fitting.choices.variants import Variant
from motivlab.fitting.groups.scales import GroupModel, Quantity, Scale
from motivlab.fitting.models import Outcome
from motivlab.fitting.optimiser import Floats
from motivlab.fitting.parallel import Pulse


def group_model(variant: Variant, subjects: Sequence[History]) -> GroupModel:
    """All subjects share one unit of reward, so that their parameters can be compared."""
    size = float(np.median([each.reward_size for each in subjects]))
    scales = {name: Scale.of(each.for_rewards_of(size)) for name, each in variant.likelihood.ranges.items()}
    likelihoods, axes = [variant.likelihood_for(each) for each in subjects], list(scales.values())

    def functions(histories: Sequence[History]) -> list[partial[Floats]]:
        return [partial(_log_likelihoods, *pair, axes) for pair in zip(likelihoods, histories)]

    earlier = [each.start(each.last_session or len(each.choices)) for each in subjects]
    return GroupModel(
        [each.span for each in axes],
        {name: Quantity(each, weights) for (name, each), weights in zip(scales.items(), np.eye(len(axes)))},
        functions(subjects),
        partial(_judge, variant, likelihoods, subjects, axes),
        in_threads=variant.likelihood.kernels is not None,
        before_last_session=functions(earlier) if any(each.last_session for each in subjects) else None,
    )


def _judge(
    variant: Variant,
    likelihoods: Sequence[Likelihood],
    subjects: Sequence[History],
    scales: Sequence[Scale],
    unit: int,
    point: Floats,
) -> Outcome:
    likelihood, history, best = likelihoods[unit], subjects[unit], _values(scales, point[None])[0]
    outcome = judged(likelihood, history, best, likelihood.scorer(history).probabilities(best))
    outcome.figures |= variant.held_columns(history)
    return outcome


def _values(scales: Sequence[Scale], points: Floats) -> Floats:
    return np.reshape([each.value(own) for each, own in zip(scales, points.T)], points.T.shape).T


def _log_likelihoods(
    likelihood: Likelihood, history: History, scales: Sequence[Scale], points: Floats, pulse: Pulse
) -> Floats:
    return likelihood.scorer(history, pulse).log_likelihoods(_values(scales, points))
