"""A task's standard measures of a table of steps."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from motivcore.checks import InputError
from motivcore.tasks import TRIAL_ENDED, Columns, Task
from motivcore.trials import TrialDesign
from motivlab.analysis.results import Result
from motivlab.experiments.engine import envs
from motivlab.trials import designs

REPLICATE = "replicate"  # the column that tells apart several simulations of one study
_STEP = ("state", "action", "reward", "next_state", "trial", TRIAL_ENDED)
_OF_A_STEP = (*_STEP, "step", "time", "terminated", "truncated")


def trial_measures(data: pd.DataFrame | Result, task: envs.EnvLike | None = None) -> pd.DataFrame:
    """Return the task's standard measures, with a row for each session of each subject.

    Columns that never change within a session, such as group and age, come along.

    Args:
        data: What `read_trials` returns, or a recorded run.
        task: The task's id, where the data don't carry it.
    """
    steps, varied, (found, design) = opened(data, task)
    return measured(steps, varied, found, design)


def opened(
    data: pd.DataFrame | Result, task: envs.EnvLike | None
) -> tuple[pd.DataFrame, list[str], tuple[Task, TrialDesign]]:
    """Return the steps, the conditions that a run varied, and the task's declarations."""
    if isinstance(data, Result):
        steps, varied, own = data.steps, data.varied, data.settings.get("env")
    elif isinstance(data, pd.DataFrame):
        steps, varied, own = data, [], data.attrs.get("task")
    else:
        raise InputError(f"data must be what read_trials returns, or a recorded run; got {data!r:.80}")
    if (task := task or own) is None:
        raise InputError("The table doesn't say which task it is from; state the task's id")
    declared = designs.find(task)
    if missing := [name for name in ("subject", *_STEP) if name not in steps]:
        raise InputError(f"The table has no {', '.join(missing)}. Pass it through read_trials first")
    env = declared[0].env
    for name, space in (("state", env.observation_space), ("action", env.action_space)):
        if strange := [each for each in steps[name].dropna().unique() if each not in range(space.n)]:  # type: ignore[attr-defined]
            raise InputError(f"{task} has no {name} {strange[0]}; its {name}s are {space}")
    return steps, varied, declared


def measured(steps: pd.DataFrame, varied: Sequence[str], task: Task, design: TrialDesign) -> pd.DataFrame:
    keys = [name for name in (*varied, REPLICATE, "subject", "session", "episode") if name in steps]
    who = steps.groupby(keys, sort=False, dropna=False, observed=True).ngroup().to_numpy()
    order = np.argsort(who, kind="stable")
    steps, who = steps.iloc[order], who[order]
    is_missed, count = steps["action"].isna().to_numpy(), who.max(initial=-1) + 1
    if is_missed.all():
        raise InputError("The table has no trial with a choice")
    trial, owner = _trials(steps[~is_missed], who[~is_missed], design)
    last = {name: np.roll(values, 1) for name, values in trial.items()}
    gaps = np.where(np.diff(owner, prepend=-1) == 0, trial["trial"] - last["trial"], np.nan)
    if (gaps <= 0).any():
        raise InputError(
            f"The trials of subject {steps['subject'].iloc[who.searchsorted(owner[(gaps <= 0).argmax()])]} "
            "repeat or run backwards. Sort them, or tell subjects and sessions apart"
        )
    flags = {TRIAL_ENDED: np.ones(len(owner)), **design.flags(trial, last, gaps == 1)}

    def measures(rows: Any) -> Columns:
        assert task.measures is not None
        return task.measures(
            {name: np.bincount(owner[rows], each[rows], count) for name, each in flags.items()}
        )

    found = measures(slice(None))
    if size := design.plot.block:
        blocks = _blocks(trial["trial"], owner, size, has_sessions="session" in keys)
        for block in np.unique(blocks):
            within = measures(blocks == block)
            found |= {f"{names[0]}_{block + 1}": within[names[0]] for names in design.plot.series.values()}
    found["trials"] = np.bincount(owner, minlength=count)
    return _labels(steps, who, [*_OF_A_STEP, *task.flags, *found]).assign(**found)


def _trials(steps: pd.DataFrame, who: Any, design: TrialDesign) -> tuple[Columns, Any]:
    """Return each finished trial as its first step, with the whole trial's reward; and its session."""
    ends = steps[TRIAL_ENDED].to_numpy(bool)
    starts = np.flatnonzero(np.roll(ends, 1) | (np.diff(who, prepend=-1) != 0))
    is_finished = np.logical_or.reduceat(ends, starts)
    names = [name for name in dict.fromkeys([*_STEP, *design.columns]) if name in steps]
    trial = {name: steps[name].to_numpy(float, na_value=np.nan)[starts] for name in names}
    trial["reward"] = np.add.reduceat(steps["reward"].to_numpy(float), starts)
    return {name: values[is_finished] for name, values in trial.items()}, who[starts][is_finished]


def _blocks(numbers: Any, owner: Any, size: int, *, has_sessions: bool) -> Any:
    """Trials count from 1 or from 0, unless the count runs on from the session before."""
    first = pd.Series(numbers).groupby(owner).transform("min").to_numpy()
    origin = np.where(has_sessions & (first > size), first, min(1, numbers.min()))
    return ((numbers - origin) // size).astype(int)


def _labels(steps: pd.DataFrame, who: Any, but: Sequence[str]) -> pd.DataFrame:
    others = steps.drop(columns=[name for name in steps if name in but]).groupby(who)
    constant = (others.nunique() <= 1).all()
    return others[list(constant.index[constant])].first().reset_index(drop=True)
