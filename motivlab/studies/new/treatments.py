"""The treatments that the addiction paper proposes, each followed by the old world, calm or under stress."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import motivlab
from gym_addiction import Phase
from motivcore.output.plotting import COLOURS, panels
from motivlab import Change
from motivlab.studies.base import Figures, StudyResult, StudySettings

WORLD = "AddictionLinear-v0"
WEIGHTS = (0.0, 0.6, 1.0)
BEGIN, END, STEPS = 1_000, 2_000, 3_000
WINDOWS = {"treatment": (1_500, END), "follow-up": (2_500, STEPS)}
# These sizes are ours. The paper gives none.
SHORT_RING, RICH_REWARD, GUIDED_BUDGET, STRESSED_BUDGET = 5, 3.0, 500, 10
OUTCOMES = ("healthy", "addicted_by_doses", "stuck")
CONTROL = "no treatment"
_STAGES = ("in treatment", "old world, calm", "old world, stressed")
_START, _ADDICTIVE_STATE = 3, 7


def cost_of_a_dose(**terms: Any) -> float:
    """Return the expected reward from the addictive state back to the start, by the cheapest way."""
    maze: Any = gym.make(WORLD, phases=[Phase("addictive", 1, **terms)]).unwrapped
    ring = {state: actions for state, actions in maze.P.items() if state >= _ADDICTIVE_STATE}
    values, change = dict.fromkeys([_START, *ring], 0.0), 1.0
    while change > 1e-9:
        new = {
            state: max(
                sum(p * (reward + values[after]) for p, after, reward, _ in row) for row in rows.values()
            )
            for state, rows in ring.items()
        }
        values, change = values | new, max(abs(new[state] - values[state]) for state in ring)
    return values[_ADDICTIVE_STATE]


def equal_step_reward() -> float:
    """Return the reward of a step at which the short ring costs as much as the long one."""
    one, two = (cost_of_a_dose(n_aftereffect=SHORT_RING, step_reward=each) for each in (-1, -2))
    return -1 - (cost_of_a_dose() - one) / (two - one)


def protocols(weight: float, step_reward: float) -> dict[str, list[Change]]:
    def for_a_while(**options: Any) -> list[Change]:
        return [Change(BEGIN, env=options), Change(END, env=dict.fromkeys(options))]

    return {
        CONTROL: [],
        "simpler world": for_a_while(n_aftereffect=SHORT_RING, step_reward=step_reward),
        "shorter ring alone": for_a_while(n_aftereffect=SHORT_RING),
        "costlier steps alone": for_a_while(step_reward=step_reward),
        # The habit learns from whatever is done, and so from choices that a thorough planner makes for it.
        "trained habit": [
            Change(BEGIN, agent={"mb_weight": 1, "planning_budget": GUIDED_BUDGET}),
            Change(END, agent={"mb_weight": weight, "planning_budget": 50}),
        ],
        "richer healthy reward": for_a_while(goal_reward=RICH_REWARD),
    }


def study(settings: StudySettings) -> StudyResult:
    subjects, step_reward = settings.size(400, 12), equal_step_reward()
    rows = pd.concat(
        [table for each in WEIGHTS for table in _follow(each, step_reward, subjects, settings)],
        ignore_index=True,
    )
    # Every treatment is given to the same subjects, so each is its own control.
    keys = ["mb_weight", "stage", "subject"]
    untreated = rows.loc[rows["treatment"] == CONTROL, [*keys, "healthy"]]
    rows["healthy_gain"] = rows["healthy"].astype(int) - rows[keys].merge(untreated, "left")[
        "healthy"
    ].astype(int)
    measures = [*OUTCOMES, "addicted", "reward_rate", "healthy_gain"]
    table = motivlab.summarise(rows, ["mb_weight", "stage", "treatment"], measures)
    remarks: list[str | Figures] = [
        Figures(
            f"Healthy at weight {weight:g}, of {each['subjects'].iloc[0]} addicted subjects",
            "treatment",
            list(each["stage"].unique()),
            {
                name: [f"{share:.0%}" for share in own]
                for name, own in each.groupby("treatment", sort=False)["healthy"]
            },
        )
        for weight, each in table.groupby("mb_weight", sort=False)
    ]
    if optimal := ", ".join(map(repr, rows.loc[rows["drug_optimal"], "treatment"].unique())):
        remarks.append(f"Under {optimal} the drug is optimal at the agent's discount, and so no mistake.")
    method = (
        f"Of {subjects} subjects a weight, those addicted by doses in steps 500-1,000 get each treatment in "
        "steps 1,000-2,000, and then the old world for 1,000 steps. Panels show the last 500 steps of each, "
        f"with 95% intervals. The simpler world has a ring of {SHORT_RING} whose steps pay "
        f"{step_reward:.1f}, so that a dose costs as much as before by the cheapest way out; two controls "
        "make each of those changes alone. The habit is trained by letting a planner with a budget of "
        f"{GUIDED_BUDGET} choose. The richer reward is {RICH_REWARD:g} in place of 1. Stress cuts the budget "
        f"from 50 to {STRESSED_BUDGET}, which can't touch weight 0. The table's healthy_gain is each "
        "subject's difference from itself untreated. A planner goes on drawing the states that the ring has "
        "lost, so the simpler world is harder for it than one that was always small."
    )
    return StudyResult("The paper's proposed treatments", method, table, _draw(table), remarks=remarks)


def _follow(
    weight: float, step_reward: float, subjects: int, settings: StudySettings
) -> Iterator[pd.DataFrame]:
    """Give a row for each addicted subject, in a table for each treatment and stage."""
    stress = Change(END, agent={"planning_budget": STRESSED_BUDGET})
    options: dict[str, Any] = {"env_kwargs": {"addictive_steps": STEPS - 50}, **settings.options}
    run = partial(motivlab.run, WORLD, "dual", agent_kwargs={"mb_weight": weight}, **options)
    before = run(subjects=subjects, steps=BEGIN, windows={"before": (500, BEGIN)}).windows
    if (addicted := before.query("addicted_by_doses")["subject"]).empty:
        return
    for name, protocol in protocols(weight, step_reward).items():
        calm, stressed = (
            run(subjects=addicted, protocol=protocol + more, windows=WINDOWS) for more in ([], [stress])
        )
        during, after = (calm.windows[calm.windows["window"] == each] for each in WINDOWS)
        stages = during, after, stressed.windows[stressed.windows["window"] == "follow-up"]
        labels = {"mb_weight": weight, "treatment": name, "drug_optimal": calm.subjects["drug_optimal"].any()}
        yield from (rows.assign(stage=stage, **labels) for stage, rows in zip(_STAGES, stages))


def _draw(table: pd.DataFrame) -> Figure:
    figure, axes = panels(len(WEIGHTS), len(_STAGES), width=3.7, height=2.4, sharex=True, sharey=True)
    for (weight, stage), rows in table.groupby(["mb_weight", "stage"], sort=False):
        each, left = axes[WEIGHTS.index(weight) * len(_STAGES) + _STAGES.index(stage)], np.zeros(len(rows))
        for outcome, colour in zip(OUTCOMES, (COLOURS[2], COLOURS[1], COLOURS[7])):
            each.barh(
                rows["treatment"], rows[outcome], left=left, color=colour, label=outcome.replace("_", " ")
            )
            left = left + rows[outcome].to_numpy()
        reach = [rows["healthy"] - rows["healthy_low"], rows["healthy_high"] - rows["healthy"]]
        each.errorbar(rows["healthy"], rows["treatment"], xerr=reach, fmt="none", color="black", capsize=2)
        each.set_title(f"weight {weight:g} (n = {rows['subjects'].iloc[0]}), {stage}", fontsize="medium")
        each.set(xlim=(0, 1), ylim=(len(rows) - 0.5, -0.5))
    for each in axes[-len(_STAGES) :]:
        each.set_xlabel("share of those who were addicted")
    figure.legend(*each.get_legend_handles_labels(), frameon=False, ncols=3, loc="outside lower center")
    return figure
