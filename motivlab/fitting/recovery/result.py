"""What `recover` returns."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from motivcore.output.display import Displayed
from motivlab.fitting.result.separate import Fit, winners

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_COLUMNS = ("model", "parameter", "subject", "true", "recovered", "low", "high", "identified", "covered")
_FIGURES = (
    "subjects",
    "identified",
    "correlation",
    "rank_correlation",
    "error",
    "relative_error",
    "bias",
    "coverage",
)


@dataclass(repr=False, eq=False)
class Recovery(Displayed):
    fits: dict[str, Fit]  # by the model that was simulated
    truths: dict[str, pd.DataFrame]

    @cached_property
    def subjects(self) -> pd.DataFrame:
        """One row a model, parameter and subject.

        `recovered` is the maximum even where it isn't identified, since leaving those out would flatter.
        """
        rows = []
        for model, found in self.fits.items():
            for parameter, values in self.truths[model].to_dict().items():
                for data, outcome in zip(found.fitter.subjects, found.outcomes[model]):
                    if each := outcome.estimates.get(parameter):
                        true = values[subject := data.labels["subject"]]
                        rows.append((model, parameter, subject, true, *each, each.low <= true <= each.high))
        return pd.DataFrame(rows, columns=_COLUMNS)

    @cached_property
    def summary(self) -> pd.DataFrame:
        """One row a model and parameter. Errors and bias are medians, and the last two are relative."""
        groups = self.subjects.groupby(["model", "parameter"], sort=False)
        return pd.DataFrame(
            [(*key, *_figures(rows)) for key, rows in groups], columns=[*_COLUMNS[:2], *_FIGURES]
        )

    @cached_property
    def confusion(self) -> pd.DataFrame:
        """The share of each row's fitted subjects for which each column's model has the best BIC."""
        rows = []
        for found in self.fits.values():
            bic = np.array([[each.bic for each in outcomes] for outcomes in found.outcomes.values()])
            bic = bic[:, ~np.isnan(bic).all(axis=0)]  # a subject that no model fitted is no tie
            rows.append(winners(np.where(np.isnan(bic), np.inf, bic)).mean(axis=1))
        names = pd.Index(self.fits)
        return pd.DataFrame(rows, names.rename("simulated"), names.rename("best fit"))

    @property
    def notes(self) -> list[str]:
        notes = []
        for model, found in self.fits.items():
            if unfit := [each for each in found.outcomes[model] if math.isnan(each.log_likelihood)]:
                notes.append(
                    f"{len(unfit):,} subjects of {model} were not fitted. The first: {unfit[0].problems[0]}."
                )
        return notes

    def plot(self) -> "Figure":
        """Draw true against recovered values and, for several models, the confusion table."""
        from motivcore.output.plotting import panels

        count = max(1, len(self.summary) + (len(self.fits) > 1))
        columns = min(count, 2 if count == 4 else 3)
        figure, axes = panels(math.ceil(count / columns), columns, width=3.7, height=3.5)
        for panel, (_, rows) in zip(axes, self.subjects.groupby(["model", "parameter"], sort=False)):
            _scatter(panel, rows)
        if len(self.fits) > 1 or self.summary.empty:
            _grid(axes[count - 1], self.confusion)
        for panel in axes[count:]:
            panel.set_visible(False)
        return figure

    def _shown(self) -> list[Any]:
        confusion = [self.confusion.round(2).reset_index()] * (len(self.fits) > 1)
        return [self.summary.round(3), *confusion, *self.notes]


def _figures(rows: pd.DataFrame) -> tuple[float, ...]:
    true, recovered = rows["true"], rows["recovered"]
    varies = recovered.nunique() > 1 and not np.allclose(true, true.iloc[0], rtol=1e-3, atol=0)
    correlations = (true.corr(recovered), true.rank().corr(recovered.rank())) if varies else (math.nan,) * 2
    relative = ((recovered - true) / true.abs())[true != 0]
    errors = (recovered - true).abs().median(), relative.abs().median(), relative.median()
    return (
        len(rows),
        rows["identified"].mean(),
        *correlations,
        *errors,
        rows["covered"][rows["low"].notna()].mean(),
    )


def _scatter(panel: Any, rows: pd.DataFrame) -> None:
    from matplotlib.ticker import LogLocator

    from motivcore.output.plotting import COLOURS, plain

    values = rows[["true", "recovered"]].to_numpy(float)
    if values.min() > 0 and rows["true"].max() > 5 * rows["true"].min() and values.max() > 1:
        panel.set(xscale="log", yscale="log")
        for axis in (panel.xaxis, panel.yaxis):
            axis.set_major_locator(LogLocator(subs=(1, 2, 5) if values.max() < 300 * values.min() else (1,)))
            axis.set_major_formatter("{x:g}")
            axis.set_minor_formatter("")
    ends = rows["true"].min(), rows["true"].max()
    panel.plot(ends, ends, color=COLOURS[-1], lw=1)
    known, vague = rows[rows["identified"]], rows[~rows["identified"]]
    panel.vlines(known["true"], known["low"], known["high"], color=COLOURS[0], alpha=0.25, lw=1)
    panel.plot(known["true"], known["recovered"], "o", markersize=3)
    if len(vague):
        panel.plot(vague["true"], vague["recovered"], "x", markersize=4, label="not identified")
        panel.legend(fontsize=8)
    figures = dict(zip(_FIGURES, _figures(rows)))
    forms = {"correlation": "r = {:.2f}", "rank_correlation": "rank r = {:.2f}", "coverage": "{:.0%} covered"}
    known_figures = [
        form.format(figures[name]) for name, form in forms.items() if not math.isnan(figures[name])
    ]
    title = f"{rows['model'].iloc[0]}: {rows['parameter'].iloc[0]}\n{'; '.join(known_figures)}"
    panel.set_title(plain(title), fontsize=10)
    panel.set(xlabel="true", ylabel="recovered")


def _grid(panel: Any, confusion: pd.DataFrame) -> None:
    from motivcore.output.plotting import plain

    panel.imshow(confusion, cmap="Blues", vmin=0, vmax=1)
    for (row, column), share in np.ndenumerate(confusion.to_numpy()):
        panel.text(column, row, f"{share:.0%}", ha="center", va="center", color="w" if share > 0.6 else "k")
    names = list(map(plain, confusion.index))
    panel.set_xticks(range(len(names)), names, rotation=20, fontsize=9)
    panel.set_yticks(range(len(names)), names, fontsize=9)
    panel.set(xlabel="best fit by BIC", ylabel="simulated")
