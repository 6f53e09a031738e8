"""Figure 6: the planning budget."""

import pandas as pd

import motivlab
from motivcore.output.plotting import panels
from motivlab.analysis import intervals
from motivlab.analysis.plots import curves
from motivlab.studies.addiction.populations import WEIGHT_LABEL, long_runs
from motivlab.studies.addiction.shares import MEASURES, WITH_COUNT, Share, both, share_axis
from motivlab.studies.base import Claim, StudyResult, StudySettings, lies_within, verdict

BUDGETS = (50, 100, 200, 500)
EARLY, LATE = "900-1,000", "9,900-10,000"
_PAPER_SUBJECTS = 100


def study(settings: StudySettings) -> StudyResult:
    runs = pd.concat([long_runs(settings, budget) for budget in BUDGETS])
    runs = runs.query("window != 'last 1,000'")
    table = motivlab.summarise(runs, ["window", "planning_budget", "mb_weight"], WITH_COUNT)
    planners = runs.query("mb_weight == 1").groupby(["planning_budget", "window"])
    rows = [planners.get_group((budget, window)) for budget in (50, 500) for window in (EARLY, LATE)]
    small_early, small_late, large_early, large_late = (Share.of(each["addicted"]) for each in rows)
    texts, count = list(map(both, rows)), len(rows[0])
    from_birth = both(planners.get_group((50, "0-1,000")))
    claims = [
        Claim(
            "A small budget lets addiction grow in a pure planner, and a large one protects it",
            "Budget 50: addiction grows from step 1,000 to 10,000. Budget 500: it is lower at both",
            "At weight 1, budget 50: {} then {}. Budget 500: {} then {}".format(*texts),
            verdict(
                [
                    small_late.exceeds(small_early),
                    small_early.exceeds(large_early),
                    small_late.exceeds(large_late),
                ]
            ),
        ),
        Claim(
            "The addicted shares at budget 50",
            "50% at 1,000 steps and 90% at 10,000",
            f"{texts[0]} and {texts[1]}; over all of steps 0-1,000, {from_birth}. "
            "Criterion: each differs from the paper's by no more than two samples of 100 may",
            verdict([_agrees(small_early, 0.5, count), _agrees(small_late, 0.9, count)]),
        ),
        Claim(
            "The addicted shares at budget 500",
            "Up to 20% at 1,000 steps and 0% at 10,000",
            f"{texts[2]} and {texts[3]}. Criterion: at most 20%, and then as for budget 50",
            verdict(
                [lies_within(large_early.low, large_early.high, most=0.2), _agrees(large_late, 0.0, count)]
            ),
        ),
    ]
    figure, axes = panels(2, 2, width=4.6, height=3.1, sharex=True)
    for (measure, label), pair in zip(MEASURES.items(), axes.reshape(2, 2)):
        for window, each in zip((EARLY, LATE), pair):
            curves(
                each,
                table[table["window"] == window],
                "mb_weight",
                measure,
                "planning_budget",
                legend=each is axes[0],
            )
            share_axis(each, label)
            each.set(title=f"steps {window}", xlabel=WEIGHT_LABEL)
    method = (
        f"{count} subjects a point, with 95% intervals. The table counts those who visited neither state. "
        "A trip round the ring often outlasts 100 steps, so counting by doses misses some here."
    )
    return StudyResult("Figure 6: the planning budget", method, table, figure, claims)


def _agrees(ours: Share, paper: float, count: int) -> bool | None:
    """A sample smaller than the paper's can contradict its figure, but not confirm it."""
    low, high = intervals.difference(ours, Share.among(paper, _PAPER_SUBJECTS))
    if not low <= 0 <= high:
        return False
    return True if count >= _PAPER_SUBJECTS else None
