"""Subjects with known parameters, for recovery."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from agents.vigor import VigorAgent
from gym_vigor.chamber import PRESS, Chamber
from gym_vigor.env import FreeOperantEnv
from motivcore.checks import InputError
from motivlab.experiments.draws import Draw, drawn_values, subject_seeds
from motivlab.experiments.engine import envs
from motivlab.experiments.running import run
from motivlab.fitting.latencies.distributions import DISTRIBUTIONS
from motivlab.fitting.latencies.rounded_times import sample
from motivlab.fitting.ranges import Range

# Whom recovery simulates unless it is told otherwise. Other parameters are drawn over their search range.
AGENT_POPULATION = {
    "learning_rate": Draw("uniform", 0.05, 0.8),
    "inverse_temperature": Draw("loguniform", 1, 10),
    "epsilon": Draw("uniform", 0.05, 0.3),
    "discount": Draw("uniform", 0.5, 0.95),
    "model_decay": Draw("uniform", 0, 0.1),
    "dopamine_surge": Draw("uniform", 0.2, 3),
}
_LATENCIES = Draw("loguniform", 0.2, 2)
LAW_POPULATIONS = {
    "vigor": {"best_latency": _LATENCIES, "inverse_temperature": Draw("loguniform", 1.5, 6)},
    "lognormal": {"median_latency": _LATENCIES, "log_spread": Draw("uniform", 0.25, 0.5)},
    "exponential": {"mean_latency": _LATENCIES},
}
_TIME_OPTIONS = ("repeat_vigor_cost", "switch_vigor_cost", "eating_time")
_STEPS_A_PRESS = 4  # a budget; FR1 takes 2


def over(scale: Range) -> Draw:
    kind = "integers" if scale.is_whole else "loguniform" if scale.is_logarithmic else "uniform"
    return Draw(kind, scale.low, scale.high)


def as_draws(true: Mapping[str, Any] | None) -> dict[str, Any]:
    """Read each (low, high) as a uniform draw."""
    if not isinstance(true, Mapping | None):
        raise InputError(f"true must map parameters to a value, a (low, high) or a Draw; got {true!r}")
    return {
        name: Draw("uniform", *each) if isinstance(each, list | tuple) else each
        for name, each in (true or {}).items()
    }


def truths(population: Mapping[str, Any], seed: int, subjects: int) -> pd.DataFrame:
    """Return the values that `run` gives to each subject."""
    return pd.DataFrame(
        {**population, **drawn_values("agent", population, seed, range(subjects))}, range(subjects)
    )


def pressing(
    law: str,
    drawn: pd.DataFrame,
    options: Mapping[str, Any],
    presses: int,
    resolution: float | None,
    seed: int,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return an event table in which each subject makes up to `presses` presses, and the true quantities."""
    if not (drawn.map(lambda value: isinstance(value, int | float) and 0 < value < math.inf)).all(axis=None):
        raise InputError(f"The true {' and '.join(drawn)} must be numbers above 0")
    usual: Any = envs.make(FreeOperantEnv, dict(options))
    seeds = subject_seeds(seed, "recovery", range(len(drawn))).tolist()
    if law == "vigor":
        usual_latency = VigorAgent(usual).latency_law(PRESS, PRESS).mode
        made = [
            _vigor_subject(
                usual.chamber,
                options,
                row.best_latency / usual_latency,
                row.inverse_temperature,
                presses,
                each,
            )
            for row, each in zip(drawn.itertuples(), seeds)
        ]
        parts, true = [events for events, _ in made], pd.DataFrame([values for _, values in made])
    else:
        span, true = (usual.chamber.min_latency, usual.chamber.max_latency), drawn
        parts = [
            pd.DataFrame(
                {"time": sample(DISTRIBUTIONS[law], logs, span, presses, each).cumsum(), "event": "press"}
            )
            for logs, each in zip(np.log(drawn.to_numpy(float)), seeds)
        ]
    events = pd.concat([part.assign(subject=number) for number, part in enumerate(parts)], ignore_index=True)
    if resolution:
        events["time"] = events["time"] // resolution * resolution
    return events, true


def _vigor_subject(
    usual: Chamber, options: Mapping[str, Any], stretch: float, beta: float, presses: int, seed: int
) -> tuple[pd.DataFrame, dict[str, float]]:
    """Run the vigor agent in a chamber whose times are all stretched, which stretches its latencies alike."""
    options = {**options, **{name: getattr(usual, name) * stretch for name in _TIME_OPTIONS}}
    options["session_seconds"] = 1e9
    events = run(
        FreeOperantEnv,
        VigorAgent,
        env_kwargs=options,
        agent_kwargs={"inverse_temperature": beta},
        subjects=1,
        steps=_STEPS_A_PRESS * presses,
        seed=seed,
        record=True,
        workers=1,
        progress=False,
    ).events
    law = VigorAgent(FreeOperantEnv(**options)).latency_law(PRESS, PRESS)
    true = {
        "best_latency": math.sqrt(law.vigor_cost / law.price),
        "cost_term": beta * law.vigor_cost,
        "opportunity_term": beta * law.price,
    }
    events = events[events["event"].isin(["press", "reward"])]  # all that many real logs hold
    return events[(events["event"] == "press").cumsum() <= presses], true
