"""`recover`: simulate subjects with known parameters, fit them, and see what comes back."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from gym_vigor.chamber import Chamber
from motivcore import checks
from motivcore.checks import InputError
from motivlab.experiments.engine import envs
from motivlab.experiments.running import run
from motivlab.fitting.choices.fittable import free_options
from motivlab.fitting.fit import are_laws, fit, refuse_unused
from motivlab.fitting.latencies import simulation
from motivlab.fitting.latencies.fitter import ratio_schedule
from motivlab.fitting.models import Model, Models, named
from motivlab.fitting.ranges import checked_ranges
from motivlab.fitting.recovery_result import Recovery

DEFAULT_ENV = "AddictionLinear-v0"
DEFAULT_SCHEDULE = "RR10"
DEFAULT_PRESSES = 200
MAX_SUBJECTS = 100_000


def recover(
    model: Models,
    *,
    free: Sequence[str] | Mapping[str, Any] | None = None,
    fixed: Mapping[str, Any] | None = None,
    true: Mapping[str, Any] | None = None,
    subjects: int = 50,
    env: envs.EnvLike | None = None,
    env_kwargs: Mapping[str, Any] | None = None,
    steps: int | None = None,
    schedule: Any = None,
    presses: int | None = None,
    resolution: float | None = None,
    seed: int = 0,
    workers: int | None = None,
    progress: bool = True,
) -> Recovery:
    """Simulate each model, and fit every model to every simulated subject.

    Args:
        model: As in `fit`, and so are `free` and `fixed`.
        true: The simulated subjects' parameters, each a value, a (low, high) or a `Draw`.
        subjects: How many of each model.
        env: Where agents make their choices; AddictionLinear-v0 by default.
        env_kwargs: The options of that env, or of the chamber.
        steps: The length of an agent's life; one episode by default.
        schedule: For response times: RR10 by default.
        presses: For response times: how many each subject makes; 200 by default.
        resolution: For response times: the tick of the clock in seconds. By default times are exact.
    """
    models, draws = named(model, free, fixed), simulation.as_draws(true)
    subjects, seed = (
        checks.integer("subjects", subjects, 1, MAX_SUBJECTS),
        checks.seed(seed),
    )
    shared: dict[str, Any] = {"seed": seed, "workers": workers, "progress": progress}
    made: dict[str, tuple[pd.DataFrame, pd.DataFrame]] = {}
    if are_laws(models):
        refuse_unused("response times", env=env, steps=steps)
        options = {"schedule": DEFAULT_SCHEDULE, **(env_kwargs or {})} | (
            {"schedule": schedule} if schedule else {}
        )
        ratio_schedule(options["schedule"])
        presses = checks.integer("presses", DEFAULT_PRESSES if presses is None else presses, 1, 10**7)
        resolution = None if resolution is None else checks.number("resolution", resolution, above=0)
        populations = {name: simulation.LAW_POPULATIONS[str(each.agent)] for name, each in models.items()}
        for name, population in _with_draws(populations, draws).items():
            drawn = simulation.truths(population, seed, subjects)
            made[name] = simulation.pressing(
                str(models[name].agent), drawn, options, presses, resolution, seed
            )
        span = (
            options.get("min_latency", Chamber.min_latency),
            options.get("max_latency", Chamber.max_latency),
        )
        shared |= {"schedule": options["schedule"], "resolution": resolution, "latency_range": span}
    else:
        refuse_unused("choices", schedule=schedule, presses=presses, resolution=resolution)
        shared |= {"env": env or DEFAULT_ENV, "env_kwargs": env_kwargs}
        models = {name: replace(each, free=free_options(each)[0]) for name, each in models.items()}
        for name, population in _with_draws(
            {name: _population(each) for name, each in models.items()}, draws
        ).items():
            given = {**models[name].fixed, **population}
            lives = run(
                agent=models[name].agent,
                agent_kwargs=given,
                subjects=subjects,
                steps=steps,
                record=True,
                **shared,
            )
            made[name] = lives.steps, simulation.truths(population, seed, subjects)
    fits = {name: fit(data, models, **shared) for name, (data, _) in made.items()}
    return Recovery(fits, {name: values for name, (_, values) in made.items()})


def _population(model: Model) -> dict[str, Any]:
    """Draw each free parameter over the range that the user gave it, or else as is usual."""
    ranges, stated = checked_ranges(model.free), model.free if isinstance(model.free, Mapping) else {}
    usual = {name: each for name, each in simulation.AGENT_POPULATION.items() if not stated.get(name)}
    return {name: usual.get(name) or simulation.over(scale) for name, scale in ranges.items()}


def _with_draws(populations: Mapping[str, Mapping[str, Any]], draws: Mapping[str, Any]) -> dict[str, Any]:
    known = dict.fromkeys(name for each in populations.values() for name in each)
    for name in draws:
        try:
            checks.one_of("simulated parameter", name, known)
        except InputError as error:
            raise InputError(f"{error} Give the value of any other in fixed.") from None
    return {
        model: {name: draws.get(name, usual) for name, usual in population.items()}
        for model, population in populations.items()
    }
