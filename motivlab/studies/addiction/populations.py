"""The populations that the studies measure. Those that two studies need are run once."""

import functools
from collections.abc import Sequence
from typing import Any

import pandas as pd

import motivlab
from motivlab.studies.base import StudySettings

WEIGHTS = (0.0, 0.2, 0.4, 0.6, 0.8, 1.0)
WEIGHT_LABEL = "model-based weight"
SHORT_RUN, LONG_RUN = 1_050, 10_000
CHECKPOINTS = range(50, SHORT_RUN + 1, 50)
LONG_WINDOWS = {
    "0-1,000": (0, 1_000),
    "900-1,000": (900, 1_000),
    "9,900-10,000": (9_900, LONG_RUN),
    "last 1,000": (9_000, LONG_RUN),
}


def by_weight(
    settings: StudySettings,
    subjects: int,
    weights: Sequence[float] = WEIGHTS,
    env: str = "Linear",
    **options: Any,
) -> motivlab.Result:
    grid = {"agent.mb_weight": weights}
    return motivlab.sweep(
        f"Addiction{env}-v0", "dual", grid=grid, subjects=subjects, **settings.options, **options
    )


def tidy(table: pd.DataFrame, **labels: Any) -> pd.DataFrame:
    """Name the weight's column, and add one for each label."""
    return table.rename(columns={"agent.mb_weight": "mb_weight"}).assign(**labels)


@functools.lru_cache(maxsize=2)
def short_runs(settings: StudySettings, drug_pays: bool) -> pd.DataFrame:
    """The paper's basic run, or one that stays safe. Most windows run from the start to a checkpoint."""
    windows = {f"to {stop}": (0, stop) for stop in CHECKPOINTS} | {"from 300": (300, SHORT_RUN)}
    options = {} if drug_pays else {"phases": [("safe", SHORT_RUN)]}
    result = by_weight(settings, settings.size(900, 48), env_kwargs=options, windows=windows)
    return tidy(result.windows, drug_pays=drug_pays)


@functools.lru_cache(maxsize=32)
def _long_runs(
    settings: StudySettings, budget: int, safe_steps: int, weights: tuple[float, ...]
) -> pd.DataFrame:
    result = by_weight(
        settings,
        settings.size(100, 4),
        weights,
        agent_kwargs={"planning_budget": budget},
        env_kwargs={"safe_steps": safe_steps, "addictive_steps": LONG_RUN - safe_steps},
        windows=LONG_WINDOWS,
    )
    return tidy(result.windows, planning_budget=budget, safe_steps=safe_steps)


def long_planner_runs(settings: StudySettings, budget: int, safe_steps: int) -> pd.DataFrame:
    """Weight 1 alone. It is run apart, since Figure 7 needs it at a budget at which it needs no other."""
    return _long_runs(settings, budget, safe_steps, WEIGHTS[-1:])


def long_runs(settings: StudySettings, budget: int = 50, safe_steps: int = 50) -> pd.DataFrame:
    others = _long_runs(settings, budget, safe_steps, WEIGHTS[:-1])
    return pd.concat([others, long_planner_runs(settings, budget, safe_steps)], ignore_index=True)
