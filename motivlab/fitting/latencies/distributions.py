"""Distributions of the time between presses: the vigor model's, and two rivals.

Each is searched over the logarithms of a typical latency and, if it has one, of a shape. Every quantity that
is reported is a product of powers of those two, and so a straight line in the search.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from gym_vigor.equations import latency_cost


def _vigor(latency: Any, best: Any, sharpness: Any) -> Any:
    """Eq. 3, with beta Cv = sharpness x best and beta R = sharpness / best."""
    return -latency_cost(latency, sharpness * best, sharpness / best)


def _lognormal(latency: Any, median: Any, spread: Any) -> Any:
    logs = np.log(latency)
    return -0.5 * ((logs - np.log(median)) / spread) ** 2 - logs


def _exponential(latency: Any, mean: Any) -> Any:
    return -latency / mean


@dataclass(frozen=True)
class Distribution:
    log_density: Callable[..., Any]  # of a latency, the typical latency and the shape, up to a constant
    rough_mean: Callable[..., Any]  # of the same two; it only sets how long a pause must be
    shapes: tuple[float, float] | None
    powers: Mapping[str, tuple[int, ...]]

    def limits(self, span: tuple[float, float]) -> Any:
        """Return the logarithms of the lowest and highest value of each coordinate."""
        return np.log([(span[0] / 10, span[1] * 2), *([self.shapes] if self.shapes else [])])


DISTRIBUTIONS = {
    "vigor": Distribution(
        _vigor,
        lambda best, sharpness: best * (1 + 1 / sharpness),
        (1e-3, 400),
        {"best_latency": (1, 0), "cost_term": (1, 1), "opportunity_term": (-1, 1)},
    ),
    "lognormal": Distribution(
        _lognormal,
        lambda median, spread: median * (1 + spread**2),
        (0.035, 10),
        {"median_latency": (1, 0), "log_spread": (0, 1)},
    ),
    "exponential": Distribution(_exponential, lambda mean: mean, None, {"mean_latency": (1,)}),
}

# Pauses are lognormal. These are the limits of their share, and of the logarithms of their spread and of
# their median as a multiple of the distribution's mean. That keeps the two from swapping parts.
PAUSE_SHARES = (1e-7, 0.75)
PAUSE_LIMITS = np.array([np.log(PAUSE_SHARES), (math.log(2), math.log(1000)), (math.log(0.3), math.log(2))])
pause_log_density = _lognormal
