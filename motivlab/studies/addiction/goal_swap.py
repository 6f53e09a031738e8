"""Figure 8: the healthy goal moves, beside a control in which it stays."""

from collections.abc import Iterator, Sequence
from itertools import product

import pandas as pd
from matplotlib.figure import Figure

import motivlab
from motivcore.output.plotting import COLOURS, band, panels
from motivlab.analysis.summaries import with_interval
from motivlab.studies.addiction.populations import LONG_RUN, WEIGHTS, by_weight, tidy
from motivlab.studies.addiction.shares import MEASURES, WITH_COUNT, Share, listed, share_axis
from motivlab.studies.base import Claim, Figures, StudyResult, StudySettings, lies_within, verdict

SWAP, _WINDOW = 2_500, 500
_AGENT = ["planning_budget", "mb_weight"]


def _healthy_runs(settings: StudySettings, budget: int, weights: Sequence[float]) -> Iterator[pd.DataFrame]:
    """Follow, with and without the swap, those who take more healthy rewards than doses just before it."""
    agent, before = {"planning_budget": budget}, {"before": (SWAP - _WINDOW, SWAP)}
    early = by_weight(
        settings, settings.size(200, 8), weights, "YMaze", agent_kwargs=agent, steps=SWAP, windows=before
    )
    healthy = tidy(early.windows).query("healthy_rewards > doses").groupby("mb_weight")["subject"]
    for swap, (weight, subjects) in product((True, False), healthy):
        runs = motivlab.run(
            "AddictionYMaze-v0",
            "dual",
            agent_kwargs=agent | {"mb_weight": weight},
            env_kwargs={"swap_step": SWAP if swap else LONG_RUN},
            subjects=subjects,
            curve=LONG_RUN // _WINDOW,
            **settings.options,
        ).curve.assign(swap=swap, planning_budget=budget, mb_weight=weight)
        # While the old goal is active, each entry ends in one healthy reward.
        entries = runs["empty_goal_entries"].where(swap & (runs["stop"] > SWAP), runs["healthy_rewards"])
        yield runs.assign(old_goal_entries=100 * entries / _WINDOW)


def study(settings: StudySettings) -> StudyResult:
    runs = pd.concat(
        [*_healthy_runs(settings, 50, WEIGHTS), *_healthy_runs(settings, 100, [1.0])], ignore_index=True
    )
    table = motivlab.summarise(runs, ["swap", *_AGENT, "start", "stop"], [*WITH_COUNT, "old_goal_entries"])

    def turned(weight: float, swap: bool, stop: int = LONG_RUN, budget: int = 50) -> Share:
        where = f"mb_weight == {weight} and swap == {swap} and stop == {stop} and planning_budget == {budget}"
        return Share.of(runs.query(where)["addicted_by_doses"])

    swapped, control = ([turned(weight, swap) for weight in WEIGHTS] for swap in (True, False))
    soon = SWAP + 2 * _WINDOW
    *others, planner = (turned(weight, True, soon) for weight in WEIGHTS)
    claims = [
        Claim(
            "Moving the healthy goal turns healthy subjects addicted",
            "Healthy subjects become addicted after the swap",
            "Criterion: higher with the swap, at each weight",
            verdict(map(Share.exceeds, swapped, control)),
            Figures(
                "Addicted by doses in the last 500 steps",
                "weight",
                WEIGHTS,
                {"with the swap": listed(swapped), "without": listed(control)},
            ),
        ),
        Claim(
            "The swap turns pure planners fastest",
            "Weight 1 turns first",
            f"Weight 1: {planner}, and with no swap: {turned(1, False, soon)}. "
            "Criterion: weight 1 is higher than that, and than each other weight",
            verdict(planner.exceeds(each) for each in (*others, turned(1, False, soon))),
            Figures(
                "In steps 3,000-3,500", "weight", WEIGHTS, {"addicted by doses": listed([*others, planner])}
            ),
        ),
        _old_goal_claim(runs.query("swap and mb_weight < 1")),
    ]
    remark = (
        f"Healthy pure planners that end addicted by doses, at budget 50: {swapped[-1]} with the swap and "
        f"{control[-1]} without. At budget 100: {turned(1, True, budget=100)} and "
        f"{turned(1, False, budget=100)}."
    )
    method = (
        f"Of {settings.size(200, 8)} subjects a weight in the Y-maze, those with more healthy rewards than "
        "doses in steps 2,000-2,500. Windows are 500 steps, bands 95% intervals, and the dotted line is "
        "step 2,500."
    )
    return StudyResult("Figure 8: the healthy goal moves", method, table, _draw(table), claims, [remark])


def _old_goal_claim(runs: pd.DataFrame) -> Claim:
    # Weights share their seeds, so each seed counts once.
    entries = runs.pivot_table(index="subject", columns="stop", values="old_goal_entries")
    before, *after = (entries[SWAP + windows * _WINDOW] for windows in range(4))
    changes = pd.concat([each - before for each in after], keys=range(3), names=["window"])
    summary = motivlab.summarise(changes.rename("change").reset_index(), ["window"], ["change"])
    rises = [lies_within(row.change_low, row.change_high, least=0) for row in summary.itertuples()]
    return Claim(
        "The others unlearn the old goal slowly, and for a while visit it more",
        "Below weight 1, visits to the old goal rise after the swap",
        "Criterion: a rise in one of the three windows after the swap",
        verdict([True] if any(rises) else rises),
        Figures(
            "",
            "500 steps up to",
            [f"{SWAP + windows * _WINDOW:,}" for windows in range(4)],
            {"entries in 100 steps": [f"{each.mean():.1f}" for each in (before, *after)]},
        ),
    )


def _draw(table: pd.DataFrame) -> Figure:
    figure, axes = panels(3, 2, width=4.8, height=2.8, sharex=True, sharey="row")
    labels = MEASURES | {"old_goal_entries": "old-goal entries in 100 steps"}
    colours = dict(zip([*((50, weight) for weight in WEIGHTS), (100, 1.0)], COLOURS))
    for (measure, label), pair in zip(labels.items(), axes.reshape(3, 2)):
        for swap, each in zip((True, False), pair):
            for (budget, weight), rows in table[table["swap"] == swap].groupby(_AGENT):
                name = f"weight {weight:g}" + (f", budget {budget}" if budget != 50 else "")
                interval = with_interval(rows, measure)
                band(each, rows["stop"] - _WINDOW / 2, *interval, label=name, color=colours[budget, weight])
            each.axvline(SWAP, color="grey", linestyle=":")
        if measure in MEASURES:
            share_axis(pair[0], label)
        pair[0].set_ylabel(label)
    axes[0].set_title("the goal moves")
    axes[1].set_title("the goal stays (control)")
    for each in axes[-2:]:
        each.set_xlabel("step")
    figure.legend(*axes[0].get_legend_handles_labels(), frameon=False, ncols=4, loc="outside lower center")
    return figure
