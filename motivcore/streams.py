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
_HALF, _LOW_HALF = np.uint64(32), np.uint64(2**32 - 1)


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
def _next_bits(subject: Any) -> Any:
    subject.stream += _INCREMENT
    return _scrambled(subject.stream)


@rule
def uniform(subject: Any) -> Any:
    """Draw from [0, 1)."""
    return np.int64(_next_bits(subject) >> np.uint64(11)) * 2.0**-53


@rule
def below(subject: Any, count: int) -> int:
    """Draw a whole number from 0 to `count` - 1."""
    return int(uniform(subject) * count)


@rule
def below_and_uniform(subject: Any, count: int) -> tuple[Any, float]:
    """Draw `below` and `uniform` at once, from 32 bits each."""
    bits = _next_bits(subject)
    return (bits >> _HALF) * np.uint64(count) >> _HALF, np.int64(bits & _LOW_HALF) * 2.0**-32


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
def _in_disc(subject: Any) -> tuple[float, float, float]:
    """Draw a point in the unit disc, with 32 bits for each coordinate, and give its squared radius too."""
    while True:
        bits = _next_bits(subject)
        x = (float(np.int64(bits >> _HALF)) + 0.5) * 2.0**-31 - 1
        y = (float(np.int64(bits & _LOW_HALF)) + 0.5) * 2.0**-31 - 1
        if x * x + y * y < 1:
            return x, y, x * x + y * y


@rule
def four_normals(subject: Any) -> tuple[float, float, float, float]:
    """Draw four for one logarithm: a direction (Marsaglia 1972), and a squared length that is chi-squared.

    The direction doesn't depend on the second point's radius, which therefore serves as a uniform draw.
    """
    (a, b, first), (c, d, second) = _in_disc(subject), _in_disc(subject)
    length = math.sqrt(-2 * math.log(second * (1 - uniform(subject))))
    rest = length * math.sqrt((1 - first) / second)
    return a * length, b * length, c * rest, d * rest
