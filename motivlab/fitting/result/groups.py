"""What `fit(..., hierarchical=True)` returns."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from motivlab.fitting.groups.design import Design
from motivlab.fitting.groups.fitted import FittedGroup
from motivlab.fitting.groups.selection import random_effects
from motivlab.fitting.models import Fitter
from motivlab.fitting.result.separate import Fit, interval, ranked, winners
from motivlab.fitting.tables import MOST_GROUPS

_COLUMNS = (
    "model",
    "parameter",
    "term",
    "estimate",
    "low",
    "high",
    "p",
    "standard_error",
    "scale",
    "value",
    "value_low",
    "value_high",
)
SHRUNKEN = (
    "Subjects' estimates are pulled towards the population's, so a t-test or a correlation on them finds "
    "effects that aren't there. Name the variable in covariates, and read its p in the population's table."
)


class GroupFit(Fit):
    def __init__(self, groups: Mapping[str, FittedGroup], fitter: Fitter, design: Design) -> None:
        super().__init__({name: each.outcomes for name, each in groups.items()}, fitter)
        self.groups, self.design = dict(groups), design

    @property
    def converged(self) -> dict[str, bool]:
        return {name: not each.failure for name, each in self.groups.items()}

    @cached_property
    def population(self) -> pd.DataFrame:
        """One row a model, parameter and term, on the fitting scale. `value` is a mean in its own unit."""
        return pd.DataFrame([row for each in self.groups.values() for row in each.rows()], columns=_COLUMNS)

    @cached_property
    def subjects(self) -> pd.DataFrame:
        """One row a model and subject, with its covariates. Never test these estimates: see `notes`."""
        table = super().subjects.drop(columns=["aic", "bic"])
        values = pd.concat([self.design.values] * len(self.groups), ignore_index=True)
        for place, name in enumerate(each for each in values if each not in self._labels):
            table.insert(
                len(self._labels) + place, f"{name}_covariate" if name in table else name, values[name]
            )
        return table

    @cached_property
    def comparison(self) -> pd.DataFrame:
        """One row a model, best first, by the likelihood of subjects that were held out of the fit."""
        held_out = [each.held_out for each in self.groups.values()]
        evidence = np.array([each["held_out_subjects"] for each in held_out])
        table = pd.DataFrame(
            {"model": list(self.groups), "subjects": evidence.shape[1], **random_effects(evidence)}
        )
        table["best_for"] = winners(-2 * evidence).sum(axis=1)
        for name in held_out[0]:
            table[name] = [each[name].sum() for each in held_out]
        behind = evidence - evidence[evidence.sum(axis=1).argmax()]
        table["behind"] = abs(behind.sum(axis=1))
        table["behind_error"] = behind.std(axis=1, ddof=1) * np.sqrt(evidence.shape[1])
        return ranked(table.assign(**self._verdicts(), converged=list(self.converged.values())))

    @property
    def notes(self) -> list[str]:
        notes = []
        for name, each in self.groups.items():
            if each.failure:
                notes.append(
                    f"{name} DID NOT CONVERGE: {each.failure}. It has no intervals or p-values, and its "
                    "place in a comparison is in doubt. Hold a poorly known parameter with fixed."
                )
            notes += [
                f"The data don't identify {name}'s {key}, so it has no intervals. Hold it with fixed."
                for key in each.vague
            ]
        return [*notes, *self.design.notes, SHRUNKEN, *self._warnings(), *self._assumptions()]

    def readable_population(self) -> pd.DataFrame:
        rows = self.population
        return rows[["model", "parameter", "term", "scale"]].assign(
            estimate=list(map(interval, rows["estimate"], rows["low"], rows["high"])),
            p=[f"{each:.2g}" if each == each else "" for each in rows["p"]],
            value=list(map(interval, rows["value"], rows["value_low"], rows["value_high"])),
        )

    @property
    def _grouping(self) -> list[str]:
        few = [name for name in self.design.groupings if self.design.values[name].nunique() <= MOST_GROUPS]
        return few[:1]

    def _shown(self) -> list[Any]:
        return [self.readable_population(), *self._shown_comparison(), *self.notes]
