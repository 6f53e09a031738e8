"""Turning prototypes of an env and an agent into batches for the compiled loop, protocol and all."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from agents.base import Agent, Env
from motivcore import records, streams
from motivcore.kernels import AgentKernels, EnvKernels
from motivcore.tasks import Task
from motivlab.experiments.draws import Numbers, subject_seeds
from motivlab.experiments.engine.condition import Condition
from motivlab.experiments.engine.log import Log
from motivlab.experiments.engine.loops.compiled import CompiledLoop
from motivlab.experiments.engine.loops.tally import Chunk

_BATCH_BYTES = 2**21  # few enough subjects to stay in the cache
_LARGEST_BATCH = 64


class _Scene(NamedTuple):
    """The prototypes as they stand between two changes."""

    changed: Iterable[str]  # the agent's parameters that were set as it began
    until: float
    env: EnvKernels
    agent: AgentKernels


def batch_size(condition: Condition) -> int:
    if not condition.is_compiled or condition.env_is_drawn:
        return 1
    fitting = max(1, _BATCH_BYTES // condition.memory_bytes)
    return min(_LARGEST_BATCH, 1 << (fitting.bit_length() - 1))


class Population(NamedTuple):
    """Subjects that run together."""

    numbers: Numbers
    env: Env
    agents: Sequence[Agent]  # each subject's own, or one prototype for all
    parameters: Mapping[str, Sequence[Any]] = {}  # in which each subject differs from the prototype


def run(
    condition: Condition, population: Population, pulse: Callable[[float], None]
) -> tuple[Log, list[dict[str, Any]]]:
    """Return the log, and the task's facts for each subject. `pulse` hears how many runs are done."""
    (numbers, _, agents, parameters), task = population, Task(population.env)
    timeline, facts = condition.timeline(task), _facts(task, population, ())
    log = Log(condition, task, timeline, numbers)
    loop = CompiledLoop(task, condition.steps, condition.internals)
    untils, changed_so_far = [*(change.at for change in timeline.protocol), math.inf], set[str]()
    scenes = [_scene((), untils[0], task, agents)]
    for change, until in zip(timeline.protocol, untils[1:]):
        change.apply(task, *agents)
        scenes.append(_scene(change.agent, until, task, agents))
        changed_so_far |= change.agent.keys()
        facts = list(map(either, facts, _facts(task, population, changed_so_far)))
    env_streams = streams.start(subject_seeds(condition.seed, "env", numbers), streams.ENV_ROLE)
    agent_streams = streams.start(subject_seeds(condition.seed, "agent", numbers), streams.AGENT_ROLE)
    who, size, cues = range(0), batch_size(condition), getattr(agents[0], "cues", ())

    def take(chunk: Chunk) -> None:
        log.add(chunk)
        pulse(who.start + len(who) * timeline.share(loop.runs["step"].min(), loop.runs["clock"].min()))

    for first in range(0, len(numbers), size):
        who = range(first, min(first + size, len(numbers)))
        env_records = records.repeat(scenes[0].env.records, len(who))
        agent_records = records.repeat(scenes[0].agent.records, len(who) // len(agents))
        for name, values in parameters.items():
            agent_records[name] = values[first : who.stop]
        env_records["stream"] = env_streams[first : who.stop]
        if condition.is_born_alike:
            agent_records["stream"] = agent_streams[first : who.stop]
        loop.start(scenes[0].env._replace(records=env_records), who, numbers)
        for changed, until, env, agent in scenes:
            for name in changed:
                agent_records[name] = agent.records[name]
            batches = env._replace(records=env_records), agent._replace(records=agent_records)
            loop.run(*batches, cues, until, take)
    return log, facts


def _facts(task: Task, population: Population, changed: Collection[str]) -> list[dict[str, Any]]:
    numbers, _, agents, parameters = population
    names = [name for name in parameters if name not in changed]
    if not names:
        return [task.facts(agent) for agent in agents] * (len(numbers) // len(agents))
    rows, found = list(zip(*(parameters[name] for name in names))), {}
    for row in dict.fromkeys(rows):
        for name, value in zip(names, row):
            setattr(agents[0], name, value)  # which checks it
        found[row] = task.facts(agents[0])
    return [found[row] for row in rows]


def either(known: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    """A fact is reported if it holds at any time in the run."""
    return {name: known.get(name, False) or new.get(name, False) for name in known | new}


def _scene(changed: Iterable[str], until: float, task: Task, agents: Sequence[Agent]) -> _Scene:
    env, kernels = task.kernels(), list(filter(None, (agent.kernels() for agent in agents)))
    assert env is not None
    together = kernels[0]._replace(records=records.join([each.records for each in kernels]))
    return _Scene(changed, until, env._replace(records=records.join([env.records])), together)
