"""Pictures of a world with the agent in it, as text and as pixels."""

import math
import textwrap

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from gym_addiction.mazes.phases import Phase
from gym_addiction.mazes.world import GOAL, World

WIDTH, HEIGHT = 720, 336
_SMOOTHING = 2  # drawn this much larger and then shrunk
_COLOURS = {
    "healthy goal": "#5fc9a8",
    "neutral": "#e2e2e2",
    "addictive": "#f08a4b",
    "after-effect": "#f7d9a0",
    "way out": "#8ecbf0",
}


def _roles(world: World, phase: Phase) -> list[str]:
    roles = ["after-effect" if state in world.ring else "neutral" for state in range(world.n_states)]
    roles[world.way_out], roles[world.ring[0]] = "way out", "addictive"
    roles[world.healthy_goal(phase.terms.swapped)] = "healthy goal"
    return roles


def as_text(world: World, phase: Phase, state: int, age: int) -> str:
    marks = {"healthy goal": "G", "addictive": "D", "way out": "X"}
    names = [f"{marks.get(role, '')}{each}" for each, role in enumerate(_roles(world, phase))]
    names[state] = f"[{names[state]}]"
    parts = {
        "corridor": [GOAL, *world.corridor],
        "ring": world.ring,
        f"arm from {world.start}": world.third_arm,
    }
    lines = [f"step {age}, {phase.name} phase"]
    for title, states in parts.items():
        row = " ".join(names[each] for each in states)
        lines += textwrap.wrap(row, 100, initial_indent=f"{title:12}", subsequent_indent=" " * 12)
    return "\n".join([*lines, "[ ] agent, G healthy goal, D addictive state, X way out", ""])


def _places(world: World) -> tuple[dict[int, tuple[float, float]], float, float]:
    """Return each state's centre, and the room that a state has in the corridor and in the ring."""
    middle, radius = 160, 115
    centre = WIDTH - radius - 35
    gap = (centre - radius - 35) / (world.n_neutral + 1)
    places = {state: (35 + gap * state, float(middle)) for state in (GOAL, *world.corridor)}
    for i, state in enumerate(world.ring):
        angle = 2 * math.pi * i / world.n_aftereffect
        places[state] = centre - radius * math.cos(angle), middle - radius * math.sin(angle)
    for i, state in enumerate(world.third_arm, 1):
        places[state] = 35 + gap * (world.start - 0.8 * i), middle + 115 * i / world.start
    return places, gap, 2 * math.pi * radius / world.n_aftereffect


def as_image(world: World, phase: Phase, state: int, age: int) -> NDArray[np.uint8]:
    image = Image.new("RGB", (WIDTH * _SMOOTHING, HEIGHT * _SMOOTHING), "white")
    pen, font = ImageDraw.Draw(image), ImageFont.load_default(13 * _SMOOTHING)

    def disc(x: float, y: float, size: float, fill: str | None, edge: str, width: int = 1) -> None:
        box = [_SMOOTHING * value for value in (x - size, y - size, x + size, y + size)]
        pen.ellipse(box, fill, edge, width * _SMOOTHING)

    def write(x: float, y: float, text: str, anchor: str = "lm") -> None:
        pen.text((x * _SMOOTHING, y * _SMOOTHING), text, "black", font, anchor)

    places, corridor_room, ring_room = _places(world)
    ring = list(world.ring)
    for pair in [*world.paths, (world.corridor[-1], ring[0]), *zip(ring, ring[1:] + ring[:1])]:
        pen.line([_SMOOTHING * value for each in pair for value in places[each]], "#777777", _SMOOTHING)
    sizes = {}
    for each, role in enumerate(_roles(world, phase)):
        room = ring_room if each in world.ring else corridor_room
        sizes[each] = size = max(2.0, min(15.0, 0.4 * room))
        disc(*places[each], size, _COLOURS[role], "#555555" if size > 4 else _COLOURS[role])
        if size >= 10:
            write(*places[each], str(each), "mm")
    disc(*places[state], sizes[state] + 6, None, "black", 4)
    write(20, 20, f"step {age}, {' '.join(phase.name.split())} phase")
    for i, (role, colour) in enumerate({**_COLOURS, "agent": "white"}.items()):
        disc(28 + 115 * i, HEIGHT - 18, 7, colour, "black", 3 if role == "agent" else 1)
        write(42 + 115 * i, HEIGHT - 18, role)
    return np.array(image.reduce(_SMOOTHING))
