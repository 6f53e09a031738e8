"""What the measures share: a session's end, bins of time, and the names of counts."""

import math
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gym_vigor.events import LEVERS, Session, recorded_kinds
from motivcore import checks

MAX_BINS = 100_000
ROUNDING = 1e-9  # seconds

# One value, each subject's, each (subject, session)'s, or the name of a column that holds it.
PerSession: TypeAlias = float | Mapping[Any, float] | pd.Series | str

COUNTS = {
    "press": "presses",
    "press2": "lever2_presses",
    "active": "active_presses",
    "inactive": "inactive_presses",
    "reward": "rewards",
    "poke": "pokes",
    "other": "others",
    "infusion": "infusions",
    "cue": "cues",
    "shock": "shocks",
}
_TAKEN = ("start", "stop", "seconds", "after_end", *COUNTS.values())


def counted(events: pd.DataFrame) -> dict[str, str]:
    """Return the name of each count that the table can give, and its event."""
    kinds = recorded_kinds(events)
    names = {name: kind for kind, name in COUNTS.items() if kind in kinds}
    if {"press", "press2"} <= set(kinds):
        names["lever1_presses"] = "press"
    own = (kind for kind in kinds if kind not in (*COUNTS, "eat"))
    return names | {f"{kind}_events" if kind in (*_TAKEN, *events) else kind: kind for kind in own}


def levers(events: pd.DataFrame) -> list[str]:
    kinds = recorded_kinds(events)
    if not (found := [kind for kind in LEVERS if kind in kinds]):
        raise checks.InputError(
            f"The event table has no presses, only {', '.join(kinds)}. When you read it, name the lever's "
            f"event 'press', as in names={{{kinds[0]!r}: 'press'}}"
        )
    return found


def rewards_of(session: Session, lever: str, reward: str | None) -> NDArray[np.float64]:
    """Return the rewards whose last press before was on this lever. A tie goes to the first lever."""
    rewards = session.when(reward)

    def last(*kinds: str) -> Any:
        presses = session.when(*kinds)
        return np.append(-np.inf, presses)[np.searchsorted(presses, rewards, "right")]

    is_second = last("press2") > last("press", "active")
    earned: NDArray[np.float64] = rewards[(is_second == (lever == "press2")) & (lever != "inactive")]
    return earned


def edges(end: float, bin_seconds: float) -> NDArray[np.float64]:
    width = checks.number("bin_seconds", bin_seconds, end / MAX_BINS)
    return np.append(width * np.arange(max(1, math.ceil(end / width - ROUNDING))), end)


def seconds_in_bins(stretches: Any, bins: NDArray[np.float64]) -> Any:
    """Return the time that stretches of these lengths, each starting at 0, spend in each bin."""
    lengths = np.sort(stretches)
    ended = np.searchsorted(lengths, bins)
    return np.diff(np.cumsum([0.0, *lengths])[ended] + bins * (len(lengths) - ended))


class Ends:
    """Finds each session's end, and keeps count of the events after it."""

    def __init__(self, events: pd.DataFrame, session_seconds: PerSession, after_end: str) -> None:
        self._seconds, self._late = session_seconds, dict[int, int]()
        self._drops = checks.one_of("after_end", after_end, ("refuse", "drop")) == "drop"
        self._completes = bool(events.attrs.get("completes_last_action"))

    def of(self, session: Session) -> float:
        end = checks.number(f"session_seconds of {session.name}", value_for(session, self._seconds), above=0)
        late = session.times[session.times > end + ROUNDING * end]
        # A simulated animal completes the action that is under way as its session ends.
        if len(late) and not self._drops and not (self._completes and late[0] == late[-1]):
            raise checks.InputError(
                f"session_seconds is {end:g}, but {session.name} has {len(late):,} events after that, up to "
                f"{late[-1]:g} s. If the session began after time 0, read it with start=. To measure only "
                f"the first {end:g} s, state after_end='drop'"
            )
        self._late[id(session)] = len(late)
        return end

    def marked(self, parts: list[tuple[Session, dict[str, Any]]]) -> list[tuple[Session, dict[str, Any]]]:
        """If any events came too late to count, give their number in each session's last row."""
        for session, columns in parts if any(self._late.values()) else ():
            columns["after_end"] = np.zeros(np.size(next(iter(columns.values()))), int)
            columns["after_end"][-1] = self._late[id(session)]
        return parts


def value_for(session: Session, given: Any) -> Any:
    """Return one value, a subject's, a (subject, session)'s, or that of the column named."""
    if isinstance(given, str):
        return session.labels[checks.one_of("column", given, map(str, session.labels))]
    if isinstance(given, Mapping | pd.Series):
        subject = session.labels["subject"]
        pair = (subject, session.labels.get("session"))
        return given[pair] if pair in given else given.get(subject)
    return given


def per_minute(counts: Any, seconds: NDArray[np.float64]) -> Any:
    """A bin in which no time was spent has no rate."""
    return 60 * counts / np.where(seconds > ROUNDING, seconds, np.nan)


def up_to(times: NDArray[np.float64], end: float) -> NDArray[np.float64]:
    return np.minimum(times[times <= end + ROUNDING * end], end)
