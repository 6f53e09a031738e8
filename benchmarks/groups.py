"""The group fit: its calibration, its error, its agreement with MCMC, and its speed.

For the comparison with cpm-toolbox, install "cpm-toolbox[numba]" in an environment of its own, and put the
path of that environment's Python in CPM_PYTHON.
"""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

import motivlab
from benchmarks import groups_mcmc
from benchmarks.timing import Ratio, frozen_lake_seconds, seconds
from motivlab.fitting.models import Model
from motivlab.fitting.recovery import choices, groups

ONE_CORE: dict[str, Any] = {"workers": 1, "progress": False}
SEED, STUDIES, SWEEPS = 2027, 200, 3000
_MIDDLE = special.ndtri([0.025, 0.975])
# By task: the model, and the middle 95% of each parameter that isn't left at its typical range.
TASKS = {
    "ReversalBandit-v0": (
        "q-learning",
        {
            "learning_rate": tuple(special.expit(-0.7 + 0.8 * _MIDDLE)),
            "inverse_temperature": tuple(np.exp(1.2 + 0.4 * _MIDDLE)),
        },
    ),
    "TwoStep-v0": ("hybrid", {}),
}


def simulated(task: str, subjects: int, seed: int = SEED) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the steps of two groups that don't differ, and the true parameters."""
    model, true = TASKS[task]
    population = groups.populations(choices.usual({model: Model(model)}, task), true)[model]
    result = motivlab.run(
        task, model, agent_kwargs=population, subjects=subjects, seed=seed, record=True, **ONE_CORE
    )
    return result.steps.assign(group=result.steps["subject"] % 2), result.subjects


def fitted(task: str, steps: pd.DataFrame, **options: Any) -> Any:
    model, true = TASKS[task]
    return motivlab.fit(steps, model, env=task, free=list(true) or None, **options, **ONE_CORE)


def calibration(task: str) -> Iterator[Ratio]:
    model, true = TASKS[task]
    found: Any = motivlab.recover(
        model, env=task, true=true, hierarchical=True, subjects=20, studies=STUDIES, seed=SEED, **ONE_CORE
    )
    yield Ratio(f"{task}: least % of studies with intervals", 100 * found.summary["with_interval"].min())
    for row in found.summary.itertuples():
        what = f"{task}, {row.parameter}, {row.term}"
        yield Ratio(f"{what}: % covered", 100 * row.coverage, 92)
        if row.coverage > 0.98:
            yield Ratio(f"{what}: % covered", 100 * row.coverage, 98, at_most=True)
        if row.term == groups.EFFECT:
            yield Ratio(f"{what}: % of null effects with p < 0.05", 100 * row.power, 7, at_most=True)


def against_mcmc() -> Iterator[Ratio]:
    found = fitted("TwoStep-v0", simulated("TwoStep-v0", 40)[0], hierarchical=True, covariates=["group"])
    draws = groups_mcmc.draws(found.groups["hybrid"], SWEEPS)
    low, high = np.quantile(draws, [0.025, 0.975], axis=(0, 1)).reshape(2, -1)
    rows = found.population.assign(width=lambda each: (each["high"] - each["low"]) / (high - low))
    rows["gap"] = np.maximum(abs(rows["low"] - low), abs(rows["high"] - high)) / (high - low)
    yield Ratio("MCMC: greatest R-hat", groups_mcmc.r_hat(draws).max(), 1.05, at_most=True)
    for kind, own in rows.groupby(np.where(rows["term"] == "spread", "spreads", "means and effects")):
        yield Ratio(f"{kind}: least width of an interval, over MCMC's", own["width"].min())
        yield Ratio(f"{kind}: greatest width of an interval, over MCMC's", own["width"].max())
        yield Ratio(f"{kind}: greatest gap between an end and MCMC's, over its width", own["gap"].max())


def _error(rates: Any, truth: pd.DataFrame) -> float:
    return float(np.sqrt(np.mean((np.asarray(rates) - truth["agent.learning_rate"]) ** 2)))


def reversal_check() -> Iterator[Ratio]:
    task, errors = "ReversalBandit-v0", []
    for seed in range(SEED, SEED + 5):
        steps, truth = simulated(task, 120, seed)
        fits = (fitted(task, steps, hierarchical=each) for each in (True, False))
        errors.append([_error(each.subjects["learning_rate_best"], truth) for each in fits])
    together, apart = np.sqrt(np.mean(np.square(errors), axis=0))
    yield Ratio("RMS error of the learning rate in five studies of 120", together)
    yield Ratio("The same over that of separate fits", together / apart, 5 / 6, at_most=True)
    if python := os.environ.get("CPM_PYTHON"):
        with tempfile.TemporaryDirectory() as folder:
            steps.to_csv(file := Path(folder, "steps.csv"))
            command = [python, str(Path(__file__).with_name("groups_peer.py")), str(file)]
            peer = json.loads(subprocess.check_output(command, text=True).splitlines()[-1])
        ours = seconds(lambda: fitted(task, steps, hierarchical=True).population)
        yield Ratio(
            "The last study's error over cpm-toolbox's", errors[-1][0] / _error(peer["learning_rate"], truth)
        )
        yield Ratio("cpm-toolbox's seconds for it", peer["seconds"])
        yield Ratio("cpm-toolbox's iterations, of at most 50", peer["iterations"])
        yield Ratio("Its speed over cpm-toolbox's", peer["seconds"] / ours, 10)


def speed() -> Iterator[Ratio]:
    work = partial(fitted, "TwoStep-v0", hierarchical=True, covariates=["group"])
    few, many = (seconds(partial(work, simulated("TwoStep-v0", count)[0]), 1) for count in (200, 2000))
    yield Ratio("Seconds for 200 people on the two-step task", few)
    yield Ratio(
        "The same over a million FrozenLake steps", few / (1e6 * frozen_lake_seconds()), 1, at_most=True
    )
    yield Ratio("Time for each of 2,000 people over that for each of 200", many / few / 10)


def measure() -> Iterator[Ratio]:
    for task in TASKS:
        yield from calibration(task)
    yield from against_mcmc()
    yield from reversal_check()
    yield from speed()
