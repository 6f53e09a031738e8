"""Signs that a distribution of response times doesn't describe a subject, even at its best."""

import math

import numpy as np
import pandas as pd
from scipy.special import bdtr, bdtrc

from gym_vigor import schedules
from motivcore.operant.schedules import BuiltIn
from motivlab.fitting.latencies.presses import Presses

# Each sign must be both beyond chance and large enough to matter.
_RARE = 0.001
_NORMAL_QUANTILE = 3.09  # of `_RARE`
_KOLMOGOROV = 1.36
_SMALL_GAP, _SMALL_CORRELATION, _SMALL_SHORTFALL = 0.02, 0.1, 0.1
BINNED = (
    "the log seems to keep at most one press in each {:g} s, which hides any faster pressing; "
    "fit times from a finer clock, or a log of every press"
)


def looks_binned(data: Presses) -> bool:
    """Whether presses fill neighbouring ticks but never share one.

    A clock that rounds gives intervals of 0 wherever those of one tick are common, unless the subject is as
    steady as a metronome. A log that keeps one press a tick looks just like that metronome.
    """
    ticks = (data.repeats / data.resolution).round()
    none, one, two = ((ticks == each).sum() for each in range(3))
    return bool(none == 0 and one > two and bdtr(two, one + two, 0.5) < 0.05)


def diagnose(data: Presses, schedule: BuiltIn | None, pause_share: float, misfit: float) -> list[str]:
    found, count = [], len(data.intervals)
    if schedule and _breaks_schedule(data, schedule):
        expected = f"should earn about {data.presses / schedule.values[0]:,.0f} rewards"
        found.append(f"{data.presses:,} presses on {schedule} {expected}, not {data.rewards:,}")
    if (in_runs := (1 - pause_share) * count / len(data.repeats)) < 0.5:
        found.append(f"only {in_runs:.0%} of the intervals between unrewarded presses belong to runs")
    if misfit > max(_SMALL_GAP, _KOLMOGOROV / math.sqrt(count)):
        found.append(f"the distribution misses the spread of intervals by up to {misfit:.0%} of them")
    ranks = pd.Series(data.intervals).rank().to_numpy() - (count + 1) / 2
    correlation = ranks[1:] @ ranks[:-1] / max(ranks @ ranks, 1)
    if correlation > max(_SMALL_CORRELATION, _NORMAL_QUANTILE / math.sqrt(count)):
        found.append(f"the pace drifts: successive intervals correlate at {correlation:.2f}")
    return found


def _breaks_schedule(data: Presses, schedule: BuiltIn) -> bool:
    ratio = schedule.values[0]
    if abs(data.rewards - data.presses / ratio) <= 1 + _SMALL_SHORTFALL * data.presses / ratio:
        return False
    if isinstance(schedule, schedules.FixedRatio) or data.rewards > data.presses:
        return True
    arguments = data.presses, 1 / ratio
    return bool(np.minimum(bdtr(data.rewards, *arguments), bdtrc(data.rewards - 1, *arguments)) < _RARE / 2)
