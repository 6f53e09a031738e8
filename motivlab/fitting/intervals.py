"""95% profile-likelihood intervals: how far each quantity can go before the likelihood drops too far."""

import itertools
from collections.abc import Callable, Mapping, Sequence

import numpy as np
from scipy import optimize

from motivlab.fitting.optimiser import Floats, Surface, climb
from motivlab.fitting.ranges import Estimate, Range

_SLACK = 0.01
_EDGE = 1e-3
_RIDGE = 0.2
_NOISE_POINTS = 8


def estimates(surface: Surface, ranges: Mapping[str, Range]) -> dict[str, Estimate]:
    """Return the estimate of each parameter of a surface whose axes are these ranges."""
    axes, faces = np.eye(len(ranges)), [each.open_ends for each in ranges.values()]
    found, all_ends = {}, extremes(surface, axes)
    peak = surface.best()[0]
    for index, ((name, scale), ends) in enumerate(zip(ranges.items(), all_ends)):
        best, low, high = (float(scale.at(point[index])) for point in (peak, *ends))
        found[name] = Estimate.judged(best, low, high, open_sides(surface, ends, axes[index], faces), scale)
    return found


def extremes(surface: Surface, directions: Floats) -> list[tuple[Floats, Floats]]:
    """Return, for each direction, the plausible points that lie least and furthest along it."""
    sides = [sign * direction for direction in directions for sign in (-1, 1)]
    for _ in range(5 if sides else 0):
        level, unsettled = surface.best()[1], sides
        if surface.is_smooth:
            covariance = _covariance(surface)
            unsettled = _by_newton(surface, np.array(sides), covariance)
            unsettled = [side for side in unsettled if not _push(surface, side, covariance)]
        if unsettled:
            _feel_out(surface, unsettled)
        if surface.best()[1] < level + 0.1:
            break
        if surface.is_smooth:  # the way to an interval's end led over a higher peak
            climb(surface, surface.best()[0])
    inside = plausible(surface)
    return [(inside[along.argmin()], inside[along.argmax()]) for along in directions @ inside.T]


def allow_for_noise(surface: Surface, again: Callable[[Floats], Floats]) -> None:
    """Widen a simulated likelihood's intervals by its noise. `again` uses other random numbers."""
    points, values = surface.seen()
    ranked = np.argsort(-values, kind="stable")
    near = ranked[: max(_NOISE_POINTS, (values > values.max() - 5 * surface.drop).sum())]
    chosen = [near[0]]
    while len(chosen) < _NOISE_POINTS:  # far apart, since neighbours share their noise
        distances = abs(points[near, None] - points[chosen]).sum(axis=2).min(axis=1)
        chosen.append(near[distances.argmax()])
    noise = np.std(values[chosen] - again(points[chosen]), ddof=1) / np.sqrt(2)
    surface.drop += 3 * float(noise)


def open_sides(
    surface: Surface, ends: tuple[Floats, Floats], direction: Floats, open_faces: Sequence[tuple[bool, bool]]
) -> tuple[bool, bool]:
    """Say whether each end of an interval was stopped by a mere limit of the search."""
    low, high = (_is_stopped(surface, end, sign * direction, open_faces) for end, sign in zip(ends, (-1, 1)))
    return low, high


def _is_stopped(surface: Surface, end: Floats, side: Floats, open_faces: Sequence[tuple[bool, bool]]) -> bool:
    """Whether moving an open face outwards would move this end with it, by the face's Lagrange multiplier."""
    outwards = (end > 1 - _EDGE).astype(int) - (end < _EDGE)
    is_open = np.zeros(len(end), bool)
    for index, (low, high) in enumerate(open_faces):
        is_open[index] = (low and outwards[index] < 0) or (high and outwards[index] > 0)
    if not is_open.any():
        return False
    pull, is_free = side, outwards == 0
    if surface.is_smooth:
        slope = surface.with_slope(end)[1]
        resistance = -side[is_free] @ slope[is_free] / (slope[is_free] @ slope[is_free] + _SLACK)
        pull = side + max(resistance, 0) * slope
    return bool((pull * outwards)[is_open].max() > _RIDGE * np.linalg.norm(side))


def plausible(surface: Surface) -> Floats:
    """Return the points seen so far that lie within the 95% region."""
    points, values = surface.seen()
    inside: Floats = points[values >= values.max() - surface.drop - _SLACK]
    return inside


def _covariance(surface: Surface) -> Floats:
    """Invert the curvature at the peak. It only guides the search, so flat ways are given a finite width."""
    gap, size = 1e-3, surface.size
    corner, axes = np.minimum(surface.best()[0], 1 - 2 * gap), np.eye(size) * gap
    pairs = list(itertools.combinations_with_replacement(range(size), 2))
    values = surface(corner + np.array([np.zeros(size), *axes, *(axes[i] + axes[j] for i, j in pairs)]))
    curvature = np.zeros((size, size))
    for (i, j), both in zip(pairs, values[1 + size :]):
        curvature[i, j] = curvature[j, i] = (values[1 + i] + values[1 + j] - values[0] - both) / gap**2
    strengths, ways = np.linalg.eigh(curvature)
    covariance: Floats = ways / np.maximum(abs(strengths), 100) @ ways.T
    return covariance


def _by_newton(surface: Surface, sides: Floats, covariance: Floats) -> list[Floats]:
    """Seek all ends at once, as Venzon and Moolgavkar (1988) do. Return the sides where that fails.

    It works where the surface is near a parabola, which is the common case.
    """
    peak, level = surface.best()
    pulls, curvature = sides @ covariance, np.linalg.inv(covariance)
    widths = (pulls * sides).sum(axis=1)
    points = peak + np.sqrt(2 * surface.drop / widths)[:, None] * pulls
    is_due, is_settled = np.ones(len(sides), bool), np.zeros(len(sides), bool)
    for _ in range(8):
        is_due &= ((points > 0) & (points < 1)).all(axis=1)
        if not is_due.any():
            break
        values, slopes = surface.with_slopes(points[is_due])
        room, uphill = values - level + surface.drop, slopes @ covariance
        outwards = np.sqrt(np.maximum((uphill * slopes).sum(axis=1) + 2 * room, 0) / widths[is_due])
        steps = uphill + outwards[:, None] * pulls[is_due]
        is_settled[is_due] = (abs(room) < _SLACK) & ((steps @ curvature * steps).sum(axis=1) < _SLACK / 2)
        points[is_due] += steps
        is_due &= ~is_settled
    # A plausible point further out belongs to another peak.
    is_settled &= (plausible(surface) @ sides.T).max(axis=0) < (points * sides).sum(axis=1) + 0.1 * np.sqrt(
        widths
    )
    return list(sides[~is_settled])


def _push(surface: Surface, side: Floats, covariance: Floats) -> bool:
    """Go as far towards `side` as the likelihood allows, with SLSQP. Say whether that worked."""
    peak, level = surface.best()
    scale, width = np.sqrt(np.diag(covariance)), np.sqrt(side @ covariance @ side)
    inside = plausible(surface)
    guess = np.clip(peak + np.sqrt(2 * surface.drop) * covariance @ side / width, 0, 1)
    furthest = inside[(inside @ side).argmax()]
    if furthest @ side >= np.maximum(side, 0).sum():
        return True
    known: dict[bytes, tuple[float, Floats]] = {}

    def room(scaled: Floats) -> tuple[float, Floats]:
        if (name := scaled.tobytes()) not in known:
            value, slope = surface.with_slope(np.clip(peak + scaled * scale, 0, 1))
            known[name] = value - level + surface.drop, slope * scale
        return known[name]

    pull = -side * scale / width
    found = optimize.minimize(
        lambda scaled: (pull @ scaled, pull),
        (max(guess, furthest, key=lambda point: point @ side) - peak) / scale,
        jac=True,
        method="SLSQP",
        bounds=optimize.Bounds(-peak / scale, (1 - peak) / scale),
        constraints={"type": "ineq", "fun": lambda x: room(x)[0], "jac": lambda x: room(x)[1]},
        options={"ftol": 1e-3, "maxiter": 60},
    )
    return bool(found.success and room(found.x)[0] >= -_SLACK)


def _feel_out(surface: Surface, sides: Sequence[Floats]) -> None:
    """Step outwards from the furthest plausible points, in strides that shrink where they fail."""
    rng, tries = np.random.default_rng(0), 4 * surface.size
    ways = np.array([side / np.linalg.norm(side) for side in sides])
    inside = plausible(surface)
    strides = np.maximum(np.ptp(inside @ ways.T, axis=0), 0.01)
    for _ in range(40):
        along = inside @ ways.T
        reach, widths = along.max(axis=0), np.ptp(along, axis=0)
        is_due = (strides > np.maximum(widths / 50, 1e-6)) & (reach < np.maximum(ways, 0).sum(axis=1) - 1e-9)
        if not is_due.any():
            return
        points = []
        for index in np.flatnonzero(is_due):
            start, way = inside[along[:, index].argmax()], ways[index]
            # Sideways, lean towards other plausible points, or away from them along a ridge.
            lean = (inside[rng.integers(len(inside), size=tries)] - start) * rng.uniform(-0.5, 1, (tries, 1))
            lean *= rng.uniform(size=(tries, 1)) ** 2
            outwards = strides[index] * (np.arange(tries) + 1) / tries - lean @ way
            points.append(start + lean + np.outer(outwards, way))
        surface(np.concatenate(points))
        inside = plausible(surface)
        gain = (inside @ ways.T).max(axis=0) - reach
        strides[is_due] *= np.where(gain > 0.6 * strides, 2, np.where(gain > 0.2 * strides, 0.5, 0.25))[
            is_due
        ]
