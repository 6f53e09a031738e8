"""Pictures of a user's world: its states in columns, by their distance from the start."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gym_addiction.mazes.core.canvas import COLOURS, HEIGHT, MARKS, WIDTH, Canvas, listing
from gym_addiction.mazes.core.rules import DOSE, HEALTHY_REWARD, RARE, Rules
from motivcore.mdp.solver import reachable

_MOST_ARROWS = 2_000
_ARROWS = {HEALTHY_REWARD: "#1b8a66", DOSE: "#d5500a"}


def as_text(rules: Rules, names: Sequence[Any], start: int, state: int, caption: str) -> str:
    shown = [
        f"{MARKS[role]}:{name}" if role in MARKS else str(name) for name, role in zip(names, rules.roles)
    ]
    shown[state] = f"[{shown[state]}]"
    return listing(caption, {"states": [", ".join(shown)]}, "G: healthy goal, D: addictive state")


@functools.lru_cache(maxsize=16)
def _places(rules: Rules, start: int) -> tuple[NDArray[np.float64], float]:
    """Return each state's centre, and the room that each has. States out of reach stand in a last column."""
    table = rules.table
    usual = table.probability >= RARE
    moves = table.probability[usual], (table.state[usual], table.next_state[usual])
    graph = sparse.csr_array(moves, (table.n_states, table.n_states))
    distances = sparse.csgraph.shortest_path(graph, unweighted=True, indices=start)
    _, columns, heights = np.unique(distances, return_inverse=True, return_counts=True)
    rows = np.argsort(np.argsort(columns, kind="stable")) - (np.cumsum(heights) - heights)[columns]
    width, height = (WIDTH - 40) / len(heights), HEIGHT - 80
    places = np.column_stack([20 + width * (columns + 0.5), 36 + height * (rows + 0.5) / heights[columns]])
    return places, min(width, height / heights.max())


def placing(start: int, in_force: Sequence[Rules]) -> tuple[NDArray[np.float64], float]:
    """Lay out one map for a whole run, by the phase in which the most can be reached."""
    fullest = max(
        in_force, key=lambda each: reachable(each.table, start, each.table.probability >= RARE).sum()
    )
    places, room = _places(fullest, start)
    return places, min(20.0, 0.33 * room)


def _arrow(canvas: Canvas, origin: Any, target: Any, size: float, colour: str, width: int) -> None:
    """Draw a bent arrow, which parts from the one that leads back and from states on the way."""
    along = np.linspace(0, 1, 60)[:, None]
    across = (target - origin)[::-1] * (1, -1)
    curve = origin + along * (target - origin) + 0.5 * along * (1 - along) * across
    curve = curve[np.hypot(*(curve - target).T) > size + 1]
    if len(curve) > 1:
        back = (curve[-2] - curve[-1]) * min(7, size) / np.hypot(*(curve[-2] - curve[-1]))
        side = back[::-1] * (0.45, -0.45)
        canvas.line([*curve, curve[-1] + back + side, curve[-1], curve[-1] + back - side], colour, width)


def as_image(rules: Rules, names: Sequence[Any], start: int, state: int, caption: str) -> NDArray[np.uint8]:
    canvas, table, (places, room) = Canvas(), rules.table, _places(rules, start)
    size, moves = max(2.0, min(13.0, 0.25 * room)), table.next_state != table.state
    kinds = [(table.probability >= RARE, "#999999", 1)]
    for chosen, colour, width in kinds + [(table.happens(name), each, 2) for name, each in _ARROWS.items()]:
        pairs = np.unique(np.column_stack([table.state, table.next_state])[chosen & moves], axis=0)
        for origin, target in places[pairs] if len(pairs) <= _MOST_ARROWS else ():
            _arrow(canvas, origin, target, size, colour, width)
    for (x, y), name, role in zip(places, map(str, names), rules.roles):
        canvas.state((x, y), size, role)
        if size >= 9 and len(name) <= 2:
            canvas.write(x, y, name, "mm")
        elif size >= 9:
            canvas.write(x, y + size + 15, name[: int(room / 6)], "mm")
    return canvas.finish(places[state], size, caption, [each for each in COLOURS if each in rules.roles])
