"""What a fitted agent made of each step: the regressors of an imaging study."""

import contextlib
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from agents.isolation import own_global_randomness
from motivlab.fitting.choices import order, replay
from motivlab.fitting.choices.histories import History
from motivlab.fitting.choices.likelihood import Likelihood
from motivlab.fitting.choices.variants import Variant
from motivlab.fitting.models import Outcome
from motivlab.fitting.optimiser import Floats

_VALUES = ("chosen_value", "prediction_error")


def regressors(
    table: pd.DataFrame, variant: Variant, pairs: Sequence[tuple[History, Outcome]]
) -> pd.DataFrame:
    """Every row of the table stays, so that onsets line up. Missed and unfitted ones are NaN."""
    found = {name: np.full(len(table), np.nan) for name in ("probability", *_VALUES)}
    for history, outcome in pairs:
        likelihood = variant.likelihood_for(history)
        best = np.array([outcome.parameters[name] for name in likelihood.ranges], float)
        found["probability"][history.rows] = likelihood.scorer(history).probabilities(best)
        for part in history.fresh_starts():
            runs = [_values(likelihood, part, best, path) for path in range(likelihood.paths)]
            for name in runs[0]:
                if name not in found:
                    found[name] = np.full(len(table), np.nan)
                found[name][part.rows] = np.mean([each[name] for each in runs], axis=0) * likelihood.unit.size
    first = ["subject", *order.session_columns(table), *order.counter_columns(table)]
    own = table[list(dict.fromkeys([*first, *table]))]
    return own.rename(columns={name: f"{name}_in_data" for name in (*found, "model")}).assign(**found)


def _values(likelihood: Likelihood, history: History, best: Floats, path: int) -> dict[str, Any]:
    """Read the agent's values after each step. It may have several, as `first_prediction_error`."""
    steps, rows = replay.transitions(likelihood.unit.shown(history), likelihood.env), []
    with own_global_randomness(path), contextlib.closing(likelihood.build(best, path)) as agent:
        names = [
            *_VALUES,
            *(name for name in agent.internals() if name.endswith(_VALUES) and name not in _VALUES),
        ]
        agent.begin(len(steps))
        for step in steps:
            agent.forget_step(names)
            agent.action_probabilities(step.observation)  # type: ignore[attr-defined]
            agent.observe(step)
            rows.append([getattr(agent, name, None) for name in names])
    return {
        name: [each if isinstance(each, Real) else np.nan for each in own]
        for name, own in zip(names, zip(*rows))
    }
