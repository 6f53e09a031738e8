"""Pictures of a stock maze with the agent in it, as text and as pixels."""

import math

import numpy as np
from numpy.typing import NDArray

from gym_addiction.mazes.core.canvas import COLOURS, MARKS, WIDTH, Canvas, listing
from gym_addiction.mazes.world import GOAL, World


def _roles(world: World, swapped: bool, state: int) -> dict[int, str]:
    """Return the role of each state that is in use, or that the agent has yet to leave."""
    shown = [each for each in range(world.n_states) if each not in world.unused or each == state]
    roles = {
        each: "after-effect" if each in world.ring or each in world.unused else "neutral" for each in shown
    }
    roles[world.way_out], roles[world.ring[0]] = "way out", "addictive"
    return roles | {world.healthy_goal(swapped): "healthy goal"}


def as_text(world: World, swapped: bool, state: int, caption: str) -> str:
    names = {each: f"{MARKS.get(role, '')}{each}" for each, role in _roles(world, swapped, state).items()}
    names[state] = f"[{names[state]}]"
    parts = {
        "corridor": [GOAL, *world.corridor],
        "ring": world.ring,
        "leaving": [state] * (state in world.unused),
        f"arm from {world.start}": world.third_arm,
    }
    rows = {title: [names[each] for each in states] for title, states in parts.items()}
    return listing(caption, rows, "G healthy goal, D addictive state, X way out")


def _places(world: World) -> tuple[dict[int, tuple[float, float]], float, float]:
    """Return each state's centre, and the room that a state has in the corridor and in the ring."""
    middle, radius = 160, 115
    centre = WIDTH - radius - 35
    gap = (centre - radius - 35) / (world.n_neutral + 1)
    places = {state: (35 + gap * state, float(middle)) for state in (GOAL, *world.corridor)}
    for i, state in enumerate(world.ring):
        angle = 2 * math.pi * i / world.n_aftereffect
        places[state] = centre - radius * math.cos(angle), middle - radius * math.sin(angle)
    places |= dict.fromkeys(world.unused, (centre, middle))
    for i, state in enumerate(world.third_arm, 1):
        places[state] = 35 + gap * (world.start - 0.8 * i), middle + 115 * i / world.start
    return places, gap, 2 * math.pi * radius / world.n_aftereffect


def placing(world: World, in_force: object) -> tuple[NDArray[np.float64], float]:
    """Lay out one map for a whole run. The ring has room for all of its states."""
    places, *rooms = _places(world)
    return np.array([places[each] for each in range(world.n_states)]), min(15.0, 0.33 * min(rooms))


def as_image(world: World, swapped: bool, state: int, caption: str) -> NDArray[np.uint8]:
    canvas, (places, corridor_room, ring_room), ring = Canvas(), _places(world), list(world.ring)
    for pair in [*world.paths, (world.corridor[-1], ring[0]), *zip(ring, ring[1:] + ring[:1])]:
        canvas.line(places[each] for each in pair)
    sizes = {}
    for each, role in _roles(world, swapped, state).items():
        sizes[each] = size = max(2.0, min(15.0, 0.4 * (ring_room if each in world.ring else corridor_room)))
        canvas.state(places[each], size, role)
        if size >= 10:
            canvas.write(*places[each], str(each), "mm")
    return canvas.finish(places[state], sizes[state], caption, COLOURS)
