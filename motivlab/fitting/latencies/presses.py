"""The intervals between one press and the next, and all that was left out to get them."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gym_vigor.events import reinforcer, session_columns
from motivlab.fitting import tables
from motivlab.fitting.optimiser import Floats

FEWEST_INTERVALS = 20
FINEST_CLOCK = 1e-6
_USUAL_CLOCKS = (1.0, 0.5, 0.1, 0.05, 0.02, 0.01, 0.005, 0.002, 0.001)


@dataclass
class Presses:
    labels: dict[str, Any]  # the subject, and the session if each is fitted separately
    presses: int = 0
    rewards: int = 0
    resolution: float = np.nan
    repeats: Floats = field(default_factory=lambda: np.zeros(0))  # intervals with no other event in them
    intervals: Floats = field(default_factory=lambda: np.zeros(0))  # those of them in the latency range
    left_out: dict[str, int] = field(default_factory=dict)
    problem: str = ""  # why it can't be fitted
    is_too_short: bool = False


class _Session(NamedTuple):
    gaps: Floats  # from each press to the next
    after_reward: NDArray[np.bool_]
    interrupted: NDArray[np.bool_]
    presses: int
    rewards: int


def by_subject(
    table: pd.DataFrame, resolution: float | None, span: tuple[float, float], *, is_pooled: bool
) -> list[Presses]:
    """Return each session's intervals or, pooled, each subject's. No interval spans two sessions."""
    times = tables.numbers(table["time"])
    is_press, is_reward = (table["event"].isin([kind]).to_numpy() for kind in ("press", reinforcer(table)))
    session = tables.numbered(table, ["subject", *session_columns(table)])
    found = []
    for labels, rows in tables.by_columns(table, ["subject", *([] if is_pooled else _telling_apart(table))]):
        parts = [rows[own] for _, own in tables.groups(pd.factorize(session[rows])[0])]
        if problem := next(filter(None, (_fault(table, each, times[each]) for each in parts)), None):
            found.append(Presses(labels, problem=problem))
        else:
            sessions = [_session(times[each], is_press[each], is_reward[each]) for each in parts]
            found.append(_presses(labels, sessions, resolution, span))
    return found


def _telling_apart(table: pd.DataFrame) -> list[str]:
    """Return `session`, and as many of the other columns, such as date, as it takes to name each session."""
    names, needed, count = session_columns(table), list[str](), table["subject"].nunique()
    sessions = table[["subject", *names]].drop_duplicates()
    for name in names:
        if (more := len(sessions.drop_duplicates(["subject", *needed, name]))) > count or name == "session":
            needed.append(name)
            count = more
    return needed


def _fault(table: pd.DataFrame, rows: NDArray[np.intp], times: Floats) -> str | None:
    faults = {
        "the time is no number": ~np.isfinite(times),
        "the time runs backwards; if a session starts here, number the sessions in a column called session": (
            np.diff(times, prepend=-np.inf) < 0
        ),
    }
    for cause, marks in faults.items():
        if marks.any():
            row = rows[marks.argmax()]
            return (
                f"{tables.place(table, row)} ({table['time'].iloc[row]}, {table['event'].iloc[row]}): {cause}"
            )
    return None


def _session(times: Floats, is_press: NDArray[np.bool_], is_reward: NDArray[np.bool_]) -> _Session:
    pressed, rewarded = times[is_press], times[is_reward]
    # Of presses that share a reward's stamp, the last earned it, wherever the log lists the reward.
    after_reward = np.diff(np.searchsorted(rewarded, pressed)) > 0
    interrupted = (np.diff(np.cumsum(~(is_press | is_reward))[is_press]) > 0) & ~after_reward
    return _Session(np.diff(pressed), after_reward, interrupted, len(pressed), len(rewarded))


def _presses(
    labels: dict[str, Any], sessions: list[_Session], resolution: float | None, span: tuple[float, float]
) -> Presses:
    *by_gap, presses, rewards = zip(*sessions)
    gaps, after_reward, interrupted = map(np.concatenate, by_gap)
    found = Presses(labels, sum(presses), sum(rewards), resolution or _clock(gaps))
    found.repeats = gaps[~(after_reward | interrupted)]
    if found.resolution > FINEST_CLOCK:
        ticks = found.repeats / found.resolution
        if resolution and (abs(ticks - ticks.round()) > 0.25).any():
            found.problem = f"its times are finer than the resolution of {resolution:g} s that was stated"
        found.repeats = ticks.round() * found.resolution
    slack = found.resolution * (1 - 1e-3)
    short, long = found.repeats + slack <= span[0], found.repeats - slack >= span[1]
    found.intervals = found.repeats[~(short | long)]
    counts = {"after_reward": after_reward, "interrupted": interrupted, "too_short": short, "too_long": long}
    found.left_out = {name: int(marks.sum()) for name, marks in counts.items()}
    if len(found.intervals) < FEWEST_INTERVALS:
        found.is_too_short = True
        found.problem = (
            f"too few presses: its {found.presses:,} give {len(found.intervals)} intervals within a run, "
            f"and a fit needs {FEWEST_INTERVALS}"
        )
    return found


def _clock(gaps: Floats) -> float:
    """Return the longest tick of which every gap is a multiple. A few gaps can share one by accident."""
    for tick in _USUAL_CLOCKS:  # allowing for times that were stored in single precision
        if (abs(gaps / tick - (gaps / tick).round()) < 0.05).all():
            return _multiple(gaps, tick)
    return FINEST_CLOCK


def _multiple(gaps: Floats, tick: float) -> float:
    ticks = np.unique((gaps / tick).round().astype(np.int64))
    return tick * int(np.gcd.reduce(ticks)) if len(ticks) > 1 else tick
