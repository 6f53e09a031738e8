"""Taking one subject through many experiments, and running only once the days that they share.

Where experiments part, the subject is marked, and put back as it was for each branch. Each experiment's
result is exactly that of `motivlab.run` on its days.
"""

import contextlib
import random
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from agents.isolation import own_global_randomness
from gym_addiction.self_administration.days import DAY, Day
from motivcore.tasks import Columns, Task
from motivlab.experiments.engine.condition import Condition, Subject
from motivlab.experiments.engine.loops.compiled import CompiledLoop
from motivlab.experiments.engine.loops.plain import PlainLoop
from motivlab.experiments.engine.loops.tally import Chunk, Tally
from motivlab.scorecards.copying import copier
from motivlab.scorecards.phenomena import BIN_MINUTES, BINS

# ruff: noqa: NPY002

Experiment = tuple[Day, ...]
Restore = Callable[[], None]


class Job(NamedTuple):
    condition: Condition
    subject: Subject
    experiments: Sequence[Experiment]
    announced_steps: int


class _Rat:
    """A subject in the plain loop."""

    def __init__(self, job: Job, pulse: Callable[[], None]) -> None:
        self._job, self._pulse = job, pulse
        self._make()

    def _make(self) -> None:
        condition, subject = self._job.condition, self._job.subject
        self.env: Any = condition.make_env(subject)
        self.agent: Any = condition.make_agent(self.env, subject)
        self._start()

    def _start(self) -> None:
        self.agent.begin(self._job.announced_steps)
        self._loop: Any = PlainLoop(Task(self.env), self.agent, None, (), self._job.subject.env_seed)

    def go_through(self, days: Experiment, take: Callable[[Chunk], None] | None) -> None:
        """Go on to the end of these days, of which some may be done."""
        self.env.replan([*days, days[-1]])  # a spare day, since the agent must not hear that it is over
        self._run(len(days) * DAY, take)

    def _run(self, until: float, take: Any) -> None:
        self._loop.run(until, take, self._pulse)

    def mark(self, past: Experiment) -> Restore:
        """Return a function that puts the subject back as it is now."""
        new_copy = None
        if self.agent.copies_exactly:
            with contextlib.suppress(Exception):  # any object may refuse to be pickled, in any way
                new_copy = copier((self.env, self.agent, self._loop))
        python_state, numpy_state = random.getstate(), np.random.get_state()

        def restore() -> None:
            self.agent.close()
            if new_copy:
                self.env, self.agent, self._loop = new_copy()
            else:  # the same seeds give the same days again
                with own_global_randomness(self._job.subject.agent_seed):
                    self._make()
                    self.go_through(past, None)
            random.setstate(python_state)
            np.random.set_state(numpy_state)

        return restore


class _CompiledRat(_Rat):
    def _start(self) -> None:
        self.env.reset(seed=self._job.subject.env_seed)
        self._loop = CompiledLoop(Task(self.env), None, {})
        self._loop.start(self.env.kernels(), range(1))

    def _run(self, until: float, take: Any) -> None:
        def take_and_pulse(chunk: Chunk) -> None:
            take(chunk)
            self._pulse()

        self._loop.run(self.env.kernels(), self.agent.kernels(), self.agent.cues, until, take_and_pulse)

    def mark(self, past: Experiment) -> Restore:
        states = self.env.kernels().records, self.agent.kernels().records, self._loop.runs
        kept = [each.view(np.uint8).copy() for each in states]

        def restore() -> None:
            for state, old in zip(states, kept):
                state.view(np.uint8)[:] = old

        return restore


def simulate(job: Job, pulse: Callable[[float], None]) -> list[Columns]:
    """Return each experiment's measures, with a value for each day."""
    found: dict[int, Columns] = {}

    def go_on(numbers: list[int], done: int, so_far: Columns) -> None:
        """Finish these experiments, whose first days are the same and are done."""
        experiments = [job.experiments[number] for number in numbers]
        days = experiments[0][: _days_alike(experiments)]
        so_far = {
            name: np.concatenate([so_far[name], new]) if done else new
            for name, new in _measured(rat, days, done).items()
        }
        found.update({number: so_far for number, each in zip(numbers, experiments) if each == days})
        left = [number for number in numbers if number not in found]
        branches = _by_day(left, [job.experiments[number][len(days)] for number in left])
        restore = rat.mark(days) if len(branches) > 1 else None
        for place, branch in enumerate(branches):
            if restore and place:
                restore()
            go_on(branch, len(days), so_far)

    with contextlib.ExitStack() as stack:
        if not job.condition.is_compiled:
            stack.enter_context(own_global_randomness(job.subject.agent_seed))
        try:
            kind = _CompiledRat if job.condition.is_compiled else _Rat
            rat = kind(job, lambda: pulse(len(found) / len(job.experiments)))
            stack.callback(lambda: rat.agent.close())
            go_on(list(range(len(job.experiments))), 0, {})
        except Exception as error:
            error.add_note(f"In subject {job.subject.number}.")
            raise
    return [found[number] for number in range(len(job.experiments))]


def _days_alike(experiments: Sequence[Experiment]) -> int:
    differences = (i for i, days in enumerate(zip(*experiments)) if days.count(days[0]) < len(days))
    return next(differences, min(map(len, experiments)))


def _by_day(numbers: Sequence[int], days: list[Day]) -> list[list[int]]:
    """Group by equality, since a day with a user's schedule may have no hash."""
    branches: dict[int, list[int]] = {}
    for number, day in zip(numbers, days):
        branches.setdefault(days.index(day), []).append(number)
    return list(branches.values())


def _measured(rat: _Rat, days: Experiment, done: int) -> Columns:
    """Run the days that are new, and measure each: as a whole, and in bins of its first hour."""
    stretches = np.array([(0, DAY), *((60 * start, 60 * (start + BIN_MINUTES)) for start in BINS)])
    bounds = (DAY * np.arange(done, len(days))[:, None, None] + stretches).reshape(-1, 2)
    tally = Tally(1, bounds.ravel(), by_step=False)
    rat.go_through(days, tally.add)
    measures = rat.env.measures(tally.between(bounds, with_latencies=False))
    whole, *bins = (
        {name: values[place :: len(stretches)] for name, values in measures.items()}
        for place in range(len(stretches))
    )
    return whole | {name: each["infusions"] for name, each in zip(BINS.values(), bins)}
