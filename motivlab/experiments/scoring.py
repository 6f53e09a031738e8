"""The score of `compare`: a reward rate's place between those of `random` (0) and `optimal` (1)."""

import dataclasses
import math
from typing import Any

import pandas as pd

from agents.base import Env, Transition
from agents.baselines import RandomDiscreteAgent
from agents.optimal import OptimalTableAgent
from motivcore import checks
from motivlab.analysis.results import Result
from motivlab.experiments.engine import envs
from motivlab.experiments.engine.condition import Cell, Condition
from motivlab.experiments.experiment import run_conditions

BARE: dict[str, Any] = {"protocol": (), "record": False, "curve": 0}


class _Ceiling(OptimalTableAgent):
    """Stops at the first step that contradicts P."""

    def observe(self, transition: Transition) -> None:
        super().observe(transition)
        if self.contradiction:
            raise checks.InputError(f"the env's steps contradict its P: {self.contradiction}")


class _Floor(_Ceiling):
    """Acts as `random` does, and so also checks the rows of P that `optimal` never takes."""

    def __init__(self, env: Env, *, seed: int | None = None) -> None:
        super().__init__(env, seed=seed)
        self._random = RandomDiscreteAgent(env, seed=seed)

    def act(self, observation: Any) -> int:
        self.read(observation)
        return self._random.act(observation)


def add_score(
    result: Result, env: envs.EnvLike, options: dict[str, Any], like: Condition, workers: int | None
) -> None:
    """Score each subject against the baselines' mean rates on the same seeds, or say why that can't be."""
    if like.wrappers:
        result.remarks.append("There is no score: 'optimal' can't know what the env's wrappers do.")
        return
    world_changes = [dataclasses.replace(change, agent={}) for change in like.protocol]
    try:
        cells = _baselines(env, options | BARE | {"protocol": world_changes})
        rates = run_conditions(cells, result.settings["subjects"], workers=workers, progress=False).subjects
    except checks.InputError as error:
        result.remarks.append(f"There is no score, for want of a ceiling: {error}")
        return
    rates = rates.pivot(index="subject", columns="agent", values="reward_rate")
    floor, ceiling = rates["random"].mean(), rates["optimal"].mean()
    if ceiling <= floor or math.isclose(ceiling, floor):
        result.remarks.append("There is no score: on these seeds 'optimal' earned no more than 'random'.")
        return
    table: pd.DataFrame = result.subjects
    table.insert(
        table.columns.get_loc("reward_rate") + 1, "score", (table["reward_rate"] - floor) / (ceiling - floor)
    )
    for name in ("random", "optimal"):
        table[f"{name}_rate"] = table["subject"].map(rates[name])


def _baselines(env: envs.EnvLike, options: dict[str, Any]) -> list[Cell]:
    optimal = Condition(env, "optimal", **options)
    with optimal.opened(optimal.subjects(range(1))[0]) as (_, agent):
        reads_P = isinstance(agent, OptimalTableAgent)
    if reads_P:
        optimal = Condition(env, _Ceiling, **options)
    floor = Condition(env, _Floor if reads_P else "random", **options)
    floor.named_columns = optimal.named_columns = {}  # only their reward rates are shown
    return [Cell({"agent": "random"}, floor), Cell({"agent": "optimal"}, optimal)]
