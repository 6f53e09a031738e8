"""Figure 7: a longer time before the drug pays."""

import pandas as pd

import motivlab
from motivcore.output.plotting import panels
from motivlab.analysis.plots import curves
from motivlab.studies.addiction.populations import WEIGHT_LABEL, WEIGHTS, long_planner_runs, long_runs
from motivlab.studies.addiction.shares import MEASURES, WITH_COUNT, Share, both, listed, share_axis
from motivlab.studies.base import Claim, Figures, StudyResult, StudySettings, verdict

SAFE_STEPS = (50, 200, 1_000)


def study(settings: StudySettings) -> StudyResult:
    runs = [long_runs(settings, 50, safe) for safe in SAFE_STEPS]
    runs += [long_planner_runs(settings, 100, safe) for safe in SAFE_STEPS]
    runs = pd.concat(runs).query("window == 'last 1,000'")
    keys = ["planning_budget", "mb_weight", "safe_steps"]
    table, groups = motivlab.summarise(runs, keys, WITH_COUNT), runs.groupby(keys)
    short, long = (
        [Share.of(groups.get_group((50, weight, safe))["addicted"]) for weight in WEIGHTS]
        for safe in (50, 1_000)
    )

    def at_weight_1(budget: int) -> list[str]:
        return [both(groups.get_group((budget, 1.0, safe))) for safe in SAFE_STEPS]

    claim = Claim(
        "A longer safe phase protects at every weight",
        "Addiction falls at every weight, leaving a residue at 0 and 1",
        "Criterion: a fall at each weight",
        verdict(map(Share.exceeds, short, long)),
        Figures("Addicted", "weight", WEIGHTS, {"50 safe steps": listed(short), "1,000": listed(long)}),
    )
    by_budget = {"the paper's budget of 50": at_weight_1(50), "a budget of 100": at_weight_1(100)}
    remark = Figures("Addicted at weight 1", "safe steps", SAFE_STEPS, by_budget)
    figure, axes = panels(2, 2, width=4.6, height=3.1)
    for (measure, label), (left, right) in zip(MEASURES.items(), axes.reshape(2, 2)):
        curves(left, table.query("planning_budget == 50"), "mb_weight", measure, "safe_steps")
        curves(right, table.query("mb_weight == 1"), "safe_steps", measure, "planning_budget")
        left.set(title="budget 50", xlabel=WEIGHT_LABEL)
        right.set_title("weight 1")
        for each in (left, right):
            share_axis(each, label)
    method = f"{table['subjects'].iloc[0]} subjects a point, in steps 9,000-10,000, with 95% intervals."
    return StudyResult("Figure 7: a longer safe phase", method, table, figure, [claim], [remark])
