"""Several agents in the same runs, scored between `random` and `optimal`."""

import functools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from agents.registry import Maker
from motivcore import checks
from motivlab.analysis.results import Result
from motivlab.experiments import scoring
from motivlab.experiments.draws import MAX_SUBJECTS
from motivlab.experiments.engine import envs
from motivlab.experiments.engine.condition import Cell, Condition
from motivlab.experiments.experiment import run_conditions
from motivlab.experiments.storage.provenance import label

WithParameters = tuple[str | Maker, Mapping[str, Any]]
Entrant = str | Maker | WithParameters

DEFAULT_SUBJECTS = 30
_CURVE_POINTS = 21  # where they divide the run evenly


def name_of(agent: Any) -> str:
    if isinstance(agent, str):
        return agent.rpartition(":")[2]
    if isinstance(agent, functools.partial):
        agent = agent.func, agent.keywords
    if isinstance(agent, tuple):
        given = ", ".join(
            f"{key}={getattr(value, '__name__', label(value))}" for key, value in agent[1].items()
        )
        return f"{name_of(agent[0])}({given})" if given else name_of(agent[0])
    return str(getattr(agent, "__name__", type(agent).__name__))


def compare(
    env: envs.EnvLike,
    agents: Sequence[Entrant] | Mapping[str, Entrant],
    *,
    subjects: int = DEFAULT_SUBJECTS,
    workers: int | None = None,
    out: str | Path | None = None,
    executor: Any = None,
    progress: bool = True,
    **options: Any,
) -> Result:
    """Run each agent on the same seeds. `.summary()`, `.wins()` and `.plot()` then compare them.

    An entry of `agents` is whatever `run` takes as its agent, or a pair of that and its parameters. A dict
    gives them names. The other arguments are those of `run`.
    """
    checks.options("argument of compare", Condition, options, skip=2)
    entrants, subjects = named(agents), checks.integer("subjects", subjects, 1, MAX_SUBJECTS)
    shared = options.pop("agent_kwargs", None) or {}
    floor = Condition(env, "random", **options | scoring.BARE)
    if floor.is_finite:
        options.setdefault("curve", _CURVE_POINTS if floor.expected_steps % _CURVE_POINTS == 0 else 20)
    cells = []
    for name, (agent, own) in entrants.items():
        cells.append(Cell({"agent": name}, Condition(env, agent, agent_kwargs={**shared, **own}, **options)))

    def add_score(result: Result) -> None:
        scoring.add_score(result, env, options, cells[0].condition, workers)

    return run_conditions(
        cells, subjects, workers=workers, out=out, executor=executor, progress=progress, amend=add_score
    )


def named(agents: Sequence[Entrant] | Mapping[str, Entrant]) -> dict[str, WithParameters]:
    if isinstance(agents, str) or not isinstance(agents, Sequence | Mapping) or not agents:
        raise checks.InputError(f"agents must be a list, such as ['dual', 'q-learning']; got {agents!r}")
    names = list(map(str, agents) if isinstance(agents, Mapping) else map(name_of, agents))
    if repeated := {name for name in names if names.count(name) > 1}:
        raise checks.InputError(f"Two agents are called {min(repeated)!r}; name them with a dict")
    entrants = agents.values() if isinstance(agents, Mapping) else agents
    return {name: each if isinstance(each, tuple) else (each, {}) for name, each in zip(names, entrants)}
