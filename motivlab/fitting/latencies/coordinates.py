"""Where a distribution's parameters are searched, once some of them are fixed."""

import math

import numpy as np
from scipy import linalg

from motivcore import checks
from motivcore.checks import InputError
from motivlab.fitting.latencies.distributions import DISTRIBUTIONS, PAUSE_LIMITS, Distribution
from motivlab.fitting.models import Model
from motivlab.fitting.optimiser import Floats
from motivlab.fitting.ranges import Range

POSITIVE = Range(1e-9, 1e9, limits=(0, math.inf))
# What each term is, once the inverse temperature that multiplies it is known.
WITHOUT_BETA = {"cost_term": "vigor_cost", "opportunity_term": "time_price"}


class Plane:
    """A distribution's coordinates, less those that are fixed, laid over the unit cube."""

    def __init__(self, model: Model, span: tuple[float, float]) -> None:
        self.distribution: Distribution = DISTRIBUTIONS[str(model.agent)]
        fixed, powers = dict(model.fixed), self.distribution.powers
        self.beta = None
        if "cost_term" in powers and "inverse_temperature" in fixed:
            self.beta = checks.number("inverse_temperature", fixed.pop("inverse_temperature"), above=0)
        if model.free is not None:
            raise InputError(
                f"{model.agent} takes no free: it fits {', '.join(powers)}, except for what you fix. "
                "Response times can't part inverse_temperature from the costs that it multiplies"
            )
        self.fixed = {
            checks.one_of(f"parameter of {model.agent}", name, powers): checks.number(name, value, 1e-9, 1e9)
            for name, value in fixed.items()
        }
        limits = self.distribution.limits(span)
        self.origin, self.axes = limits[:, 0], np.diag(limits[:, 1] - limits[:, 0])
        if len(self.fixed) > len(limits):
            raise InputError(
                f"At most {len(limits)} of {', '.join(powers)} can be fixed; they settle the rest"
            )
        if self.fixed:
            rows = np.array([powers[name] for name in self.fixed], float)
            point = np.linalg.lstsq(rows, np.log(list(self.fixed.values())))[0]
            self.origin, self.axes = point, linalg.null_space(rows).T
            if len(self.axes):
                way = self.axes[0]
                ends = np.sort(
                    (limits - point[:, None])[abs(way) > 1e-9] / way[abs(way) > 1e-9, None], axis=1
                )
                first, last = ends[:, 0].max(), ends[:, 1].min()
                self.origin, self.axes = point + first * way, (max(last - first, 0) * way)[None]
            if (self.origin < limits[:, 0] - 1e-9).any() or (self.origin > limits[:, 1] + 1e-9).any():
                raise InputError(
                    f"The fixed values {self.fixed} are beyond what latencies of {span} s can show"
                )
        self.size = len(self.axes)
        self.free = [name for name, each in powers.items() if abs(self.axes @ each).sum() > 1e-9]

    def near(self, latency: float) -> Floats:
        """Return starts with this typical latency and any shape, or none if a parameter is fixed."""
        if self.fixed:
            return np.zeros((0, self.size))
        starts = (
            np.linspace(0, 1, 16 if self.distribution.shapes else 1).repeat(self.size).reshape(-1, self.size)
        )
        starts[:, 0] = (np.log(latency) - self.origin[0]) / self.axes[0, 0]
        return starts

    def logs(self, points: Floats) -> Floats:
        own: Floats = self.origin + points[:, : self.size] @ self.axes
        if points.shape[1] == self.size:
            return own
        return np.hstack([own, PAUSE_LIMITS[:, 0] + points[:, self.size :] * np.diff(PAUSE_LIMITS)[:, 0]])
