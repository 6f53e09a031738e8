"""A job is some consecutive subjects of one condition. Its result doesn't depend on where it runs."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from agents.base import Agent, Env
from agents.isolation import own_global_randomness
from motivcore import records
from motivcore.checks import InputError
from motivcore.tasks import Task
from motivlab.analysis.columns import Tables, as_column, join
from motivlab.experiments.draws import drawn_values
from motivlab.experiments.engine import memory, population
from motivlab.experiments.engine.condition import PROTOTYPE, Condition, Subject
from motivlab.experiments.engine.log import Log
from motivlab.experiments.engine.plain_loop import PlainLoop

Pulse = Callable[[float], None]  # hears how many of a job's subjects are done, and may raise to stop it

# Small enough to share out evenly and to save often, large enough to hide the cost of starting one.
_COMPILED_STEPS_A_JOB = 400_000
_PLAIN_STEPS_A_JOB = 50_000
_RECORDED_BYTES_A_JOB = 10**8
_JOBS_A_WORKER = 8


class Job(NamedTuple):
    condition: Condition
    subjects: range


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


def simulate(job: Job, pulse: Pulse = lambda done: None) -> Tables:
    condition, numbers = job
    if not condition.is_compiled:
        subjects = enumerate(condition.subjects(numbers))
        parts = [_plain(condition, subject, _after(done, pulse)) for done, subject in subjects]
    else:
        parts = []
        for own, env, agents in _groups(condition, numbers):
            report = _after(own.start - numbers.start, pulse)
            log, facts = population.run(condition, Task(env), agents, own, report)
            parts.append(_with_columns(log, facts * (len(own) // len(agents))))
    tables = join(parts)
    for prefix, given in (("env", condition.env_kwargs), ("agent", condition.agent_kwargs)):
        for name, values in drawn_values(prefix, given, condition.seed, numbers).items():
            for table in (tables[each] for each in tables if each != "steps"):
                table[f"{prefix}.{name}"] = as_column(values)[table["subject"] - numbers.start]
    return tables


def _after(done: int, pulse: Pulse) -> Pulse:
    return lambda more: pulse(done + more)


def _groups(condition: Condition, numbers: range) -> Iterator[tuple[range, Env, Sequence[Agent]]]:
    """Yield subjects that can be run together, with their env and their agents or one prototype."""
    if condition.is_uniform:
        env = condition.make_env(PROTOTYPE)
        yield numbers, env, [condition.make_agent(env, PROTOTYPE)]
        return
    size = population.batch_size(condition)
    for first in range(0, len(numbers), size):
        subjects = condition.subjects(numbers[first : first + size])
        env = condition.make_env(subjects[0])
        made = [(subject, condition.make_agent(env, subject)) for subject in subjects]
        for _, group in groupby(made, lambda pair: _kind(pair[1])):
            together, agents = zip(*group)
            yield range(together[0].number, together[-1].number + 1), env, agents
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

            try:
                for change in timeline.protocol:
                    loop.run(change.at, log.add, report)
                    change.apply(task, agent)
                    facts = population.either(facts, task.facts(agent))
                loop.run(math.inf, log.add, report)
            finally:
                when = f"at step {loop.step}"
            log.is_timed |= loop.is_timed
            return _with_columns(log, [facts | agent.summary()])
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
