"""The days that each group of rats goes through. Every group starts with the same training."""

from dataclasses import dataclass, replace
from typing import Any

from gym_addiction.self_administration.days import MAX_DAYS, Day
from motivcore import checks

Groups = dict[str, list[Day]]  # each group's days after training


@dataclass(frozen=True, kw_only=True)
class Protocol:
    """The doses, hours and numbers of days of the scorecard's experiments. The defaults are the standard.

    Args:
        dose: In mg/kg, and the prime too. The dose-response curve has a quarter, a half, this and twice this.
        hours: The length of training, short access and the tests, but for those of shock and `PR`.
        long_hours: The length of long access.
        training_days: The days with which every group starts.
        dose_days: The days at each dose of the dose-response curve.
        access_days: The days of short or long access.
        extinction_days: The days before a test of relapse.
        food_days: The days with the alternative reward.
        food: What that reward pays.
        weakest_shock: The first of six shocks, each twice the one before.
    """

    dose: float = 0.75
    hours: float = 1.0
    long_hours: float = 6.0
    training_days: int = 7
    dose_days: int = 3
    access_days: int = 14
    extinction_days: int = 7
    food_days: int = 7
    food: float = 2.0
    weakest_shock: float = 0.5

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if name.endswith("_days"):
                vars(self)[name] = checks.integer(name, value, 1, MAX_DAYS // 4)
            elif name.endswith("hours"):
                checks.number(name, value, 1, 24)
            else:
                checks.number(name, value, high=1e4, above=0)
        checks.number("long_hours", self.long_hours, above=self.hours)

    def day(self, **changes: Any) -> Day:
        return replace(Day(hours=self.hours, dose=self.dose), **changes)

    def training(self) -> list[Day]:
        return [self.day()] * self.training_days

    def trained(self) -> Groups:
        return {"trained": []}

    def doses(self) -> Groups:
        doses = [self.dose * 2.0**power for power in range(-2, 2)]
        return {f"{dose:g}": [self.day(dose=dose)] * self.dose_days for dose in doses}

    def access(self) -> Groups:
        hours = {"short access": self.hours, "long access": self.long_hours}
        return {name: [self.day(hours=each)] * self.access_days for name, each in hours.items()}

    def progressive_ratio(self) -> Groups:
        return {name: [*days, self.day(hours=6, schedule="PR")] for name, days in self.access().items()}

    def shocks(self) -> Groups:
        shocks = [self.weakest_shock * 2**power for power in range(6)]
        return {
            f"{name}, shock {shock:g}": [*days, self.day(hours=1, shock=shock)]
            for name, days in self.access().items()
            for shock in shocks
        }

    def extinction(self) -> list[Day]:
        return [self.day(dose=0, cue=False)] * self.extinction_days

    def prime(self) -> Groups:
        return {"primed": [*self.extinction(), self.day(dose=0, cue=False, prime=self.dose)]}

    def cue(self) -> Groups:
        return {"cued": [*self.extinction(), self.day(dose=0)]}

    def alternative(self) -> Groups:
        return {"with food": [self.day(food=self.food)] * self.food_days}


# The three after the standard were written down before `homeostatic-dual` was designed, to test it on.
PROTOCOLS = {
    "standard": Protocol(),
    "low-dose": Protocol(
        dose=0.5,
        long_hours=5,
        training_days=10,
        access_days=21,
        extinction_days=10,
        food=1.5,
        weakest_shock=0.4,
    ),
    "high-dose": Protocol(
        dose=1.0, long_hours=8, training_days=5, access_days=10, extinction_days=5, food=3, weakest_shock=0.75
    ),
    "long-days": Protocol(
        hours=1.5,
        long_hours=12,
        training_days=12,
        dose_days=5,
        access_days=7,
        extinction_days=14,
        food_days=14,
    ),
}
