"""Eq. 4: the best latency on a ratio schedule."""

from typing import Any

import numpy as np
import pandas as pd

from agents.vigor import VigorAgent
from gym_vigor.chamber import PRESS, state_of
from gym_vigor.equations import best_latency
from motivcore.output.plotting import panels
from motivlab.studies.base import StudyResult, StudySettings
from motivlab.studies.vigor import animals
from motivlab.studies.vigor.animals import Criterion, Groups

SCHEDULES = ("FR4", "RR10", "FR16", "RR50", "FR64")
_BINS = np.geomspace(0.05, 3, 41)


def study(settings: StudySettings) -> StudyResult:
    figure, (spread, agreement) = panels(1, 2, width=4.6)
    rows, estimates = [], []
    for schedule in SCHEDULES:
        agent, steps = (
            animals.model({"schedule": schedule}),
            animals.simulate(settings, {"schedule": schedule}, True).steps,
        )
        repeats = steps[steps["press"] & steps["press"].shift(fill_value=False) & (steps["step"] > 0)]
        # Under Eq. 3 the mean slope of Q is zero, so the mean of 1 / latency^2 is 1 / best^2.
        estimates.append((repeats["latency"] ** -2).groupby(repeats["subject"]).mean() ** -0.5)
        rows.append(_exact(agent))
        grid = np.geomspace(_BINS[0], _BINS[-1], 200)
        (line,) = spread.plot(
            grid, grid * agent.latency_law(PRESS, PRESS).pdf(grid), label=schedule, linewidth=1.2
        )
        heights = np.histogram(repeats["latency"], _BINS)[0] / len(repeats) / np.diff(np.log(_BINS))
        spread.plot(np.sqrt(_BINS[1:] * _BINS[:-1]), heights, ".", color=line.get_color(), markersize=3)
    known = pd.DataFrame(rows)
    conditions, predicted = (
        pd.DataFrame({"schedule": SCHEDULES}).join(known[["optimal_rate", "eq_4"]]),
        known["eq_4"].to_numpy(),
    )
    exact = {name: known[name].to_numpy() for name in ("best_latency", "worst_gap")}
    groups = Groups(conditions, exact, {"best_latency": np.column_stack(estimates)})
    claim = groups.claim(
        "On ratio schedules the best latency of every action is the square root of Cv / R*",
        "Eq. 4 of the appendix",
        Criterion(
            "Largest relative gap, any action after any other",
            lambda x: x["worst_gap"].max(),
            most=0.001,
            exact_only=True,
        ),
        Criterion(
            "Largest for repeated presses",
            lambda x: abs(x["best_latency"] / predicted - 1).max(axis=-1),
            most=0.03,
        ),
    )
    table = groups.table("best_latency")
    animals.draw(agreement, predicted, table, "best_latency")
    agreement.set(xlabel="Eq. 4 (s)", ylabel="best latency of a repeated press (s)")
    agreement.locator_params(nbins=5)
    spread.set(xscale="log", xlabel="latency of a repeated press (s)", ylabel="density in log latency")
    spread.legend(frameon=False)
    method = (
        "The solver searches for each best latency, without Eq. 4. An animal's is estimated from its "
        f"repeated presses, as the mean of 1 / latency² to the power -1/2. {animals.method(settings)}"
    )
    return StudyResult("The best latency on ratio schedules", method, table, figure, [claim])


def _exact(agent: VigorAgent) -> dict[str, Any]:
    solution, costs = agent.solution, agent.solution.chamber.vigor_cost_table()
    states = solution.lattice.states
    _, found = solution.best(states, solution.lattice.features)
    predicted = np.vectorize(best_latency)(costs.T[states // 2], agent.optimal_rate)
    repeated = np.flatnonzero(states == state_of(PRESS, 0))[0], PRESS
    return {
        "optimal_rate": agent.optimal_rate,
        "eq_4": predicted[repeated],
        "best_latency": found[repeated],
        "worst_gap": abs(found / predicted - 1).max(),
    }
