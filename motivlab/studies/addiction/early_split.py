"""Figure 3: identical agents split early, and stay split."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import motivlab
from motivcore.output.plotting import band, panels
from motivlab.analysis.summaries import with_interval
from motivlab.studies.addiction.populations import SHORT_RUN, WEIGHTS, short_runs
from motivlab.studies.addiction.shares import EXTREME, Share, listed, settled
from motivlab.studies.base import Claim, Figures, StudyResult, StudySettings, verdict

_BINS = np.linspace(0, 1, 9)


def study(settings: StudySettings) -> StudyResult:
    runs = short_runs(settings, True).set_index(["mb_weight", "subject"])

    def window(name: str) -> pd.DataFrame:
        return runs[runs["window"] == name]

    whole = window(f"to {SHORT_RUN}")
    healthy = whole["healthy_visits"] > whole["addictive_visits"]
    leaning = {
        name: window(name)["healthy_visits"] - window(name)["addictive_visits"]
        for name in ("to 300", "from 300")
    }
    split = [settled(whole.loc[weight]) for weight in WEIGHTS]
    stable = _by_weight(leaning["to 300"] * leaning["from 300"] > 0)
    early_addicted = _by_weight(window("to 100")["addicted"][whole["addicted"]])
    early_healthy = _by_weight((leaning["to 300"] > 0)[healthy])
    claims = [
        _claim(
            "Identical agents split into two stable groups",
            "A stable split, at every weight",
            {
                f"Preference under {EXTREME} or over {1 - EXTREME}": split,
                "same side before and after step 300": stable,
            },
        ),
        _claim(
            "Addiction sets in early",
            "Within 100 steps",
            {"Of those addicted at the end, already so by step 100": early_addicted},
        ),
        _claim(
            "Healthy behaviour sets in early",
            "Within 300 steps",
            {"Of those healthy at the end, already so by step 300": early_healthy},
        ),
    ]
    group = pd.Series(np.select([whole["addicted"], healthy], ["addicted", "healthy"], "tied"), whole.index)
    rows = runs[runs["start"] == 0].join(group.rename("group")).reset_index().query("group != 'tied'")
    table = motivlab.summarise(rows, ["mb_weight", "group", "stop"], ["preference", "addicted_by_doses"])
    method = (
        f"{len(whole) // len(WEIGHTS)} subjects a weight. Preference is the addictive state's share of "
        "visits to it or to the healthy goal since birth. Above: its mean, with 95% intervals, in the groups "
        "that end addicted and healthy, among those with a visit so far. Below: its final spread."
    )
    histograms = pd.crosstab(
        whole.index.get_level_values(0), pd.cut(whole["preference"], _BINS, include_lowest=True).array
    )
    more = {"histograms": histograms.rename(columns=str).rename_axis("mb_weight").reset_index()}
    return StudyResult(
        "Figure 3: an early split", method, table, _draw(table, whole), claims, more_tables=more
    )


def _by_weight(flags: pd.Series) -> list[Share]:
    return [Share.of(flags[flags.index.get_level_values("mb_weight") == weight]) for weight in WEIGHTS]


def _claim(claim: str, paper: str, parts: dict[str, list[Share]]) -> Claim:
    found = verdict(each.is_most() for shares in parts.values() for each in shares)
    figures = Figures("", "weight", WEIGHTS, {name: listed(shares) for name, shares in parts.items()})
    return Claim(claim, paper, "Criterion: most subjects, at each weight", found, figures)


def _draw(table: pd.DataFrame, whole: pd.DataFrame) -> Figure:
    figure, axes = panels(2, len(WEIGHTS), width=1.9, height=2.4, sharey="row")
    for weight, above, below in zip(WEIGHTS, *axes.reshape(2, -1)):
        for group in ("healthy", "addicted"):
            rows = table[(table["mb_weight"] == weight) & (table["group"] == group)]
            interval = (each.clip(0, 1) for each in with_interval(rows, "preference"))
            band(above, rows["stop"], *interval, label=f"end {group}")
        above.set(title=f"weight {weight:g}", xlabel="step", ylim=(-0.03, 1.03))
        below.hist(whole.loc[weight, "preference"].dropna(), _BINS, color="grey", edgecolor="white")
        below.set_xlabel("final preference")
    axes[0].set_ylabel("preference for the drug")
    axes[len(WEIGHTS)].set_ylabel("subjects")
    figure.legend(*axes[0].get_legend_handles_labels(), frameon=False, ncols=2, loc="outside upper center")
    return figure
