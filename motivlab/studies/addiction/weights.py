"""Figure 5: addiction against the model-based weight, beside a drug that pays nothing."""

import pandas as pd

import motivlab
from motivcore.output.plotting import panels
from motivlab.analysis.plots import curves
from motivlab.studies.addiction.populations import SHORT_RUN, WEIGHT_LABEL, WEIGHTS, short_runs
from motivlab.studies.addiction.shares import MEASURES, WITH_COUNT, Share, percent, share_axis, unvisited
from motivlab.studies.base import Claim, Figures, StudyResult, StudySettings, verdict


def study(settings: StudySettings) -> StudyResult:
    drug, control = (
        short_runs(settings, pays).query(f"window == 'to {SHORT_RUN}'") for pays in (True, False)
    )
    table = motivlab.summarise(pd.concat([drug, control]), ["drug_pays", "mb_weight"], WITH_COUNT)
    habit, *middle, planner = (Share.of(rows["addicted"]) for _, rows in drug.groupby("mb_weight"))
    claim = Claim(
        "Middle weights resist addiction best",
        "Fewer are addicted at middle weights than at 0 or 1",
        "Criterion: each end is higher than each middle weight",
        verdict(end.exceeds(each) for end in (habit, planner) for each in middle),
        _by_weight("", drug),
    )
    remarks: list[str | Figures] = [
        _by_weight("The control stays in the safe phase, so its drug pays nothing", control),
        f"With the drug {unvisited(drug)}, and in the control {unvisited(control)}.",
    ]
    figure, axes = panels(1, 2, width=4.6, height=3.5)
    labelled = table.assign(drug=table["drug_pays"].map({True: "pays 10", False: "never pays (control)"}))
    for (measure, label), each in zip(MEASURES.items(), axes):
        curves(each, labelled, "mb_weight", measure, "drug")
        share_axis(each, label)
        each.set(xlabel=WEIGHT_LABEL, ylim=(0, 0.8))
    method = (
        f"{len(drug) // len(WEIGHTS)} subjects a weight, over whole runs of 1,050 steps, with 95% intervals."
    )
    return StudyResult("Figure 5: the balance of habit and planning", method, table, figure, [claim], remarks)


def _by_weight(title: str, runs: pd.DataFrame) -> Figures:
    shares = runs.groupby("mb_weight")[list(MEASURES)].mean()
    rows = {measure.replace("_", " "): list(map(percent, shares[measure])) for measure in MEASURES}
    return Figures(title, "weight", WEIGHTS, rows)
