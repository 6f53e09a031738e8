"""The likelihood of a subject's choices under an agent, for any values of its free parameters."""

import contextlib
import copy
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from agents import registry
from agents.base import Agent, Env
from agents.isolation import own_global_randomness
from agents.kernel_agent import KernelAgent
from motivcore import checks, records, streams
from motivcore.checks import InputError
from motivcore.kernels import AgentKernels, is_batched
from motivlab.experiments.draws import subject_seeds
from motivlab.fitting.choices import replay
from motivlab.fitting.choices.histories import History
from motivlab.fitting.optimiser import Floats
from motivlab.fitting.parallel import Pulse
from motivlab.fitting.ranges import Range

PATHS = 16  # runs averaged for an agent that draws random numbers as it learns
PROBE_STEPS = 100
_BATCH_BYTES = 2**21


class Scorer(NamedTuple):
    """One subject's likelihood. A candidate is a row of the free parameters' values."""

    log_likelihoods: Callable[[Floats], Floats]  # of several candidates, which is far faster than one by one
    probabilities: Callable[[Floats], Floats]  # of each choice, for one candidate

    @classmethod
    def one_by_one(cls, probabilities: Callable[[Floats], Floats]) -> "Scorer":
        return cls(lambda rows: np.array([np.log(probabilities(row)).sum() for row in rows]), probabilities)


class RewardUnit(NamedTuple):
    """How much of the table's reward the agent is to see as 1."""

    size: float
    powers: Mapping[str, int]  # the `reward_power` of each parameter that has one

    def for_agent(self, name: str, value: Any) -> Any:
        return value / self.size ** self.powers[name] if name in self.powers and value is not None else value

    def shown(self, history: History) -> History:
        if self.size == 1:
            return history
        choices = history.choices.copy()
        choices["reward"] /= self.size
        return replace(history, choices=choices)


class Likelihood:
    """Building one tries the ends of every range, so that bad input fails before any work.

    Every candidate starts from the same seed: the common random numbers of a simulated likelihood.
    """

    def __init__(
        self,
        agent: Any,
        env: Env,
        ranges: Mapping[str, Range],
        fixed: Mapping[str, Any],
        seed: int,
        sample: History,
        unit: RewardUnit | None = None,
    ) -> None:
        self.unit = unit or RewardUnit(1.0, {})
        self.maker, self.env, self.seed = registry.resolve(agent), env, seed
        self.ranges, self.fixed = dict(ranges), dict(fixed)
        if clash := (ranges.keys() & fixed.keys()) or ({"seed"} & {*ranges, *fixed}):
            raise InputError(f"{min(clash)} can't be both free and fixed, and seed can be neither")
        self._seeds = subject_seeds(seed, "likelihood", range(PATHS)).tolist()
        low, self.middle, high = (np.array([each.at(at) for each in ranges.values()]) for at in (0, 0.5, 1))
        with own_global_randomness(self._seeds[0]), contextlib.closing(self.build(self.middle)) as prototype:
            prototype.check_probabilities()
            self.cues: tuple[str, ...] = getattr(prototype, "cues", ())
            is_compiled = is_batched(prototype.action_probabilities)  # type: ignore[attr-defined]
            self.kernels = prototype.kernels() if is_compiled else None
            self.held, at_high = self._held_at(low), self._held_at(high)
            # A default that is worked out from a free parameter changes with it.
            followers = [name for name, each in self.held.items() if _differ(each, at_high[name])]
            self.held |= dict.fromkeys(followers, "what the free parameters make it")
            self._is_in_record = not followers and self._writes_directly(prototype)
        if missing := [name for name in self.cues if name not in sample.info]:
            raise InputError(f"{type(prototype).__name__} needs a column {missing[0]!r}")
        self.paths = 1
        self.is_simulated, learns_at_random = self._randomness(sample.start(PROBE_STEPS).fresh_starts()[0])
        self.paths = PATHS if learns_at_random else 1

    @property
    def n_actions(self) -> int:
        return int(self.env.action_space.n)  # type: ignore[attr-defined]

    def named(self, candidate: Floats) -> dict[str, Any]:
        pairs = zip(self.ranges.items(), candidate, strict=True)
        return {name: (int if each.is_whole else float)(value) for (name, each), value in pairs}

    def build(self, candidate: Floats, path: int = 0) -> Agent:
        values = {**self.fixed, **self.named(candidate)}
        own = {name: self.unit.for_agent(name, each) for name, each in values.items()}
        return registry.with_own_tables(registry.make(self.maker, self.env, **own, seed=self._seeds[path]))

    def scorer(self, history: History, pulse: Pulse = lambda: None) -> Scorer:
        """Where sessions start afresh, each has an agent of its own, with the same parameters."""
        if not history.resets:
            history = self.unit.shown(history)
            return (
                self._compiled(self.kernels, history, pulse) if self.kernels else self._plain(history, pulse)
            )
        parts = [self.scorer(each, pulse) for each in history.fresh_starts()]
        return Scorer(
            lambda rows: np.sum([each.log_likelihoods(rows) for each in parts], axis=0),
            lambda row: np.concatenate([each.probabilities(row) for each in parts]),
        )

    def reseeded(self) -> "Likelihood":
        """Return this likelihood with other random numbers."""
        other = copy.copy(self)
        other._seeds = self._seeds[::-1]
        other.kernels = self.kernels and other._built_kernels(self.middle, 0)
        return other

    def _held_at(self, candidate: Floats) -> dict[str, Any]:
        """Return every parameter that is not free, stated or not, as the agent has it."""
        arguments = list(checks.parameters(self.maker).values())[1:]
        values = {
            each.name: each.default for each in arguments if each.default is not each.empty
        } | self.fixed
        with contextlib.closing(self.build(candidate)) as agent:
            for name, declared in agent.declared_parameters().items():
                if values.get(name) is None and not (
                    name in values and getattr(agent, name) == declared.none
                ):
                    values[name] = getattr(agent, name)
        return {name: each for name, each in values.items() if name not in (*self.ranges, "seed")}

    def _writes_directly(self, agent: Agent) -> bool:
        """Whether writing a candidate into a copy of the agent's record makes that candidate's agent."""
        return (
            isinstance(agent, KernelAgent)
            and registry.is_born_alike(self.maker, agent)
            and all(agent.is_in_record(name) and name in agent.changeable() for name in self.ranges)
        )

    def _built_kernels(self, candidate: Floats, path: int) -> AgentKernels:
        kernels = self.build(candidate, path).kernels()
        assert kernels is not None
        return kernels

    def _compiled(self, kernels: AgentKernels, history: History, pulse: Pulse) -> Scorer:
        together, paths = replay.CompiledReplay(kernels, history, self.cues), self.paths
        most = max(1, min(64, max(8, _BATCH_BYTES // kernels.records.itemsize)) // paths)

        def run(rows: Floats) -> tuple[Floats, Floats]:
            """Return each row's log-likelihood, and the last one's probabilities."""
            if self._is_in_record:
                agents = records.repeat(kernels.records, len(rows) * paths)
                for name, values in zip(self.ranges, rows.T):
                    agents[name] = self.unit.for_agent(name, values).repeat(paths)
                if paths > 1:
                    agents["stream"] = np.tile(streams.start(self._seeds, streams.AGENT_ROLE), len(rows))
                return together(agents, paths, pulse), together.probabilities
            built = [self._built_kernels(row, path) for row in rows for path in range(paths)]
            first = built[0]
            if len(rows) > 1 and any(
                each.shared is not first.shared or each.records.dtype != first.records.dtype for each in built
            ):
                alone = [run(row[None]) for row in rows]
                return np.concatenate([each for each, _ in alone]), alone[-1][1]
            own = replay.CompiledReplay(first, history, self.cues)
            return own(records.join([each.records for each in built]), paths, pulse), own.probabilities

        def log_likelihoods(rows: Floats) -> Floats:
            if len(rows) <= most:
                return run(rows)[0]
            return np.concatenate([run(each)[0] for each in np.array_split(rows, -(-len(rows) // most))])

        return Scorer(log_likelihoods, lambda row: run(row[None])[1].copy())

    def _plain(self, history: History, pulse: Pulse) -> Scorer:
        steps = replay.transitions(history, self.env)

        def along(candidate: Floats, path: int) -> Floats:
            with own_global_randomness(self._seeds[path]), np.errstate(all="ignore"):
                return replay.plain_probabilities(self.build(candidate, path), steps, pulse)

        def probabilities(candidate: Floats) -> Floats:
            mean = np.mean([along(candidate, path) for path in range(self.paths)], axis=0)
            return np.where(mean > replay.FLOOR, mean, replay.FLOOR)

        return Scorer.one_by_one(probabilities)

    def _randomness(self, sample: History) -> tuple[bool, bool]:
        """See whether the likelihood depends on the seed, and whether what is learnt does."""
        if self.kernels is None:
            other = self.reseeded()
            differs = _differ(*(each.scorer(sample).probabilities(self.middle) for each in (self, other)))
            return differs, differs
        first, stream = self.kernels.records, self.kernels.records["stream"]
        replayed, taught = records.repeat(first, 1), records.repeat(first, 1)
        reborn = self._built_kernels(self.middle, 1).records  # from another seed, with the same stream
        reborn["stream"] = stream
        score = replay.CompiledReplay(self.kernels, sample, self.cues)
        is_born_at_random = _differ(score(replayed, 1, lambda: None), score(reborn, 1, lambda: None))
        step = np.zeros(1, records.STEP)
        step["duration"] = 1
        self.kernels.observe(taught, self.kernels.shared, step)
        learns_at_random = is_born_at_random or _differ(taught["stream"], stream)
        return learns_at_random or _differ(replayed["stream"], stream), learns_at_random


def _differ(one: Any, other: Any) -> bool:
    return one is not other and not np.array_equal(one, other, equal_nan=isinstance(one, float))
