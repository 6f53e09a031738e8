"""The geometry of a map, on the page and in still figures: its corners, its labels and its arrows."""

import numpy as np

from motivcore.views import Floats, Map

LETTERS_ON_A_STATE = 3


def bounds(panel: Map) -> tuple[Floats, Floats]:
    """Return a map's corners. It is a little over twice as wide as it is high."""
    points = np.concatenate([panel.places, *arrows(panel)])
    low, high = points.min(0) - 2.2 * panel.radius, points.max(0) + 1.6 * panel.radius
    shape = np.array([2.4, 1])
    half = shape * ((high - low) / shape).max() / 2
    return (low + high) / 2 - half, (low + high) / 2 + half


def has_room_for_text(panel: Map) -> bool:
    low, high = bounds(panel)
    return bool(panel.radius / (high - low)[0] > 0.014)


def labels_under(panel: Map) -> list[tuple[float, float, str]]:
    """Return the labels that are too long to stand on their states, cut to the room that each has."""
    if max(map(len, panel.labels), default=0) <= LETTERS_ON_A_STATE or not has_room_for_text(panel):
        return []
    low, high = bounds(panel)
    gaps = np.diff(np.unique(panel.places[:, 0]))
    room = max(LETTERS_ON_A_STATE, int(100 * gaps.min(initial=(high - low)[0] / 4) / (high - low)[0]))
    cut = [each if len(each) <= room else f"{each[: room - 1]}…" for each in panel.labels]
    return [(x, y - 1.5 * panel.radius, label) for (x, y), label in zip(panel.places, cut)]


def arrows(panel: Map) -> list[Floats]:
    """Return each link as a bent arrow, which parts from the one that leads back."""
    found = []
    for origin, target in panel.places[panel.links]:
        way = target - origin
        gap = min(0.4, 1.1 * panel.radius / (np.hypot(*way) or 1))
        along = np.linspace(gap, 1 - gap, 12)[:, None]
        curve = origin + along * way + 0.55 * along * (1 - along) * way[::-1] * (1, -1)
        back = curve[-2] - curve[-1]
        back *= 0.45 * panel.radius / (np.hypot(*back) or 1)
        side = back[::-1] * (0.5, -0.5)
        found.append(np.array([*curve, curve[-1] + back + side, curve[-1], curve[-1] + back - side]))
    return found


def arrow_strengths(flows: Floats) -> Floats:
    """Return how dark and thick arrows are, from 0 to 1. One whose flow is unknown isn't drawn."""
    strengths: Floats = np.nan_to_num(flows).clip(0, 1) ** 0.75
    return strengths
