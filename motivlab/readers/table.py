"""The event table that both readers return, and each session's time 0."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gym_vigor.events import NO_EVENT
from motivcore import checks
from motivcore.reading.text import some
from motivlab.readers.naming import IGNORED, Naming, Refuse


class Events(NamedTuple):
    """Events in order of session and time."""

    who: NDArray[np.intp]  # each one's session
    times: NDArray[np.float64]
    numbers: NDArray[np.intp]  # from `Naming.numbers`


class Start:
    """Counts time from the event that marks a session's start."""

    def __init__(self, event: Any, before_start: str) -> None:
        self.event, self._dropped = event, 0
        self._drops = checks.one_of("before_start", before_start, ("refuse", "drop")) == "drop"

    def applied(self, events: Events, is_start: NDArray[np.bool_], refuse: Refuse) -> Events:
        who, times, numbers = events
        if self.event is not None and len(who):
            starts = np.bincount(who, is_start).astype(int)
            is_needed = np.bincount(who, numbers != IGNORED) > 0  # a box that stayed empty never started
            if (wrong := (starts != 1) & is_needed).any():
                refuse(
                    int((who == wrong.argmax()).argmax()),
                    f"the session has {starts[wrong.argmax()]} {self.event!r} events, and needs exactly one",
                )
            origins = np.zeros(len(starts))
            origins[who[is_start]] = times[is_start]
            times = (times - origins[who]).round(9)
        early = (times < 0) & (numbers != IGNORED)
        if early.any() and not self._drops:
            refuse(
                int(early.argmax()),
                f"an event is {-times[early][0]:.12g} s before the session's start; "
                "state before_start='drop' to leave such events out",
            )
        self._dropped += int(early.sum())
        return Events(who, times, np.where(early, IGNORED, numbers))

    def add_notes(self, notes: list[str]) -> None:
        if self._dropped:
            notes.append(f"Left out {self._dropped:,} events before the start, as asked.")


def event_table(
    source: object, sessions: Mapping[str, list[Any]], events: Events, naming: Naming, notes: list[str]
) -> pd.DataFrame:
    """Build the table. `sessions` has each session's subject, and any other labels."""
    naming.add_notes(notes)
    who, times, numbers = (column[events.numbers != IGNORED] for column in events)
    recorded = {*naming.given.values(), *np.flatnonzero(np.bincount(numbers))} - {IGNORED}
    empty = np.flatnonzero(np.bincount(who, minlength=len(sessions["subject"])) == 0)
    if len(empty):
        names = [
            " session ".join(
                str(sessions[name][place]) for name in ("subject", "session") if name in sessions
            )
            for place in empty
        ]
        notes.append(f"Sessions without events, each kept as one row {NO_EVENT!r}: {some(names)}.")
        places = np.searchsorted(who, empty)
        who, times = np.insert(who, places, empty), np.insert(times, places, 0)
        numbers = np.insert(numbers, places, len(naming.events))
    labels = {name: pd.Index(column).array.take(who) for name, column in sessions.items()}
    event = pd.Index([*naming.events, NO_EVENT]).array.take(numbers)
    table = pd.DataFrame(
        {"subject": labels.pop("subject"), "time": times, "event": event, **labels}, copy=False
    )
    kinds = tuple(naming.events[place] for place in sorted(recorded))
    table.attrs.update(notes=list(dict.fromkeys(notes)), source=str(source), kinds=kinds)
    return table
