"""What behaviour analysts measure, from the event table of simulated or real animals.

Each function returns a tidy table. Any column beyond subject, time and event is taken to name a condition and
is kept apart, unless `by` names the columns that do.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from gym_vigor import schedules
from gym_vigor.events import PRESSES, Animal, animals, recorded_kinds, tidy
from motivcore import checks

MAX_BINS = 100_000
_OVERRUN = 120.0  # seconds by which a session's last action may pass its end

By = Sequence[str] | None
Seconds: TypeAlias = float | Mapping[Any, float] | pd.Series  # one length, or each subject's


def rates(
    events: pd.DataFrame, session_seconds: Seconds, *, bin_seconds: float | None = None, by: By = None
) -> pd.DataFrame:
    """Return counts and rates a minute for each subject, or for each of its bins of time.

    The length must be stated: an animal that gives up leaves no sign of when its session ended.
    """
    parts, everyone = [], list(animals(events, by))
    counted = _counted(events)
    for animal in everyone:
        end = _session_end(animal, session_seconds)
        edges = _edges(end, end if bin_seconds is None else bin_seconds)
        columns = {} if bin_seconds is None else {"start": edges[:-1], "stop": edges[1:]}
        times = {name: animal.when(*kinds) for name, kinds in counted.items()}
        if {"rewards", "lever2_presses"} <= times.keys():
            times |= {f"lever{i}_rewards": _rewards_of(animal, lever) for i, lever in enumerate(PRESSES, 1)}
        for name, each in times.items():
            columns[name] = np.histogram(each, edges)[0]
            columns[f"{name}_per_minute"] = 60 * columns[name] / np.diff(edges)
        parts.append((animal, columns))
    return tidy(parts)


def inter_response_times(events: pd.DataFrame, *, by: By = None) -> pd.DataFrame:
    """Return the `irt` that each press ends, on either lever, and whether a reward fell within it."""
    parts = []
    for animal in animals(events, by):
        presses = animal.when(*PRESSES)
        spans = np.diff(_rewards_before(animal, presses)) > 0
        parts.append((animal, {"time": presses[1:], "irt": np.diff(presses), "spans_reward": spans}))
    table = tidy(parts)
    return table if "reward" in recorded_kinds(events) else table.drop(columns="spans_reward")


def cumulative_record(events: pd.DataFrame, *, by: By = None) -> pd.DataFrame:
    """Return each press and reward with the number of presses so far."""
    parts = []
    for animal in animals(events, by):
        presses, rewards = animal.when(*PRESSES), animal.when("reward")
        times = np.concatenate([presses, rewards])
        order = np.argsort(times, kind="stable")
        is_reward = order >= len(presses)
        parts.append(
            (animal, {"time": times[order], "presses": np.cumsum(~is_reward), "is_reward": is_reward})
        )
    return tidy(parts)


def time_since_reward(
    events: pd.DataFrame,
    *,
    bin_seconds: float = 1.0,
    longest: float = 60.0,
    session_seconds: Seconds | None = None,
    by: By = None,
) -> pd.DataFrame:
    """Return response rates by the time since the last reward: counts over the `seconds` spent in each bin.

    A bin that a subject never reached has no rate. Without `session_seconds`, only the stretches from one
    reward to the next count, since nothing says how long the last one lasted.
    """
    edges, parts = _edges(checks.number("longest", longest, above=0), bin_seconds), []
    everyone = list(animals(events, by))
    if "reward" not in recorded_kinds(events):
        raise checks.InputError("The event table holds no rewards to count time from")
    counted = {name: kinds for name, kinds in _counted(events).items() if name != "rewards"}
    for animal in everyone:
        rewards = animal.when("reward")
        end = rewards.max(initial=0) if session_seconds is None else _session_end(animal, session_seconds)
        gaps = np.sort(np.diff([*rewards[rewards <= end], end]))
        ended = np.searchsorted(gaps, edges)
        seconds = np.diff(np.cumsum([0, *gaps])[ended] + edges * (len(gaps) - ended))
        columns = {"start": edges[:-1], "stop": edges[1:], "seconds": seconds}
        for name, kinds in counted.items():
            times = animal.when(*kinds)
            earlier = (
                _rewards_before(animal, times)
                if kinds[0] in PRESSES
                else np.searchsorted(rewards, times, "right")
            )
            since = (times - np.append(np.nan, rewards)[earlier])[(earlier > 0) & (times <= end)]
            # A bin holds its right edge, as does the stretch that a rewarded press ends.
            bins = np.maximum(np.searchsorted(edges, since - 1e-9) - 1, 0)
            columns[name] = np.bincount(bins, minlength=len(edges))[: len(seconds)]
            columns[f"{name}_per_minute"] = 60 * columns[name] / np.where(seconds > 1e-9, seconds, np.nan)
        parts.append((animal, columns))
    return tidy(parts)


def breakpoints(
    events: pd.DataFrame,
    schedule: schedules.ScheduleLike,
    *,
    pause: float | None = None,
    without: str = "press",
    lever: str = "press",
    by: By = None,
) -> pd.DataFrame:
    """Return the last ratio of a progressive `schedule` that each subject completed, or 0.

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
    checks.one_of("lever", lever, PRESSES)
    parts, everyone = [], list(animals(events, by))
    has_rewards = "reward" in recorded_kinds(events)
    for animal in everyone:
        presses = animal.when(lever)
        rewards = _completions(animal, progression, lever, has_rewards)
        marks = np.append(0.0, presses if without == "press" else rewards)
        paused = np.flatnonzero(np.diff(marks) >= limit)
        completed = int(np.searchsorted(rewards, marks[paused[0]] + limit)) if len(paused) else len(rewards)
        last = int(progression.value_after(completed - 1)) if completed else 0
        parts.append((animal, {"breakpoint": last, "ratios_completed": completed}))
    return tidy(parts)


def _completions(animal: Animal, progression: schedules.BuiltIn, lever: str, has_rewards: bool) -> Any:
    """Return the times at which ratios were completed."""
    rewards = _rewards_of(animal, lever) if len(animal.when("press2")) else animal.when("reward")
    presses = animal.when(lever)
    stages = np.minimum(np.arange(len(rewards) if has_rewards else len(presses)), len(progression.values) - 1)
    needed = np.cumsum(np.array(progression.values, int)[stages])
    if not has_rewards:
        return presses[needed[needed <= len(presses)] - 1]
    if len(rewards) and needed[-1] > len(presses):
        raise checks.InputError(
            f"{len(rewards)} rewards on {progression!s:.40} take {needed[-1]:,} presses, but "
            f"{animal.name} made {len(presses):,}. Is it another progression or lever, or several sessions?"
        )
    return rewards


def _counted(events: pd.DataFrame) -> dict[str, tuple[str, ...]]:
    """Return the name of each count that the table can give, and the kinds in it."""
    recorded = recorded_kinds(events)
    names = {"reward": "rewards", "poke": "pokes", "other": "others"}
    if "press2" in recorded:
        names |= {"press": "lever1_presses", "press2": "lever2_presses"}
    return {"presses": PRESSES} | {name: (kind,) for kind, name in names.items() if kind in recorded}


def _rewards_before(animal: Animal, presses: Any) -> Any:
    """A press comes before the reward that has its time."""
    return np.searchsorted(animal.when("reward"), presses)


def _rewards_of(animal: Animal, lever: str) -> Any:
    """Return the rewards whose last press before was on this lever."""
    rewards = animal.when("reward")

    def last(*kinds: str) -> Any:
        presses = animal.when(*kinds)
        return np.append(np.nan, presses)[np.searchsorted(presses, rewards, "right")]

    return rewards[last(lever) == last(*PRESSES)]


def _edges(end: float, bin_seconds: float) -> Any:
    width = checks.number("bin_seconds", bin_seconds, end / MAX_BINS)
    return np.append(width * np.arange(math.ceil(end / width - 1e-9)), end)


def _session_end(animal: Animal, session_seconds: Any) -> float:
    if isinstance(session_seconds, Mapping | pd.Series):
        session_seconds = session_seconds.get(animal.labels["subject"])
    end = checks.number(f"session_seconds of {animal.name}", session_seconds, above=0)
    if animal.times[-1] > max(2 * end, end + _OVERRUN):
        raise checks.InputError(
            f"session_seconds is {end:g}, but {animal.name} has an event at {animal.times[-1]:g} s. "
            "To measure the start of a session, cut the table first"
        )
    return end
