"""The days of an experiment: how long each lasts, and what the levers do in it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from motivcore import checks

if TYPE_CHECKING:
    from motivcore.operant.schedules import Schedule

HOUR, DAY = 3600.0, 86400.0  # in seconds
MAX_DAYS = 10_000
LARGEST = 1e6  # of any dose, reward or cost


@dataclass(frozen=True)
class Day:
    """One daily session. Extinction is `Day(dose=0, cue=False)`, and a cue test is `Day(dose=0)`.

    Args:
        hours: The length of the session.
        dose: The drug in one infusion, in mg/kg.
        schedule: When the drug lever pays: "FR1", "RI30", "PR" and so on, or a `Schedule` of your own.
        cue: Whether the cue and its timeout follow when the schedule pays.
        shock: What a shock takes off the reward when the schedule pays.
        shock_chance: The probability of that shock.
        prime: Drug given at the start of the session, in mg/kg.
        food: What a press on the food lever pays. At 0 that lever does nothing.
        name: The day's window in the results. By default "day 1", "day 2" and so on.
    """

    hours: float = 1.0
    dose: float = 0.75
    schedule: "str | Schedule" = "FR1"
    cue: bool = True
    shock: float = 0.0
    shock_chance: float = 1.0
    prime: float = 0.0
    food: float = 0.0
    name: str | None = None

    def __new__(cls, *values: Any, **fields: Any) -> Self:
        checks.options("field of a day", cls, fields)  # Python's own error wouldn't say what is allowed
        return super().__new__(cls)

    def __post_init__(self) -> None:
        from motivcore.operant import schedules  # it loads Numba, which importing gym_addiction must not

        own = vars(self)
        own["hours"] = checks.number("hours", self.hours, high=24, above=0)
        for name in ("dose", "shock", "prime", "food"):
            own[name] = checks.number(name, own[name], 0, LARGEST)
        own["shock_chance"] = checks.probability("shock_chance", self.shock_chance)
        own["schedule"] = schedules.read(self.schedule)
        if not isinstance(self.cue, bool | np.bool_):
            raise checks.InputError(f"cue must be True or False; got {self.cue!r}")
        if not (self.name is None or (isinstance(self.name, str) and self.name)):
            raise checks.InputError(f"A day's name must be text; got {self.name!r}")


DayLike = Day | Mapping[str, Any]


def checked_days(days: Sequence[DayLike]) -> tuple[Day, ...]:
    """Check a list of days. A dict has a `Day`'s fields, and may say how many times to `repeat` it."""
    if isinstance(days, str) or not isinstance(days, Sequence) or not days:
        raise checks.InputError(f"days must be a list of one day or more, such as [Day()] * 7; got {days!r}")
    found: list[Day] = []
    for given in days:
        try:
            found += _repeated(given)
        except checks.InputError as error:
            raise type(error)(f"Day {len(found) + 1}: {error}") from None
        if len(found) > MAX_DAYS:
            raise checks.InputError(
                f"An experiment has at most {MAX_DAYS:,} days; got {len(found):,} or more"
            )
    return tuple(found)


def _repeated(given: DayLike) -> list[Day]:
    if isinstance(given, Day):
        return [given]
    if not isinstance(given, Mapping):
        raise checks.InputError(f"a day is a Day or a dict, such as {{'hours': 6}}; got {given!r}")
    for name in given:
        checks.option("field of a day", name, [*Day.__dataclass_fields__, "repeat"])
    fields = dict(given)
    count = checks.integer("repeat", fields.pop("repeat", 1), 1, MAX_DAYS)
    return [Day(**fields)] * count


def window_names(days: Sequence[Day]) -> list[str]:
    """Name each day's window. Days that share a name are numbered: "long 1", "long 2" and so on."""
    counts, seen, names = Counter(day.name for day in days), Counter[str](), []
    for number, day in enumerate(days, 1):
        if day.name is None:
            names.append(f"day {number}")
        else:
            seen[day.name] += 1
            names.append(day.name if counts[day.name] == 1 else f"{day.name} {seen[day.name]}")
    name, uses = Counter(names).most_common(1)[0]
    if uses > 1:
        raise checks.InputError(f"Two days would both be called {name!r}; give one of them another name")
    return names
