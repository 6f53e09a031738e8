"""`fit`: maximum likelihood for each subject."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from motivcore import checks
from motivcore.checks import InputError
from motivlab.engine import envs
from motivlab.engine import workers as pools
from motivlab.fitting.laws import LAWS
from motivlab.fitting.models import Model, Models, named
from motivlab.fitting.result import Fit
from motivlab.fitting.sharing import Sharing


def fit(
    data: pd.DataFrame,
    model: Models,
    *,
    free: Sequence[str] | Mapping[str, Any] | None = None,
    fixed: Mapping[str, Any] | None = None,
    schedule: Any = None,
    resolution: float | None = None,
    latency_range: Sequence[float] | None = None,
    env: envs.EnvLike | None = None,
    env_kwargs: Mapping[str, Any] | None = None,
    actions: int | Sequence[Any] | None = None,
    seed: int = 0,
    workers: int | None = None,
    progress: bool = True,
) -> Fit:
    """Fit one model or several to each subject. A subject that can't be fitted gets a row that says why.

    Args:
        data: An event table, for "vigor", "lognormal" and "exponential", or a table of choices, for agents.
        model: One of those laws, an agent as `run` takes it, or a `Model`; or a list or dict of them.
        free: The agent's parameters to fit: names, or a mapping from each to its (low, high).
        fixed: Values of other parameters.
        schedule: The ratio schedule on which the events were recorded, such as "FR5" or "RR10".
        resolution: The tick of the events' clock in seconds. By default it is read off each subject's times.
        latency_range: The shortest and longest latency of the law. By default the chamber's, 0.05 and 60 s.
        env: The env in which the choices were made. Without it, the spaces are read off the table.
        env_kwargs: The env's options.
        actions: Without an env, the number of actions or a list of them.
        seed: That of simulated likelihoods and of the plot.
        workers: Cores to use; all by default. The result is the same with any number.
        progress: Whether a long fit shows its progress.
    """
    if not isinstance(data, pd.DataFrame):
        raise InputError(
            "data must be a table: a result's .steps or .events, or what read_choices, read_events or "
            f"read_medpc returns; got {type(data).__name__}"
        )
    models, seed = named(model, free, fixed), checks.integer("seed", seed, 0, 2**64 - 1)
    sharing = Sharing(pools.count(workers), progress)
    fitter: Any
    if are_laws(models):
        from motivlab.fitting.latencies import LatencyFitter

        refuse_unused("response times", env=env, env_kwargs=env_kwargs or None, actions=actions)
        fitter = LatencyFitter(data, models, schedule, resolution, latency_range, seed)
    else:
        from motivlab.fitting.choices import ChoiceFitter

        if "event" in data and "action" not in data:
            checks.one_of("model of an event table", next(iter(models)), LAWS)
        refuse_unused("choices", schedule=schedule, resolution=resolution, latency_range=latency_range)
        fitter = ChoiceFitter(data, models, env, env_kwargs, actions, seed)
    return Fit(
        {name: fitter.fit(name, sharing) for name in models}, fitter, list(data.attrs.get("notes", ()))
    )


def are_laws(models: Mapping[str, Model]) -> bool:
    kinds = {isinstance(each.agent, str) and each.agent in LAWS for each in models.values()}
    if len(kinds) > 1:
        raise InputError(
            f"{', '.join(LAWS)} are fitted to response times and agents to choices; got {list(models)}"
        )
    return kinds.pop()


def refuse_unused(kind: str, **given: Any) -> None:
    if unused := [name for name, value in given.items() if value is not None]:
        raise InputError(f"{', '.join(unused)} has no part in a fit to {kind}")
