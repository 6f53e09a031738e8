"""Groups of simulated animals beside their exact values, and claims that must hold for both."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

import motivlab
from agents.vigor import VigorAgent
from gym_vigor.env import FreeOperantEnv
from motivcore.output.plotting import points
from motivlab.analysis import intervals
from motivlab.analysis.summaries import with_interval
from motivlab.studies.base import Claim, Figures, StudySettings, lies_within, verdict

CLASSIC = (
    "A classic free-operant finding that the model is known for; we have no figure of the paper's for it"
)
PRESSES, REWARDS = "presses_per_minute", "rewards_per_minute"
RISEN, FALLEN = 1.01, 0.99  # as multiples: a value that doesn't move has done neither
_RESAMPLES = 1000

# Turns each measure's values, with the groups along the last axis, into one number for each leading index.
Statistic = Callable[[Mapping[str, Any]], Any]


def group_size(settings: StudySettings) -> int:
    return settings.size(200, 30)


def simulate(settings: StudySettings, setting: Mapping[str, Any], record: bool = False) -> motivlab.Result:
    env, agent = _parted(setting)
    options = {**settings.options, "subjects": group_size(settings), "record": record, "progress": False}
    return motivlab.run("FreeOperant-v0", "vigor", env_kwargs=env, agent_kwargs=agent, **options)


def model(setting: Mapping[str, Any]) -> VigorAgent:
    env, agent = _parted(setting)
    return VigorAgent(FreeOperantEnv(**env), **agent)


def _parted(setting: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    env = dict(setting)
    return env, {"tonic_dopamine": env.pop("tonic_dopamine", 1.0)}


class Criterion(NamedTuple):
    """One part of a claim: a statistic, and the bounds that it must keep."""

    name: str
    statistic: Statistic
    least: float = -math.inf
    most: float = math.inf
    exact_only: bool = False  # for what animals do too seldom to measure

    @property
    def wording(self) -> str:
        bounds = {"at least": self.least, "at most": self.most}
        return " and ".join(f"{word} {bound:g}" for word, bound in bounds.items() if math.isfinite(bound))


class Groups(NamedTuple):
    """The same subjects under several settings."""

    settings: pd.DataFrame
    exact: Mapping[str, Any]  # by measure, an array over groups
    simulated: Mapping[str, Any]  # by measure, an array over subjects and groups

    @classmethod
    def of(cls, settings: StudySettings, conditions: Sequence[Mapping[str, Any]]) -> "Groups":
        models = list(map(model, conditions))
        runs = [simulate(settings, each).subjects for each in conditions]
        exact = pd.DataFrame([each.long_run() | {"optimal_rate": each.optimal_rate} for each in models])
        simulated = {name: np.column_stack([run[name] for run in runs]) for name in exact if name in runs[0]}
        return cls(pd.DataFrame(conditions), {name: exact[name].to_numpy() for name in exact}, simulated)

    def table(self, *measures: str) -> pd.DataFrame:
        table = self.settings.copy()
        for name in measures:
            if name in self.exact:
                table[f"{name}_exact"] = self.exact[name]
            if name in self.simulated:
                values = pd.DataFrame(self.simulated[name])
                table[name] = mean = values.mean()
                table[f"{name}_low"], table[f"{name}_high"] = intervals.student(
                    mean, values.std(), values.count()
                )
        return table

    def claim(self, text: str, paper: str, *criteria: Criterion) -> Claim:
        """Judge each criterion on the exact values, and on a bootstrap interval over the animals."""
        count = len(next(iter(self.simulated.values())))
        shares = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), _RESAMPLES) / count
        means = {name: values.mean(axis=0) for name, values in self.simulated.items()}
        resampled = {name: shares @ values for name, values in self.simulated.items()}
        outcomes, rows = [], {}
        for test in criteria:
            cells = ["none", "none", test.wording]
            if self.exact:
                exact = float(test.statistic(self.exact))
                outcomes.append(lies_within(exact, exact, test.least, test.most))
                cells[0] = f"{exact:.3g}"
            if not test.exact_only:
                low, high = np.percentile(test.statistic(resampled), [2.5, 97.5])
                outcomes.append(lies_within(low, high, test.least, test.most))
                cells[1] = f"{test.statistic(means):.3g} [{low:.3g} to {high:.3g}]"
            rows[test.name] = cells
        return Claim(
            text, paper, "", verdict(outcomes), Figures("", "", ["exact", "simulated", "criterion"], rows)
        )


def ratio(measure: str, above: int, below: int) -> Statistic:
    """One group's value over another's."""
    return lambda values: values[measure][..., above] / values[measure][..., below]


def draw(axes: Axes, x: Any, table: pd.DataFrame, measure: str, label: str | None = None) -> None:
    """Draw exact values as a line, and simulated animals as points."""
    (line,) = axes.plot(x, table[f"{measure}_exact"], label=label, linewidth=1.2)
    points(axes, x, *with_interval(table, measure), color=line.get_color(), linestyle="none")


def method(settings: StudySettings) -> str:
    return f"Lines are exact. Points are means of {group_size(settings)} animals, with 95% intervals."
