"""The shapes of which the worlds' pictures are made."""

import textwrap
from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

WIDTH, HEIGHT = 720, 336
COLOURS = {
    "healthy goal": "#5fc9a8",
    "neutral": "#e2e2e2",
    "addictive": "#f08a4b",
    "after-effect": "#f7d9a0",
    "way out": "#8ecbf0",
}
MARKS = {"healthy goal": "G", "addictive": "D", "way out": "X"}  # in text
_SMOOTHING = 2  # drawn this much larger and then shrunk

Point = tuple[float, float]


def listing(caption: str, parts: Mapping[str, Iterable[str]], key: str) -> str:
    """Return a picture in text: a titled line of states for each part of the world."""
    lines = [caption]
    for title, names in parts.items():
        lines += textwrap.wrap(" ".join(names), 100, initial_indent=f"{title:12}", subsequent_indent=" " * 12)
    return "\n".join([*lines, f"[ ] agent, {key}", ""])


class Canvas:
    def __init__(self) -> None:
        self._image = Image.new("RGB", (WIDTH * _SMOOTHING, HEIGHT * _SMOOTHING), "white")
        self._pen, self._font = ImageDraw.Draw(self._image), ImageFont.load_default(13 * _SMOOTHING)

    def line(self, points: Iterable[Point], colour: str = "#777777", width: int = 1) -> None:
        self._pen.line(
            [_SMOOTHING * float(each) for point in points for each in point], colour, width * _SMOOTHING
        )

    def disc(self, x: float, y: float, size: float, fill: str | None, edge: str, width: int = 1) -> None:
        box = [_SMOOTHING * value for value in (x - size, y - size, x + size, y + size)]
        self._pen.ellipse(box, fill, edge, width * _SMOOTHING)

    def state(self, place: Point, size: float, role: str) -> None:
        self.disc(*place, size, COLOURS[role], "#555555" if size > 4 else COLOURS[role])

    def write(self, x: float, y: float, text: str, anchor: str = "lm") -> None:
        self._pen.text((x * _SMOOTHING, y * _SMOOTHING), text, "black", self._font, anchor)

    def finish(self, agent: Point, size: float, caption: str, roles: Iterable[str]) -> NDArray[np.uint8]:
        """Add the agent, the caption and a legend, and return the pixels."""
        self.disc(*agent, size + 6, None, "black", 4)
        self.write(20, 20, caption)
        for i, role in enumerate([*roles, "agent"]):
            self.disc(28 + 115 * i, HEIGHT - 18, 7, COLOURS.get(role), "black", 3 if role == "agent" else 1)
            self.write(42 + 115 * i, HEIGHT - 18, role)
        return np.array(self._image.reduce(_SMOOTHING))
