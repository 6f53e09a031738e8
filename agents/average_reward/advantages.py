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
_GRID_STEP = 0.5  # at most, in log latency

_CURVE = records.layout(
    [
        ("weights", "f8", (_TERMS,)),
        ("covariance", "f8", (_TERMS, _TERMS)),
        *((name, "f8") for name in ("haste", "tries", "recent_tries", "scatter")),
        *((name, "f8") for name in ("speed", "reward", "speed_variance", "speed_with_reward")),
    ]
)


def search_grid(shortest: float, longest: float) -> dict[str, Any]:
    """Return the fields that hold the latencies at which `peak` looks."""
    count = records.padded(math.ceil(math.log(longest / shortest) / _GRID_STEP) + 1)
    latencies = np.geomspace(shortest, longest, count)
    return {"grid": latencies, "grid_speeds": 1 / latencies, "grid_waits": _wait(latencies)}


def fields(grid_size: int) -> list[records.Field]:
    return [
        ("curves", _CURVE, (N_STATES, N_ACTIONS)),
        *((name, "f8", (_TERMS,)) for name in ("terms", "gains", "fading")),
        *((name, "f8", (grid_size,)) for name in ("grid", "grid_speeds", "grid_waits", "heights")),
    ]


def _wait(latency: Any) -> Any:
    return latency / (latency + _HORIZON)


_wait_rule = rule(_wait)


@rule
def _outlook(curve: Any, features: Any) -> Any:
    """Return the coefficients of 1, the wait and its square. They pair with `_write_terms`."""
    w, first, second = curve.weights, np.float64(features[0]), np.float64(features[1])
    level = w[0] + w[1] * first + w[2] * second + w[3] * (first**2 + second**2)
    return level, w[4] + w[5] * first + w[6] * second, w[7]


@rule
def _write_terms(x: Any, features: Any, latency: float) -> None:
    first, second, wait = np.float64(features[0]), np.float64(features[1]), _wait_rule(latency)
    x[0], x[1], x[2], x[3] = 1.0, first, second, first**2 + second**2
    x[4], x[5], x[6], x[7] = wait, wait * first, wait * second, wait**2


@rule
def advantage(curve: Any, features: Any, latency: float, price: float) -> Any:
    (level, slope, bend), wait = _outlook(curve, features), _wait_rule(latency)
    return level + wait * (slope + bend * wait) - latency_cost_rule(latency, curve.haste, price)


@rule
def peak(me: Any, curve: Any, features: Any, price: float) -> tuple[float, float]:
    """Return a curve's greatest height, and where it lies in steps of the grid."""
    (level, slope, bend), haste, heights = _outlook(curve, features), curve.haste, me.heights
    for k in range(len(heights)):
        wait = me.grid_waits[k]
        heights[k] = wait * (slope + bend * wait) - haste * me.grid_speeds[k] - price * me.grid[k]
    top, at = heights[0], 0
    for k in range(1, len(heights)):
        at = k if heights[k] > top else at
        top = max(top, heights[k])
    # A parabola through three points finds the peak between them.
    middle = min(max(at, 1), len(heights) - 2)
    rise = (heights[middle + 1] - heights[middle - 1]) / 2
    arch = 2 * heights[middle] - heights[middle - 1] - heights[middle + 1]
    if abs(rise) >= arch:
        return level + top, float(at)
    return level + heights[middle] + rise**2 / (2 * arch), middle + rise / arch


@rule
def latency_at(me: Any, place: float) -> Any:
    return min(me.shortest * (me.grid[1] / me.grid[0]) ** place, me.longest)


@rule
def standard_error(curve: Any) -> Any:
    """Roughly how far luck may have moved the whole curve."""
    return math.sqrt(curve.scatter / (curve.recent_tries + 1))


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
def learn_outlook(me: Any, curve: Any, step: Any, miss: float) -> None:
    """One step of recursive least squares, in which a try weighs as much as its rank since the last surprise."""
    covariance, x, gains, fading = curve.covariance, me.terms, me.gains, me.fading
    _write_terms(x, step.features, step.latency)
    curve.recent_tries = min(curve.recent_tries + 1, _LONGEST_MEMORY)
    forgetting, doubt = 0.5 / (curve.recent_tries + 2), 1.0
    for i in range(_TERMS):
        gain = 0.0
        for j in range(_TERMS):
            gain += covariance[j, i] * x[j]
        gains[i] = gain
    for i in range(_TERMS):
        doubt += gains[i] * x[i]
        fading[i] = 1 + forgetting * (1 - covariance[i, i] * (1 / _PRIOR[i]))  # never past the prior
    trust = 1 / doubt
    curve.scatter += 4 * forgetting * (miss**2 * trust - curve.scatter)
    for i in range(_TERMS):
        gain, fade = gains[i], fading[i]
        curve.weights[i] += gain * trust * miss
        for j in range(_TERMS):
            covariance[i, j] = (covariance[i, j] - gain * gains[j] * trust) * (fade * fading[j])


@rule
def doubt_everything(me: Any) -> None:
    """Keep the curves, but let the next tries overrule them."""
    for state in range(N_STATES):
        for action in range(N_ACTIONS):
            curve = me.curves[state, action]
            curve.recent_tries = 0
            for i in range(_TERMS):
                for j in range(_TERMS):
                    curve.covariance[i, j] = _PRIOR[i] * (i == j)
