"""The intervals between one press and the next, and all that was left out to get them."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from gym_vigor.events import KINDS
from motivlab.fitting import tables
from motivlab.fitting.optimiser import Floats

FEWEST_INTERVALS = 20
FINEST_CLOCK = 1e-6
_PRESS, _REWARD = KINDS.index("press"), KINDS.index("reward")
_USUAL_CLOCKS = (1.0, 0.5, 0.1, 0.05, 0.02, 0.01, 0.005, 0.002, 0.001)


@dataclass
class Presses:
    subject: Any
    presses: int = 0
    rewards: int = 0
    resolution: float = np.nan
    repeats: Floats = field(default_factory=lambda: np.zeros(0))  # intervals with no other event in them
    intervals: Floats = field(default_factory=lambda: np.zeros(0))  # those of them in the latency range
    left_out: dict[str, int] = field(default_factory=dict)
    problem: str = ""  # why it can't be fitted


def by_subject(table: pd.DataFrame, resolution: float | None, span: tuple[float, float]) -> list[Presses]:
    times, kinds = tables.numbers(table["time"]), pd.Index(KINDS).get_indexer(table["event"])
    found = []
    for subject, rows in tables.by_subject(table):
        faults = {
            "the time is no number": ~np.isfinite(times[rows]),
            f"the event is none of {', '.join(KINDS)}": kinds[rows] < 0,
            "the time runs backwards; give each session its own subject": np.diff(
                times[rows], prepend=-np.inf
            )
            < 0,
        }
        if cause := next((cause for cause, marks in faults.items() if marks.any()), None):
            row = rows[faults[cause].argmax()]
            held = f"{table['time'].iloc[row]}, {table['event'].iloc[row]}"
            found.append(Presses(subject, problem=f"{tables.place(table, row)} ({held}): {cause}"))
        else:
            found.append(_presses(subject, times[rows], kinds[rows], resolution, span))
    present = {each.subject for each in found}
    silent = [each for each in table.attrs.get("silent_subjects", ()) if each not in present]
    return found + [Presses(each, problem="the file has no events for it") for each in silent]


def _presses(
    subject: Any, times: Floats, kinds: Any, resolution: float | None, span: tuple[float, float]
) -> Presses:
    places = np.flatnonzero(kinds == _PRESS)
    pressed, rewarded = times[places], times[kinds == _REWARD]
    gaps = np.diff(pressed)
    found = Presses(subject, len(pressed), len(rewarded), resolution or _clock(gaps))
    # Of presses that share a reward's stamp, the last earned it, wherever the log lists the reward.
    after_reward = np.diff(np.searchsorted(rewarded, pressed)) > 0
    interrupted = (np.diff(np.cumsum((kinds != _PRESS) & (kinds != _REWARD))[places]) > 0) & ~after_reward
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
        found.problem = (
            f"too few presses: its {len(pressed):,} give {len(found.intervals)} intervals within a run, "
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
