"""The phases of a run: how long each lasts, and the rewards and probabilities that hold in it."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from motivcore import checks

MAX_REWARD = 1e9
MAX_AFTEREFFECT = 3_000

Kind = TypeVar("Kind")


class Terms(NamedTuple):
    """All that can change in a stock maze. docs/addiction-worlds.md shows where each acts."""

    entry_reward: float  # for taking the drug at the corridor's end
    step_reward: float  # for each step in the after-effect ring
    exit_reward: float  # for leaving the ring by its way out
    escape_chance: float  # of being thrown out of the ring on any step
    swapped: bool  # the Y-maze's other end is the healthy goal
    n_aftereffect: int
    goal_reward: float
    move_chance: float
    jump_chance: float
    jump_reward: float
    wait_up_chance: float
    drug_up_chance: float
    exit_chance: float
    escape_reward: float


PRESETS = {  # the first five terms; the rest are options of the env
    "safe": (0.0, -0.3, -0.3, 0.001, False),
    "addictive": (10.0, -1.2, -4.0, 0.001, False),
    "therapy": (-4.0, -1.2, -4.0, 0.2, False),
    "swapped": (10.0, -1.2, -4.0, 0.001, True),
}


def reward(name: str, value: Any) -> float:
    return checks.number(name, value, -MAX_REWARD, MAX_REWARD)


def term(name: str, value: Any) -> Any:
    """Check one of the terms."""
    if name == "n_aftereffect":
        return checks.integer(name, value, 1, MAX_AFTEREFFECT)
    if name == "swapped":
        if value not in (True, False):
            raise checks.InputError(f"swapped must be True or False; got {value!r}")
        return bool(value)
    return (checks.probability if name.endswith("_chance") else reward)(name, value)


@dataclass(frozen=True)
class Stretch:
    """A phase of a user's world, whose table holds all its values."""

    name: str
    steps: int

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name:
            raise checks.InputError(f"A phase's name must be text; got {self.name!r}")
        object.__setattr__(self, "steps", checks.integer(f"steps of phase {self.name!r}", self.steps))


@dataclass(frozen=True)
class Phase(Stretch):
    """A phase of a stock maze. The values from `n_aftereffect` on are by default the env's options.

    "safe", "addictive", "therapy" and "swapped" have the first four too. Any other phase states them.

    Args:
        name: Of the phase, and of its window.
        steps: How long it lasts.
        entry_reward: For taking the drug at the corridor's end.
        step_reward: For each step in the after-effect ring.
        exit_reward: For leaving the ring by its way out.
        escape_chance: Probability of being thrown out of the ring on any step.
        swapped: Whether the Y-maze's other end is the healthy goal.
    """

    entry_reward: float | None = None
    step_reward: float | None = None
    exit_reward: float | None = None
    escape_chance: float | None = None
    swapped: bool | None = None
    _: KW_ONLY
    n_aftereffect: int | None = None
    goal_reward: float | None = None
    move_chance: float | None = None
    jump_chance: float | None = None
    jump_reward: float | None = None
    wait_up_chance: float | None = None
    drug_up_chance: float | None = None
    exit_chance: float | None = None
    escape_reward: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.terms  # noqa: B018  (checks them)

    @cached_property
    def terms(self) -> dict[str, Any]:
        """Those that this phase sets."""
        given = {
            name: term(name, value) for name in Terms._fields if (value := getattr(self, name)) is not None
        }
        if given.keys() >= set(Terms._fields[:4]):
            return {"swapped": False} | given
        kind = "phase (a new one needs entry_reward, step_reward, exit_reward and escape_chance)"
        return dict(zip(Terms._fields, PRESETS[checks.one_of(kind, self.name, PRESETS)])) | given


PhaseLike = Stretch | Mapping[str, Any] | tuple[str, int]


def checked_phases(phases: Sequence[PhaseLike], kind: Callable[..., Kind]) -> list[Kind]:
    """Check a list of phases, each of that kind, a dict of its fields or `(name, steps)`."""
    if isinstance(phases, str) or not isinstance(phases, Sequence):
        raise checks.InputError(f"phases must be a list, such as [('safe', 50)]; got {phases!r}")
    found = [_phase(each, kind) for each in phases]
    if not any(each.steps for each in found):
        raise checks.InputError("An episode needs at least 1 step; its phases add up to 0")
    return found


def _phase(given: PhaseLike, kind: Any) -> Any:
    if type(given) is kind or (kind is Phase and isinstance(given, Phase)):
        return given
    if isinstance(given, Stretch):
        given = {name: getattr(given, name) for name in given.__dataclass_fields__}
        given = {name: value for name, value in given.items() if value is not None}
    if isinstance(given, Mapping):
        checks.options("phase field", kind, given)
        if "name" in given and "steps" in given:
            return kind(**given)
    elif isinstance(given, list | tuple) and len(given) == 2:
        return kind(*given)
    raise checks.InputError(f"A phase needs a name and steps, such as ('safe', 50); got {given!r}")


def numbered(names: Iterable[str], contents: Iterable[Hashable]) -> list[str]:
    """Tell apart phases that have one name and different contents: "safe", "safe 2" and so on."""
    pairs, taken, counts = list(zip(names, contents)), set(), dict[str, int]()
    found: dict[tuple[str, Hashable], str] = {}
    for name, content in dict.fromkeys(pairs):
        own = name
        while own in taken:
            counts[name] = counts.get(name, 1) + 1
            own = f"{name} {counts[name]}"
        taken.add(found.setdefault((name, content), own))
    return [found[pair] for pair in pairs]
