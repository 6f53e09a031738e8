"""Random streams that kernels can use: one SplitMix64 counter in each subject's `stream` field."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from motivcore.jit import rule

# An env and an agent given the same seed still draw different numbers.
ENV_ROLE = 0x243F6A8885A308D3
AGENT_ROLE = 0x13198A2E03707344

_INCREMENT = np.uint64(0x9E3779B97F4A7C15)


def _scramble(bits: Any) -> Any:
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


_scrambled = rule(_scramble)


def start(seeds: ArrayLike, role: int) -> NDArray[np.uint64]:
    """Return the first state of a stream for each seed."""
    states: NDArray[np.uint64] = _scramble(np.array(seeds, np.uint64, ndmin=1) ^ np.uint64(role))
    return states


@rule
def uniform(subject: Any) -> Any:
    """Draw from [0, 1)."""
    subject.stream += _INCREMENT
    return np.int64(_scrambled(subject.stream) >> np.uint64(11)) * 2.0**-53


@rule
def below(subject: Any, count: int) -> int:
    """Draw a whole number from 0 to `count` - 1."""
    return int(uniform(subject) * count)


@rule
def weighted(subject: Any, weights: Any, count: int, total: float) -> int:
    """Draw one of the first `count` places in proportion to its weight. Their weights add up to `total`."""
    left, place = total * uniform(subject), 0
    for earlier in range(count - 1):
        left -= weights[earlier]
        place += left >= 0
    return place


@rule
def normal(subject: Any) -> float:
    """Draw from the standard normal distribution (Box-Muller)."""
    return math.sqrt(-2.0 * math.log(1.0 - uniform(subject))) * math.cos(2.0 * math.pi * uniform(subject))


@rule
def normal_pair(subject: Any) -> tuple[float, float]:
    """Draw two, for less than the cost of one by `normal` (Marsaglia's polar method)."""
    while True:
        x, y = 2 * uniform(subject) - 1, 2 * uniform(subject) - 1
        square = x * x + y * y
        if 0 < square < 1:
            scale = math.sqrt(-2 * math.log(square) / square)
            return x * scale, y * scale
