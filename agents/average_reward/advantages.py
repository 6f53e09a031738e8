"""How much better than its state's value an action turns out, as a smooth curve in the latency.

    A(S, a, tau) = benefit(levers' memories, tau) - Cv / tau - R tau

This has the form of Niv et al.'s Eq. 2, with the vigor cost Cv and the benefit both learned by regression.
The benefit starts out flat, so that waiting is taken to bring nothing until the data say otherwise.
"""

import math
from typing import Any

import numpy as np

from agents.average_reward import aids
from agents.average_reward.critic import N_ACTIONS, N_STATES
from gym_vigor.equations import latency_cost_rule
from motivcore import records
from motivcore.jit import rule

_HORIZON = 60.0  # seconds; the benefit is a polynomial in latency / (latency + horizon), which is bounded
_PRIOR = np.array([1.0, 1, 1, 50, 50, 50, 50])  # each weight's variance, over that of an error
_TERMS = len(_PRIOR)
_COST_STEP = 0.05
_LEAST_FORGETTING = 0.005  # smaller amounts of forgetting are saved up, which is quicker
_STRETCH = 15  # the grid grows by this many points at a time, so that most ranges share compiled code
_GRID_STEP = 0.5  # at most, in log latency

_CURVE = records.layout(
    [
        ("weights", "f8", (_TERMS,)),
        *((name, "f8") for name in ("vigor_cost", "tries", "recent_tries", "unforgotten")),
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
def _benefit(curve: Any, features: Any) -> Any:
    """Return the coefficients of 1, the wait and its square. They pair with `_terms`."""
    w, first, second = curve.weights, np.float64(features[0]), np.float64(features[1])
    return w[0] + w[1] * first + w[2] * second, w[3] + w[4] * first + w[5] * second, w[6]


@rule
def _terms(features: Any, latency: float) -> Any:
    first, second, wait = np.float64(features[0]), np.float64(features[1]), _wait_rule(latency)
    return 1.0, first, second, wait, wait * first, wait * second, wait**2


@rule
def advantage(curve: Any, features: Any, latency: float, price: float) -> Any:
    (level, slope, bend), wait = _benefit(curve, features), _wait_rule(latency)
    return level + wait * (slope + bend * wait) - latency_cost_rule(latency, curve.vigor_cost, price)


@rule
def _height(agent: Any, shape: Any, k: int) -> Any:
    """`advantage` at a point of the grid, less its level."""
    (slope, bend, vigor_cost, price), wait = shape, agent.grid_waits[k]
    return wait * (slope + bend * wait) - (vigor_cost * agent.grid_speeds[k] + price * agent.grid[k])


@rule
def peak(agent: Any, curve: Any, features: Any, price: float) -> tuple[float, float]:
    """Return a curve's greatest height, and where it lies in steps of the grid."""
    level, slope, bend = _benefit(curve, features)
    shape, last = (slope, bend, curve.vigor_cost, price), len(agent.grid) - 1
    top, at = -math.inf, 0
    for k in range(1, last, 3):  # every third point, and then the best one's neighbours
        height = _height(agent, shape, k)
        at += (height > top) * (k - at)  # no branch: which point wins is hard to predict
        top = max(top, height)
    left, right = _height(agent, shape, at - 1), _height(agent, shape, at + 1)
    at = min(max(at + (right > max(top, left)) - (left > max(top, right)), 1), last - 1)
    left, middle, right = (
        _height(agent, shape, at - 1),
        _height(agent, shape, at),
        _height(agent, shape, at + 1),
    )
    # A parabola through three points finds the peak between them.
    rise, arch = (right - left) / 2, 2 * middle - left - right
    shift = rise / arch if abs(rise) < arch else math.copysign(1.0, rise)
    return level + middle + shift * (rise - shift * arch / 2), at + shift


@rule
def latency_at(agent: Any, place: float) -> Any:
    """Interpolate on the grid, which is even in the logarithm."""
    nearest = int(place + 0.5)
    log = (place - nearest) * agent.grid_step
    return agent.grid[nearest] * (1 + log + log**2 / 2)


@rule
def learn_vigor_cost(curve: Any, latency: float, reward: float) -> None:
    """Regress recent rewards on speed, 1 / latency."""
    curve.tries += 1
    size = max(_COST_STEP, 1 / curve.tries)
    faster, richer = 1 / latency - curve.speed, reward - curve.reward
    curve.speed += size * faster
    curve.reward += size * richer
    curve.speed_variance = (1 - size) * (curve.speed_variance + size * faster**2)
    curve.speed_with_reward = (1 - size) * (curve.speed_with_reward + size * faster * richer)
    if curve.speed_variance > 1e-12 * curve.speed**2:
        curve.vigor_cost = -curve.speed_with_reward / curve.speed_variance


@rule
def _forget(agent: Any, curve: Any, share: float) -> None:
    """Widen the covariance by about this share, but never past the prior."""
    for i in range(_TERMS):
        agent.gains[i] = 1 + share / 2 * (1 - curve.covariance[i, i] / _PRIOR[i])
    for i in range(_TERMS):
        for j in range(i + 1):
            curve.covariance[i, j] *= agent.gains[i] * agent.gains[j]


@rule
def learn_benefit(agent: Any, curve: Any, step: Any, miss: float) -> None:
    """One step of recursive least squares. Only the lower triangle of the covariance is kept."""
    covariance, gains, x, variance = curve.covariance, agent.gains, _terms(step.features, step.latency), 1.0
    for i in range(_TERMS):
        gain = 0.0
        for j in range(_TERMS):
            gain += covariance[max(i, j), min(i, j)] * x[j]
        gains[i] = gain
        variance += gain * x[i]
    precision = 1 / variance
    for i in range(_TERMS):
        gain = gains[i] * precision
        curve.weights[i] += gain * miss
        for j in range(_TERMS):
            if j <= i:
                covariance[i, j] -= gain * gains[j]
    curve.unforgotten += aids.forgetting(curve.recent_tries)
    curve.recent_tries += 1
    if curve.unforgotten > _LEAST_FORGETTING:
        _forget(agent, curve, curve.unforgotten)
        curve.unforgotten = 0


@rule
def restart(agent: Any) -> None:
    """Keep the curves, but let the next tries overrule them."""
    for state in range(N_STATES):
        for action in range(N_ACTIONS):
            curve = agent.curves[state, action]
            curve.recent_tries = 0
            for i in range(_TERMS):
                for j in range(_TERMS):
                    curve.covariance[i, j] = _PRIOR[i] * (i == j)
