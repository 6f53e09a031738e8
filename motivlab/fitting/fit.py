"""`fit`: maximum likelihood for each subject, or for the population that they come from."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from motivcore import checks
from motivcore.checks import InputError
from motivlab.analysis.results import Result
from motivlab.experiments.engine import envs
from motivlab.fitting.groups.design import Covariates, design
from motivlab.fitting.groups.fitted import FittedGroup
from motivlab.fitting.latencies.distributions import DISTRIBUTIONS
from motivlab.fitting.models import Fitter, Model, Models, named
from motivlab.fitting.parallel import Parallel
from motivlab.fitting.recorded import Recorded
from motivlab.fitting.result.groups import GroupFit
from motivlab.fitting.result.separate import Fit
from motivlab.parallel import workers as pools
from motivlab.readers.missed import Codes


def fit(
    data: pd.DataFrame | Result,
    model: Models,
    *,
    free: Sequence[str] | Mapping[str, Any] | None = None,
    fixed: Mapping[str, Any] | None = None,
    hierarchical: bool = False,
    covariates: Covariates = None,
    sessions: str | None = None,
    schedule: Any = None,
    resolution: float | None = None,
    latency_range: Sequence[float] | None = None,
    env: envs.EnvLike | None = None,
    env_kwargs: Mapping[str, Any] | None = None,
    states: int | Sequence[Any] | None = None,
    actions: int | Sequence[Any] | None = None,
    missed: Codes = None,
    seed: int = 0,
    workers: int | None = None,
    progress: bool = True,
) -> Fit:
    """Fit one model or several to each subject or, if `hierarchical`, to all of them together.

    A subject that can't be fitted gets a row that says why.

    Args:
        data: An event table, for "vigor", "lognormal" and "exponential", or a table of choices, for agents.
            A recorded `Result` gives either, with its env or schedule and its agent's parameters.
        model: One of those three, an agent as `run` takes it, or a `Model`; or a list or dict of them.
        free: The agent's parameters to fit: names, or a mapping from each to its (low, high).
        fixed: Values of other parameters.
        hierarchical: Whether to fit all subjects together, as draws from one population. The result then
            has `.population`.
        covariates: Columns, such as group and age, whose effects on each parameter a hierarchical fit tests.
            A mapping names the level that the others are compared with: {"group": "control", "age": None}.
        sessions: What a subject's new session means. For choices: "reset" starts learning afresh, "continue"
            carries it over, and "separate" fits each session by itself. For response times: "separate",
            the default, or "pooled".
        schedule: The ratio schedule on which the events were recorded, such as "FR5" or "RR10".
        resolution: The tick of the events' clock in seconds. By default it is read off each subject's times.
        latency_range: The shortest and longest latency. By default 0.05 and 60 s.
        env: The env in which the choices were made. Without it, the spaces are read off the table.
        env_kwargs: The env's options.
        states: The number of states, or a list of them. With an env, the table's label for each of its own.
        actions: Likewise.
        missed: Your codes for a missed trial in the action column. A blank, NA or NaN is one anyway.
        seed: That of simulated likelihoods, of a group fit's sample points and of the plot.
        workers: Cores to use; all by default. The result is the same with any number.
        progress: Whether a long fit shows its progress.
    """
    models, parallel = named(model, free, fixed), Parallel(pools.count(workers), progress)
    if covariates is not None and not hierarchical:
        raise InputError("covariates needs hierarchical=True (--hierarchical)")
    options = {
        "sessions": sessions,
        "schedule": schedule,
        "resolution": resolution,
        "latency_range": latency_range,
        "env": env,
        "env_kwargs": env_kwargs or None,
        "states": states,
        "actions": actions,
        "missed": missed,
    }
    fitter = prepared(data, models, checks.seed(seed), options)
    if not hierarchical:
        return Fit({name: fitter.fit(name, parallel) for name in models}, fitter)
    terms = design(fitter.table, fitter.subjects, covariates)
    return GroupFit(
        {name: FittedGroup(name, fitter, terms, parallel, seed) for name in models}, fitter, terms
    )


def prepared(data: Any, models: Mapping[str, Model], seed: int, options: Mapping[str, Any]) -> Fitter:
    """Check the data against the models, and return the fitter of their kind."""
    if not isinstance(data, pd.DataFrame | Result):
        raise InputError(
            "data must be a recorded result, or a table such as read_choices, read_events or read_medpc "
            f"returns; got {type(data).__name__}"
        )
    kind: Any
    if are_distributions(models):  # imported here, since each kind of data needs other libraries
        from motivlab.fitting.latencies.fitter import LatencyFitter as kind
    else:
        from motivlab.fitting.choices.fitter import ChoiceFitter as kind

        if isinstance(data, pd.DataFrame) and "event" in data and "action" not in data:
            checks.one_of("model of an event table", next(iter(models)), DISTRIBUTIONS)
    source = Recorded(data) if isinstance(data, Result) else data
    fitter: Fitter = kind(source, models, seed, **taken_by(kind, kind.data_name, options))
    return fitter


def are_distributions(models: Mapping[str, Model]) -> bool:
    kinds = {isinstance(each.agent, str) and each.agent in DISTRIBUTIONS for each in models.values()}
    if len(kinds) > 1:
        raise InputError(
            f"{', '.join(DISTRIBUTIONS)} are fitted to response times and agents to choices; "
            f"got {list(models)}"
        )
    return kinds.pop()


def taken_by(function: Any, data_name: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options that were given. None may go unused."""
    taken = checks.parameters(function)
    refuse_unused(data_name, **{name: each for name, each in options.items() if name not in taken})
    return {name: each for name, each in options.items() if each is not None}


def refuse_unused(data_name: str, **given: Any) -> None:
    if unused := [name for name, value in given.items() if value is not None]:
        raise InputError(f"{', '.join(unused)} has no part in a fit to {data_name}")
