"""The result of fitting each subject by itself."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from motivcore import checks
from motivcore.output.display import Displayed
from motivlab.fitting.groups.design import covariates_of
from motivlab.fitting.groups.selection import random_effects
from motivlab.fitting.models import NOT_FITTED, NOT_IDENTIFIED, POOR, Fitter, Outcome
from motivlab.fitting.ranges import SUFFIXES

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_ROWS_SHOWN = 40


@dataclass(repr=False, eq=False)
class Fit(Displayed):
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

    @property
    def population(self) -> pd.DataFrame:
        raise checks.InputError("These are separate fits; a population needs fit(..., hierarchical=True)")

    @cached_property
    def comparison(self) -> pd.DataFrame:
        """One row a model, the most frequent first, over the subjects that all models fitted."""
        values = {column: self._by_model(column) for column in ("log_likelihood", "aic", "bic")}
        common = (self._by_model("verdict") != NOT_FITTED).all(axis=0)
        # Sessions of one subject are no independent votes.
        owner = pd.factorize(self._by_model("subject")[0, common])[0]
        bic = np.array([np.bincount(owner, each[common]) for each in values["bic"]], float)
        table = pd.DataFrame({"model": list(self.outcomes), "subjects": bic.shape[1]})
        table = table.assign(**random_effects(-bic / 2), best_for=winners(bic).sum(axis=1))
        for column, each in values.items():
            table[column] = each[:, common].sum(axis=1) if common.any() else np.nan
        table["delta_bic"] = table["bic"] - table["bic"].min()
        return ranked(table.assign(**self._verdicts()))

    def _by_model(self, column: str) -> Any:
        return self.subjects[column].to_numpy().reshape(len(self.outcomes), -1)

    def _verdicts(self) -> dict[str, Any]:
        verdicts = self._by_model("verdict")
        return {
            each.replace(" ", "_"): (verdicts == each).sum(axis=1)
            for each in (POOR, NOT_IDENTIFIED, NOT_FITTED)
        }

    @cached_property
    def trials(self) -> pd.DataFrame:
        """One row a model and step: the probability of the choice, its value and its prediction error."""
        parts = [self.fitter.trials(name, self._fitted(name)) for name in self.outcomes]
        for name, part in zip(self.outcomes, parts):
            part.insert(len(self._labels), "model", name)
        return pd.concat(parts)

    def _fitted(self, name: str) -> list[tuple[Any, Outcome]]:
        return [
            pair for pair in zip(self.fitter.subjects, self.outcomes[name]) if pair[1].verdict != NOT_FITTED
        ]

    @property
    def notes(self) -> list[str]:
        """What a reader must know before trusting the numbers."""
        vague = [
            f"{name}'s {key} is not identified for {count:,} of {len(outcomes):,} subjects. A mean of "
            f"that column leaves them out; {key}_best has everyone's best value."
            for name, outcomes in self.outcomes.items()
            for key, count in Counter(
                key for each in outcomes for key, value in each.estimates.items() if not value.is_identified
            ).items()
        ]
        return [*self._warnings(), *vague, *self._assumptions()]

    def _warnings(self) -> list[str]:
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
        return notes

    def _assumptions(self) -> list[str]:
        notes = []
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
            table[name] = list(map(interval, rows[name], rows[f"{name}_low"], rows[f"{name}_high"]))
        if "bic" in rows:
            table["bic"] = [f"{each:.1f}" if each == each else "" for each in rows["bic"]]
        return table.assign(remarks=rows["remarks"])

    def readable_comparison(self) -> pd.DataFrame:
        table = self.comparison.copy()
        for name in table.select_dtypes(float):
            table[name] = table[name].map(
                ("{:.3f}" if name in ("frequency", "exceedance") else "{:.1f}").format
            )
        return table

    @property
    def _grouping(self) -> list[str]:
        return []

    def plot(self, model: str | None = None, *, by: str | Sequence[str] | None = None) -> "Figure":
        """Draw a fitted model's simulated behaviour beside the real one. The default is the best model.

        Args:
            model: Its name, as in the tables.
            by: The columns that part the groups; by default a group fit's first covariate with levels.
        """
        best = next(iter(self.outcomes)) if model or len(self.outcomes) == 1 else self.comparison["model"][0]
        name = checks.one_of("model", model or best, self.outcomes)
        if not (pairs := self._fitted(name)):
            raise checks.InputError(f"{name} was fitted to no subject, so there is nothing to draw")
        names = self._grouping if by is None else checks.listed(by)
        groups = covariates_of(self.fitter.table, self.fitter.subjects, names)
        return self.fitter.plot(
            name, pairs, groups[[each.verdict != NOT_FITTED for each in self.outcomes[name]]]
        )

    def _shown(self) -> list[Any]:
        parts: list[Any] = [shown := self.readable()]
        if len(shown) < len(self.subjects):
            parts.append(f"... and {len(self.subjects) - len(shown):,} more rows in .subjects")
        return [*parts, *self._shown_comparison(), *self.notes]

    def _shown_comparison(self) -> list[pd.DataFrame]:
        return [self.readable_comparison()] if len(self.outcomes) > 1 else []


def ranked(comparison: pd.DataFrame) -> pd.DataFrame:
    return comparison.sort_values("frequency", ascending=False, kind="stable", ignore_index=True)


def winners(bic: Any) -> Any:
    """Mark the best model of each column. Models that tie share the mark."""
    best = bic <= bic.min(axis=0) + 1e-3
    return best / best.sum(axis=0)


def interval(value: float, low: float, high: float) -> str:
    if low != low:
        return f"{value:.3g}" if value == value else ""
    return f"{f'{value:.3g}' if value == value else 'not identified'} [{low:.3g}, {high:.3g}]"
