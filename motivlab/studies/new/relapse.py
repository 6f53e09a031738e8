"""Therapy and relapse, with and without stress, in the dual agent and in Redish's."""

from typing import Any

import pandas as pd
from matplotlib.figure import Figure

import motivlab
from motivcore.output.plotting import panels
from motivlab.analysis.plots import curves
from motivlab.studies.base import Figures, StudyResult, StudySettings

WEIGHTS = (0.0, 0.2, 0.4, 0.6, 0.8, 1.0)
PHASES = [("safe", 50), ("addictive", 950), ("therapy", 1_000), ("addictive", 600)]
WINDOWS = {"before therapy": (500, 1_000), "in therapy": (1_500, 2_000), "after therapy": (2_000, 2_600)}
STRESS = motivlab.Change(2_000, agent={"planning_budget": 10})
_MEASURES = {
    "addicted": "addicted (the paper's measure)",
    "addicted_by_doses": "addicted by doses",
    "stuck": "stuck",
    "healthy": "healthy",
}
_WEIGHT, _RELAPSE = "agent.mb_weight", "after therapy, of those it helped"


def study(settings: StudySettings) -> StudyResult:
    subjects, world = settings.size(900, 32), "AddictionLinear-v0"
    design: dict[str, Any] = {"env_kwargs": {"phases": PHASES}, "windows": WINDOWS, "subjects": subjects}
    grid: dict[str, Any] = {"protocol": {"calm": [], "stressed": [STRESS]}, _WEIGHT: WEIGHTS}
    dual = motivlab.sweep(world, "dual", grid=grid, **design, **settings.options).windows
    redish = motivlab.run(world, "redish", **design, **settings.options).windows
    table = pd.concat(
        [_summary(dual, list(grid)).assign(agent="dual"), _summary(redish, []).assign(agent="redish")],
        ignore_index=True,
    )
    relapsed = table[table["window"] == _RELAPSE]
    remarks = [
        Figures(
            f"After therapy, of those it helped: {name}",
            "weight",
            ["none" if pd.isna(each) else f"{each:g}" for each in rows[_WEIGHT]],
            {
                "helped": list(map(str, rows["subjects"])),
                "relapse": [f"{each:.0%}" for each in rows["addicted_by_doses"]],
                "stuck": [f"{each:.0%}" for each in rows["stuck"]],
            },
        )
        for name, rows in relapsed.groupby(relapsed["protocol"].fillna("redish"), sort=False)
    ]
    method = (
        f"{subjects} subjects a point, with 95% intervals. Therapy fills steps 1,000-2,000, and the panels "
        "cover steps 500-1,000, 1,500-2,000 and 2,000-2,600. Stress cuts the planning budget from 50 to 10 "
        "as therapy ends, so the two lines coincide until then. Redish's agent doesn't plan, so stress can't "
        "touch it. Therapy helped a subject that was addicted by doses in the first window and healthy in "
        "the second. A stuck subject is not addicted by doses, but takes no healthy reward or spends most "
        "steps in the after-effects."
    )
    return StudyResult("Therapy and relapse", method, table, _draw(table), remarks=remarks)


def _summary(runs: pd.DataFrame, varied: list[str]) -> pd.DataFrame:
    before, during, after = (runs[runs["window"] == name].reset_index(drop=True) for name in WINDOWS)
    helped = after[before["addicted_by_doses"] & during["healthy"]].assign(window=_RELAPSE)
    return motivlab.summarise(pd.concat([runs, helped]), [*varied, "window"], [*_MEASURES, "neither_visited"])


def _draw(table: pd.DataFrame) -> Figure:
    figure, axes = panels(len(_MEASURES), 4, width=2.9, height=2.5, sharex=True, sharey=True)
    for (measure, label), row in zip(_MEASURES.items(), axes.reshape(-1, 4)):
        for window, each in zip([*WINDOWS, _RELAPSE], row):
            rows = table[table["window"] == window]
            curves(each, rows[rows["agent"] == "dual"], _WEIGHT, measure, "protocol", legend=False)
            for _, redish in rows[rows["agent"] == "redish"].iterrows():
                each.axhline(redish[measure], color="black", linestyle="--", label="redish")
                each.axhspan(
                    redish[f"{measure}_low"], redish[f"{measure}_high"], color="black", alpha=0.1, lw=0
                )
            each.set(ylim=(-0.03, 1.03), xlabel="", ylabel=label if each is row[0] else "")
            each.set_title(window, fontsize="medium")
    for each in axes[-4:]:
        each.set_xlabel("model-based weight")
    figure.legend(*axes[0].get_legend_handles_labels(), frameon=False, ncols=3, loc="outside lower center")
    return figure
