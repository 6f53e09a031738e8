"""Rates of responding, and the pattern of responses in time."""

from typing import Any

import numpy as np
import pandas as pd

from gym_vigor.events import LEVERS, By, reinforcer, sessions, tidy
from gym_vigor.measures import counting
from gym_vigor.measures.counting import ROUNDING, Ends, PerSession
from motivcore import checks


def rates(
    events: pd.DataFrame,
    session_seconds: PerSession,
    *,
    bin_seconds: float | None = None,
    after_end: str = "refuse",
    by: By = None,
) -> pd.DataFrame:
    """Return counts and rates a minute for each session, or for each of its bins of time.

    The length must be stated: an animal that gives up leaves no sign of when its session ended. Later events
    are refused, unless `after_end` is "drop"; a column `after_end` then counts them.
    """
    parts, everyone = [], sessions(events, by)
    counted, ends = counting.counted(events), Ends(events, session_seconds, after_end)
    for session in everyone:
        end = ends.of(session)
        edges = counting.edges(end, end if bin_seconds is None else bin_seconds)
        columns: dict[str, Any] = {} if bin_seconds is None else {"start": edges[:-1], "stop": edges[1:]}
        times = {name: session.when(kind) for name, kind in counted.items()}
        if {"rewards", "lever1_presses"} <= times.keys():
            for number, lever in enumerate(("press", "press2"), 1):
                times[f"lever{number}_rewards"] = counting.rewards_of(session, lever, "reward")
        for name, each in times.items():
            columns[name] = np.histogram(counting.up_to(each, end), edges)[0]
            columns[f"{name}_per_minute"] = 60 * columns[name] / np.diff(edges)
        parts.append((session, columns))
    return tidy(ends.marked(parts))


def inter_response_times(events: pd.DataFrame, *, by: By = None) -> pd.DataFrame:
    """Return the `irt` from each press to the next on the same `lever`, and whether it spans a reward."""
    parts, everyone = [], sessions(events, by)
    levers, reward = counting.levers(events), reinforcer(events)
    for session in everyone:
        for lever in levers:
            presses = session.when(lever)
            columns: dict[str, Any] = {"time": presses[1:], "irt": np.diff(presses)}
            if reward:  # a press comes before the reward that has its time
                columns["spans_reward"] = np.diff(np.searchsorted(session.when(reward), presses)) > 0
            parts.append((session, columns | {"lever": np.full(len(presses[1:]), lever, object)}))
    return tidy(parts)


def cumulative_record(events: pd.DataFrame, *, by: By = None) -> pd.DataFrame:
    """Return each lever's presses so far, at each press and reward. `lever` says whose the row is.

    A session with neither has one row, at time 0.
    """
    parts, everyone = [], sessions(events, by)
    levers, reward = counting.levers(events), reinforcer(events)
    first = "active" if levers[0] == "active" else "press"
    payers = [first, *["press2"] * ("press2" in levers)]
    for session in everyone:
        pieces = [session.when(lever) for lever in levers]
        pieces += [counting.rewards_of(session, lever, reward) for lever in payers]
        pieces += [np.zeros(int(not any(map(len, pieces))))]
        times = np.concatenate(pieces)
        order = np.argsort(times, kind="stable")
        piece = np.repeat(np.arange(len(pieces)), list(map(len, pieces)))[order]
        columns = {
            "time": times[order],
            **{counting.COUNTS[lever]: np.cumsum(piece == place) for place, lever in enumerate(levers)},
            "is_reward": (len(levers) <= piece) & (piece < len(pieces) - 1),
            "lever": np.array([*levers, *payers, levers[0]], object)[piece],
        }
        parts.append((session, columns))
    return tidy(parts)


def time_since_reward(
    events: pd.DataFrame,
    *,
    bin_seconds: float = 1.0,
    longest: float = 60.0,
    session_seconds: PerSession | None = None,
    after_end: str = "refuse",
    by: By = None,
) -> pd.DataFrame:
    """Return response rates by the time since the last reward: counts over the `seconds` spent in each bin.

    A bin that a subject never reached has no rate. Without `session_seconds`, only the stretches from one
    reward to the next count, since nothing says how long the last one lasted.
    """
    edges, parts = counting.edges(checks.number("longest", longest, above=0), bin_seconds), []
    everyone, ends = sessions(events, by), Ends(events, session_seconds, after_end)
    if not (reward := reinforcer(events)):
        raise checks.InputError("The event table holds no rewards to count time from")
    counted = {name: kind for name, kind in counting.counted(events).items() if kind != reward}
    for session in everyone:
        rewards = session.when(reward)
        end = rewards.max(initial=0) if session_seconds is None else ends.of(session)
        seconds = counting.seconds_in_bins(np.diff([*counting.up_to(rewards, end), end]), edges)
        columns: dict[str, Any] = {"start": edges[:-1], "stop": edges[1:], "seconds": seconds}
        for name, kind in counted.items():
            times = counting.up_to(session.when(kind), end)
            earlier = np.searchsorted(rewards, times, "left" if kind in LEVERS else "right")
            since = (times - np.append(np.nan, rewards)[earlier])[earlier > 0]
            # A bin holds its right edge, as does the stretch that a rewarded press ends.
            bins = np.maximum(np.searchsorted(edges, since - ROUNDING) - 1, 0)
            columns[name] = np.bincount(bins, minlength=len(edges))[: len(seconds)]
            columns[f"{name}_per_minute"] = counting.per_minute(columns[name], seconds)
        parts.append((session, columns))
    return tidy(ends.marked(parts))
