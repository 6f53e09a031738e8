"""Simulating whole studies of two groups, and fitting each as a real one would be."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from motivcore import checks
from motivcore.checks import InputError
from motivlab.experiments.draws import Draw
from motivlab.fitting.fit import fit
from motivlab.fitting.groups.scales import Scale
from motivlab.fitting.models import Model
from motivlab.fitting.parallel import Pulse
from motivlab.fitting.recovery.populations import with_true

GROUPS = ("control", "patient")
EFFECT = f"group[{GROUPS[1]}]"


@dataclass(frozen=True)
class Normal:
    """A parameter that varies normally on its fitting scale."""

    scale: Scale
    mean: float
    spread: float

    def ppf(self, quantiles: Any) -> Any:
        values = self.scale.value(self.mean + self.spread * special.ndtri(quantiles))
        return values.astype(int) if self.scale.searched.is_whole else values


Populations = dict[str, dict[str, Normal]]  # by model and parameter


def populations(
    usual: Mapping[str, Mapping[str, tuple[Draw, Scale]]], true: Mapping[str, Any] | None
) -> Populations:
    """A range holds the middle 95% of subjects, and a single value is everyone's."""
    draws = with_true(usual, true)
    if not any(draws.values()):
        raise InputError("No parameter is free, so the groups have nothing to differ in")
    for name, each in (true or {}).items():
        if hasattr(each, "ppf"):
            raise InputError(
                f"In a group, {name} varies normally; give true the (low, high) of its middle 95%"
            )
    return {
        model: {name: _normal(name, each, usual[model][name][1]) for name, each in own.items()}
        for model, own in draws.items()
    }


def _normal(name: str, given: Any, scale: Scale) -> Normal:
    searched = scale.searched
    values = given.values if isinstance(given, Draw) else (given, given)
    low, high = (
        checks.number(f"The true {name}", each, *(searched.limits or searched[:2])) for each in values
    )
    ends = np.array([scale.point(low), scale.point(high)])
    if low == high and not np.isfinite(ends).all():
        raise InputError(
            f"On a {scale.name} scale {name} can't be {low:g}; give a value near that, or fix it"
        )
    if not np.isfinite(ends).all():
        ends = np.where(
            np.isfinite(ends), ends, Scale(scale.name, searched._replace(low=low, high=high)).span
        )
    return Normal(scale, float(ends.mean()), float(ends[1] - ends[0]) / (2 * special.ndtri(0.975)))


def differences(given: Any, known: Populations) -> dict[str, float]:
    if not isinstance(given, Mapping | None):
        raise InputError(
            f"difference must map parameters to numbers, as in {{'learning_rate': -0.5}}; got {given!r}"
        )
    names = dict.fromkeys(name for each in known.values() for name in each)
    return {
        checks.one_of("simulated parameter", name, names): checks.number(f"The difference in {name}", each)
        for name, each in (given or {}).items()
    }


@dataclass
class Study:
    """Calling it simulates one study of each model, and fits every model to each."""

    simulate: Any
    options: Mapping[str, Any]
    models: Mapping[str, Model]
    populations: Populations
    difference: Mapping[str, float]
    seed: int

    def __call__(self, which: tuple[int, int], pulse: Pulse) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Return the populations that were found, and the model that won each comparison."""
        subjects, number = which
        made = {name: self._simulated(name, subjects, number) for name in self.models}
        definite, parts = {name: each[0].models[name] for name, each in made.items()}, list[pd.DataFrame]()
        winners = pd.DataFrame({"simulated": list(made), "subjects": subjects, "best fit": list(made)})
        for name, groups in made.items():
            pulse()
            data = pd.concat(
                each.data[name].assign(group=label, subject=each.data[name]["subject"] + place * subjects)
                for place, (label, each) in enumerate(zip(GROUPS, groups))
            )
            options = groups[0].fit_options | {"seed": self.seed, "workers": 1, "progress": False}
            found = fit(data, definite, hierarchical=True, covariates=["group"], **options)
            rows = found.population[found.population["model"] == name].iloc[:, :7]
            truths = [self._true(name, *each) for each in zip(rows["parameter"], rows["term"])]
            if len(made) > 1:
                winners.loc[len(parts), "best fit"] = found.comparison["model"][0]
            parts.append(rows.assign(subjects=subjects, study=number, true=truths))
        return pd.concat(parts), winners

    def _simulated(self, name: str, subjects: int, number: int) -> Sequence[Any]:
        first = self.populations[name]
        second = {
            key: replace(each, mean=each.mean + self.difference.get(key, 0)) for key, each in first.items()
        }
        seeds = np.random.SeedSequence([self.seed, subjects, number]).generate_state(2).tolist()
        return [
            self.simulate(
                {name: self.models[name]},
                true,
                subjects,
                {"seed": seed, "workers": 1, "progress": False},
                **self.options,
            )
            for true, seed in zip((first, second), seeds)
        ]

    def _true(self, model: str, parameter: str, term: str) -> float:
        """A quantity that only follows from what was simulated has no stated truth."""
        if (own := self.populations[model].get(parameter)) is None:
            return np.nan
        return {"mean": own.mean, "spread": own.spread, EFFECT: self.difference.get(parameter, 0.0)}[term]
