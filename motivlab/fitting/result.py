"""What `fit` returns."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from motivcore import checks
from motivlab.fitting.models import NOT_FITTED, NOT_IDENTIFIED, POOR, Fitter, Outcome
from motivlab.fitting.ranges import SUFFIXES

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_ROWS_SHOWN = 40


@dataclass(repr=False, eq=False)
class Fit:
    outcomes: dict[str, list[Outcome]]  # by model, in the order of the fitter's subjects
    fitter: Fitter

    @cached_property
    def subjects(self) -> pd.DataFrame:
        """One row a model and subject. A parameter that the data don't identify is NaN, but for `_best`."""
        rows = [
            {**data.labels, "model": name, **outcome.row()}
            for name, outcomes in self.outcomes.items()
            for data, outcome in zip(self.fitter.subjects, outcomes)
        ]
        table = pd.DataFrame(rows)
        estimates = [name + end for name in self.parameters for end in SUFFIXES]
        first = [*self._labels, "model", "verdict", *estimates]
        return table[[*first, *(name for name in table if name not in (*first, "remarks")), "remarks"]]

    @property
    def _labels(self) -> list[str]:
        return list(self.fitter.subjects[0].labels)

    @property
    def held(self) -> dict[str, dict[str, Any]]:
        """By model, the value of every parameter that wasn't fitted."""
        return self.fitter.held

    @property
    def parameters(self) -> list[str]:
        outcomes = (each for outcomes in self.outcomes.values() for each in outcomes)
        return list(dict.fromkeys(name for each in outcomes for name in each.estimates))

    @cached_property
    def comparison(self) -> pd.DataFrame:
        """One row a model, best first: sums over the subjects that all models fitted, and verdicts."""
        names = list(self.outcomes)
        values = {
            column: self.subjects[column].to_numpy().reshape(len(names), -1)
            for column in ("log_likelihood", "aic", "bic", "verdict")
        }
        common = (values["verdict"] != NOT_FITTED).all(axis=0)
        table = pd.DataFrame({"model": names, "subjects": common.sum()})
        for column in ("log_likelihood", "aic", "bic"):
            table[column] = values[column][:, common].sum(axis=1) if common.any() else np.nan
        table["delta_bic"] = table["bic"] - table["bic"].min()
        table["best_for"] = winners(values["bic"][:, common]).sum(axis=1)
        for verdict in (POOR, NOT_IDENTIFIED, NOT_FITTED):
            table[verdict.replace(" ", "_")] = (values["verdict"] == verdict).sum(axis=1)
        return table.sort_values("bic", kind="stable", ignore_index=True)

    @property
    def notes(self) -> list[str]:
        """What a reader must know before trusting the numbers."""
        notes = []
        for name, outcomes in self.outcomes.items():
            verdicts = [each.verdict for each in outcomes]
            if poor := verdicts.count(POOR):
                fitted = len(verdicts) - verdicts.count(NOT_FITTED)
                notes.append(
                    f"{name} fits {poor:,} of {fitted:,} subjects POORLY; don't rely on their parameters."
                )
            if unfit := verdicts.count(NOT_FITTED):
                notes.append(
                    f"{name} could not be fitted to {unfit:,} of {len(verdicts):,} subjects; see remarks."
                )
            vague = Counter(
                key for each in outcomes for key, value in each.estimates.items() if not value.is_identified
            )
            notes += [
                f"{name}'s {key} is not identified for {count:,} of {len(verdicts):,} subjects. A mean of "
                f"that column leaves them out; {key}_best has everyone's best value."
                for key, count in vague.items()
            ]
        for name, held in self.held.items():
            if held:
                values = (
                    f"{key}={each:.6g}" if isinstance(each, float) else f"{key}={each}"
                    for key, each in held.items()
                )
                notes.append(f"{name} was fitted with {', '.join(values)}.")
        return notes + self.fitter.notes

    def readable(self) -> pd.DataFrame:
        """Return the first subjects as text, each estimate with its interval."""
        rows = self.subjects.groupby("model", sort=False).head(max(1, _MOST_ROWS_SHOWN // len(self.outcomes)))
        table = rows[[*self._labels, *["model"] * (len(self.outcomes) > 1), "verdict"]].copy()
        for name in self.parameters:
            table[name] = list(map(_interval, rows[name], rows[f"{name}_low"], rows[f"{name}_high"]))
        table["bic"] = [f"{each:.1f}" if each == each else "" for each in rows["bic"]]
        return table.assign(remarks=rows["remarks"])

    def plot(self, model: str | None = None) -> "Figure":
        """Draw a fitted model's simulated behaviour over the real one. The default is the best model."""
        name = checks.one_of("model", model or self.comparison["model"][0], self.outcomes)
        pairs = [
            pair for pair in zip(self.fitter.subjects, self.outcomes[name]) if pair[1].verdict != NOT_FITTED
        ]
        if not pairs:
            raise checks.InputError(f"{name} was fitted to no subject, so there is nothing to draw")
        return self.fitter.plot(name, pairs)

    def __repr__(self) -> str:
        shown = self.readable()
        parts = [shown.to_string(index=False)]
        if len(shown) < len(self.subjects):
            parts.append(f"... and {len(self.subjects) - len(shown):,} more rows in .subjects")
        if len(self.outcomes) > 1:
            parts.append(self.comparison.round(1).to_string(index=False))
        return "\n".join([*parts, *self.notes])


def winners(bic: Any) -> Any:
    """Mark the best model of each column. Models that tie share the mark."""
    best = bic <= bic.min(axis=0) + 1e-3
    return best / best.sum(axis=0)


def _interval(value: float, low: float, high: float) -> str:
    if low != low:
        return f"{value:.3g}" if value == value else ""
    return f"{f'{value:.3g}' if value == value else 'not identified'} [{low:.3g}, {high:.3g}]"
