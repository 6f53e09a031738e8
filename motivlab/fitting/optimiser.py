"""Maximising a log-likelihood over the unit cube, where several points cost little more than one."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import optimize
from scipy.stats import qmc

Floats = NDArray[np.float64]

DROP = 1.9207  # half the 95th percentile of chi-squared with one degree of freedom
_NUDGE = 1e-7
_FIRST_STEP = 0.1  # L-BFGS-B starts with a step of length 1, which would cross the whole cube
_FINEST = 1e-5
_CLOSE = 0.25  # in log-likelihood


class Surface:
    """A function of rows of points that remembers all that it was asked."""

    def __init__(self, function: Callable[[Floats], Floats], size: int) -> None:
        self._function, self.size, self.is_smooth = function, size, True
        self.drop = DROP  # how far below the peak a point is still plausible
        self._axes = np.eye(size + 1, size, -1)  # no move, and then one along each axis
        self._points: list[Floats] = []
        self._values: list[Floats] = []

    def __call__(self, points: Floats) -> Floats:
        points = np.minimum(np.maximum(points, 0.0), 1.0)
        self._points.append(points)
        self._values.append(self._function(points))
        return self._values[-1]

    def seen(self) -> tuple[Floats, Floats]:
        if len(self._values) > 1:
            self._points, self._values = [np.concatenate(self._points)], [np.concatenate(self._values)]
        return self._points[0], self._values[0]

    def best(self) -> tuple[Floats, float]:
        """Return the highest point and its value. Of a plateau, return the middle."""
        points, values = self.seen()
        tied = points[values == values.max()]
        return tied[((tied - tied.mean(axis=0)) ** 2).sum(axis=1).argmin()], float(values.max())

    def with_slopes(self, points: Floats) -> tuple[Floats, Floats]:
        nudges = np.where(points < 0.5, _NUDGE, -_NUDGE)
        nudged = points[:, None] + nudges[:, None] * self._axes
        values = self(nudged.reshape(-1, self.size)).reshape(len(points), -1)
        return values[:, 0], (values[:, 1:] - values[:, :1]) / nudges

    def with_slope(self, point: Floats) -> tuple[float, Floats]:
        values, slopes = self.with_slopes(point[None])
        return values[0], slopes[0]


@functools.cache
def spread(size: int) -> Floats:
    """Return points that cover the cube evenly: Halton's sequence, or a grid on a line."""
    if size == 1:
        return np.linspace(0, 1, 16)[:, None]
    points: Floats = qmc.Halton(size, rng=0).random(12 * size**2)
    return points


def maximise(surface: Surface, *, may_be_smooth: bool, is_cheap: bool, is_rough: bool) -> None:
    """Climb by slopes where the surface has them. Steps and plateaus get a search that needs none.

    A rough search of a costly surface climbs only once.
    """
    if surface.size == 0:
        surface(np.zeros((1, 0)))
        return
    points = spread(surface.size)
    ranked = points[np.argsort(-surface(points), kind="stable")]
    surface.is_smooth = may_be_smooth and _has_slopes(surface, ranked[0])
    if surface.is_smooth:
        climb(surface, ranked[0])
        peak = surface.best()[0]
        elsewhere = [each for each in ranked[1 : 4 * surface.size] if abs(each - peak).max() > 0.25]
        for start in elsewhere[: surface.size - 1] if is_cheap or not is_rough else ():
            climb(surface, start)
    elif surface.size == 1:
        if is_cheap:  # the highest step can be narrow, and far from the next highest
            surface(np.linspace(0, 1, 257)[:, None])
        _zoom(surface)
    else:
        optimize.differential_evolution(
            lambda columns: -surface(columns.T),
            [(0, 1)] * surface.size,
            strategy="randtobest1bin",
            init=ranked[: 12 * surface.size],
            tol=0,
            atol=_CLOSE,
            maxiter=40 * surface.size,
            polish=False,
            vectorized=True,
            updating="deferred",
            rng=0,
        )


def climb(surface: Surface, start: Floats) -> None:
    level = surface.best()[1]  # measured from here, the tolerance is absolute

    def downhill(scaled: Floats) -> tuple[float, Floats]:
        value, slope = surface.with_slope(scaled * _FIRST_STEP)
        return level - value, -slope * _FIRST_STEP

    bounds = optimize.Bounds(0, 1 / _FIRST_STEP)
    for _ in range(3):
        options = {"ftol": 1e-6, "gtol": 1e-3, "maxiter": 200}
        found = optimize.minimize(
            downhill, start / _FIRST_STEP, jac=True, method="L-BFGS-B", bounds=bounds, options=options
        )
        if found.fun > -100:
            break
        start, level = found.x * _FIRST_STEP, level - found.fun


def _has_slopes(surface: Surface, near: Floats) -> bool:
    """Check along each axis that the local slopes account for the changes between points."""
    gap, axes = 0.004, np.eye(surface.size)
    offsets = np.add.outer(np.arange(3) * gap, [0, _NUDGE])
    points = np.clip(near, 0.02, 0.97) + offsets[None, :, :, None] * axes[:, None, None, :]
    values: Any = surface(points.reshape(-1, surface.size)).reshape(surface.size, 3, 2)
    slopes = (values[..., 1] - values[..., 0]) / _NUDGE
    change, by_simpson = values[:, 2, 0] - values[:, 0, 0], slopes @ [1, 4, 1] * gap / 3
    return bool((slopes != 0).any(axis=1).all() and np.allclose(change, by_simpson, rtol=0.02, atol=0.01))


def _zoom(surface: Surface) -> None:
    """Lay ever finer grids around the best point of a line."""
    for _ in range(30):
        points, values = surface.seen()
        places, firsts = np.unique(points[:, 0], return_index=True)
        values, top = values[firsts], int(np.searchsorted(places, surface.best()[0][0]))
        around = slice(max(top - 2, 0), top + 3)
        near = places[around]
        if values[around].min() > values[top] - 2 * _CLOSE or near[-1] - near[0] < _FINEST:
            return
        surface((near[:-1, None] + np.diff(near)[:, None] * [1 / 3, 2 / 3]).reshape(-1, 1))
