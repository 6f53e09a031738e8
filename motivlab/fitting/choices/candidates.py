"""An agent with free parameters: building it for any values, and scoring many values on one subject."""

import contextlib
import copy
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from agents import registry
from agents.base import Agent, Env
from agents.isolation import own_global_randomness
from motivcore import checks, records, streams
from motivcore.checks import InputError
from motivcore.kernels import AgentKernels, is_batched
from motivlab.experiments.draws import subject_seeds
from motivlab.fitting.choices import replay
from motivlab.fitting.choices.fittable import check_probabilities
from motivlab.fitting.choices.histories import History
from motivlab.fitting.choices.spaces import Spaces
from motivlab.fitting.optimiser import Floats
from motivlab.fitting.ranges import Range

PATHS = 16  # lives averaged for an agent that draws random numbers as it learns
_BATCH_BYTES = 2**21
_PROBE_STEPS = 100
_UNSEEN_STATES = 32


class Scorer(NamedTuple):
    log_likelihoods: Callable[[Floats], Floats]  # of rows of points
    probabilities: Callable[[Floats], Floats]  # of each choice, at one point


class Candidates:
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
    ) -> None:
        self.maker, self.env, self.ranges, self.fixed = (
            registry.resolve(agent),
            env,
            dict(ranges),
            dict(fixed),
        )
        if clash := (ranges.keys() & fixed.keys()) or ({"seed"} & {*ranges, *fixed}):
            raise InputError(f"{min(clash)} can't be both free and fixed, and seed can be neither")
        self._seeds = subject_seeds(seed, "likelihood", range(PATHS)).tolist()
        self._seed, self._middle = seed, np.full(len(ranges), 0.5)
        with (
            own_global_randomness(self._seeds[0]),
            contextlib.closing(self._build(self._middle)) as prototype,
        ):
            check_probabilities(prototype)
            self.cues: tuple[str, ...] = getattr(prototype, "cues", ())
            form = (
                prototype.kernels() if is_batched(getattr(prototype, "action_probabilities", len)) else None
            )
            self.form = form if form and form.likelihood else None
            for end in (0.0, 1.0):
                self._build(np.full(len(ranges), end)).close()
            self._is_direct = self.form is not None and self._fields_are_parameters(self.form)
        if missing := [name for name in self.cues if name not in sample.info]:
            raise InputError(f"{type(prototype).__name__} needs a true-or-false column {missing[0]!r}")
        self.paths, self.is_simulated = 1, False
        self._probe_randomness(sample)

    def values(self, point: Floats) -> dict[str, Any]:
        return {
            name: (int if each.is_whole else float)(each.at(place))
            for (name, each), place in zip(self.ranges.items(), point)
        }

    def held(self) -> dict[str, Any]:
        """Return every parameter that is not free, stated or not, as the agent has it."""
        taken = list(checks.parameters(self.maker).values())[1:]
        defaults = {each.name: each.default for each in taken if each.default is not each.empty}
        with contextlib.closing(self._build(self._middle)) as agent:
            return {
                name: getattr(agent, name, None) if value is None else value
                for name, value in (defaults | self.fixed).items()
                if name not in (*self.ranges, "seed")
            }

    def scorer(self, history: History, pulse: replay.Pulse) -> Scorer:
        return self._plain(history, pulse) if self.form is None else self._compiled(self.form, history, pulse)

    def holding(self, values: Mapping[str, Any], sample: History) -> "Candidates":
        """Return these candidates with other values for parameters that aren't free."""
        return Candidates(self.maker, self.env, self.ranges, {**self.fixed, **values}, self._seed, sample)

    def for_rewards_of(self, size: float) -> "Candidates":
        other = copy.copy(self)
        other.ranges = {name: each.for_rewards_of(size) for name, each in self.ranges.items()}
        return other

    def reseeded(self) -> "Candidates":
        """Return these compiled candidates with other random numbers."""
        other = copy.copy(self)
        other._seeds = self._seeds[::-1]
        other.form = other._built_form(self._middle, 0)
        return other

    def minds_unseen_states(self, sample: History) -> bool:
        """Whether the likelihood changes if the world has more states, as a bounded planner's does."""
        assert isinstance(self.env, Spaces)
        larger = Spaces(range(len(self.env.states) + _UNSEEN_STATES), self.env.actions)
        other = Candidates(self.maker, larger, self.ranges, self.fixed, self._seed, sample)
        # Made-up rewards, since a real life may open without any, and so with nothing to plan for.
        probe = sample.start(_PROBE_STEPS)
        probe.choices = records.join([probe.choices])
        probe.choices["reward"] = np.random.default_rng(0).normal(size=len(probe.choices))
        ours, theirs = (
            each.scorer(probe, lambda: None).probabilities(self._middle) for each in (self, other)
        )
        return self.paths == 1 and not np.allclose(ours, theirs)

    def _build(self, point: Floats, path: int = 0) -> Agent:
        return registry.make(self.maker, self.env, **self.fixed, **self.values(point), seed=self._seeds[path])

    def _built_form(self, point: Floats, path: int) -> AgentKernels:
        form = self._build(point, path).kernels()
        assert form is not None
        return form

    def _minds(self, form: AgentKernels, points: Floats, paths: int) -> records.Records:
        minds = records.repeat(form.records, len(points) * paths)
        for (name, each), places in zip(self.ranges.items(), points.T):
            minds[name] = each.at(places).repeat(paths)
        if paths > 1:
            minds["stream"] = np.tile(streams.start(self._seeds[:paths], streams.AGENT_ROLE), len(points))
        return minds

    def _fields_are_parameters(self, form: AgentKernels) -> bool:
        """Whether writing values into a copy of the record is the same as building the agent with them."""
        if not self.ranges.keys() <= set(form.records.dtype.names or ()):
            return False
        for place in (0.0, 0.37, 1.0):
            point = np.full(len(self.ranges), place)
            built, written = self._built_form(point, 1), self._minds(form, point[None], 2)[1:]
            if built.records.tobytes() != written.tobytes() or built.shared is not form.shared:
                return False
        return True

    def _compiled(self, form: AgentKernels, history: History, pulse: replay.Pulse) -> Scorer:
        choices = self._with_events(history)
        together = replay.CompiledReplay(form, choices)
        most = max(1, min(64, max(8, _BATCH_BYTES // form.records.itemsize)) // self.paths)

        def built_anew(point: Floats) -> Floats:
            forms = [self._built_form(point, path) for path in range(self.paths)]
            alone = replay.CompiledReplay(forms[0], choices)
            alone(records.join([each.records for each in forms]), self.paths, pulse)
            return alone.probabilities

        def log_likelihoods(points: Floats) -> Floats:
            if len(points) <= most:
                return together(self._minds(form, points, self.paths), self.paths, pulse)
            return np.concatenate(list(map(log_likelihoods, np.array_split(points, -(-len(points) // most)))))

        def probabilities(point: Floats) -> Floats:
            log_likelihoods(point[None])
            return together.probabilities.copy()

        return Scorer(log_likelihoods, probabilities) if self._is_direct else _one_by_one(built_anew)

    def _with_events(self, history: History) -> records.Records:
        choices = records.join([history.choices])
        for place, name in enumerate(self.cues):
            if history.info[name].dtype.kind not in "biuf" or not np.isfinite(history.info[name]).all():
                raise InputError(f"Column {name!r} of subject {history.subject} must be true or false")
            choices["cues"][:, place] = history.info[name]
        return choices

    def _plain(self, history: History, pulse: replay.Pulse) -> Scorer:
        steps = replay.transitions(history, *self._firsts)

        def probabilities(point: Floats) -> Floats:
            each = np.mean(
                [self._probabilities(point, path, steps, pulse) for path in range(self.paths)], axis=0
            )
            return np.where(each > replay.FLOOR, each, replay.FLOOR)

        return _one_by_one(probabilities)

    def _probabilities(self, point: Floats, path: int, steps: Any, pulse: replay.Pulse) -> Floats:
        with own_global_randomness(self._seeds[path]), np.errstate(all="ignore"):
            return replay.plain_probabilities(self._build(point, path), steps, self._firsts[1], pulse)

    @property
    def _firsts(self) -> tuple[int, int]:
        state, action = (
            int(getattr(each, "start", 0)) for each in (self.env.observation_space, self.env.action_space)
        )
        return state, action

    def _probe_randomness(self, sample: History) -> None:
        """See whether the likelihood is simulated, and whether the agent learns at random."""
        sample = sample.start(_PROBE_STEPS)
        if self.form is None:
            steps = replay.transitions(sample, *self._firsts)
            first, second = (self._probabilities(self._middle, path, steps, lambda: None) for path in (0, 1))
            self.is_simulated = learns_randomly = not np.array_equal(first, second, equal_nan=True)
        else:
            minds, choices = records.repeat(self.form.records, 2), self._with_events(sample)
            replay.CompiledReplay(self.form, choices)(minds[:1], 1, lambda: None)
            step = np.zeros(1, records.STEP)
            step["duration"] = 1
            self.form.observe(minds[1:], self.form.shared, step)
            self.is_simulated, learns_randomly = (minds["stream"] != self.form.records["stream"]).tolist()
            unseeded = self._built_form(self._middle, 1).records
            unseeded["stream"] = self.form.records["stream"]
            learns_randomly |= unseeded.tobytes() != self.form.records.tobytes()  # it is born at random
            self.is_simulated |= learns_randomly
        self.paths = PATHS if learns_randomly else 1


def _one_by_one(probabilities: Callable[[Floats], Floats]) -> Scorer:
    return Scorer(
        lambda points: np.array([np.log(probabilities(point)).sum() for point in points]), probabilities
    )
