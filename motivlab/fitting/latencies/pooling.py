"""A distribution's likelihoods, as a group fit takes them.

Pauses are no part of any model, so each subject's are held where its own separate fit put them.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from motivlab.fitting.groups.scales import GroupModel, Quantity, Scale
from motivlab.fitting.latencies.coordinates import POSITIVE, WITHOUT_BETA, Plane
from motivlab.fitting.latencies.rounded_times import RoundedTimes
from motivlab.fitting.models import Outcome
from motivlab.fitting.optimiser import Floats
from motivlab.fitting.parallel import Pulse


def group_model(plane: Plane, times: Sequence[RoundedTimes], separate: Sequence[Outcome]) -> GroupModel:
    lengths, own = np.linalg.norm(plane.axes, axis=1), len(plane.origin)
    ways, scale = plane.axes / lengths[:, None], Scale("log", POSITIVE)
    quantities = {
        name: Quantity(
            scale, ways @ plane.distribution.powers[name], plane.origin @ plane.distribution.powers[name]
        )
        for name in plane.free
    }
    for name in [name for name in plane.free if plane.beta and name in WITHOUT_BETA]:
        offset = quantities[name].offset - math.log(plane.beta or 1)
        quantities[WITHOUT_BETA[name]] = quantities[name]._replace(offset=offset)
    pauses = [each.parameters[own:] for each in separate]

    def judge(unit: int, point: Floats) -> Outcome:
        logs = _logs(plane, pauses[unit], point[None])
        level = float(times[unit].log_likelihood(plane.distribution, logs)[0])
        return replace(separate[unit], log_likelihood=level, parameters=logs[0])

    return GroupModel(
        [(0, each) for each in lengths],
        quantities,
        [partial(_log_likelihoods, plane, *pair) for pair in zip(times, pauses)],
        judge,
        in_threads=True,
        starts=np.array([ways @ (each.parameters[:own] - plane.origin) for each in separate]),
        are_correlated=True,  # or the spread of a product of the two coordinates would be wrong
    )


def _logs(plane: Plane, pauses: Floats, points: Floats) -> Floats:
    places = np.clip(points / np.linalg.norm(plane.axes, axis=1), 0, 1)
    return np.hstack([plane.logs(places), np.tile(pauses, (len(points), 1))])


def _log_likelihoods(
    plane: Plane, times: RoundedTimes, pauses: Floats, points: Floats, pulse: Pulse
) -> Floats:
    """Pauses were fitted to these same intervals, so they pay BIC's price in a comparison of models."""
    pulse()
    price = len(pauses) * math.log(len(times.intervals)) / 2
    return times.log_likelihood(plane.distribution, _logs(plane, pauses, points)) - price
