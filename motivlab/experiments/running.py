"""Running a population, or training one agent."""

import math
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from agents.base import Agent, Env
from agents.registry import Maker
from motivcore import checks
from motivcore.env import KernelEnv
from motivcore.tasks import Task
from motivlab.analysis.results import Result
from motivlab.experiments.engine import declarations, envs
from motivlab.experiments.engine.condition import Cell, Condition
from motivlab.experiments.engine.loops.compiled import CompiledLoop
from motivlab.experiments.engine.loops.plain import PlainLoop
from motivlab.experiments.experiment import run_conditions
from motivlab.experiments.protocols import Change

DEFAULT_SUBJECTS = 100


def run(
    env: envs.EnvLike,
    agent: str | Maker,
    *,
    agent_kwargs: Mapping[str, Any] | None = None,
    env_kwargs: Mapping[str, Any] | None = None,
    subjects: int | Collection[int] = DEFAULT_SUBJECTS,
    seed: int = 0,
    steps: int | None = None,
    protocol: Sequence[Change | Mapping[str, Any]] = (),
    windows: Mapping[str, Sequence[float]] | None = None,
    curve: int = 0,
    record: bool | Sequence[str] = False,
    workers: int | None = None,
    out: str | Path | None = None,
    executor: Any = None,
    progress: bool = True,
) -> Result:
    """Give each of `subjects` fresh agents one run in a fresh env, and measure them.

    Args:
        env: A Gymnasium id, a function that makes an env, or an env to copy.
        agent: A name in the zoo, a class, a factory, or "module:Class" or "file.py:Class".
        agent_kwargs: The agent's parameters. A `Draw` or a SciPy distribution is drawn for each subject.
        env_kwargs: The env's options, likewise.
        subjects: How many, or a list of their numbers. Each one's run depends only on `seed` and its number.
        seed: The seed of the whole run.
        steps: A budget that spans episodes. Without it a run is one episode.
        protocol: `Change`s to make in mid-run.
        windows: Named (start, stop) stretches of the clock for `.windows`. By default, phases and changes.
        curve: The number of points in `.curve`.
        record: True to keep every step in `.steps`, or names of the agent's internal values to keep too.
        workers: Cores to use; all by default. The result is the same with any number.
        out: A folder in which finished work is saved, and from which the same call resumes.
        executor: A Dask client or scheduler address, or any `concurrent.futures.Executor`.
        progress: Whether a long run shows its progress.
    """
    condition = Condition(
        env,
        agent,
        env_kwargs=env_kwargs,
        agent_kwargs=agent_kwargs,
        seed=seed,
        steps=steps,
        protocol=protocol,
        windows=windows,
        curve=curve,
        record=record,
    )
    return run_conditions(
        [Cell({}, condition)], subjects, workers=workers, out=out, executor=executor, progress=progress
    )


def train(env: Env, agent: Agent, steps: int, *, seed: int | None = None) -> None:
    """Carry this very agent through `steps` more steps, compiled where possible.

    The env is reset before, with `seed`, and again after.
    """
    steps = checks.integer("steps", steps, 1)
    if (agent.observation_space, agent.action_space) != (env.observation_space, env.action_space):
        raise checks.InputError(f"The agent was made for other spaces than those of {env}")
    declarations.check_wrappers(env)
    task, kernels, cues = Task(env), agent.kernels(), getattr(agent, "cues", ())
    if kernels and isinstance(env.unwrapped, KernelEnv) and (world := task.kernels()) and task.can_pass(cues):
        env.unwrapped.reseed(seed)  # the loop starts the episode
        loop = CompiledLoop(task, steps, {})
        loop.start(world, range(1))
        loop.run(world, kernels, cues, math.inf, lambda chunk: None)
    else:
        agent.begin(steps)
        PlainLoop(task, agent, steps, (), seed).run(math.inf, None, lambda: None)
    env.reset()
