"""The presses of subjects with known parameters."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from agents.vigor import VigorAgent
from gym_vigor.chamber import PRESS, Chamber
from gym_vigor.env import FreeOperantEnv
from motivcore import checks
from motivcore.checks import InputError
from motivlab.experiments.draws import Draw, subject_seeds
from motivlab.experiments.engine import envs
from motivlab.experiments.running import run
from motivlab.fitting.groups.scales import Scale
from motivlab.fitting.latencies.coordinates import POSITIVE
from motivlab.fitting.latencies.distributions import DISTRIBUTIONS
from motivlab.fitting.latencies.fitter import ratio_schedule
from motivlab.fitting.latencies.rounded_times import sample
from motivlab.fitting.models import Model
from motivlab.fitting.recovery.populations import Simulated, truths, with_true

DEFAULT_SCHEDULE = "RR10"
DEFAULT_PRESSES = 200
# Whom recovery simulates unless it is told otherwise.
_LATENCIES = Draw("loguniform", 0.2, 2)
_POPULATIONS = {
    "vigor": {"best_latency": _LATENCIES, "inverse_temperature": Draw("loguniform", 1.5, 6)},
    "lognormal": {"median_latency": _LATENCIES, "log_spread": Draw("uniform", 0.25, 0.5)},
    "exponential": {"mean_latency": _LATENCIES},
}
_TIME_OPTIONS = ("repeat_vigor_cost", "switch_vigor_cost", "eating_time")
_STEPS_A_PRESS = 4  # a budget; FR1 takes 2


def simulate(
    models: Mapping[str, Model],
    true: Mapping[str, Any] | None,
    subjects: int,
    running: Mapping[str, Any],
    *,
    env_kwargs: Mapping[str, Any] | None = None,
    schedule: Any = None,
    presses: int = DEFAULT_PRESSES,
    resolution: float | None = None,
) -> Simulated:
    options = {"schedule": DEFAULT_SCHEDULE, **(env_kwargs or {})} | (
        {"schedule": schedule} if schedule else {}
    )
    ratio_schedule(options["schedule"])
    presses, seed = checks.integer("presses", presses, 1, 10**7), running["seed"]
    resolution = None if resolution is None else checks.number("resolution", resolution, above=0)
    span = options.get("min_latency", Chamber.min_latency), options.get("max_latency", Chamber.max_latency)
    simulated = Simulated(
        models, {}, {}, {"schedule": options["schedule"], "resolution": resolution, "latency_range": span}
    )
    for name, population in with_true(usual(models), true).items():
        simulated.data[name], simulated.truths[name] = _pressing(
            str(models[name].agent), truths(population, seed, subjects), options, presses, resolution, seed
        )
    return simulated


def usual(models: Mapping[str, Model], **_: Any) -> dict[str, dict[str, tuple[Draw, Scale]]]:
    return {
        name: {key: (each, Scale("log", POSITIVE)) for key, each in _POPULATIONS[str(model.agent)].items()}
        for name, model in models.items()
    }


def _pressing(
    distribution: str,
    drawn: pd.DataFrame,
    options: Mapping[str, Any],
    presses: int,
    resolution: float | None,
    seed: int,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return an event table in which each subject makes up to `presses` presses, and the true quantities."""
    if not (drawn.map(lambda value: isinstance(value, int | float) and 0 < value < math.inf)).all(axis=None):
        raise InputError(f"The true {' and '.join(drawn)} must be numbers above 0")
    env: Any = envs.make(FreeOperantEnv, dict(options))
    seeds = subject_seeds(seed, "recovery", range(len(drawn))).tolist()
    if distribution == "vigor":
        usual_latency = VigorAgent(env).latency_law(PRESS, PRESS).mode
        made = [
            _vigor_subject(
                env.chamber,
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
        span, true = (env.chamber.min_latency, env.chamber.max_latency), drawn
        parts = [
            pd.DataFrame(
                {
                    "time": sample(DISTRIBUTIONS[distribution], logs, span, presses, each).cumsum(),
                    "event": "press",
                }
            )
            for logs, each in zip(np.log(drawn.to_numpy(float)), seeds)
        ]
    events = pd.concat([part.assign(subject=number) for number, part in enumerate(parts)], ignore_index=True)
    if resolution:
        events["time"] = events["time"] // resolution * resolution
    return events, true


def _vigor_subject(
    chamber: Chamber, options: Mapping[str, Any], stretch: float, beta: float, presses: int, seed: int
) -> tuple[pd.DataFrame, dict[str, float]]:
    """Run the vigor agent in a chamber whose times are all stretched, which stretches its latencies alike."""
    options = {**options, **{name: getattr(chamber, name) * stretch for name in _TIME_OPTIONS}}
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
