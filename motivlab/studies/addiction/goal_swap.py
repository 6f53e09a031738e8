"""Figure 8: the healthy goal moves, beside a control in which it stays."""

import pandas as pd
from matplotlib.figure import Figure

import motivlab
from motivcore.plotting import COLOURS, band, panels
from motivlab.studies.addiction.populations import LONG_LIFE, WEIGHTS, by_weight, tidy
from motivlab.studies.addiction.shares import MEASURES, WITH_COUNT, Share, share_axis
from motivlab.studies.base import Claim, Effort, Finding, lies_within, verdict

SWAP, _WINDOW = 2_500, 500
_AGENT = ["planning_budget", "mb_weight"]


def _healthy_lives(effort: Effort, swap: bool, budget: int, weights: tuple[float, ...]) -> pd.DataFrame:
    """Return every window of the subjects that took more healthy rewards than doses just before the swap."""
    result = by_weight(
        effort,
        effort.size(200, 8),
        weights,
        "YMaze",
        agent_kwargs={"planning_budget": budget},
        env_kwargs={"swap_step": SWAP if swap else LONG_LIFE},
        curve=LONG_LIFE // _WINDOW,
    )
    lives = tidy(result.curve, swap=swap, planning_budget=budget)
    # While the old goal is active, each entry ends in one healthy reward.
    entries = lives["empty_goal_entries"].where(swap & (lives["stop"] > SWAP), lives["healthy_rewards"])
    healthy = lives.query(f"stop == {SWAP} and healthy_rewards > doses")[["mb_weight", "subject"]]
    return lives.assign(old_goal_entries=100 * entries / _WINDOW).merge(healthy)


def study(effort: Effort) -> Finding:
    arms = [(swap, *agents) for swap in (True, False) for agents in ((50, WEIGHTS), (100, (1.0,)))]
    lives = pd.concat([_healthy_lives(effort, *arm) for arm in arms], ignore_index=True)
    table = motivlab.summarise(lives, ["swap", *_AGENT, "start", "stop"], [*WITH_COUNT, "old_goal_entries"])

    def turned(weight: float, swap: bool, stop: int = LONG_LIFE, budget: int = 50) -> Share:
        where = f"mb_weight == {weight} and swap == {swap} and stop == {stop} and planning_budget == {budget}"
        return Share.of(lives.query(where)["addicted_by_doses"])

    pairs = [(turned(weight, True), turned(weight, False)) for weight in WEIGHTS]
    soon = SWAP + 2 * _WINDOW
    *others, planner = (turned(weight, True, soon) for weight in WEIGHTS)
    claims = [
        Claim(
            "Moving the healthy goal turns healthy subjects addicted",
            "Healthy subjects become addicted after the swap",
            "Addicted by doses in the last 500 steps, with the swap against without, at weights 0 to 1: "
            + ", ".join(f"{swap.share:.0%} against {control.share:.0%}" for swap, control in pairs)
            + ". Criterion: higher with the swap, at each weight",
            verdict(swap.exceeds(control) for swap, control in pairs),
        ),
        Claim(
            "The swap turns pure planners fastest",
            "Weight 1 turns first",
            f"In steps 3,000-3,500, {planner} at weight 1 and {', '.join(f'{each.share:.0%}' for each in others)} "
            f"at weights 0 to 0.8. With no swap, weight 1 has {turned(1, False, soon)}. Criterion: weight 1 is "
            "higher than each other weight, and than its own control",
            verdict(planner.exceeds(each) for each in (*others, turned(1, False, soon))),
        ),
        _old_goal_claim(lives.query("swap and mb_weight < 1")),
    ]
    remark = (
        f"At weight 1 and budget 50, {pairs[-1][1]} of healthy subjects end addicted by doses with no swap at "
        f"all. At budget 100, {turned(1, True, budget=100)} do with the swap and "
        f"{turned(1, False, budget=100)} without."
    )
    method = (
        f"Of {effort.size(200, 8)} subjects a weight in the Y-maze, those with more healthy rewards than doses in "
        "steps 2,000-2,500, in windows of 500 steps with 95% intervals. The dotted line marks step 2,500."
    )
    return Finding("Figure 8: the healthy goal moves", method, table, _draw(table), claims, [remark])


def _old_goal_claim(lives: pd.DataFrame) -> Claim:
    # Weights share their seeds, so each seed counts once.
    entries = lives.pivot_table(index="subject", columns="stop", values="old_goal_entries")
    before, after, later = (entries[SWAP + windows * _WINDOW] for windows in range(3))
    margins = pd.DataFrame({"rise": after - before, "kept": later - before / 2}).reset_index()
    summary = motivlab.summarise(margins, [], ["rise", "kept"]).iloc[0]
    return Claim(
        "The others unlearn the old goal slowly, and at first visit it more",
        "Below weight 1, visits to the old goal rise after the swap",
        f"Entries in 100 steps: {before.mean():.1f} before the swap, {after.mean():.1f} in the next 500 steps and "
        f"{later.mean():.1f} in the 500 after those. Criterion: a rise, and then at least half the first figure",
        verdict(
            lies_within(summary[f"{name}_low"], summary[f"{name}_high"], least=0) for name in ("rise", "kept")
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
                interval = (rows[measure + end] for end in ("", "_low", "_high"))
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
