"""Breakpoints on a progressive ratio."""

import math
from typing import Any

import numpy as np
import pandas as pd

from gym_vigor import schedules
from gym_vigor.events import By, Session, reinforcer, sessions, tidy
from gym_vigor.measures import counting
from motivcore import checks
from motivcore.operant.schedules import BuiltIn


def breakpoints(
    events: pd.DataFrame,
    schedule: schedules.ScheduleLike,
    *,
    pause: float | None = None,
    without: str = "press",
    lever: str = "press",
    by: By = None,
) -> pd.DataFrame:
    """Return the last ratio of a progressive `schedule` that was completed in each session, or 0.

    With `pause`, a session counts only until that many seconds first pass `without` a "press" or a "reward".
    Where rewards weren't recorded, every press on `lever` is taken to count towards the ratio.
    """
    progression, *others = schedules.parse(schedule)
    if others or not isinstance(progression, schedules.ProgressiveRatio):
        raise checks.InputError(
            f"A breakpoint needs one progressive ratio, such as 'PR' or 'PR5'; got {schedule!r}"
        )
    limit = math.inf if pause is None else checks.number("pause", pause, above=0)
    checks.one_of("kind of pause", without, ("press", "reward"))
    parts, everyone = [], sessions(events, by)
    checks.one_of("lever", lever, counting.levers(events))
    reward = reinforcer(events)
    for session in everyone:
        presses = session.when(lever)
        rewards = _completions(session, progression, lever, reward)
        marks = np.append(0.0, presses if without == "press" else rewards)
        paused = np.flatnonzero(np.diff(marks) >= limit)
        completed = int(np.searchsorted(rewards, marks[paused[0]] + limit)) if len(paused) else len(rewards)
        last = int(progression.value_after(completed - 1)) if completed else 0
        parts.append((session, {"breakpoint": last, "ratios_completed": completed}))
    return tidy(parts)


def _completions(session: Session, progression: BuiltIn, lever: str, reward: str | None) -> Any:
    """Return the times at which ratios were completed."""
    rewards = counting.rewards_of(session, lever, reward)
    presses = session.when(lever)
    stages = np.minimum(np.arange(len(rewards) if reward else len(presses)), len(progression.values) - 1)
    needed = np.cumsum(np.array(progression.values, int)[stages])
    if not reward:
        return presses[needed[needed <= len(presses)] - 1]
    if len(rewards) and needed[-1] > len(presses):
        raise checks.InputError(
            f"{len(rewards)} rewards on {progression!s:.40} take {needed[-1]:,} presses, but "
            f"{session.name} made {len(presses):,}. Is it another progression or lever?"
        )
    return rewards
