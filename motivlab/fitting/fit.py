"""`fit`: maximum likelihood for each subject."""

from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium as gym
import numpy as np
import pandas as pd

from motivcore import checks
from motivcore.checks import InputError
from motivlab.analysis.results import Result
from motivlab.experiments.engine import envs
from motivlab.fitting.latencies.distributions import DISTRIBUTIONS
from motivlab.fitting.models import Model, Models, named
from motivlab.fitting.parallel import Parallel
from motivlab.fitting.result import Fit
from motivlab.parallel import workers as pools


def fit(
    data: pd.DataFrame | Result,
    model: Models,
    *,
    free: Sequence[str] | Mapping[str, Any] | None = None,
    fixed: Mapping[str, Any] | None = None,
    schedule: Any = None,
    resolution: float | None = None,
    latency_range: Sequence[float] | None = None,
    env: envs.EnvLike | None = None,
    env_kwargs: Mapping[str, Any] | None = None,
    states: int | Sequence[Any] | None = None,
    actions: int | Sequence[Any] | None = None,
    seed: int = 0,
    workers: int | None = None,
    progress: bool = True,
) -> Fit:
    """Fit one model or several to each subject. A subject that can't be fitted gets a row that says why.

    Args:
        data: An event table, for "vigor", "lognormal" and "exponential", or a table of choices, for agents.
            A recorded `Result` gives either, and its env or schedule too.
        model: One of those laws, an agent as `run` takes it, or a `Model`; or a list or dict of them.
        free: The agent's parameters to fit: names, or a mapping from each to its (low, high).
        fixed: Values of other parameters.
        schedule: The ratio schedule on which the events were recorded, such as "FR5" or "RR10".
        resolution: The tick of the events' clock in seconds. By default it is read off each subject's times.
        latency_range: The shortest and longest latency of the law. By default the chamber's, 0.05 and 60 s.
        env: The env in which the choices were made. Without it, the spaces are read off the table.
        env_kwargs: The env's options.
        states: Without an env, the number of states or a list of them.
        actions: Likewise.
        seed: That of simulated likelihoods and of the plot.
        workers: Cores to use; all by default. The result is the same with any number.
        progress: Whether a long fit shows its progress.
    """
    models, seed = named(model, free, fixed), checks.seed(seed)
    if isinstance(data, Result):
        its_env, options = _constant_env(data)
        if are_laws(models):
            schedule = schedule or options.get("schedule")
            if latency_range is None and {"min_latency", "max_latency"} <= options.keys():
                latency_range = options["min_latency"], options["max_latency"]
        elif env is None and states is None and actions is None and its_env:
            env, env_kwargs = its_env, options | dict(env_kwargs or {})
        data = _one_name_each(data.events if are_laws(models) else data.steps, data.varied)
    if not isinstance(data, pd.DataFrame):
        raise InputError(
            "data must be a recorded result, or a table such as read_choices, read_events or read_medpc "
            f"returns; got {type(data).__name__}"
        )
    parallel = Parallel(pools.count(workers), progress)
    fitter: Any
    if are_laws(models):
        from motivlab.fitting.latencies.fitter import LatencyFitter

        refuse_unused(
            "response times", env=env, env_kwargs=env_kwargs or None, states=states, actions=actions
        )
        fitter = LatencyFitter(data, models, schedule, resolution, latency_range, seed)
    else:
        from motivlab.fitting.choices.fitter import ChoiceFitter

        if "event" in data and "action" not in data:
            checks.one_of("model of an event table", next(iter(models)), DISTRIBUTIONS)
        refuse_unused("choices", schedule=schedule, resolution=resolution, latency_range=latency_range)
        fitter = ChoiceFitter(data, models, env, env_kwargs, states, actions, seed)
    return Fit(
        {name: fitter.fit(name, parallel) for name in models}, fitter, list(data.attrs.get("notes", ()))
    )


def _constant_env(result: Result) -> tuple[str | None, dict[str, Any]]:
    """Return the env options that hold for every subject and step, and the id if those say all about it."""
    name, options = result.settings.get("env"), dict(result.settings.get("env_kwargs") or {})
    changed = {option for each in result.settings.get("protocol") or () for option in each["env"]}
    changed |= {"schedule"} if "protocol" in result.varied else set()
    constant = {
        key: each for key, each in options.items() if not (key in changed or isinstance(each, dict | list))
    }
    differs = constant != options or any(each.startswith(("env", "protocol")) for each in result.varied)
    return name if name in gym.registry and not differs else None, constant


def _one_name_each(table: pd.DataFrame, varied: Sequence[str]) -> pd.DataFrame:
    """Conditions reuse the subjects' numbers, so put the condition into each subject's name."""
    if not varied:
        return table
    groups = table.groupby([*varied, "subject"], sort=False, dropna=False).ngroup().to_numpy()
    firsts = table[[*varied, "subject"]].iloc[np.unique(groups, return_index=True)[1]]
    names = [", ".join(map(str, each)) for each in firsts.itertuples(index=False)]
    return table.assign(subject=np.array(names, object)[groups])


def are_laws(models: Mapping[str, Model]) -> bool:
    kinds = {isinstance(each.agent, str) and each.agent in DISTRIBUTIONS for each in models.values()}
    if len(kinds) > 1:
        raise InputError(
            f"{', '.join(DISTRIBUTIONS)} are fitted to response times and agents to choices; got "
            f"{list(models)}"
        )
    return kinds.pop()


def refuse_unused(kind: str, **given: Any) -> None:
    if unused := [name for name, value in given.items() if value is not None]:
        raise InputError(f"{', '.join(unused)} has no part in a fit to {kind}")
