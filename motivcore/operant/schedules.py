"""Schedules of reinforcement, for every world with a lever. A "pellet" is whatever a press earns."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from motivcore import checks
from motivcore.jit import plain_rule, rule

MAX_RATIO = 10**6
MAX_STAGES = 1024
STANDARD_PROGRESSION = tuple(round(5 * math.exp(0.2 * j)) - 5 for j in range(1, 61))

# How the kernels know a schedule. They are told the probabilities of one that is written in Python.
IN_PYTHON, EXTINCTION, RANDOM_RATIO, COUNTED, RANDOM_INTERVAL, FIXED_INTERVAL = range(6)


class Lever(NamedTuple):
    """What has happened on one lever since the session began or its schedule last changed."""

    presses: int = 0  # since its last pellet, not counting those made while a pellet waited
    pellets: int = 0
    since_press: float = 0.0  # seconds
    since_pellet: float = 0.0


class Schedule(ABC):
    """One lever's rule. It holds no state: the env keeps the `Lever`."""

    @abstractmethod
    def chance(self, lever: Lever) -> float:
        """Return the probability that a press pays. `lever` is as at that press, which it counts."""

    def memory(self, lever: Lever) -> float:
        """Return what the agent observes of this lever, from 0 to 1."""
        return 0.0

    def __repr__(self) -> str:
        return type(self).__name__


@plain_rule
def baited(seconds: float, interval: float) -> float:
    """1 - exp(-seconds / interval): the probability that a random interval has set up a pellet in that time.

    It is the series for a 256th of the time, doubled eight times. A CPU can do that for several levers at
    once, where it can't call `math.exp` so.
    """
    x = min(seconds / interval, 40.0) / 256  # by 40 intervals it is 1, to the last digit
    chance = x * (
        1 - x * (1 / 2 - x * (1 / 6 - x * (1 / 24 - x * (1 / 120 - x * (1 / 720 - x * (1 / 5040))))))
    )
    for _ in range(8):
        chance *= 2 - chance  # in the first half, or else in the second
    return chance


def _probability(kind: int, value: float, lever: Any) -> float:
    if kind == RANDOM_RATIO:
        return 1.0 / value
    if kind == COUNTED:
        return 1.0 if lever.presses >= value else 0.0
    if kind == RANDOM_INTERVAL:
        return baited(lever.since_press, value)
    if kind == FIXED_INTERVAL:
        # Three waits of 0.1 s must make 0.3 s, however their sum rounds.
        return 1.0 if lever.since_pellet >= value * (1 - 1e-12) else 0.0
    return 0.0


def _memory(kind: int, value: float, stages: int, lever: Any) -> Any:
    if kind == COUNTED:
        return (min(lever.pellets, stages - 1) + lever.presses / value) / stages
    if kind == RANDOM_INTERVAL:
        return baited(lever.since_press, value)
    if kind == FIXED_INTERVAL:
        return min(lever.since_pellet / value, 1.0)
    return 0.0


probability_rule, memory_rule = rule(_probability), rule(_memory)


@dataclass(frozen=True, init=False, repr=False)
class BuiltIn(Schedule):
    """A schedule that the kernels know. Each pellet moves it on to its next value; the last one stays."""

    code: ClassVar[str]
    kind: ClassVar[int]
    values: tuple[float, ...]

    def __init__(self, *values: float) -> None:
        vars(self)["values"] = values

    def chance(self, lever: Lever) -> float:
        return _probability(self.kind, self.value_after(lever.pellets), lever)

    def memory(self, lever: Lever) -> float:
        return float(_memory(self.kind, self.value_after(lever.pellets), len(self.values), lever))

    def value_after(self, pellets: int) -> float:
        return self.values[min(pellets, len(self.values) - 1)]

    def __repr__(self) -> str:
        return self.code + ",".join(f"{value:.12g}" for value in self.values)


class RandomRatio(BuiltIn):
    """Each press pays with probability 1 / `ratio`."""

    code, kind = "RR", RANDOM_RATIO

    def __init__(self, ratio: float) -> None:
        super().__init__(checks.number("The ratio of RR", ratio, 1, MAX_RATIO))


class FixedRatio(BuiltIn):
    """Every `ratio`-th press pays."""

    code, kind = "FR", COUNTED

    def __init__(self, ratio: int) -> None:
        super().__init__(checks.integer("The ratio of FR", ratio, 1, MAX_RATIO))


class RandomInterval(BuiltIn):
    """The lever is baited at random, once in `seconds` on average, and the next press collects."""

    code, kind = "RI", RANDOM_INTERVAL

    def __init__(self, seconds: float) -> None:
        super().__init__(checks.number("The interval of RI", seconds, above=0))


class FixedInterval(BuiltIn):
    """The first press at least `seconds` after the lever's last pellet pays."""

    code, kind = "FI", FIXED_INTERVAL

    def __init__(self, seconds: float) -> None:
        super().__init__(checks.number("The interval of FI", seconds, above=0))


class ProgressiveRatio(BuiltIn):
    """Each pellet takes the next of `ratios`, by default 1, 2, 4, 6, 9, 12, 15, 20, ..."""

    code, kind = "PR", COUNTED

    def __init__(self, ratios: Sequence[int] = STANDARD_PROGRESSION) -> None:
        if not (hasattr(ratios, "__len__") and 1 <= len(ratios) <= MAX_STAGES):
            raise checks.InputError(f"PR takes a list of 1 to {MAX_STAGES:,} ratios; got {ratios!r:.60}")
        super().__init__(*(checks.integer("Each ratio of PR", each, 1, MAX_RATIO) for each in ratios))

    def __repr__(self) -> str:
        short = {STANDARD_PROGRESSION: "", _steps_of(int(self.values[0])): self.values[0]}
        listed = ",".join(map(str, self.values * (2 if len(self.values) == 1 else 1)))
        return f"{self.code}{short.get(self.values, listed)}"


def _steps_of(step: int) -> tuple[Any, ...]:
    return tuple(range(step, MAX_RATIO + 1, step)[:MAX_STAGES])


class Extinction(BuiltIn):
    """No press pays."""

    code, kind = "EXT", EXTINCTION

    def __init__(self) -> None:
        super().__init__(0.0)

    def __repr__(self) -> str:
        return self.code


def _progressive(*ratios: Any) -> ProgressiveRatio:
    if len(ratios) == 1:  # "PR5" is 5, 10, 15, ...
        return ProgressiveRatio(_steps_of(checks.integer("The step of PR", ratios[0], 1, MAX_RATIO)))
    return ProgressiveRatio(ratios or STANDARD_PROGRESSION)


# Each code's maker, and the counts of numbers that may follow the code.
CODES: dict[str, tuple[Callable[..., Schedule], Iterable[int]]] = {
    "RR": (RandomRatio, [1]),
    "FR": (FixedRatio, [1]),
    "RI": (RandomInterval, [1]),
    "FI": (FixedInterval, [1]),
    "PR": (_progressive, range(MAX_STAGES + 1)),
    "CRF": (lambda: FixedRatio(1), [0]),
    "EXT": (Extinction, [0]),
    "EXTINCTION": (Extinction, [0]),
}
_EXAMPLES = "RR10, FR5, RI30, FI30, PR, PR5, PR1,2,4,8, CRF, EXT"
_NEAR = {"VR": "RR, the random ratio,", "VI": "RI, the random interval,"}
_NUMBER = r"-?(?:\d+\.?\d*|\.\d+)(?:E[-+]?\d+)?"
_TEXT = re.compile(rf"([A-Z]+)\s*((?:{_NUMBER})(?:\s*,\s*{_NUMBER})*)?")


def read(text: object, more_forms: str = "") -> Schedule:
    """Return one lever's schedule. An error lists the `more_forms` that the caller takes too."""
    if isinstance(text, Schedule):
        return text
    match = _TEXT.fullmatch(text.strip().upper()) if isinstance(text, str) else None
    code = match[1] if match else ""
    numbers = [float(each) for each in match[2].split(",")] if match and match[2] else []
    if code not in CODES or len(numbers) not in CODES[code][1]:
        hint = f" {_NEAR[code]} is the usual model of {code}." if code in _NEAR else ""
        raise checks.InputError(
            f"Unknown schedule {text!r}.{hint} Allowed: {_EXAMPLES}, {more_forms}or a Schedule."
        )
    return CODES[code][0](*(int(each) if each.is_integer() else each for each in numbers))


def kind_of(schedule: Schedule) -> int:
    """Return how the kernels run `schedule`. They never skip a method that a subclass overrides."""
    methods = type(schedule).chance, type(schedule).memory, getattr(type(schedule), "value_after", None)
    if isinstance(schedule, BuiltIn) and methods == (BuiltIn.chance, BuiltIn.memory, BuiltIn.value_after):
        has_changing_interval = schedule.kind == RANDOM_INTERVAL and len(schedule.values) > 1
        return IN_PYTHON if has_changing_interval else schedule.kind
    return IN_PYTHON


def answer(schedule: Schedule, method: str, lever: Lever) -> float:
    """Call `chance` or `memory` on a schedule that is written in Python, and check what it returns."""
    value = getattr(schedule, method)(lever)
    value = float(value) if isinstance(value, bool | np.bool_) else value
    return checks.probability(f"What {type(schedule).__name__}.{method} returns", value)
