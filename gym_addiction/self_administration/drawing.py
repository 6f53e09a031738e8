"""Pictures of the box, as text and as pixels."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from gym_addiction.self_administration.days import Day

WIDTH, HEIGHT = 480, 272
_HALF_FULL = 2.0  # mg/kg. The bar of the drug level never fills, so that any level fits
_LEVERS = {"drug": "press", "inactive": "inactive", "food": "food"}  # and the flag that lights each


class Scene(NamedTuple):
    number: int  # of the day
    day: Day
    seconds: float
    level: float
    is_cue_on: bool
    flags: list[str]  # of the last step

    @property
    def title(self) -> str:
        minutes, seconds = divmod(round(self.seconds), 60)
        offer = f"{self.day.dose:g} mg/kg on {self.day.schedule}"
        return f"day {self.number}, {minutes} min {seconds:02} s, {offer}"

    @property
    def outcomes(self) -> str:
        names = {"dose": "infusion", "shock": "shock", "food": "food"}
        return ", ".join(name for flag, name in names.items() if flag in self.flags)

    @property
    def fullness(self) -> float:
        return self.level / (self.level + _HALF_FULL)


def as_text(scene: Scene) -> str:
    levers = " ".join(f"[{name}]" if flag in scene.flags else f" {name} " for name, flag in _LEVERS.items())
    return (
        f"{scene.title}\n{levers}  {'cue on, timeout' if scene.is_cue_on else 'levers live'}\n"
        f"level {'#' * round(20 * scene.fullness):.<20} {scene.level:.2f} mg/kg  {scene.outcomes}\n"
    )


def as_image(scene: Scene) -> NDArray[np.uint8]:
    image = Image.new("RGB", (WIDTH, HEIGHT), "white")
    pen, font = ImageDraw.Draw(image), ImageFont.load_default(14)
    pen.text((20, 20), scene.title, "black", font, "lm")
    pen.rectangle((20, 44, 360, 232), "#f2f2f2", "#555555", 2)
    pen.ellipse((62, 66, 98, 102), "#ffd23f" if scene.is_cue_on else "#cccccc", "#555555")
    pen.text((108, 84), "cue", "black", font, "lm")
    for i, (name, flag) in enumerate(_LEVERS.items()):
        x, is_pressed = 80 + 110 * i, flag in scene.flags
        y = 150 + 12 * is_pressed
        pen.rectangle((x - 32, y, x + 32, y + 14), "#D55E00" if is_pressed else "#999999", "#555555")
        pen.text((x, 200), name, "black", font, "mm")
    pen.rectangle((400, 232 - 188 * scene.fullness, 440, 232), "#0072B2")
    pen.rectangle((400, 44, 440, 232), None, "#555555", 2)
    pen.text((420, 252), f"{scene.level:.2f} mg/kg", "black", font, "mm")
    pen.text((20, 252), scene.outcomes, "black", font, "lm")
    return np.array(image)
