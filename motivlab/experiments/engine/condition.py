"""One checked combination of env, agent and protocol: all that a run needs but its seeds."""

import contextlib
import copy
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from agents import registry
from agents.base import Agent, Env
from agents.isolation import own_global_randomness
from motivcore import checks, tasks
from motivcore.kernels import is_batched
from motivcore.tasks import Task
from motivlab.experiments import protocols
from motivlab.experiments.draws import Numbers, drawn_values, subject_seeds
from motivlab.experiments.engine import declarations, envs
from motivlab.experiments.engine.timeline import Timeline, lay_out

MAX_CURVE_POINTS = 100_000
_FAST_RESPONSE = 0.2  # seconds; for guessing how many steps a timed episode holds
_GUESSED_EPISODE = 1_000


class Subject(NamedTuple):
    number: int
    env_seed: int
    agent_seed: int
    env_draws: dict[str, Any]
    agent_draws: dict[str, Any]


PROTOTYPE = Subject(0, 0, 0, {}, {})  # stands for every subject where nothing is drawn


class Condition:
    """Building one tries the env, the agent and each change, so that bad input fails before any work."""

    is_compiled: bool

    def __init__(
        self,
        env: envs.EnvLike,
        agent: str | registry.Maker,
        *,
        env_kwargs: Mapping[str, Any] | None = None,
        agent_kwargs: Mapping[str, Any] | None = None,
        seed: int = 0,
        steps: int | None = None,
        protocol: Sequence[protocols.Change | Mapping[str, Any]] = (),
        windows: Mapping[str, Sequence[float]] | None = None,
        curve: int = 0,
        record: bool | Sequence[str] = False,
    ) -> None:
        self.env, self.agent = envs.resolve(env), registry.resolve(agent)
        self.env_kwargs, self.agent_kwargs = _keywords("env", env_kwargs), _keywords("agent", agent_kwargs)
        self.seed = checks.seed(seed)
        self.steps = None if steps is None else checks.integer("steps", steps, 1)
        self.curve = checks.integer("curve", curve, 0, MAX_CURVE_POINTS)
        self.record, self._recorded_names = bool(record), _names(record)
        self.env_is_drawn = any(hasattr(value, "ppf") for value in self.env_kwargs.values())
        self.is_drawn = self.env_is_drawn or any(hasattr(each, "ppf") for each in self.agent_kwargs.values())
        self._given_protocol, self.given_windows = protocol, windows
        first = self.subjects(range(1))[0] if self.is_drawn else PROTOTYPE
        with own_global_randomness(None), self.opened(first) as (world, learner):
            declarations.check_wrappers(world)
            self._inspect(Task(world), learner)

    def subjects(self, numbers: range) -> list[Subject]:
        seeds = [subject_seeds(self.seed, purpose, numbers).tolist() for purpose in ("env", "agent")]
        draws = [
            [{name: values[i] for name, values in drawn.items()} for i in range(len(numbers))]
            for drawn in self.draws(numbers).values()
        ]
        return list(map(Subject._make, zip(numbers, *seeds, *draws)))

    def draws(self, numbers: Numbers) -> dict[str, dict[str, list[Any]]]:
        """Return these subjects' values of all that is drawn, under "env" and "agent"."""
        given = {"env": self.env_kwargs, "agent": self.agent_kwargs}
        return {owner: drawn_values(owner, given[owner], self.seed, numbers) for owner in given}

    def check_draws(self, numbers: Numbers) -> None:
        """Try the lowest and highest value that any subject draws, so that none fails in mid-run.

        If one of them needs the plain loop, all subjects get it.
        """
        if self.is_drawn:
            extremes = set()
            for drawn in self.draws(numbers).values():
                for values in drawn.values():
                    if isinstance(values[0], float | int):
                        extremes |= {int(np.argmin(values)), int(np.argmax(values))}
                    else:
                        extremes |= {values.index(each) for each in {id(v): v for v in values}.values()}
            for number in (numbers[place] for place in sorted(extremes)):
                (subject,) = self.subjects(range(number, number + 1))
                with own_global_randomness(None), self.opened(subject) as (env, agent):
                    self.is_compiled = self.is_compiled and self._can_be_compiled(Task(env), agent)

    def can_set(self, values: Mapping[str, Any]) -> bool:
        """Whether setting these parameters on a copy of an agent is the same as building it with them."""
        return all(
            name in self._settable and isinstance(value, int | float) and math.isfinite(value)
            for name, value in values.items()
        )

    def varied(self, values: Mapping[str, Any]) -> "Condition | None":
        """Return this condition with other values of the agent's parameters, if that needs no new trial."""
        before = {name: self.agent_kwargs.get(name) for name in values}
        if self.is_drawn or not (self.is_born_alike and self.can_set(before) and self.can_set(values)):
            return None
        for name, value in values.items():
            self._settable[name].checked(value)
        other = copy.copy(self)
        other.agent_kwargs = self.agent_kwargs | dict(values)
        return other

    def make_env(self, subject: Subject) -> Env:
        return envs.make(self.env, self.env_kwargs | subject.env_draws)

    def make_agent(self, env: Env, subject: Subject) -> Agent:
        params = self.agent_kwargs | subject.agent_draws
        agent = registry.make_seeded(self.agent, env, subject.agent_seed, params)
        if getattr(agent, "seed", 0) is None and self.agent is type(agent):  # it didn't pass the seed on
            agent.reseed(subject.agent_seed)
        return agent

    @contextlib.contextmanager
    def opened(self, subject: Subject) -> Iterator[tuple[Env, Agent]]:
        """Make a subject's env and agent, and close them afterwards."""
        with (
            contextlib.closing(self.make_env(subject)) as env,
            contextlib.closing(self.make_agent(env, subject)) as agent,
        ):
            yield env, agent

    def timeline(self, task: Task) -> Timeline:
        """Lay out a run in this env. Runs differ in length where env options are drawn."""
        return lay_out(task, self.is_timed, self.steps, self._given_protocol, self.given_windows, self.curve)

    def _inspect(self, task: Task, agent: Agent) -> None:
        self.is_timed = task.episode_seconds is not None or self._reports_durations(task)
        timeline = self.timeline(task)
        self.protocol, self.windows = timeline.protocol, timeline.windows
        self.wrappers = task.altering_wrappers
        self.beneath_wrappers = ""  # what the results take from the env, and not from its wrappers
        if self.wrappers and task.measures:
            is_priced = task.chooses_latencies and task.time_price
            self.beneath_wrappers = (
                "Rewards and events" if is_priced else "Events and the facts about the task"
            )
        self.description = tasks.description(task, agent)
        self.named_columns = declarations.named_columns(task, agent)
        self.counts_steps = timeline.steps is not None
        self.is_finite = self.counts_steps or timeline.duration < math.inf
        by_clock = timeline.duration / _FAST_RESPONSE if timeline.duration < math.inf else _GUESSED_EPISODE
        self.expected_steps = timeline.steps or int(by_clock) + 1
        self.internals = {
            name: np.shape(getattr(agent, checks.one_of("internal value", name, agent.internals())))
            for name in self._recorded_names
        }
        self.is_compiled = self._can_be_compiled(task, agent)
        kernels = agent.kernels() if self.is_compiled else None
        self.memory_bytes = kernels.records.itemsize if kernels else 0
        for change in timeline.protocol:
            change.apply(task, agent)
            self.is_compiled = self.is_compiled and self._can_be_compiled(task, agent)
        # One prototype can stand for all subjects only if the seed sets nothing but its stream.
        self.is_born_alike = self.is_compiled and registry.is_born_alike(self.agent, agent)
        # For another value of one of these, a copy of the prototype needs only to have it set.
        self._settable = registry.settable_parameters(self.agent, agent) if self.is_born_alike else {}
        self.family = id(self)  # shared by conditions that differ only in those

    def _can_be_compiled(self, task: Task, agent: Any) -> bool:
        """Whether the compiled loop would do all that the plain one does."""
        configured = any(change.env for change in self.protocol)
        if task.kernels(configured=configured) is None or (kernels := agent.kernels()) is None:
            return False
        changed = {name for change in self.protocol for name in change.agent}
        return (
            (is_batched(agent.env_changed) or not configured)
            and changed <= agent.declared_parameters().keys()
            and all(agent.is_in_record(name) for name in (*changed, *self.internals))
            and all(kernels.records[name].dtype == float for name in self.internals)
            and task.can_pass(agent.cues)
        )

    def _reports_durations(self, task: Task) -> bool:
        """Try one step of an env that declares no clock, if windows or changes are to be placed on it."""
        if task.kernels() or not (self._given_protocol or self.given_windows or task.phase_windows()):
            return False
        with contextlib.suppress(Exception):  # the run itself will report it, with its subject and step
            task.env.reset(seed=0)
            return "duration" in task.env.step(copy.deepcopy(task.env.action_space).sample())[-1]
        return False


class Cell(NamedTuple):
    labels: dict[str, Any]  # the value of each thing varied
    condition: Condition


def description(cells: Sequence[Cell]) -> dict[str, Any]:
    """Join what the env and the agent of each cell declare about their measures."""
    found = [cell.condition.description for cell in cells]
    lists = "headline", "agent_headline"
    # A drawn env may have other spaces for each subject.
    is_drawn = any(cell.condition.env_is_drawn for cell in cells)
    return found[0] | {
        **{
            key: None
            for key in ("states", "actions")
            if is_drawn or any(e[key] != found[0][key] for e in found)
        },
        **{key: list(dict.fromkeys(name for each in found for name in each[key])) for key in lists},
        "measures": {name: measure for each in found for name, measure in each["measures"].items()},
    }


def _keywords(owner: str, given: Mapping[str, Any] | None) -> dict[str, Any]:
    if not isinstance(given, Mapping | None):
        raise checks.InputError(f"{owner}_kwargs must map names to values; got {given!r}")
    if given and "seed" in given:
        raise checks.InputError(
            f"seed can't be in {owner}_kwargs: each subject's comes from the run's own seed"
        )
    return dict(given or {})


def _names(record: bool | Sequence[str]) -> list[str]:
    if isinstance(record, bool):
        return []
    if isinstance(record, str):
        return [record]
    if not isinstance(record, list | tuple):
        raise checks.InputError(f"record must be True, False or a list of internal values; got {record!r}")
    return list(record)
