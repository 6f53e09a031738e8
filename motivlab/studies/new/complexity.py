"""The size of the after-effect ring against the planning budget."""

from typing import Any

import numpy as np
from matplotlib.patches import Patch, Rectangle

import motivlab
from motivcore.output.plotting import COLOURS, panels
from motivlab.analysis.plots import heat_map
from motivlab.studies.base import Figures, StudyResult, StudySettings

RINGS = (5, 7, 11, 15, 23, 31, 47)
BUDGETS = (10, 25, 50, 100, 200, 500)
RING, BUDGET = "env.n_aftereffect", "agent.planning_budget"
_MEASURES = {"addicted": "the paper's measure", "addicted_by_doses": "by doses"}
_MARK: dict[str, Any] = {"fill": False, "edgecolor": COLOURS[1], "linewidth": 2.5}


def study(settings: StudySettings) -> StudyResult:
    subjects = settings.size(100, 4)
    result = motivlab.sweep(
        "AddictionLinear-v0",
        "dual",
        grid={RING: RINGS, BUDGET: BUDGETS},
        agent_kwargs={"mb_weight": 1},
        env_kwargs={"addictive_steps": 1_950},
        windows={"late": (1_000, 2_000)},
        subjects=subjects,
        **settings.options,
    )
    drug_is_optimal = result.subjects.groupby(RING)["drug_optimal"].all()
    table = result.summary(*_MEASURES, "neither_visited", table="windows")
    table["drug_optimal"] = table[RING].map(drug_is_optimal)  # a join would forget which columns are shares
    figure, axes = panels(1, 2, width=5.8, height=4.6)
    for (measure, title), each in zip(_MEASURES.items(), axes):
        heat_map(each, table, BUDGET, RING, measure)
        each.set(title=f"addicted, %: {title}", xlabel="planning budget", ylabel="after-effect states")
        for row in np.flatnonzero(drug_is_optimal):
            each.add_patch(Rectangle((-0.5, row - 0.5), len(BUDGETS), 1, clip_on=False, **_MARK))
    mark = Patch(label="the drug is optimal at the agent's discount", **_MARK)
    figure.legend(handles=[mark], frameon=False, loc="outside lower center")
    safest = table[table["addicted"] < 0.5].groupby(RING)[BUDGET].min()
    rings = [ring for ring in RINGS if not drug_is_optimal[ring]]
    needed = {"budget": [str(safest.get(ring, "none")) for ring in rings]}
    remarks: list[str | Figures] = [
        Figures("The smallest budget tried at which under half are addicted", "ring", rings, needed),
        f"The drug is optimal in rings of {' and '.join(map(str, np.array(RINGS)[drug_is_optimal]))}, so "
        "taking it there is no mistake.",
    ]
    method = f"{subjects} pure planners (weight 1) a cell, in steps 1,000-2,000, with 95% intervals."
    return StudyResult("Complexity against planning budget", method, table, figure, remarks=remarks)
