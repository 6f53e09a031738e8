"""Pictures of the chamber with the animal at its last action, as text and as pixels."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from gym_vigor.chamber import ACTIONS, LEVER_ACTIONS, OTHER, POKE, PRESS, PRESS2, Chamber
from gym_vigor.schedules import Lever

WIDTH, HEIGHT = 560, 320
_SMOOTHING = 2  # drawn this much larger and then shrunk
_WALL = 96  # where the levers and the magazine end
_NOSES = {PRESS: (110, _WALL + 6), POKE: (280, _WALL - 8), PRESS2: (450, _WALL + 6), OTHER: (350, 170)}


def _describe(chamber: Chamber, levers: Sequence[Lever]) -> list[str]:
    return [
        f"{' '.join(str(schedule).split()):.24}: {lever.pellets} pellets, then {lever.presses} presses"
        for schedule, lever in zip(chamber.levers, levers)
    ]


def as_text(chamber: Chamber, levers: Sequence[Lever], previous: int, pellet: bool, clock: float) -> str:
    places = [f"[{name}]" if i == previous else name for i, name in enumerate(ACTIONS[: chamber.n_actions])]
    lines = [f"{clock:.1f} s, {'a pellet waits' if pellet else 'the magazine is empty'}", " ".join(places)]
    return "\n".join([*lines, *_describe(chamber, levers), ""])


def as_image(
    chamber: Chamber, levers: Sequence[Lever], previous: int, pellet: bool, clock: float
) -> NDArray[np.uint8]:
    image = Image.new("RGB", (WIDTH * _SMOOTHING, HEIGHT * _SMOOTHING), "white")
    pen, font = ImageDraw.Draw(image), ImageFont.load_default(13 * _SMOOTHING)

    def box(x: float, y: float, across: float, down: float) -> list[float]:
        return [_SMOOTHING * value for value in (x - across, y - down, x + across, y + down)]

    def write(x: float, y: float, text: str, anchor: str = "mm") -> None:
        pen.text((x * _SMOOTHING, y * _SMOOTHING), text, "black", font, anchor)

    pen.rectangle(box(280, 175, 260, 115), "#f4f4f4", "#555555", 2 * _SMOOTHING)
    for action, schedule, lever in zip(LEVER_ACTIONS, chamber.levers, levers):
        x = _NOSES[action][0]
        pen.rectangle(box(x, 78, 32, 18), "#0072B2" if previous == action else "#8ecbf0", "#555555")
        write(x, 22, f"lever, {' '.join(str(schedule).split()):.20}")
        write(x, 42, f"pellets {lever.pellets}, presses since {lever.presses}")
    pen.rectangle(box(280, 78, 36, 18), "#d9d9d9", "#555555")
    write(280, 42, "magazine")
    if pellet:
        pen.ellipse(box(280, 74, 8, 8), "#D55E00")
    x, y = _NOSES[previous]
    pen.arc(box(x + 18, y + 78, 18, 32), 80, 190, "#c98f8f", 3 * _SMOOTHING)
    for across, down, wide, long in ((0, 52, 19, 30), (-11, 23, 6, 6), (11, 23, 6, 6), (0, 16, 10, 16)):
        pen.ellipse(box(x + across, y + down, wide, long), "#8a8a8a")
    pen.ellipse(box(x, y + 1, 3, 3), "#c98f8f")
    write(20, HEIGHT - 15, f"{clock:.1f} s, last action: {ACTIONS[previous]}", "lm")
    return np.array(image.reduce(_SMOOTHING))
