"""The free-operant chamber of Niv, Daw, Joel & Dayan (2007) as a Gymnasium env."""

import operator
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from gym_vigor import dynamics, schedules
from gym_vigor.chamber import ACTIONS, LEVER_ACTIONS, START, Chamber, blank_observations, state_of
from gym_vigor.schedules import Lever, ScheduleLike
from gym_vigor.totals import DESCRIPTIONS, EVENT_TABLE, HEADLINE, counts, rates
from gym_vigor.view import view
from motivcore import checks, records
from motivcore.env import KernelEnv
from motivcore.kernels import EnvKernels, batched
from motivcore.operant.schedules import IN_PYTHON, answer, kind_of
from motivcore.options import note_changes, with_options
from motivcore.tasks import Columns, Totals
from motivcore.views import View

Observation = NDArray[np.float32]
Step = tuple[Observation, float, bool, bool, dict[str, Any]]

MAX_SESSION = 1e9
_FIXED_OPTIONS = ("min_latency", "max_latency")  # the action space holds them

_write_choice = records.packer("action", "latency").pack_into
_read_step = records.packer("reward", "duration", "next_state", "next_features", "truncated").unpack_from


@with_options()
class FreeOperantEnv(KernelEnv):
    """An animal chooses what to do next and how soon. One episode is one session, ended by truncation.

    An action is `(action, latency)`: 0 lever press, 1 nose poke, 2 other or 3 the second lever, and
    seconds. docs/chamber.md describes the spaces, rewards and options.
    """

    info_flags, info_numbers = dynamics.FLAGS, dynamics.NUMBERS
    headline, measure_descriptions, event_table = HEADLINE, DESCRIPTIONS, EVENT_TABLE
    chooses_latencies = True
    episode_seconds: float

    def __init__(
        self,
        *,
        schedule: ScheduleLike = Chamber.schedule,
        food_utility: float = Chamber.food_utility,
        other_utility: float = Chamber.other_utility,
        press_cost: float = Chamber.press_cost,
        poke_cost: float = Chamber.poke_cost,
        other_cost: float = Chamber.other_cost,
        repeat_vigor_cost: float = Chamber.repeat_vigor_cost,
        switch_vigor_cost: float = Chamber.switch_vigor_cost,
        changeover_vigor_cost: float = Chamber.changeover_vigor_cost,
        unit_costs: Any = None,
        vigor_costs: Any = None,
        eating_time: float = Chamber.eating_time,
        min_latency: float = Chamber.min_latency,
        max_latency: float = Chamber.max_latency,
        session_seconds: float = 1800.0,
        render_mode: str | None = None,
    ) -> None:
        given = locals()
        chamber = Chamber(**{name: given[name] for name in Chamber.__dataclass_fields__})
        self.episode_seconds = checks.number("session_seconds", session_seconds, high=MAX_SESSION, above=0)
        super().__init__(dynamics.kernels(chamber, self.episode_seconds), render_mode)
        self._has_breakpoint = False
        self._adopt(chamber)
        self._n_actions, self._has_two_levers = chamber.n_actions, len(chamber.levers) == 2
        self._shortest, self._longest = chamber.min_latency, chamber.max_latency
        self._blanks = list(blank_observations(len(chamber.levers)))
        self.observation_space, self.action_space = spaces(chamber)

    @batched
    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        self._restart(seed)
        observation = self._blanks[START].copy()
        if self._is_in_python:
            self._show_memories(observation)
        return observation, {}

    @batched
    def step(self, action: Any) -> Step:
        try:
            choice, latency = action
            choice, latency = operator.index(choice), latency.__float__()
        except (TypeError, ValueError, AttributeError):
            raise checks.InputError(
                f"An action is a whole number and a latency in seconds, such as (0, 1.5); got {action!r}"
            ) from None
        if not (0 <= choice < self._n_actions and self._shortest <= latency <= self._longest):
            raise checks.InputError(complaint(self.chamber, choice, latency))
        return self._take(choice, latency, 0.0)

    def _take(self, choice: int, latency: float, time_price: float) -> Step:
        """Take an action that has been checked."""
        if not self._running:
            self._refuse_step()
        if self._is_in_python:
            self._tell_probability(choice, latency)
        _write_choice(self._buffer, 0, choice, latency)
        self._advance()
        reward, duration, state, first, second, truncated = _read_step(self._buffer)
        self._running = not truncated
        observation = self._blanks[state].copy()
        if self._is_in_python:
            self._show_memories(observation)
        elif self._has_two_levers:
            observation[-2], observation[-1] = first, second
        elif first:
            observation[-1] = first
        info = self._info_of[self._marks.tobytes()].copy()
        info["action"], info["latency"], info["duration"] = choice, latency, duration
        info["net_reward"] = reward
        if info["pellet"]:
            (info["completed_ratio"],) = self._numbers()
        return observation, reward - time_price * duration, False, truncated, info

    def kernels(self) -> EnvKernels | None:
        return None if self._is_in_python else self._kernels

    @batched
    def configure(self, **changes: Any) -> None:
        """Change the schedule, utilities, costs or eating time from the next step on.

        A lever whose schedule changes starts afresh. The other lever and a waiting pellet are left alone.
        """
        for name in changes:
            allowed = (each for each in Chamber.__dataclass_fields__ if each not in _FIXED_OPTIONS)
            checks.one_of("option to change in mid-run", name, allowed)
        if len(schedules.parse(changes.get("schedule", self.chamber.levers))) != len(self.chamber.levers):
            raise checks.InputError(
                f"The number of levers can't change in mid-run: from {self.chamber.label} to "
                f"{changes['schedule']!r}. For a lever that pays nothing, write EXT, as in RI30/EXT"
            )
        chamber, editions = self.chamber.changed(**changes), self._kernels.shared["editions"][0].copy()
        for i, (old, new) in enumerate(zip(self.chamber.levers, chamber.levers)):
            editions[i] += old != new or vars(old) != vars(new)
        self._share(dynamics.shared(chamber, self.episode_seconds, editions))
        self._adopt(chamber)
        note_changes(self, changes)

    def measures(self, totals: Totals) -> Columns:
        breakpoints = (
            {"breakpoint": np.fmax(totals["completed_ratio_max"], 0)} if self._has_breakpoint else {}
        )
        return rates(totals, len(self.chamber.levers)) | breakpoints | counts(totals)

    def watch_view(self) -> View:
        return view(len(self.chamber.levers))

    def render(self) -> Any:
        from gym_vigor import drawing

        if self.render_mode is None:
            return None
        draw = drawing.as_text if self.render_mode == "ansi" else drawing.as_image
        record = self._kernels.records[0]
        return draw(self.chamber, self.levers, int(record.previous), bool(record.pellet), self.clock)

    @property
    def clock(self) -> float:
        """Seconds since the session began."""
        return float(self._kernels.records["clock"].item())

    @property
    def state(self) -> int:
        """The discrete part of the state: twice the previous action, plus 1 if a pellet waits."""
        return int(state_of(self._kernels.records["previous"], self._kernels.records["pellet"]).item())

    @property
    def levers(self) -> list[Lever]:
        """What has happened on each lever under its present schedule."""
        record, editions = self._kernels.records[0], self._kernels.shared["editions"][0]
        return [
            Lever(*(record[name][i].item() for name in Lever._fields))
            if record.editions[i] == editions[i]
            else Lever()
            for i in range(len(self.chamber.levers))
        ]

    @property
    def action_labels(self) -> list[str]:
        return list(ACTIONS[: self._n_actions])

    def _adopt(self, chamber: Chamber) -> None:
        self.chamber = chamber
        self._is_in_python = IN_PYTHON in map(kind_of, chamber.levers)
        self._has_breakpoint |= any(isinstance(each, schedules.ProgressiveRatio) for each in chamber.levers)

    def _tell_probability(self, choice: int, latency: float) -> None:
        if choice in LEVER_ACTIONS and not self._kernels.records["pellet"].item():
            i = LEVER_ACTIONS.index(choice)
            schedule, (presses, pellets, since_press, since_pellet) = self.chamber.levers[i], self.levers[i]
            lever = Lever(presses + 1, pellets, since_press + latency, since_pellet + latency)
            self._kernels.records["told_probability"] = answer(schedule, "chance", lever)

    def _show_memories(self, observation: Observation) -> None:
        for i, (schedule, lever) in enumerate(zip(self.chamber.levers, self.levers)):
            observation[self._n_actions + 1 + i] = answer(schedule, "memory", lever)


def spaces(chamber: Chamber) -> tuple[gym.spaces.Box, gym.Space[Any]]:
    """Return the chamber's own spaces of observations and actions."""
    latency = gym.spaces.Box(chamber.min_latency, chamber.max_latency, (), np.float64)
    return (
        gym.spaces.Box(0, 1, blank_observations(len(chamber.levers)).shape[1:], np.float32),
        gym.spaces.Tuple([gym.spaces.Discrete(chamber.n_actions), latency]),
    )


def complaint(chamber: Chamber, choice: int, latency: float) -> str:
    """Say what is wrong with an action that is out of range."""
    if 0 <= choice < chamber.n_actions:
        return f"latency must be from {chamber.min_latency:g} to {chamber.max_latency:g} s; got {latency!r}"
    allowed = ", ".join(f"{i} ({name})" for i, name in enumerate(ACTIONS[: chamber.n_actions]))
    hint = f". {chamber.label} has no second lever" if choice in LEVER_ACTIONS else ""
    return f"action must be one of {allowed}; got {choice}{hint}"


def takes_latencies(env: gym.Env[Any, Any]) -> bool:
    """Whether this is the chamber with its own `(action, latency)` pairs."""
    return isinstance(env.unwrapped, FreeOperantEnv) and env.action_space == spaces(env.unwrapped.chamber)[1]


def chamber_of(env: gym.Env[Any, Any], who: str) -> Chamber:
    """Return the chamber of an env that takes `(action, latency)`, or explain why `who` can't use it."""
    inner: Any = env.unwrapped
    if not takes_latencies(env):
        raise checks.InputError(f"{who} needs FreeOperant-v0, with its (action, latency) pairs; got {env}")
    chamber: Chamber = inner.chamber
    return chamber
