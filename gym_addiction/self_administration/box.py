"""What stays the same through an experiment, and the tables from which the kernels read it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gym_addiction.self_administration.days import DAY, HOUR, LARGEST, Day
from motivcore import checks, records
from motivcore.operant import kinetics, schedules

MAX_TIMEOUT_STEPS = 10_000

_BOX = records.layout(
    [
        *((name, "f8") for name in ("step_seconds", "press_cost", "give_up_seconds")),
        *((name, "f8") for name in ("absorption", "elimination")),  # in one step
        ("timeout_steps", "i8"),
    ]
)
_AS_GIVEN = ("dose", "shock", "shock_chance", "prime", "food")
_DAY = records.layout(
    [
        *((name, "f8") for name in (*_AS_GIVEN, "drug_reward")),
        *((name, "i8") for name in ("steps", "kind", "first_stage", "stages")),
        *((name, "?") for name in ("cue", "is_progressive")),
    ]
)


@dataclass(frozen=True)
class Box:
    """The step, the timeout and the kinetics are those of Keramati et al. (2017). The rewards are ours."""

    step_seconds: float = kinetics.STEP_SECONDS
    timeout_seconds: float = 20.0
    press_cost: float = 0.02
    unit_dose: float = 0.75
    absorption: float = kinetics.ABSORPTION
    elimination: float = kinetics.ELIMINATION
    give_up_seconds: float = HOUR

    def __post_init__(self) -> None:
        checks.number("step_seconds", self.step_seconds, 0.01, HOUR)
        checks.number("timeout_seconds", self.timeout_seconds, 0, MAX_TIMEOUT_STEPS * self.step_seconds)
        checks.number("press_cost", self.press_cost, 0, LARGEST)
        checks.number("unit_dose", self.unit_dose, 1 / LARGEST, LARGEST)
        checks.number("absorption", self.absorption, high=1, above=0)
        checks.probability("elimination", self.elimination)
        checks.number("give_up_seconds", self.give_up_seconds, high=DAY, above=0)
        if not math.isclose(self.timeout_steps * self.step_seconds, self.timeout_seconds):
            raise checks.InputError(
                f"timeout_seconds must be a whole number of steps of {self.step_seconds:g} s, such as "
                f"{self.timeout_steps * self.step_seconds:g}; got {self.timeout_seconds!r}"
            )

    @property
    def timeout_steps(self) -> int:
        return round(self.timeout_seconds / self.step_seconds)

    def steps_in(self, day: Day) -> int:
        """Return the whole steps that fit in a day's session."""
        steps = math.floor(day.hours * HOUR / self.step_seconds + 1e-6)  # allowing for rounding
        if not steps:
            raise checks.InputError(f"hours must cover a step of {self.step_seconds:g} s; got {day.hours!r}")
        return steps

    def tables(self, days: Sequence[Day]) -> tuple[records.Records, records.Records, Any]:
        """Return the box's record, one for each day, and the ratio or interval of each schedule's stages."""
        box, rows = np.zeros(1, _BOX), np.zeros(len(days), _DAY)
        for name in ("step_seconds", "press_cost", "give_up_seconds", "timeout_steps"):
            box[name] = getattr(self, name)
        for name in ("absorption", "elimination"):  # a shorter step must not shorten the half-life
            box[name] = 1 - (1 - getattr(self, name)) ** (self.step_seconds / kinetics.STEP_SECONDS)
        for name in (*_AS_GIVEN, "cue"):
            rows[name] = [getattr(day, name) for day in days]
        rows["drug_reward"] = rows["dose"] / self.unit_dose
        rows["steps"] = [self.steps_in(day) for day in days]
        levers = [schedules.read(day.schedule) for day in days]
        rows["kind"] = [schedules.kind_of(each) for each in levers]
        rows["is_progressive"] = [isinstance(each, schedules.ProgressiveRatio) for each in levers]
        stages = [each.values if isinstance(each, schedules.BuiltIn) else (0.0,) for each in levers]
        rows["stages"] = [len(each) for each in stages]
        rows["first_stage"] = np.cumsum(rows["stages"]) - rows["stages"]
        return box, rows, np.concatenate(stages, dtype=float)
