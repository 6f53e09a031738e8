"""What a result was made from: its settings for people to read, and its identity for resuming."""

import dataclasses
import inspect
import math
import os
import platform
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from gymnasium.envs.registration import EnvSpec

from motivcore import checks
from motivcore.jit import OWN_PACKAGES
from motivlab.experiments.engine import envs, jobs
from motivlab.experiments.engine.condition import Cell, Condition
from motivlab.experiments.storage import source
from motivlab.experiments.storage.fingerprints import Fingerprint, table_digest

_MOST_VALUES_SHOWN = 500


def settings(cells: Sequence[Cell]) -> dict[str, Any]:
    """Describe an experiment in JSON's terms, with defaults filled in and without what is varied."""
    condition, varied = cells[0].condition, list(cells[0].labels)
    found: dict[str, Any] = _describe(_parted(condition, varied)[0])
    found["curve_unit"] = "steps" if condition.counts_steps else "seconds"
    if condition.record:  # a fit to these steps holds what it doesn't fit at the values that made them
        found["conditions"] = [
            {
                "labels": cell.labels,
                **_describe({"agent": cell.condition.agent, "agent_kwargs": _agent_kwargs(cell.condition)}),
                "protocol": _describe(cell.condition.protocol),
            }
            for cell in cells
        ]
    return found | {"varied": varied, "versions": source.versions(), "source": source.own_source()}


def label(value: Any) -> str:
    """Name a value in a grid, in the same way in every process. Many objects print their address."""
    if isinstance(value, pd.DataFrame | pd.Series) or " at 0x" in str(value):
        return str(_describe(value))
    return str(value)


class Identity:
    """Describes conditions so that equal descriptions mean equal results."""

    def __init__(self) -> None:
        self._known: dict[int, tuple[Any, Fingerprint]] = {}  # a grid's cells share most of their objects
        self._files: dict[Path, tuple[int, str]] = {}
        self._met: list[Fingerprint] = []
        self._code: dict[frozenset[int], dict[str, dict[str, str]]] = {}

    def of(self, cell: Cell) -> tuple[dict[str, Any], dict[str, Any], dict[str, dict[str, str]]]:
        """Return the settings that all cells share, this cell's own, and the code that it runs."""
        self._met = []
        shared, own = _describe(_parted(cell.condition, list(cell.labels)), self._mark)
        key = frozenset(id(each) for each in self._met if each.modules or each.functions)
        if key not in self._code:
            used = source.used_by([jobs.__name__, *(name for each in self._met for name in each.modules)])
            functions = {name: code for each in self._met for name, code in each.functions.items()}
            if functions:  # their fingerprints are of bytecode
                used["Python"] = ".".join(platform.python_version_tuple()[:2])
            self._code[key] = {"used": used, "functions": functions}
        return shared | {"varied": sorted(cell.labels)}, own, self._code[key]

    def require_same_files(self) -> None:
        """Each job reads a file for itself, so an edit in mid-run would put two experiments in one table."""
        for file, (time, content) in self._files.items():
            if file.stat().st_mtime_ns != time and _content(file) != content:
                raise checks.InputError(
                    f"{file} changed during the run. Earlier subjects are saved; restore the file to resume"
                )

    def _mark(self, value: Any) -> str:
        if _is_file(value):
            if (file := Path(value).resolve()) not in self._files:
                self._files[file] = file.stat().st_mtime_ns, _content(file)
            return f"#{self._files[file][1]}"
        if id(value) not in self._known:
            self._known[id(value)] = value, Fingerprint(_behind(value))
        self._met.append(self._known[id(value)][1])
        return f"#{self._met[-1].digest}"


def _behind(value: Any) -> Any:
    """Return what decides a value's effect on a run."""
    if isinstance(value, EnvSpec):
        return envs.creator(value), value.max_episode_steps, value.additional_wrappers
    return value


def _content(file: Path) -> str:
    return source.digest(b"\n".join(file.read_bytes().splitlines()))  # line ends differ between systems


def _is_file(value: Any) -> bool:
    is_path = isinstance(value, os.PathLike) or (isinstance(value, str) and "." in value)
    return is_path and os.path.isfile(value)  # noqa: PTH113 (unlike Path's, it takes any text)


def _parted(condition: Condition, varied: Sequence[str]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return a condition's settings: those that aren't varied, and those that are."""
    registered = condition.env.kwargs if isinstance(condition.env, EnvSpec) else {}
    shared: dict[str, Any] = {
        "env": condition.env,
        "env_kwargs": _resolved(envs.creator(condition.env), registered | condition.env_kwargs, skip=0),
        "agent": condition.agent,
        "agent_kwargs": _agent_kwargs(condition),
        "seed": condition.seed,
        "steps": condition.steps,
        "protocol": condition.protocol,
        "windows": condition.given_windows,
        "curve": condition.curve,
        "record": list(condition.internals) or condition.record,
    }
    own = {}
    for key in varied:
        owner, _, name = key.partition(".")
        own[key] = shared[f"{owner}_kwargs"].pop(name) if name else shared.pop(key)
    if "agent" in varied:
        own["agent_kwargs"] = shared.pop("agent_kwargs")
    return shared, own


def _agent_kwargs(condition: Condition) -> dict[str, Any]:
    return _resolved(condition.agent, condition.agent_kwargs, skip=1)


def _resolved(maker: Callable[..., Any], given: Mapping[str, Any], skip: int) -> dict[str, Any]:
    taken = list(checks.parameters(maker).values())[skip:]
    defaults = {each.name: each.default for each in taken if each.default is not inspect.Parameter.empty}
    values = {**defaults, **given}
    return {name: values[name] for name in sorted(values) if name != "seed"}


def _describe(value: Any, mark: Callable[[Any], str] | None = None) -> Any:
    """Put a value in JSON's terms, briefly. Whatever is only named gets its `mark` too."""
    if isinstance(value, np.generic | np.ndarray) and value.size <= _MOST_VALUES_SHOWN:
        value = value.tolist()
    if isinstance(value, float):
        return str(value) if not math.isfinite(value) else int(value) if value.is_integer() else value
    if mark and _is_file(value):
        return f"a file {mark(value)}"  # it may be moved
    if value is None or isinstance(value, int | str):
        return value
    if isinstance(value, Mapping) and len(value) <= _MOST_VALUES_SHOWN:
        return {str(key): _describe(each, mark) for key, each in value.items()}
    if isinstance(value, list | tuple) and len(value) <= _MOST_VALUES_SHOWN:
        return [_describe(each, mark) for each in value]
    if dataclasses.is_dataclass(value) and type(value).__module__.partition(".")[0] in OWN_PACKAGES:
        if mark:
            mark(type(value))  # its code is used too
        fields = {each.name: getattr(value, each.name) for each in dataclasses.fields(value)}
        return {"type": type(value).__name__, **_describe(fields, mark)}
    return f"{_name(value)} {mark(value)}" if mark else _name(value)


def _name(value: Any) -> str:
    if isinstance(value, EnvSpec):
        return value.id
    if isinstance(value, os.PathLike):
        return str(value)
    if isinstance(value, pd.DataFrame | pd.Series):
        return f"a table of {len(value):,} rows #{table_digest(value)}"
    if isinstance(value, Mapping | list | tuple | np.ndarray):
        return f"{type(value).__name__} of {len(value):,} items"
    if hasattr(value, "ppf") and hasattr(value, "dist"):  # a frozen SciPy distribution
        given = [*map(str, value.args), *(f"{name}={each}" for name, each in value.kwds.items())]
        return f"{value.dist.name}({', '.join(given)})"
    return str(getattr(value, "__qualname__", type(value).__qualname__))
