"""Saved agents: a NumPy .npz file with a JSON header and one array for each field of the agent's record."""

import importlib
import json
import pkgutil
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from agents.base import Env
from agents.compiled import KernelAgent
from motivcore import checks
from motivcore.files import replacing

FORMAT = 1
_HEADER = "header.json"  # no field can have this name


def save(agent: KernelAgent, path: str | Path) -> None:
    names = [name for name in list(checks.parameters(type(agent)))[1:] if hasattr(agent, name)]
    header = {
        "format": FORMAT,
        "class": type(agent).__name__,
        "module": type(agent).__module__,
        "spaces": _spaces(agent),
        "parameters": {name: getattr(agent, name) for name in names},
    }
    arrays: dict[str, Any] = {name: agent.memory[name] for name in agent.memory.dtype.names or ()}
    arrays[_HEADER] = json.dumps(header)
    with replacing(Path(path)) as scratch, scratch.open("wb") as file:
        np.savez_compressed(file, **arrays)


def load(path: str | Path, env: Env) -> KernelAgent:
    """Rebuild a saved agent for `env`. It continues exactly as the saved one would have.

    A class from outside the zoo must have been imported first: a file never makes us import anything.
    """
    try:
        with Path(path).open("rb") as file, np.load(file, allow_pickle=False) as stored:
            arrays = dict(stored)
        header = json.loads(arrays.pop(_HEADER).item())
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise checks.InputError(f"{path} is not a saved agent, or is cut off") from error
    if header["format"] > FORMAT:
        raise checks.InputError(f"{path} has format {header['format']}, which needs a newer motivlab")
    agent = _find_class(header["class"], header["module"])(env, **header["parameters"])
    if _spaces(agent) != header["spaces"]:
        raise checks.InputError(f"{path} was saved for {header['spaces']}; this env has {_spaces(agent)}")
    for name in agent.memory.dtype.names or ():
        if name not in arrays or arrays[name].shape != agent.memory[name].shape:
            raise checks.InputError(f"{path} doesn't hold the field {name!r} that {header['class']} has here")
        agent.memory[name] = arrays[name]
    return agent


def _spaces(agent: KernelAgent) -> dict[str, Any]:
    spaces = {"observations": agent.observation_space, "actions": agent.action_space}
    return {name: int(getattr(each, "n", 0)) or list(each.shape or ()) for name, each in spaces.items()}


def _find_class(name: str, module: str) -> type[KernelAgent]:
    for each in pkgutil.walk_packages([str(Path(__file__).parent)], "agents."):
        if not each.name.startswith("agents.sb3."):  # those need torch, and are saved by SB3
            importlib.import_module(each.name)
    ours = module.startswith("agents.")  # these may move between modules from one release to the next
    for found in reversed(list(_descendants(KernelAgent))):
        if found.__name__ == name and found.__module__.startswith("agents.") == ours:
            return found
    raise checks.InputError(f"The saved agent is a {name}; import that class from {module} before loading")


def _descendants(parent: Any) -> Iterator[type[KernelAgent]]:
    for child in parent.__subclasses__():
        yield child
        yield from _descendants(child)
