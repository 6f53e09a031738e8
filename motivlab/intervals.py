"""95% intervals over subjects."""

from typing import Any

import numpy as np
from scipy.special import ndtri, stdtrit

_Z = float(ndtri(0.975))


def wilson(share: Any, count: Any) -> tuple[Any, Any]:
    """For a share of subjects. Unlike the normal interval, it holds at 0% and 100%."""
    spread = _Z**2 / count
    centre, half = share + spread / 2, np.sqrt(spread * share * (1 - share) + spread**2 / 4)
    return np.clip((centre - half) / (1 + spread), 0, share), np.clip((centre + half) / (1 + spread), share, 1)


def student(mean: Any, sd: Any, count: Any) -> tuple[Any, Any]:
    """For a mean. With one subject it is NaN."""
    half = stdtrit(count - 1, 0.975) * sd / np.sqrt(count)
    return mean - half, mean + half
