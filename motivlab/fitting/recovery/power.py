"""What `recover(..., hierarchical=True)` returns."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import stats

from motivcore.output.display import Displayed
from motivlab.fitting.recovery.groups import EFFECT, Populations

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LEVEL, USUAL_POWER = 0.05, 0.8
_KEYS = ["model", "subjects", "parameter", "term"]


@dataclass(repr=False, eq=False)
class GroupRecovery(Displayed):
    studies: pd.DataFrame  # each study's population table under its own model, with the truth
    winners: pd.DataFrame
    populations: Populations
    difference: Mapping[str, float]

    @cached_property
    def summary(self) -> pd.DataFrame:
        """One row a model, group size, parameter and term. A study without a p-value has found nothing."""
        groups = self.studies.groupby(_KEYS, sort=False)
        return pd.DataFrame([dict(zip(_KEYS, key)) | _figures(rows) for key, rows in groups])

    @cached_property
    def confusion(self) -> pd.DataFrame:
        """The share of each row's simulated studies in which each column's model heads the comparison."""
        won = self.winners
        shares = pd.crosstab([won["simulated"], won["subjects"]], won["best fit"], normalize="index")
        return shares.reindex(columns=list(self.populations), fill_value=0.0)

    @property
    def notes(self) -> list[str]:
        notes = [
            "subjects counts those of each group. With no true difference, power is the rate of false alarms."
        ]
        for model, own in self.populations.items():
            for name in filter(own.__contains__, self.difference):
                first, second = own[name].scale.value(own[name].mean + np.array([0, self.difference[name]]))
                notes.append(
                    f"The median {name} of {model} is {first:.3g} in one group and {second:.3g} in the other."
                )
        if untested := int(self.studies["p"][self.studies["term"] == EFFECT].isna().sum()):
            notes.append(f"{untested:,} effects got no p-value, and count as not found; see with_interval.")
        return notes

    def plot(self) -> "Figure":
        """Draw the power to find each parameter's difference, against the size of the groups."""
        from motivcore.output.plotting import COLOURS, panels, plain, points

        effects = self.summary[self.summary["term"] == EFFECT]
        models = list(dict.fromkeys(effects["model"]))
        figure, axes = panels(1, len(models), width=5, sharey=True)
        for panel, model in zip(axes, models):
            parameters = effects[effects["model"] == model].groupby("parameter", sort=False)
            sizes = sorted(set(effects["subjects"]))
            for place, (name, rows) in enumerate(parameters):
                x = np.arange(len(sizes)) + 0.04 * (place - (len(parameters) - 1) / 2)
                true = rows["true"].iloc[0]
                label = plain(f"{name}: {true:+g}" if true == true else str(name))
                points(
                    panel,
                    x,
                    rows["power"],
                    rows["power_low"],
                    rows["power_high"],
                    label=label,
                    color=COLOURS[place % len(COLOURS)],
                )
            for height in (LEVEL, USUAL_POWER):
                panel.axhline(height, color="#999999", linewidth=0.8, linestyle="--", zorder=0)
            panel.set_xticks(range(len(sizes)), map(str, sizes))
            panel.set(
                title=plain(model),
                xlabel="subjects in each group",
                xlim=(-0.5, len(sizes) - 0.5),
                ylim=(0, 1.02),
            )
            panel.legend(title="true difference", frameon=False, fontsize=8)
        axes[0].set_ylabel(f"share of studies with p < {LEVEL}")
        return figure

    def _shown(self) -> list[Any]:
        confusion = [self.confusion.round(2).reset_index()] * (len(self.populations) > 1)
        return [self.summary.round(3), *confusion, *self.notes]


def _figures(rows: pd.DataFrame) -> dict[str, float]:
    true, has_interval = rows["true"].iloc[0], rows["low"].notna()
    covered = ((rows["low"] <= true) & (true <= rows["high"]))[has_interval & (true == true)]
    found = {
        "true": true,
        "estimate": rows["estimate"].mean(),
        "error": np.sqrt(((rows["estimate"] - true) ** 2).mean()),
        "coverage": covered.mean(),
        "with_interval": has_interval.mean(),
    }
    if rows["term"].iloc[0] != EFFECT:
        return found
    test = stats.binomtest(int((rows["p"] < LEVEL).sum()), len(rows))
    return found | dict(
        zip(("power", "power_low", "power_high"), (test.statistic, *test.proportion_ci(method="wilson")))
    )
