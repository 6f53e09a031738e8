"""The true parameters of simulated subjects."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import pandas as pd

from motivcore import checks
from motivcore.checks import InputError
from motivlab.experiments.draws import Draw, drawn_values
from motivlab.fitting.models import Model


class Simulated(NamedTuple):
    """Subjects of each model, and all that a fit needs to know about them."""

    models: Mapping[str, Model]
    data: dict[str, pd.DataFrame]
    truths: dict[str, pd.DataFrame]  # one row a subject
    fit_options: dict[str, Any]


def with_true(
    usual: Mapping[str, Mapping[str, tuple[Draw, Any]]], true: Mapping[str, Any] | None
) -> dict[str, Any]:
    """Return each model's population, with what the user stated in place of what is usual."""
    if not isinstance(true, Mapping | None):
        raise InputError(f"true must map parameters to a value, a (low, high) or a Draw; got {true!r}")
    known, draws = dict.fromkeys(name for each in usual.values() for name in each), {}
    for name, each in (true or {}).items():
        try:
            checks.one_of("simulated parameter", name, known)
        except InputError as error:
            raise InputError(f"{error} Give the value of any other in fixed.") from None
        draws[name] = Draw("uniform", *each) if isinstance(each, list | tuple) else each
    return {
        model: {name: draws.get(name, each[0]) for name, each in population.items()}
        for model, population in usual.items()
    }


def truths(population: Mapping[str, Any], seed: int, subjects: int) -> pd.DataFrame:
    """Return the values that `run` gives to each subject."""
    return pd.DataFrame(
        {**population, **drawn_values("agent", population, seed, range(subjects))}, range(subjects)
    )
