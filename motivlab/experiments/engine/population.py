"""Turning prototypes of an env and an agent into batches for the compiled loop, protocol and all."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

from agents.base import Agent, Env
from motivcore import records, streams
from motivcore.forms import AgentForm, EnvForm
from motivlab.experiments.draws import subject_seeds
from motivlab.experiments.engine import envs
from motivlab.experiments.engine.compiled_loop import CompiledLoop
from motivlab.experiments.engine.condition import Condition, Life, agent_form
from motivlab.experiments.engine.log import Log

_BATCH_BYTES = 6 * 2**20  # enough subjects to hide the planner's waiting, and few enough to stay in cache
_LARGEST_BATCH = 64

Form = TypeVar("Form", EnvForm, AgentForm)


class _Scene(NamedTuple):
    """The prototypes as they stand between two changes."""

    until: float
    env: EnvForm
    agent: AgentForm


def batch_size(condition: Condition) -> int:
    if not condition.is_compiled or condition.env_is_drawn:
        return 1
    fitting = max(1, _BATCH_BYTES // condition.memory_bytes)
    return min(_LARGEST_BATCH, 1 << (fitting.bit_length() - 1))


def live(
    condition: Condition,
    env: Env,
    agents: Sequence[Agent],
    life: Life,
    numbers: range,
    pulse: Callable[[float], None],
) -> Log:
    """Run these subjects. `agents` holds each one's own agent or, in a uniform condition, a prototype.

    `pulse` hears how many lives have been lived.
    """
    log, loop = Log(condition, env, life, numbers), CompiledLoop(env, condition.steps, condition.internals)
    scenes = _scenes(env, agents, life)
    env_streams = streams.start(subject_seeds(condition.seed, "env", numbers), streams.ENV_ROLE)
    agent_streams = streams.start(subject_seeds(condition.seed, "agent", numbers), streams.AGENT_ROLE)
    who, size = range(0), batch_size(condition)

    def take(entries: records.Records, internals: records.Records) -> None:
        log.add(entries, internals)
        pulse(who.start + len(who) * life.share(loop.lives["step"].min(), loop.lives["clock"].min()))

    for first in range(0, len(numbers), size):
        who = range(first, min(first + size, len(numbers)))
        before = scenes[0]
        worlds = records.repeat(before.env.memory, len(who))
        minds = records.repeat(before.agent.memory, len(who) // len(agents))
        worlds["stream"] = env_streams[first : who.stop]
        if condition.is_uniform:
            minds["stream"] = agent_streams[first : who.stop]
        loop.start(before.env._replace(memory=worlds), who)
        for scene in scenes:
            loop.run(
                _moved(worlds, before.env, scene.env),
                _moved(minds, before.agent, scene.agent),
                scene.until,
                take,
            )
            before = scene
    return log


def _scenes(env: Env, agents: Sequence[Agent], life: Life) -> list[_Scene]:
    scenes = []
    for change in (*life.protocol, None):
        world, minds = envs.compiled_form(env), list(filter(None, map(agent_form, agents)))
        assert world is not None
        scenes.append(
            _Scene(
                change.at if change else math.inf,
                world._replace(memory=records.join([world.memory])),
                minds[0]._replace(memory=records.join([mind.memory for mind in minds])),
            )
        )
        if change:
            change.apply(env, *agents)
    return scenes


def _moved(batch: records.Records, before: Form, after: Form) -> Form:
    """Give a living batch the fields in which a change altered its prototype, which itself never lives."""
    if after is not before:
        for name in batch.dtype.names or ():
            if before.memory[name].tobytes() != after.memory[name].tobytes():
                batch[name] = after.memory[name]
    return after._replace(memory=batch)
