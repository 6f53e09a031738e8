"""One checked combination of env, agent and protocol: all that a life needs but its seeds."""

import contextlib
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from agents import registry
from agents.base import Agent, Env
from agents.isolation import own_global_randomness
from motivcore import checks, streams
from motivcore.env import KernelEnv
from motivcore.forms import AgentForm, form_is_faithful, same_tables
from motivlab.experiments import protocols
from motivlab.experiments.draws import drawn_values, subject_seeds
from motivlab.experiments.engine import envs

MAX_CURVE_POINTS = 100_000
_FAST_RESPONSE = 0.2  # seconds; for guessing how many steps a session of the chamber holds
_GUESSED_EPISODE = 1_000


class Subject(NamedTuple):
    number: int
    env_seed: int
    agent_seed: int
    env_draws: dict[str, Any]
    agent_draws: dict[str, Any]


PROTOTYPE = Subject(0, 0, 0, {}, {})  # stands for every subject where nothing is drawn


def agent_form(agent: Any) -> AgentForm | None:
    """Return the agent's compiled form, unless that would skip an overridden method."""
    methods = ("act", "observe", "begin", "summary", "close")
    return agent.compiled() if form_is_faithful(agent, *methods) else None


class Condition:
    """Building one tries the env, the agent and each change, so that bad input fails before any work."""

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
        with own_global_randomness(None), self.living(first) as (world, learner):
            self._inspect(world, learner)

    def subjects(self, numbers: range) -> list[Subject]:
        seeds = [subject_seeds(self.seed, purpose, numbers).tolist() for purpose in ("env", "agent")]
        draws = []
        for prefix, given in (("env", self.env_kwargs), ("agent", self.agent_kwargs)):
            drawn = drawn_values(prefix, given, self.seed, numbers)
            draws.append([{name: values[i] for name, values in drawn.items()} for i in range(len(numbers))])
        return list(map(Subject._make, zip(numbers, *seeds, *draws)))

    def check_draws(self, count: int) -> None:
        """Try the lowest and highest value that any subject draws, so that none fails in mid-run."""
        if self.is_drawn:
            extremes = set()
            for prefix, given in (("env", self.env_kwargs), ("agent", self.agent_kwargs)):
                for values in drawn_values(prefix, given, self.seed, range(count)).values():
                    if isinstance(values[0], float | int):
                        extremes |= {int(np.argmin(values)), int(np.argmax(values))}
                    else:
                        extremes |= {values.index(each) for each in {id(v): v for v in values}.values()}
            for number in sorted(extremes):
                with own_global_randomness(None), self.living(self.subjects(range(number, number + 1))[0]):
                    pass

    def make_env(self, subject: Subject) -> Env:
        return envs.make(self.env, self.env_kwargs | subject.env_draws)

    def make_agent(self, env: Env, subject: Subject) -> Agent:
        params = self.agent_kwargs | subject.agent_draws
        return registry.make_seeded(self.agent, env, subject.agent_seed, params)

    @contextlib.contextmanager
    def living(self, subject: Subject) -> Iterator[tuple[Env, Agent]]:
        """Make a subject's env and agent, and close them afterwards."""
        with (
            contextlib.closing(self.make_env(subject)) as env,
            contextlib.closing(self.make_agent(env, subject)) as agent,
        ):
            yield env, agent

    def life(self, env: Env) -> "Life":
        """Lay out a life in this env. Lives differ in length where env options are drawn."""
        inner = env.unwrapped if isinstance(env.unwrapped, KernelEnv) else None
        episode_steps = inner.life_steps if inner else None
        if limit := env.spec and env.spec.max_episode_steps:
            episode_steps = min(limit, episode_steps or limit)
        steps = self.steps or episode_steps
        ticks_in_steps = inner is None or inner.life_steps is not None
        if ticks_in_steps:
            duration = steps or math.inf
        else:
            duration = inner.life_duration if inner and not self.steps else math.inf
        protocol = protocols.checked_protocol(self._given_protocol, duration)
        if self.given_windows is None:
            phases = inner.phase_windows() if inner and duration <= (episode_steps or math.inf) else {}
            windows = protocols.default_windows(phases, protocol, duration)
        else:
            windows = protocols.checked_windows(self.given_windows, duration)
        span = steps or duration
        if self.curve and span == math.inf:
            raise checks.InputError(
                "A learning curve needs steps=, since this env's episodes have no set length"
            )
        edges = np.linspace(0, span if self.curve else 0, self.curve + 1)
        return Life(steps, protocol, windows, np.unique(edges.round()) if steps else edges, duration)

    def _inspect(self, env: Env, agent: Agent) -> None:
        life = self.life(env)
        self.protocol, self.windows = life.protocol, life.windows
        self.wrappers = envs.altering_wrappers(env)
        self.counts_steps = life.steps is not None
        self.life_is_finite = self.counts_steps or life.duration < math.inf
        by_clock = life.duration / _FAST_RESPONSE if life.duration < math.inf else _GUESSED_EPISODE
        self.expected_steps = life.steps or int(by_clock) + 1
        self.is_discrete = isinstance(env.observation_space, gym.spaces.Discrete)
        self.internals = {
            name: np.shape(getattr(agent, checks.one_of("internal value", name, agent.internals())))
            for name in self._recorded_names
        }
        form = agent_form(agent) if envs.compiled_form(env) else None
        self.is_compiled = form is not None and all(
            name in (form.memory.dtype.names or ()) and form.memory[name].dtype == float
            for name in self.internals
        )
        self.memory_bytes = form.memory.itemsize if form else 0
        # One prototype can stand for all subjects only if the seed sets nothing but its stream.
        self.is_uniform = form is not None and not self.is_drawn and self._seed_sets_stream_only(env, form)
        for change in life.protocol:
            change.apply(env, agent)
            self.is_compiled &= bool(envs.compiled_form(env) and agent_form(agent))

    def _seed_sets_stream_only(self, env: Env, form: AgentForm) -> bool:
        if getattr(self.agent, "__module__", "").startswith("agents."):
            return True  # the zoo's are written so, and a sweep would build a second agent for every cell
        other = agent_form(self.make_agent(env, PROTOTYPE._replace(agent_seed=1)))
        if other is None or other.memory["stream"] != streams.start(1, streams.AGENT_ROLE):
            return False
        other.memory["stream"] = form.memory["stream"]
        return other.memory.tobytes() == form.memory.tobytes() and same_tables(form, other)


class Cell(NamedTuple):
    labels: dict[str, Any]  # the value of each thing varied
    condition: Condition


class Life(NamedTuple):
    steps: int | None  # where known ahead
    protocol: tuple[protocols.Change, ...]
    windows: protocols.Windows
    curve_edges: np.ndarray[Any, Any]  # in steps if those are known, and otherwise on the clock
    duration: float  # on the clock, or infinite where that is not known ahead

    def share(self, step: float, clock: float) -> float:
        """Return how much of the life has passed."""
        return min(1.0, step / self.steps if self.steps else clock / self.duration)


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
