"""Figure 4: very long runs of purely model-free agents."""

from itertools import pairwise

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import motivlab
from motivcore.output.plotting import band, panels
from motivlab.analysis.summaries import with_interval
from motivlab.studies.addiction.populations import by_weight
from motivlab.studies.addiction.shares import EXTREME, MEASURES, WITH_COUNT, Share, both, settled, share_axis
from motivlab.studies.base import Claim, StudyResult, StudySettings, verdict

RUN = 200_000
_EDGES = (0, 100, 200, 500, 1_000, 2_000, 5_000, 10_000, 20_000, 50_000, *range(90_000, RUN + 1, 10_000))
_SNAPSHOTS = (1_000, 10_000, 100_000, RUN)


def study(settings: StudySettings) -> StudyResult:
    windows = {f"{start:,}-{stop:,}": (start, stop) for start, stop in pairwise(_EDGES)}
    run = {"addictive_steps": RUN - 50}
    runs = by_weight(settings, settings.size(100, 16), [0.0], env_kwargs=run, windows=windows).windows

    def until(stop: int) -> pd.DataFrame:
        return runs[runs["stop"] == stop].set_index("subject")

    early = until(10_000)
    addicted, split = early["addicted"], settled(early)
    later, last = until(100_000)[addicted], until(RUN)[addicted]
    claims = [
        Claim(
            "Model-free agents form two groups",
            "An addicted and a healthy group",
            f"In steps 5,000-10,000, {split} have a preference under {EXTREME} or over {1 - EXTREME}, and "
            f"{both(early)} are addicted. Criterion: most are settled, and both groups exist",
            verdict([split.is_most(), 0 < addicted.mean() < 1]),
        ),
        Claim(
            "Addicted model-free agents recover in the end",
            "Most recover by 200,000 steps",
            f"Of the {addicted.sum()} addicted at step 10,000, {both(later)} still are in steps "
            f"90,000-100,000 and {both(last)} in the last 10,000. Criterion: most have recovered",
            verdict([Share.of(~last["addicted"]).is_most()]),
        ),
    ]
    table = motivlab.summarise(runs, ["start", "stop"], [*WITH_COUNT, "preference"])
    method = (
        f"{len(early)} subjects of weight 0. Each measure covers the steps since the point before, so a past "
        "addiction doesn't hide a recovery. Bands are 95% intervals."
    )
    more = {"subjects": runs[["subject", "start", "stop", "preference", *MEASURES]]}
    return StudyResult("Figure 4: slow recovery", method, table, _draw(runs, table), claims, more_tables=more)


def _draw(runs: pd.DataFrame, table: pd.DataFrame) -> Figure:
    figure, axes = panels(2, 4, width=2.6, height=2.9)
    grid = axes[0].get_subplotspec().get_gridspec()
    for first in (0, 2):  # the upper panels are twice as wide
        axes[first + 1].remove()
        axes[first].set_subplotspec(grid[0, first : first + 2])
        axes[first].set(xscale="log", xlabel="step")
    preferences = runs.pivot(index="stop", columns="subject", values="preference")
    axes[0].plot(preferences.index, preferences.to_numpy(), color="black", alpha=0.15, linewidth=0.8)
    axes[0].set_ylabel("each subject's preference")
    for measure, label in MEASURES.items():
        band(axes[2], table["stop"], *with_interval(table, measure), label=label)
    share_axis(axes[2], "share of subjects")
    axes[2].legend(frameon=False, fontsize="small")
    for stop, each in zip(_SNAPSHOTS, axes[4:]):
        each.hist(preferences.loc[stop].dropna(), np.linspace(0, 1, 9), color="grey", edgecolor="white")
        each.set(title=f"at step {stop:,}", xlabel="preference for the drug", ylim=(0, preferences.shape[1]))
    axes[4].set_ylabel("subjects")
    return figure
