"""The four equations of Niv, Daw, Joel & Dayan (2007), and the distribution of latencies that follows.

The env, the solver, the agents and the likelihood all take them from here.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from motivcore import checks
from motivcore.jit import rule

Floats = NDArray[np.float64]

_NEGLIGIBLE = 36.0  # a density this many nats below its peak adds nothing to a float64
_POINTS, _WEIGHTS = np.polynomial.legendre.leggauss(32)


def state_value(action_values: Floats) -> Any:
    """Eq. 1: V(S) is the highest Q(a, tau, S). The last axis runs over the choices."""
    return action_values.max(axis=-1)


def latency_cost(latency: Any, vigor_cost: Any, price: Any) -> Any:
    """The terms of Eq. 2 that hold the latency: effort, and time at `price` a second."""
    return vigor_cost / latency + price * latency


def action_value(
    utility: float, unit_cost: float, vigor_cost: float, latency: float, price: float, next_value: float
) -> Any:
    """Eq. 2: Q(a, tau, S) = U - Cu - Cv / tau - R tau + V(S'), with U and V(S') as expected."""
    return utility - unit_cost - vigor_cost / latency - price * latency + next_value


def choice_probabilities(action_values: Floats, widths: Floats, inverse_temperature: float) -> Any:
    """Eq. 3: p(a, tau | S) is proportional to exp(beta Q). The last two axes are actions and latencies.

    It is a density in tau, so each latency counts by the `widths` of seconds that it stands for.
    """
    exponents = inverse_temperature * action_values
    weights = widths * np.exp(exponents - exponents.max(axis=(-2, -1), keepdims=True))
    return weights / weights.sum(axis=(-2, -1), keepdims=True)


def best_latency(vigor_cost: Any, price: Any, shortest: Any = 0.0, longest: Any = math.inf) -> Any:
    """Eq. 4: tau* = sqrt(Cv / R), within the range of latencies. Free time is used to the full."""
    return min(max(math.sqrt(vigor_cost / price), shortest), longest) if price > 0 else longest


# The same functions, for use inside kernels.
latency_cost_rule = rule(latency_cost)
action_value_rule = rule(action_value)
best_latency_rule = rule(best_latency)


@dataclass(frozen=True)
class LatencyLaw:
    """Eq. 3 on a ratio schedule: a density proportional to exp(-beta `latency_cost`) within a range.

    `price` is tonic dopamine times R*. The methods are named as in SciPy, and take arrays.
    """

    vigor_cost: float
    price: float
    inverse_temperature: float = 1.0
    shortest: float = 0.0
    longest: float = math.inf

    def __post_init__(self) -> None:
        checks.number("inverse_temperature", self.inverse_temperature, above=0)
        checks.number("shortest", self.shortest, 0)
        if self.longest != math.inf:
            checks.number("longest", self.longest, above=self.shortest)
        # An open end needs a cost that closes it.
        checks.number("vigor_cost", self.vigor_cost, 0, above=-math.inf if self.shortest else 0)
        checks.number("price", self.price, 0, above=0 if self.longest == math.inf else -math.inf)

    @property
    def mode(self) -> float:
        return float(best_latency(self.vigor_cost, self.price, self.shortest, self.longest))

    def logpdf(self, latency: ArrayLike) -> Floats:
        latency = np.asarray(latency, float)
        outside = (latency <= 0) | (latency < self.shortest) | (latency > self.longest)
        return np.where(outside, -np.inf, -self._energy(np.where(outside, 1.0, latency)) - self._log_total)

    def pdf(self, latency: ArrayLike) -> Floats:
        return np.exp(self.logpdf(latency))

    def log_mass(self, low: ArrayLike, high: ArrayLike) -> Floats:
        """Return the log probability of a latency from `low` to `high`, accurate far into the tails."""
        return self._log_integral(low, high) - self._log_total

    def cdf(self, latency: ArrayLike) -> Floats:
        return np.minimum(np.exp(self.log_mass(self.shortest, latency)), 1.0)

    def mean(self) -> float:
        return math.exp(self._log_integral(self.shortest, self.longest, power=1) - self._log_total)

    def _energy(self, latency: Floats) -> Floats:
        energy: Floats = self.inverse_temperature * latency_cost(latency, self.vigor_cost, self.price)
        return energy

    @cached_property
    def _log_total(self) -> float:
        return float(self._log_integral(self.shortest, self.longest))

    def _log_integral(self, low: ArrayLike, high: ArrayLike, power: int = 0) -> Floats:
        """Integrate latency**power exp(-energy) in log latency, each side of each interval's peak."""
        low, high = np.broadcast_arrays(np.maximum(low, self.shortest), np.minimum(high, self.longest))
        with np.errstate(divide="ignore", invalid="ignore"):
            peak = np.clip(self.mode, low, high)
            least = self._energy(peak)
            # The two latencies at which the cost reaches `far` solve a quadratic.
            far = (least + _NEGLIGIBLE) / self.inverse_temperature
            root = far + np.sqrt(far**2 - 4 * self.vigor_cost * self.price)
            ends = np.maximum(low, 2 * self.vigor_cost / root), np.minimum(high, root / (2 * self.price))
            total = np.zeros(peak.shape)
            for end in ends:
                half = np.log(end / peak) / 2
                latency = peak[..., None] * np.exp(half[..., None] * (_POINTS + 1))
                heights = latency ** (power + 1) * np.exp(least[..., None] - self._energy(latency))
                total += np.abs(half) * (heights @ _WEIGHTS)
            return np.where(high <= low, -np.inf, np.log(total) - least)
