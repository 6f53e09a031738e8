"""How much better than its state's value an action turns out, as a smooth curve in the latency.

    advantage = outlook(memories, latency) - haste / latency - price * latency

`haste` is fitted to the rewards alone. It is tiny beside the luck of a pellet, and would drown in the
prediction errors. The outlook is what is left of those errors: a regression that starts out flat, so that
waiting is taken to bring nothing until the data say otherwise.
"""

import math
from typing import Any

import numpy as np

from agents.average_reward.critic import N_ACTIONS, N_STATES
from gym_vigor.equations import latency_cost_rule
from motivcore import records
from motivcore.jit import rule

_HORIZON = 60.0  # seconds; the outlook is a polynomial in latency / (latency + horizon), which is bounded
_PRIOR = np.array([1.0, 1, 1, 1, 100, 100, 100, 100])  # each weight's variance, over that of an error
_TERMS = len(_PRIOR)
_HASTE_STEP = 0.05
_LONGEST_MEMORY = 1e5  # tries
_FADING_STEP = 0.005  # smaller amounts of forgetting are saved up, which is quicker
_STRETCH = 15  # the grid grows by this many points at a time, so that most ranges share compiled code
_GRID_STEP = 0.5  # at most, in log latency

_CURVE = records.layout(
    [
        ("weights", "f8", (_TERMS,)),
        *(
            (name, "f8")
            for name in ("haste", "standard_error", "tries", "recent_tries", "scatter", "unfaded")
        ),
        *((name, "f8") for name in ("speed", "reward", "speed_variance", "speed_with_reward")),
        ("covariance", "f8", (_TERMS, _TERMS)),
    ]
)


def search_grid(shortest: float, longest: float) -> dict[str, Any]:
    """Return the fields that hold the latencies at which `peak` looks."""
    count = 1 + _STRETCH * math.ceil(math.log(longest / shortest) / (_GRID_STEP * _STRETCH))
    latencies = np.geomspace(shortest, longest, count)
    return {
        "grid": latencies,
        "grid_speeds": 1 / latencies,
        "grid_waits": _wait(latencies),
        "grid_step": math.log(latencies[1] / shortest),
    }


def fields(grid_size: int) -> list[records.Field]:
    return [
        ("curves", _CURVE, (N_STATES, N_ACTIONS)),
        ("grid_step", "f8"),
        ("gains", "f8", (_TERMS,)),
        *((name, "f8", (grid_size,)) for name in ("grid", "grid_speeds", "grid_waits")),
    ]


def _wait(latency: Any) -> Any:
    return latency / (latency + _HORIZON)


_wait_rule = rule(_wait)


@rule
def _outlook(curve: Any, features: Any) -> Any:
    """Return the coefficients of 1, the wait and its square. They pair with `_terms`."""
    w, first, second = curve.weights, np.float64(features[0]), np.float64(features[1])
    level = w[0] + w[1] * first + w[2] * second + w[3] * (first**2 + second**2)
    return level, w[4] + w[5] * first + w[6] * second, w[7]


@rule
def _terms(features: Any, latency: float) -> Any:
    first, second, wait = np.float64(features[0]), np.float64(features[1]), _wait_rule(latency)
    return 1.0, first, second, first**2 + second**2, wait, wait * first, wait * second, wait**2


@rule
def advantage(curve: Any, features: Any, latency: float, price: float) -> Any:
    (level, slope, bend), wait = _outlook(curve, features), _wait_rule(latency)
    return level + wait * (slope + bend * wait) - latency_cost_rule(latency, curve.haste, price)


@rule
def _height(me: Any, shape: Any, k: int) -> Any:
    """`advantage` at a point of the grid, less its level."""
    (slope, bend, haste, price), wait = shape, me.grid_waits[k]
    return wait * (slope + bend * wait) - (haste * me.grid_speeds[k] + price * me.grid[k])


@rule
def peak(me: Any, curve: Any, features: Any, price: float) -> tuple[float, float]:
    """Return a curve's greatest height, and where it lies in steps of the grid."""
    level, slope, bend = _outlook(curve, features)
    shape, last = (slope, bend, curve.haste, price), len(me.grid) - 1
    top, at = -math.inf, 0
    for k in range(1, last, 3):  # every third point, and then the best one's neighbours
        height = _height(me, shape, k)
        at += (height > top) * (k - at)  # no branch: which point wins is hard to predict
        top = max(top, height)
    left, right = _height(me, shape, at - 1), _height(me, shape, at + 1)
    at = min(max(at + (right > max(top, left)) - (left > max(top, right)), 1), last - 1)
    left, middle, right = _height(me, shape, at - 1), _height(me, shape, at), _height(me, shape, at + 1)
    # A parabola through three points finds the peak between them.
    rise, arch = (right - left) / 2, 2 * middle - left - right
    shift = rise / arch if abs(rise) < arch else math.copysign(1.0, rise)
    return level + middle + shift * (rise - shift * arch / 2), at + shift


@rule
def latency_at(me: Any, place: float) -> Any:
    """Interpolate on the grid, which is even in the logarithm."""
    nearest = int(place + 0.5)
    log = (place - nearest) * me.grid_step
    return me.grid[nearest] * (1 + log + log**2 / 2)


@rule
def _count_tries(curve: Any, tries: float) -> None:
    """`standard_error` is roughly how far luck may have moved the whole curve."""
    curve.recent_tries = tries
    curve.standard_error = math.sqrt(curve.scatter / (curve.recent_tries + 1))


@rule
def learn_haste(curve: Any, step: Any) -> None:
    """Regress recent rewards on speed, 1 / latency."""
    curve.tries += 1
    size = max(_HASTE_STEP, 1 / curve.tries)
    faster, richer = 1 / step.latency - curve.speed, step.reward - curve.reward
    curve.speed += size * faster
    curve.reward += size * richer
    curve.speed_variance = (1 - size) * (curve.speed_variance + size * faster**2)
    curve.speed_with_reward = (1 - size) * (curve.speed_with_reward + size * faster * richer)
    if curve.speed_variance > 1e-12 * curve.speed**2:
        curve.haste = -curve.speed_with_reward / curve.speed_variance


@rule
def _fade(me: Any, curve: Any, share: float) -> None:
    """Widen the covariance by about this share, but never past the prior."""
    for i in range(_TERMS):
        me.gains[i] = 1 + share / 2 * (1 - curve.covariance[i, i] / _PRIOR[i])
    for i in range(_TERMS):
        for j in range(i + 1):
            curve.covariance[i, j] *= me.gains[i] * me.gains[j]


@rule
def learn_outlook(me: Any, curve: Any, step: Any, miss: float) -> None:
    """One step of recursive least squares, in which a try weighs as much as its rank since the last surprise.

    Only the lower triangle of the covariance is kept.
    """
    covariance, gains, x, doubt = curve.covariance, me.gains, _terms(step.features, step.latency), 1.0
    for i in range(_TERMS):
        gain = 0.0
        for j in range(_TERMS):
            gain += covariance[max(i, j), min(i, j)] * x[j]
        gains[i] = gain
        doubt += gain * x[i]
    trust = 1 / doubt
    for i in range(_TERMS):
        gain = gains[i] * trust
        curve.weights[i] += gain * miss
        for j in range(_TERMS):
            if j <= i:
                covariance[i, j] -= gain * gains[j]
    share = 1 / (curve.recent_tries + 3)
    curve.scatter += 2 * share * (miss**2 * trust - curve.scatter)
    _count_tries(curve, min(curve.recent_tries + 1, _LONGEST_MEMORY))
    curve.unfaded += share
    if curve.unfaded > _FADING_STEP:
        _fade(me, curve, curve.unfaded)
        curve.unfaded = 0


@rule
def doubt_everything(me: Any) -> None:
    """Keep the curves, but let the next tries overrule them."""
    for state in range(N_STATES):
        for action in range(N_ACTIONS):
            curve = me.curves[state, action]
            _count_tries(curve, 0.0)
            for i in range(_TERMS):
                for j in range(_TERMS):
                    curve.covariance[i, j] = _PRIOR[i] * (i == j)
