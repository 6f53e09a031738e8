"""The chamber's schedules of reinforcement, one for each lever."""

from collections.abc import Sequence
from typing import Any

from motivcore import checks
from motivcore.operant.schedules import (
    Extinction,
    FixedInterval,
    FixedRatio,
    Lever,
    ProgressiveRatio,
    RandomInterval,
    RandomRatio,
    Schedule,
    read,
)

__all__ = [
    "Extinction",
    "FixedInterval",
    "FixedRatio",
    "Lever",
    "ProgressiveRatio",
    "RandomInterval",
    "RandomRatio",
    "Schedule",
    "ScheduleLike",
    "parse",
]

ScheduleLike = str | Schedule | Sequence[str | Schedule]


def parse(schedule: ScheduleLike) -> tuple[Schedule, ...]:
    """Return one schedule for each lever, from text, a `Schedule`, or a pair of either."""
    parts: Any = schedule.split("/") if isinstance(schedule, str) else schedule
    if not isinstance(parts, list | tuple):
        parts = [parts]
    if not 1 <= len(parts) <= 2:
        raise checks.InputError(f"The chamber has one or two levers; got {len(parts)} in {schedule!r}")
    return tuple(read(part, "two levers as RI40/RI120, ") for part in parts)
