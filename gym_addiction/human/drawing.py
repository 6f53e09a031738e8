"""Pictures of a task, as text and as pixels. They show what each option is worth, which no subject sees."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

WIDTH, _ROW, _TOP, _LABEL = 560, 80, 48, 130


def as_text(
    title: str, states: Sequence[str], actions: Sequence[str], worth: NDArray[np.float64], now: int
) -> str:
    rows = [
        f"{'>' if state == now else ' '} {name:16}"
        + "".join(f"{action} {value:<9.4g}" for action, value in zip(actions, worth[state])).rstrip()
        for state, name in enumerate(states)
    ]
    return "\n".join([title, *rows, "> the present state; each option shows its expected reward", ""])


def as_image(
    title: str, states: Sequence[str], actions: Sequence[str], worth: NDArray[np.float64], now: int
) -> NDArray[np.uint8]:
    image = Image.new("RGB", (WIDTH, _TOP + _ROW * len(states)), "white")
    pen, font, width = ImageDraw.Draw(image), ImageFont.load_default(14), (WIDTH - _LABEL) // len(actions)
    pen.text((16, _TOP / 2), title, "black", font, "lm")
    for state, name in enumerate(states):
        top, fill = _TOP + _ROW * state, "#8ecbf0" if state == now else "#eeeeee"
        pen.text((16, top + _ROW / 2 - 6), name, "black", font, "lm")
        for action, label in enumerate(actions):
            left = _LABEL + width * action
            pen.rounded_rectangle((left, top, left + width - 12, top + _ROW - 12), 8, fill, "#555555")
            text, middle = (
                f"{label}\nworth {worth[state, action]:.3g}",
                (left + width / 2 - 6, top + _ROW / 2 - 6),
            )
            pen.multiline_text(middle, text, "black", font, "mm", align="center")
    return np.array(image)
