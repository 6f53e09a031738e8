"""Experiment files: the arguments of `sweep`, in TOML."""

import re
import tomllib
import unicodedata
from pathlib import Path
from typing import Any

from motivcore import checks
from motivcore.reading.text import read_text
from motivlab.experiments.draws import KINDS, Draw

MAX_BYTES = 10**7
_TEXTS = ("env", "agent", "out")
_TABLES = ("grid", "agent_kwargs", "env_kwargs", "windows")
_KEYS = (*_TEXTS, *_TABLES, "subjects", "seed", "steps", "protocol", "curve", "record", "workers")


def read_experiment(path: Path) -> dict[str, Any]:
    """Return keyword arguments for `sweep`. Paths in the file count from its own folder."""
    if path.stat().st_size > MAX_BYTES:
        raise checks.InputError(f"{path} is larger than an experiment file may be ({MAX_BYTES:,} bytes)")
    text = read_text(path)
    try:
        return _arguments(tomllib.loads(text), path)
    except tomllib.TOMLDecodeError as error:
        raise checks.InputError(f"{path} is not valid TOML: {error}{_odd_character(text, error)}") from None
    except checks.InputError as error:
        raise checks.InputError(f"{path}: {error}") from None


def _odd_character(text: str, error: Exception) -> str:
    """Name what a word processor put into the line: a curly quote or a hard space is easily missed."""
    place = re.search(r"line (\d+)", str(error))
    line = text.split("\n")[int(place[1]) - 1].partition("#")[0] if place else ""
    odd = next((each for each in line if not (each.isascii() or each.isalnum())), None)
    return f". The line has a {unicodedata.name(odd, repr(odd)).lower()}; retype it plainly" if odd else ""


def _arguments(given: dict[str, Any], path: Path) -> dict[str, Any]:
    for key, value in given.items():
        checks.one_of("key", key, _KEYS)
        if key in _TEXTS and not (isinstance(value, str) and value.isprintable()):
            raise checks.InputError(f"{key} must be text, with / in paths; got {value!r}")
        if key in _TABLES and not isinstance(value, dict):
            raise checks.InputError(f"{key} must be a table, [{key}]; got {value!r}")
    if "env" not in given:
        raise checks.InputError('It names no env; add a line such as env = "AddictionLinear-v0"')

    def located(agent: Any) -> Any:
        return str(path.parent / agent) if isinstance(agent, str) and ".py:" in agent else agent

    def beside(value: Any) -> Any:
        """Find the tables that env options name."""
        if isinstance(value, dict):
            return {name: beside(each) for name, each in value.items()}
        if isinstance(value, list):
            return list(map(beside, value))
        is_table = isinstance(value, str) and value.lower().endswith((".csv", ".tsv", ".txt", ".xlsx"))
        return str(path.parent / value) if is_table and (path.parent / value).is_file() else value

    given = given | {key: beside(given[key]) for key in ("env_kwargs", "grid", "protocol") if key in given}
    grid = _flat(given.get("grid", {}))
    if isinstance(agents := grid.get("agent"), dict):
        grid["agent"] = {label: located(each) for label, each in agents.items()}
    elif isinstance(agents, list):
        grid["agent"] = list(map(located, agents))
    return {
        **given,
        "agent": located(given.get("agent")),
        "grid": grid,
        "out": path.parent / given.get("out", f"runs/{path.stem}"),
        **{key: _with_draws(given[key]) for key in ("agent_kwargs", "env_kwargs") if key in given},
    }


def _flat(grid: dict[str, Any]) -> dict[str, Any]:
    """Undo TOML's nesting of a bare `agent.epsilon`. A table of agents' names is a labelled list instead."""
    flat: dict[str, Any] = {}
    for key, values in grid.items():
        is_nested = key in ("agent", "env") and isinstance(values, dict)
        if is_nested and not (key == "agent" and all(isinstance(each, str) for each in values.values())):
            pairs = {f"{key}.{name}": each for name, each in values.items()}
        else:
            pairs = {key: values}
        if twice := pairs.keys() & flat.keys():
            raise checks.InputError(f"The grid has {min(twice)} twice")
        flat |= pairs
    return flat


def _with_draws(settings: dict[str, Any]) -> dict[str, Any]:
    """Read `{uniform = [0, 1]}` as a `Draw`."""
    read = dict(settings)
    for name, value in settings.items():
        if isinstance(value, dict) and len(value) == 1:
            ((kind, values),) = value.items()
            if isinstance(values, list):
                read[name] = Draw(checks.one_of(f"kind of draw for {name}", kind, KINDS), *values)
    return read
