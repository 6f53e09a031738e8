"""Crossing parameters into conditions."""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from agents.isolation import own_global_randomness
from agents.registry import Maker
from motivcore import checks
from motivlab.analysis.results import Result
from motivlab.experiments.comparing import name_of
from motivlab.experiments.draws import MAX_SUBJECTS
from motivlab.experiments.engine import envs
from motivlab.experiments.engine.condition import Cell, Condition
from motivlab.experiments.engine.memory import require_rows
from motivlab.experiments.experiment import run_conditions
from motivlab.experiments.running import DEFAULT_SUBJECTS
from motivlab.experiments.storage import provenance

MAX_CELLS = 10**6
_WHOLE_ARGUMENTS = ("agent", "protocol", "steps")


def sweep(
    env: envs.EnvLike,
    agent: str | Maker | None = None,
    *,
    grid: Mapping[str, Iterable[Any]],
    subjects: int = DEFAULT_SUBJECTS,
    workers: int | None = None,
    out: str | Path | None = None,
    executor: Any = None,
    progress: bool = True,
    **options: Any,
) -> Result:
    """Run the same subjects under every combination of the grid's values.

    A key of `grid` is "agent.<parameter>", "env.<option>", "agent", "protocol" or "steps". Its values are a
    list, or a dict that gives each a label. The other arguments are those of `run`.
    """
    checks.options("argument of sweep", Condition, options, skip=2)
    if not isinstance(grid, Mapping):
        raise checks.InputError(f"grid must map names to lists of values; got {grid!r}")
    fixed: dict[str, Any] = {"agent": agent, **options}
    axes = {key: _axis(key, values, fixed) for key, values in grid.items()}
    if agent is None and "agent" not in axes:
        raise checks.InputError("A sweep needs an agent, or a list of them under 'agent' in its grid")
    count = checks.integer(
        "The number of cells in the grid", math.prod(map(len, axes.values())), 1, MAX_CELLS
    )
    require_rows(count * checks.integer("subjects", subjects, 1, MAX_SUBJECTS))
    maker, cells, tried = envs.resolve(env), [], dict[tuple[Any, ...], Condition]()
    for labels in (dict(zip(axes, each)) for each in itertools.product(*axes.values())):
        arguments = dict(fixed)
        for key, label in labels.items():
            owner, _, name = key.partition(".")
            if name:
                arguments[f"{owner}_kwargs"] = {
                    **(arguments.get(f"{owner}_kwargs") or {}),
                    name: axes[key][label],
                }
            else:
                arguments[key] = axes[key][label]
        own = {
            key.removeprefix("agent."): axes[key][labels[key]] for key in labels if key.startswith("agent.")
        }
        rest = tuple(label for key, label in labels.items() if not key.startswith("agent."))
        condition = tried[rest].varied(own) if rest in tried else None
        if condition is None:
            condition = tried[rest] = Condition(maker, **arguments)
        cells.append(Cell(labels, condition))
    for key in (key for key in axes if key.startswith("agent.") and len(axes[key]) > 1):
        _require_effect(key, cells)
    return run_conditions(cells, subjects, workers=workers, out=out, executor=executor, progress=progress)


def _require_effect(key: str, cells: Sequence[Cell]) -> None:
    """A constructor that overwrites a swept parameter would give a flat curve, which looks like a finding."""
    name, alike = key.removeprefix("agent."), dict[tuple[Any, ...], bytes]()
    for labels, condition in cells:
        newborn = None if condition.is_born_alike else _newborn(condition, name)
        others = tuple(label for each, label in labels.items() if each != key)
        if newborn is None or alike.setdefault(others, newborn) != newborn:
            return
    raise checks.InputError(
        f"Every value of {name} in the grid gives the very same agent. Its __init__ or factory must pass "
        f"{name} on or keep it, and not overwrite it"
    )


def _newborn(condition: Condition, name: str) -> bytes | None:
    """Return all that the first subject's agent holds, if it has this attribute and can be pickled."""
    from cloudpickle import dumps

    with own_global_randomness(0), condition.opened(condition.subjects(range(1))[0]) as (_, agent):
        try:
            return bytes(dumps(vars(agent))) if hasattr(agent, name) else None
        except Exception:  # an object may refuse in any way
            return None


def _axis(key: str, values: Any, fixed: Mapping[str, Any]) -> dict[Any, Any]:
    """Return one key's values by their labels."""
    owner, _, name = str(key).partition(".")
    if not name or owner not in ("agent", "env"):
        if not name and key not in _WHOLE_ARGUMENTS:  # the nearest spelling would always be the env's
            raise checks.InputError(
                f"Unknown grid key {key!r}. Write 'agent.{key}' for a parameter of the agent, or 'env.{key}' "
                f"for an option of the env. Other keys are {', '.join(_WHOLE_ARGUMENTS)}"
            )
        checks.one_of("grid key", key, [f"agent.{name}", f"env.{name}", *_WHOLE_ARGUMENTS])
    if (name in (fixed.get(f"{owner}_kwargs") or {})) if name else fixed.get(key):
        raise checks.InputError(f"{key} is both in the grid and fixed; give it once")
    if isinstance(values, Mapping):
        pairs = [(str(label), value) for label, value in values.items()]
    elif isinstance(values, str) or not isinstance(values, Iterable):
        raise checks.InputError(f"The grid's {key} must be a list of values; got {values!r}")
    else:
        plain = [
            each.item() if isinstance(each, np.generic) else each
            for each in itertools.islice(values, MAX_CELLS + 1)
        ]
        pairs = [(_label(key, value), value) for value in plain]
    axis = dict(pairs)
    if not axis or len(axis) < len(pairs):
        raise checks.InputError(
            f"The grid's {key} needs at least one value, and none twice; got {[each for each, _ in pairs]}"
        )
    return axis


def _label(key: str, value: Any) -> Any:
    if key == "agent":
        return name_of(value)
    return value if isinstance(value, Real | str) else provenance.label(value)
