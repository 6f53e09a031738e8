"""Saved agents: a NumPy .npz file with a JSON header and one array for each field of the agent's record."""

import ast
import contextlib
import importlib
import json
import pkgutil
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from agents.base import Agent, Env
from motivcore import checks
from motivcore.output.files import replacing

FORMAT = 2
_HEADER, _ATTRIBUTE = "header.json", "attribute."  # no field can have such names
_RENAMED_SINCE_FORMAT_1 = {"OptimalAddictionAgent": "OptimalPhasedAgent"}
_DROPPED_SINCE_FORMAT_1 = {"optimism"}  # parameters, unless a user's class has its own of that name


def save(agent: Any, path: str | Path, attributes: Iterable[str]) -> None:
    """Write the agent's record, its constructor's arguments, and these further attributes."""
    kind, taken = type(agent), list(checks.parameters(type(agent)).values())[1:]
    for each in taken:
        if each.default is each.empty and each.kind is not each.VAR_KEYWORD and not hasattr(agent, each.name):
            raise checks.InputError(f"To be saved, {kind.__name__} must keep {each.name} as self.{each.name}")
    arguments = list(agent._arguments())
    arrays: dict[str, Any] = {name: agent.memory[name] for name in agent.memory.dtype.names}
    values = {name: _encoded(agent, name, arrays) for name in dict.fromkeys([*arguments, *attributes])}
    header = {
        "format": FORMAT,
        "class": kind.__name__,
        "module": kind.__module__,
        "spaces": _spaces(agent),
        "parameters": {name: values[name] for name in arguments},
        "attributes": {name: values[name] for name in attributes},
    }
    with replacing(Path(path)) as scratch, scratch.open("wb") as file:
        np.savez_compressed(file, **arrays, **{_HEADER: json.dumps(header)})  # type: ignore[arg-type]


def _encoded(agent: Any, name: str, arrays: dict[str, Any]) -> Any:
    """Return an attribute in JSON's terms. There is no pickle, so opening a file can run no code."""
    value = getattr(agent, name)
    if type(value) in (type(None), bool, int, float, str):
        return value
    if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
        arrays[_ATTRIBUTE + name] = value
        return {"array" if isinstance(value, np.ndarray) else "scalar": _ATTRIBUTE + name}
    if isinstance(value, np.random.Generator) and isinstance(value.bit_generator, np.random.PCG64):
        return {"generator": value.bit_generator.state}
    with (
        np.printoptions(legacy="1.25"),
        contextlib.suppress(ValueError, SyntaxError),
    ):  # 1.5, not np.float64(1.5)
        if type(value) in (list, tuple, dict, set) and ast.literal_eval(repr(value)) == value:
            return {"literal": repr(value)}
    raise checks.InputError(
        f"{type(agent).__name__}.{name} can't be saved. A file holds numbers, text, arrays, and lists, sets "
        f"and dicts of numbers and text; got a {type(value).__name__}. Keep it as one of those, or use pickle"
    )


def _decoded(value: Any, arrays: dict[str, Any]) -> Any:
    match value:
        case {"array": name}:
            return arrays[name].copy()
        case {"scalar": name}:
            return arrays[name][()]
        case {"literal": text}:
            return ast.literal_eval(text)
        case {"generator": state}:
            generator = np.random.default_rng()
            generator.bit_generator.state = state
            return generator
    return value


def load(path: str | Path, env: Env) -> Any:
    """Rebuild a saved agent for `env`. It continues exactly as the saved one would have.

    A class from outside the zoo must have been imported first: a file never makes us import anything.
    """
    try:
        with Path(path).open("rb") as file, np.load(file, allow_pickle=False) as stored:
            arrays = dict(stored)
        header = json.loads(arrays.pop(_HEADER).item())
        is_newer = header["format"] > FORMAT
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise checks.InputError(f"{path} is not a saved agent, or is cut off") from error
    if is_newer:
        raise checks.InputError(f"{path} has format {header['format']}, which needs a newer motivlab")
    arguments, attributes = (
        {name: _decoded(value, arrays) for name, value in header.get(part, {}).items()}
        for part in ("parameters", "attributes")
    )
    kind = _find_class(header["class"], header["module"])
    dropped = _DROPPED_SINCE_FORMAT_1 - set(checks.parameters(kind)) if header["format"] == 1 else set()
    agent = kind(env, **{name: value for name, value in arguments.items() if name not in dropped})
    if _spaces(agent) != header["spaces"]:
        raise checks.InputError(f"{path} was saved for {header['spaces']}; this env has {_spaces(agent)}")
    if header["format"] < FORMAT:
        # Parameters and the values of one step have gained fields, which keep what the constructor gave.
        born = {
            name: agent.memory[name].copy() for name in agent.memory.dtype.names if agent.is_in_record(name)
        }
        arrays = born | agent.migrate(arrays, header["format"])
    for name in agent.memory.dtype.names:
        if name not in arrays or arrays[name].shape != agent.memory[name].shape:
            raise checks.InputError(f"{path} doesn't hold the field {name!r} that {header['class']} has here")
        _copy(arrays[name], agent.memory[name])
    vars(agent).update(attributes)
    return agent


def _copy(saved: Any, field: Any) -> None:
    """Copy nested records by name, where NumPy would go by position."""
    for name in field.dtype.names or ():
        _copy(saved[name], field[name])
    if not field.dtype.names:
        field[...] = saved


def _spaces(agent: Agent) -> dict[str, Any]:
    spaces = {"observations": agent.observation_space, "actions": agent.action_space}
    return {name: int(getattr(each, "n", 0)) or list(each.shape or ()) for name, each in spaces.items()}


def _find_class(name: str, module: str) -> Any:
    for each in pkgutil.walk_packages([str(Path(__file__).parent)], "agents."):
        if not each.name.startswith("agents.sb3."):  # those need torch, and are saved by SB3
            importlib.import_module(each.name)
    ours = module.startswith("agents.")  # these may move between modules from one release to the next
    name = _RENAMED_SINCE_FORMAT_1.get(name, name) if ours else name
    namesakes = [each for each in _descendants(Agent) if each.__name__ == name and hasattr(each, "migrate")]
    found = [each for each in namesakes if each.__module__.startswith("agents.") == ours]
    if not found:
        raise checks.InputError(
            f"The saved agent is a {name}; import that class from {module} before loading"
        )
    return ([each for each in found if each.__module__ == module] or found)[-1]


def _descendants(parent: Any) -> Iterator[Any]:
    for child in parent.__subclasses__():
        yield child
        yield from _descendants(child)
