"""What a recorded run knows beyond its table: its env, and each subject's parameters."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import gymnasium as gym
import numpy as np
import pandas as pd

from agents.registry import Maker
from motivcore import checks
from motivlab.analysis.results import Result
from motivlab.experiments.engine import envs
from motivlab.fitting import tables


class Unknown:
    """Stands for a parameter whose value the run changed midway, or didn't keep."""


class Recorded:
    def __init__(self, result: Result) -> None:
        self.result, settings = result, result.settings
        self._env_options = dict(settings.get("env_kwargs") or {})
        # What was drawn or swept has a column.
        self._own_options = [name.removeprefix("env.") for name in result.subjects if name.startswith("env.")]
        # Where protocols vary, the settings don't say what they do to the env.
        self.has_unknown_changes = "protocol" in result.varied
        self._changed_options = _changed(settings.get("protocol"), "env")
        self.may_have_changed_env = self.has_unknown_changes or bool(self._changed_options)

    def has_env_option(self, name: str) -> bool:
        return name in self._env_options or name in self._own_options

    def env_option(self, name: str) -> Any:
        """Return an option's value, or None unless it held for all subjects and all of the run."""
        value = self._env_options.get(name)
        is_constant = name not in (*self._own_options, *self._changed_options)
        return value if is_constant and not _is_only_described(value) else None

    def remade_env(
        self, env: envs.EnvLike | None, stated: Mapping[str, Any]
    ) -> tuple[envs.EnvLike, dict[str, Any], dict[Any, dict[str, Any]]] | None:
        """Return the run's env, the first subject's options, and those that are each subject's own.

        Return None if the env can't be made again, or if the user's `env` is another.
        """
        name, subjects = self.result.settings.get("env", ""), self.named(self.result.subjects)
        if not (name in gym.registry if env is None else name == getattr(env, "__qualname__", env)):
            return None
        names = [each for each in self._own_options if each not in stated]
        rows = zip(subjects["subject"].tolist(), *(subjects[f"env.{each}"].tolist() for each in names))
        own = {subject: dict(zip(names, values)) for subject, *values in rows if values}
        options = {key: each for key, each in self._env_options.items() if key not in stated}
        options |= next(iter(own.values()), {})
        # In a column, only a number is sure to be the value itself, and no label for it.
        is_labelled = not all(isinstance(value, Real) for each in own.values() for value in each.values())
        if is_labelled or any(map(_is_only_described, options.values())):
            return None
        env = name if env is None else env
        try:
            envs.make(envs.resolve(env), options).close()
        except (AttributeError, OSError, TypeError, ValueError):  # a table or a function left only its name
            return None
        return env, options | dict(stated), own

    def space(self, kind: str) -> range | None:
        """Return the "states" or the "actions" that every subject is known to have had."""
        span = self.result.settings["task"].get(kind)
        return range(*span) if span else None

    @property
    def has_unlike_actions(self) -> bool:
        """Whether conditions are known to differ. Draws, and folders of 0.1.0, leave that open."""
        is_swept = [f"env.{name}" in self.result.varied for name in self._own_options]
        is_open = "actions" in self.result.settings["task"] and self.space("actions") is None
        return is_open and bool(is_swept) and all(is_swept)

    def named(self, table: pd.DataFrame) -> pd.DataFrame:
        """Conditions reuse the subjects' numbers, so put the condition into each subject's name."""
        if not self.result.varied:
            return table
        columns = [*self.result.varied, "subject"]
        numbers = tables.numbered(table, columns)
        firsts = table[columns].iloc[np.unique(numbers, return_index=True)[1]]
        names = [", ".join(map(str, each)) for each in firsts.itertuples(index=False)]
        return table.assign(subject=np.array(names, object)[numbers])

    def agent_values(self, maker: Maker) -> dict[Any, dict[str, Any]]:
        """Return, for each subject that this agent played, the parameters that weren't at their defaults."""
        result, found = self.result, {}
        defaults = {name: each.default for name, each in list(checks.parameters(maker).items())[1:]}
        defaults.pop("seed", None)
        conditions = {self._key(each["labels"]): each for each in result.settings.get("conditions", ())}
        for subject, row in zip(self.named(result.subjects)["subject"], result.subjects.to_dict("records")):
            condition = conditions.get(self._key(row), result.settings)
            if str(condition.get("agent")).partition(" ")[0] != getattr(maker, "__qualname__", None):
                continue
            values = dict(condition["agent_kwargs"])
            for name in {*defaults, *values}:  # what was drawn or swept has a column
                if f"agent.{name}" in row and (name not in values or isinstance(values[name], dict | str)):
                    values[name] = row[f"agent.{name}"]
            values = {name: _restored(each, defaults.get(name)) for name, each in values.items()}
            protocol = condition.get("protocol", result.settings.get("protocol"))
            found[subject] = {
                name: each for name, each in values.items() if not _is_default(each, defaults.get(name))
            } | dict.fromkeys(_changed(protocol, "agent"), Unknown)
        return found

    def _key(self, labels: Any) -> tuple[Any, ...]:
        values = (labels[name] for name in self.result.varied)
        return tuple(float(each) if isinstance(each, Real) else str(each) for each in values)


def _changed(protocol: Any, owner: str) -> set[str]:
    return {name for change in protocol or () for name in change[owner]}


def _is_only_described(option: Any) -> bool:
    """A list of numbers, such as a bandit's probabilities, is kept whole."""
    if isinstance(option, list):
        return not all(isinstance(each, Real) for each in option)
    return isinstance(option, dict)


def _restored(described: Any, default: Any) -> Any:
    """Settings keep numbers and words. Of any other value they keep only a description."""
    if described in ("inf", "-inf"):
        return float(described)
    if described is None or isinstance(described, Real) or isinstance(default, str):
        return described
    name = getattr(default, "__qualname__", type(default).__qualname__)
    is_default = str(described).partition(" ")[0] == name or np.array_equal(described, default)
    return default if is_default else Unknown


def _is_default(value: Any, default: Any) -> bool:
    return value is default or (isinstance(default, Real | str) and bool(value == default))
