"""What a recorded run knows beyond its table: its env, and each subject's parameters."""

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
        options = dict(settings.get("env_kwargs") or {})
        changed = self._changed("env")
        # Where protocols vary, the settings don't say what they change.
        self.has_unknown_changes = "protocol" in result.varied
        self.env_options = {
            name: each for name, each in options.items() if not (name in changed or _is_only_described(each))
        }
        differs = self.env_options != options or any(
            each.startswith(("env", "protocol")) for each in result.varied
        )
        name = settings.get("env")
        self._env = name if name in gym.registry and not differs else None

    def env(self) -> str | None:
        """Return the id of the run's env, if that and `env_options` make it again."""
        try:
            if self._env:
                envs.make(envs.resolve(self._env), self.env_options).close()
        except (
            AttributeError,
            OSError,
            TypeError,
            ValueError,
        ):  # of a table or a function, only a name is kept
            return None
        return self._env

    def spaces(self) -> list[range | None]:
        """Return the states and the actions of the run's env, where every subject had the same."""
        spans = map(self.result.settings["task"].get, ("states", "actions"))
        return [range(*span) if span else None for span in spans]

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
            found[subject] = {
                name: each for name, each in values.items() if not _is_default(each, defaults.get(name))
            } | dict.fromkeys(self._changed("agent"), Unknown)
        return found

    def _changed(self, owner: str) -> set[str]:
        return {name for change in self.result.settings.get("protocol") or () for name in change[owner]}

    def _key(self, labels: Any) -> tuple[Any, ...]:
        values = (labels[name] for name in self.result.varied)
        return tuple(float(each) if isinstance(each, Real) else str(each) for each in values)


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
