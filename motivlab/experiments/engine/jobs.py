"""A job is some consecutive subjects of one condition. Its result doesn't depend on where it runs."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from agents.isolation import own_global_randomness
from motivcore import records
from motivcore.checks import InputError
from motivcore.tasks import Task
from motivlab.analysis.columns import Tables, as_column, join
from motivlab.experiments.engine import memory, population
from motivlab.experiments.engine.condition import PROTOTYPE, Condition, Subject
from motivlab.experiments.engine.log import Log
from motivlab.experiments.engine.loops.plain import PlainLoop
from motivlab.experiments.engine.population import Population

Pulse = Callable[[float], None]  # hears how many of a job's subjects are done, and may raise to stop it

# Small enough to share out evenly and to save often, large enough to hide the cost of starting one.
_COMPILED_STEPS_A_JOB = 400_000
_PLAIN_STEPS_A_JOB = 50_000
_RECORDED_BYTES_A_JOB = 10**8
_JOBS_A_WORKER = 8


class Job(NamedTuple):
    condition: Condition
    subjects: range
    variants: tuple[Condition, ...] = ()  # of the same family, under which the same subjects run too

    @property
    def size(self) -> int:
        return len(self.subjects) * (1 + len(self.variants))


def split(condition: Condition, subjects: range, share: float) -> list[Job]:
    """Cut subjects into jobs. `share` is how many workers this condition should keep busy."""
    batch = population.batch_size(condition)
    most = (_COMPILED_STEPS_A_JOB if condition.is_compiled else _PLAIN_STEPS_A_JOB) / condition.expected_steps
    size = max(1, int(min(most, len(subjects) / (share * _JOBS_A_WORKER))))
    # Whole batches are the fastest, unless they would leave a worker idle.
    size = min(math.ceil(size / batch) * batch, math.ceil(len(subjects) / share))
    if condition.record:
        steps = _RECORDED_BYTES_A_JOB / memory.bytes_a_step(condition)
        size = min(size, math.ceil(min(most, steps / condition.expected_steps)))
    return [Job(condition, subjects[first : first + size]) for first in range(0, len(subjects), size)]


def bundled(jobs: Sequence[Job], workers: int) -> list[tuple[list[int], Job]]:
    """Let the small jobs of one family share batches. Return new jobs, each with the places of its parts."""
    most = sum(len(job.subjects) for job in jobs) / (workers * _JOBS_A_WORKER)
    bundles, filling = list[list[int]](), dict[tuple[int, range], list[int]]()
    for place, (condition, numbers, _) in enumerate(jobs):
        room = 0 if condition.record else min(most, _COMPILED_STEPS_A_JOB / condition.expected_steps)
        bundle = filling.get(key := (condition.family, numbers))
        if bundle is None or (len(bundle) + 1) * len(numbers) > room:
            bundles.append(bundle := [])
            filling[key] = bundle
        bundle.append(place)
    return [
        (places, jobs[places[0]]._replace(variants=tuple(jobs[each].condition for each in places[1:])))
        for places in bundles
    ]


def divided(tables: Tables, count: int) -> list[Tables]:
    """Part a job's tables by condition."""
    parts: list[Tables] = [{} for _ in range(count)]
    for name, table in tables.items():
        for part, columns in zip(parts, zip(*(each.reshape(count, -1) for each in table.values()))):
            part[name] = dict(zip(table, columns))
    return parts


def simulate(job: Job, pulse: Pulse = lambda done: None) -> Tables:
    """Run a job. Its tables have the rows of its condition, and then as many for each variant."""
    condition, numbers, _ = job
    draws = condition.draws(numbers)
    if not condition.is_compiled:
        subjects = enumerate(condition.subjects(numbers))
        parts = [_plain(condition, subject, _after(done, pulse)) for done, subject in subjects]
    else:
        parts = []
        done = 0
        for each in _populations(job, dict(draws["agent"])):
            parts.append(_with_columns(*population.run(condition, each, _after(done, pulse))))
            done += len(each.numbers)
    tables = join(parts)
    for owner, drawn in draws.items():
        for name, values in drawn.items():
            for table in (tables[each] for each in tables if each != "steps"):
                table[f"{owner}.{name}"] = as_column(values)[table["subject"] - numbers.start]
    return tables


def _after(done: int, pulse: Pulse) -> Pulse:
    return lambda more: pulse(done + more)


def _populations(job: Job, drawn: dict[str, list[Any]]) -> Iterator[Population]:
    condition, numbers, variants = job
    can_be_set = all(condition.can_set({name: each}) for name, values in drawn.items() for each in values)
    if condition.is_born_alike and can_be_set and not condition.env_is_drawn:
        first = PROTOTYPE._replace(agent_draws={name: values[0] for name, values in drawn.items()})
        env, conditions = condition.make_env(first), (condition, *variants)
        for name, value in condition.agent_kwargs.items():
            if any(each.agent_kwargs[name] is not value for each in variants):
                drawn[name] = [each.agent_kwargs[name] for each in conditions for _ in numbers]
        yield Population(np.tile(numbers, len(conditions)), env, [condition.make_agent(env, first)], drawn)
        return
    size = population.batch_size(condition)
    for start in range(0, len(numbers), size):
        subjects = condition.subjects(numbers[start : start + size])
        env = condition.make_env(subjects[0])
        made = [(subject.number, condition.make_agent(env, subject)) for subject in subjects]
        for _, group in groupby(made, lambda pair: _kind(pair[1])):
            together, agents = zip(*group)
            yield Population(np.array(together), env, agents)
            if condition.protocol:  # it may have changed the env
                env = condition.make_env(subjects[0])


def _kind(agent: Any) -> object:
    """Agents of one kind can share a batch. One with tables of its own is a kind by itself."""
    if (kernels := agent.kernels()) is None:
        raise InputError(
            f"This factory gave one subject an agent with kernels, and another a {type(agent).__name__} "
            "without. Compare the two as separate agents"
        )
    if kernels.shared is not records.NOTHING_SHARED:
        return id(agent)
    return kernels.records.dtype, kernels.act, kernels.observe, agent.cues


def _plain(condition: Condition, subject: Subject, pulse: Pulse) -> Tables:
    when = "before its first step"
    try:
        with own_global_randomness(subject.agent_seed), condition.opened(subject) as (env, agent):
            task = Task(env)
            timeline, facts = condition.timeline(task), task.facts(agent)
            log = Log(condition, task, timeline, range(subject.number, subject.number + 1))
            agent.begin(timeline.steps)
            loop = PlainLoop(
                task, agent, condition.steps, condition.internals, subject.env_seed, subject.number
            )

            def report() -> None:
                pulse(timeline.share(loop.step, loop.clock))

            summary = None
            try:
                for change in timeline.protocol:
                    loop.run(change.at, log.add, report)
                    if loop.is_over and summary is None:  # it must not show a change that came too late
                        summary = agent.summary()
                    change.apply(task, agent)
                    facts = population.either(facts, task.facts(agent))
                loop.run(math.inf, log.add, report)
            finally:
                when = f"at step {loop.step}"
            log.is_timed |= loop.is_timed
            return _with_columns(log, [facts | (agent.summary() if summary is None else summary)])
    except Exception as error:
        error.add_note(f"In subject {subject.number}, {when}.")
        raise


def _with_columns(log: Log, rows: Sequence[Mapping[str, Any]]) -> Tables:
    """Add a row of further figures to each subject's own, without replacing any measure."""
    tables = log.tables()
    subjects = tables["subjects"]
    for name in rows[0]:
        values = as_column([row[name] for row in rows])
        subjects[f"agent_{name}" if name in subjects else name] = values
    return tables
