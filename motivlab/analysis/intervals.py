"""95% intervals over subjects."""

from typing import Any

import numpy as np
from scipy.special import ndtri, stdtrit

_Z = float(ndtri(0.975))


def wilson(share: Any, count: Any) -> tuple[Any, Any]:
    """For a share of subjects. Unlike the normal interval, it holds at 0% and 100%."""
    spread = _Z**2 / count
    centre, half = share + spread / 2, np.sqrt(spread * share * (1 - share) + spread**2 / 4)
    return np.clip((centre - half) / (1 + spread), 0, share), np.clip(
        (centre + half) / (1 + spread), share, 1
    )


def difference(first: tuple[float, float, float], second: tuple[float, float, float]) -> tuple[float, float]:
    """For one share less another, each given as (share, low, high): Newcombe's method."""
    (a, a_low, a_high), (b, b_low, b_high) = first, second
    return a - b - np.hypot(a - a_low, b_high - b), a - b + np.hypot(a_high - a, b - b_low)


def student(mean: Any, sd: Any, count: Any) -> tuple[Any, Any]:
    """For a mean. With one subject it is NaN."""
    half = stdtrit(count - 1, 0.975) * sd / np.sqrt(count)
    return mean - half, mean + half
