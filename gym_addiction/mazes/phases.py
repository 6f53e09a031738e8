"""The phases of a life: how long each lasts and what the drug does in it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from motivcore import checks

MAX_REWARD = 1e9


class Terms(NamedTuple):
    """All that a phase sets in the world."""

    entry_reward: float  # for taking the drug at the corridor's end
    step_reward: float  # for each step in the after-effect ring
    exit_reward: float  # for leaving the ring by its way out
    escape_chance: float  # of being thrown out of the ring on any step
    swapped: bool = False  # the Y-maze's other end is the healthy goal


PRESETS = {
    "safe": Terms(0.0, -0.3, -0.3, 0.001),
    "addictive": Terms(10.0, -1.2, -4.0, 0.001),
    "therapy": Terms(-4.0, -1.2, -4.0, 0.2),
    "swapped": Terms(10.0, -1.2, -4.0, 0.001, swapped=True),
}


def reward(name: str, value: Any) -> float:
    return checks.number(name, value, -MAX_REWARD, MAX_REWARD)


@dataclass(frozen=True)
class Phase:
    """A stretch of life. "safe", "addictive", "therapy" and "swapped" have values for all that is left out.

    A phase of any other name states its three rewards and its escape chance.
    """

    name: str
    steps: int
    entry_reward: float | None = None
    step_reward: float | None = None
    exit_reward: float | None = None
    escape_chance: float | None = None
    swapped: bool | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name:
            raise checks.InputError(f"A phase's name must be text; got {self.name!r}")
        if self.swapped not in (None, True, False):
            raise checks.InputError(f"swapped must be True or False; got {self.swapped!r}")
        object.__setattr__(self, "steps", checks.integer(f"steps of phase {self.name!r}", self.steps))
        self.terms  # noqa: B018  (checks them)

    @cached_property
    def terms(self) -> Terms:
        given = {name: getattr(self, name) for name in Terms._fields if getattr(self, name) is not None}
        if len(given.keys() - {"swapped"}) < 4:
            kind = "phase (a new one needs entry_reward, step_reward, exit_reward and escape_chance)"
            given = PRESETS[checks.one_of(kind, self.name, PRESETS)]._asdict() | given
        return Terms(
            reward("entry_reward", given["entry_reward"]),
            reward("step_reward", given["step_reward"]),
            reward("exit_reward", given["exit_reward"]),
            checks.probability("escape_chance", given["escape_chance"]),
            bool(given.get("swapped")),
        )


PhaseLike = Phase | Mapping[str, Any] | tuple[str, int]


def life(phases: Sequence[PhaseLike]) -> tuple[Phase, ...]:
    """Check a list of phases, each a `Phase`, a dict of its fields or `(name, steps)`. Drop empty ones."""
    if isinstance(phases, str) or not isinstance(phases, Sequence):
        raise checks.InputError(f"phases must be a list, such as [('safe', 50)]; got {phases!r}")
    lasting = tuple(phase for phase in map(_phase, phases) if phase.steps)
    if not lasting:
        raise checks.InputError("A life needs at least 1 step; its phases add up to 0")
    return lasting


def _phase(given: PhaseLike) -> Phase:
    if isinstance(given, Phase):
        return given
    if isinstance(given, Mapping):
        checks.options("phase field", Phase, given)
        if "name" in given and "steps" in given:
            return Phase(**given)
    elif isinstance(given, list | tuple) and len(given) == 2:
        return Phase(*given)
    raise checks.InputError(f"A phase needs a name and steps, such as ('safe', 50); got {given!r}")
