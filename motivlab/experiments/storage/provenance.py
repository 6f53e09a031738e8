"""What a result was made from: resolved settings, versions, and fingerprints of the code."""

import dataclasses
import functools
import importlib.metadata
import inspect
import math
import platform
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium.envs.registration import EnvSpec

from motivcore import checks
from motivcore.jit import OWN_PACKAGES
from motivlab.experiments.engine import envs
from motivlab.experiments.engine.condition import Condition
from motivlab.experiments.storage.fingerprints import LIBRARIES, digest, fingerprint, is_library


@functools.cache
def versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for name in LIBRARIES:
        try:
            found[name] = importlib.metadata.version(name)
        except importlib.metadata.PackageNotFoundError:
            continue
    return found


@functools.cache
def own_source() -> str:
    """Fingerprint the code that simulates, since an edited checkout keeps its version number."""
    root = Path(__file__).parents[3]
    folders = [*(name for name in OWN_PACKAGES if name != "motivlab"), "motivlab/experiments/engine"]
    files = [file for folder in folders for file in sorted((root / folder).rglob("*.py"))]
    files += [root / "motivlab" / "experiments" / name for name in ("draws.py", "protocols.py")]
    return digest("".join(file.read_text(encoding="utf-8") for file in files))


def settings(condition: Condition, varied: Sequence[str] = (), *, exact: bool = False) -> dict[str, Any]:
    """Describe a condition in JSON's terms, with defaults filled in and without what is `varied`.

    With `exact`, users' code and objects carry fingerprints, so equal settings mean equal results.
    """
    describe = functools.partial(_describe, exact=exact)
    registered = condition.env.kwargs if isinstance(condition.env, EnvSpec) else {}
    found = {
        "env": describe(condition.env),
        "env_kwargs": _resolved(
            envs.creator(condition.env), registered | condition.env_kwargs, 0, "env", varied
        ),
        "agent": describe(condition.agent),
        "agent_kwargs": _resolved(condition.agent, condition.agent_kwargs, 1, "agent", varied),
        "seed": condition.seed,
        "steps": condition.steps,
        "protocol": condition.protocol,
        "windows": condition.given_windows,
        "curve": condition.curve,
        "record": list(condition.internals) or condition.record,
    }
    if "agent" in varied:
        del found["agent"], found["agent_kwargs"]
    described = {name: describe(value) for name, value in found.items() if name not in varied}
    described["curve_unit"] = "steps" if condition.counts_steps else "seconds"
    return described | {"varied": list(varied), "versions": versions(), "source": own_source()}


def _resolved(
    maker: Callable[..., Any], given: Mapping[str, Any], skip: int, prefix: str, varied: Sequence[str]
) -> dict[str, Any]:
    taken = list(checks.parameters(maker).values())[skip:]
    defaults = {each.name: each.default for each in taken if each.default is not inspect.Parameter.empty}
    values = {**defaults, **given}
    return {
        name: values[name] for name in sorted(values) if name != "seed" and f"{prefix}.{name}" not in varied
    }


def _describe(value: Any, *, exact: bool) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, float):
        return str(value) if not math.isfinite(value) else int(value) if value.is_integer() else value
    if value is None or isinstance(value, int | str):
        return value
    if isinstance(value, Mapping):
        return {str(key): _describe(each, exact=exact) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_describe(each, exact=exact) for each in value]
    if isinstance(value, EnvSpec):
        name, code = value.id, (envs.creator(value), value.max_episode_steps, value.additional_wrappers)
        is_custom = not is_library(getattr(code[0], "__module__", None))
        return f"{name} {fingerprint(code)}" if exact and is_custom else name
    if dataclasses.is_dataclass(value) and is_library(type(value).__module__):
        fields = {each.name: getattr(value, each.name) for each in dataclasses.fields(value)}
        return {"type": type(value).__name__, **_describe(fields, exact=exact)}
    name = getattr(value, "__qualname__", type(value).__qualname__)
    is_fixed = isinstance(value, type) and is_library(value.__module__)
    return f"{name} {fingerprint(value)}" if exact and not is_fixed else name
