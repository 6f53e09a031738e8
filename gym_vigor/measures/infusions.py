"""Drug self-administration: infusions by day, the intervals between them, and the drug level."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gym_vigor.events import By, Session, recorded_kinds, reinforcer, sessions, tidy
from gym_vigor.measures import counting
from gym_vigor.measures.counting import ROUNDING, Ends, PerSession
from motivcore import checks
from motivcore.operant import kinetics

HOUR = 3600.0
_LEVERS = {
    "active_presses": ("press", "active"),
    "lever2_presses": ("press2",),
    "inactive_presses": ("inactive",),
}


def infusions_by_day(events: pd.DataFrame, *, dose: PerSession | None = None, by: By = None) -> pd.DataFrame:
    """Return each session's infusions, those in its first hour, and the presses on each lever.

    With the `dose` of one infusion, `intake` is their sum.
    """
    parts, everyone = [], sessions(events, by)
    infusion, kinds = _infusion(events), set(recorded_kinds(events))
    levers = {name: own for name, own in _LEVERS.items() if kinds & set(own)}
    for session in everyone:
        times = session.when(infusion)
        columns: dict[str, Any] = {"infusions": len(times), "first_hour_infusions": (times < HOUR).sum()}
        columns |= {name: len(session.when(*own)) for name, own in levers.items()}
        if dose is not None:
            columns["intake"] = len(times) * _dose(session, dose)
        parts.append((session, columns))
    return tidy(parts)


def inter_infusion_intervals(events: pd.DataFrame, *, by: By = None) -> pd.DataFrame:
    """Return the `interval` in seconds that each infusion ends, and its number within the session."""
    parts, everyone, infusion = [], sessions(events, by), _infusion(events)
    for session in everyone:
        times = session.when(infusion)
        numbers = np.arange(2, len(times) + 1)
        parts.append((session, {"infusion": numbers, "time": times[1:], "interval": np.diff(times)}))
    return tidy(parts)


def drug_level(
    events: pd.DataFrame,
    session_seconds: PerSession,
    *,
    dose: PerSession,
    half_life_minutes: float | None = None,
    absorption: float = kinetics.ABSORPTION,
    every_seconds: float = kinetics.STEP_SECONDS,
    after_end: str = "refuse",
    by: By = None,
) -> pd.DataFrame:
    """Return the modelled `level` through each session, in the unit of `dose`. Each starts free of drug.

    Args:
        dose: The amount in one infusion.
        half_life_minutes: The drug's. The default is cocaine's, 6.6.
        absorption: The share of an infusion's remainder that takes effect in each step of 4 s.
        every_seconds: The time between rows, a multiple of 4 s.
    """
    everyone, infusion, ends = (
        sessions(events, by),
        _infusion(events),
        Ends(events, session_seconds, after_end),
    )
    stride = checks.number("every_seconds", every_seconds, above=0) / kinetics.STEP_SECONDS
    if stride % 1:
        raise checks.InputError(
            f"every_seconds must be a multiple of 4, the model's step; got {every_seconds!r}"
        )
    lengths = [_step_at(ends.of(session)) + 1 for session in everyone]
    checks.integer("The number of 4 s steps in session_seconds", max(lengths), high=counting.MAX_BINS)
    one_dose = _time_course(
        max(lengths),
        checks.number("absorption", absorption, above=0, high=1),
        _elimination(half_life_minutes),
    )
    parts = []
    for session, length in zip(everyone, lengths):
        level = np.zeros(length)
        for step in _step_at(
            session.when(infusion)
        ):  # the model is linear, so the doses' time courses add up
            level[step:] += one_dose[: max(length - step, 0)]
        shown = np.arange(0, length, int(stride))
        parts.append(
            (session, {"time": shown * kinetics.STEP_SECONDS, "level": _dose(session, dose) * level[shown]})
        )
    return tidy(ends.marked(parts))


def _step_at(seconds: Any) -> Any:
    return np.floor(seconds / kinetics.STEP_SECONDS + ROUNDING).astype(int)


def _elimination(half_life_minutes: float | None) -> float:
    """Return the share that is cleared in one step."""
    if half_life_minutes is None:
        return kinetics.ELIMINATION
    seconds = 60 * checks.number("half_life_minutes", half_life_minutes, above=0)
    return float(1 - 0.5 ** (kinetics.STEP_SECONDS / seconds))


def _time_course(steps: int, absorption: float, elimination: float) -> NDArray[np.float64]:
    """Return the level at the start of each step, after a dose of 1 in the first."""
    levels, level, depot = np.zeros(steps), 0.0, 1.0
    for step in range(1, steps):
        level, depot = kinetics.drug_step(level, depot, absorption, elimination)
        levels[step] = level
    return levels


def _dose(session: Session, dose: PerSession) -> float:
    return checks.number(f"dose of {session.name}", counting.value_for(session, dose), 0)


def _infusion(events: pd.DataFrame) -> str:
    """Return the event that stands for an infusion: a lab may have read its pump as the reward."""
    kinds = recorded_kinds(events)
    if found := "infusion" if "infusion" in kinds else reinforcer(events):
        return found
    raise checks.InputError(
        f"The event table has no infusions, only {', '.join(kinds)}. When you read it, name the pump's event "
        "'infusion', as in names={'pump': 'infusion'}"
    )
