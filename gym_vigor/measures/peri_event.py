"""Responding around any event: the peri-event time histogram."""

from typing import Any

import numpy as np
import pandas as pd

from gym_vigor.events import LEVERS, By, recorded, sessions, tidy
from gym_vigor.measures import counting
from gym_vigor.measures.counting import ROUNDING, Ends, PerSession
from motivcore import checks

_CELLS = 10**6  # events times bins that are held at once


def around(
    events: pd.DataFrame,
    event: str,
    session_seconds: PerSession,
    *,
    before: float = 30.0,
    after: float = 60.0,
    bin_seconds: float = 1.0,
    after_end: str = "refuse",
    by: By = None,
) -> pd.DataFrame:
    """Return counts and rates in bins of time from each `event`, summed over a session's such events.

    A rate is a count over the `seconds` of the bin that lay within the session. Where windows overlap, a
    response counts in each. A press with the event's own time, which earned it, falls just before 0.
    """
    everyone, ends = sessions(events, by), Ends(events, session_seconds, after_end)
    event, counted = recorded(events, event), counting.counted(events)
    earlier, later = (
        counting.edges(checks.number(name, reach, 0), bin_seconds)[1:] if reach else np.zeros(0)
        for name, reach in (("before", before), ("after", after))
    )
    edges, parts = np.concatenate([-earlier[::-1], [0.0], later]), []
    if len(edges) == 1:
        raise checks.InputError("before and after are both 0, which leaves no time to count in")
    for session in everyone:
        end = ends.of(session)
        marks = counting.up_to(session.when(event), end)
        times = {name: counting.up_to(session.when(kind), end) for name, kind in counted.items()}
        seconds, counts = np.zeros(len(edges) - 1), {name: np.zeros(len(edges) - 1, int) for name in counted}
        for some in np.array_split(marks, 1 + len(marks) * len(edges) // _CELLS):
            limits = some[:, None] + edges
            seconds += np.diff(limits.clip(0, end)).sum(axis=0)
            for name, kind in counted.items():
                # A lever's bins hold their right edge, and all others their left.
                nudge = ROUNDING if kind in LEVERS else -ROUNDING
                so_far = np.searchsorted(times[name], limits + nudge)
                if kind == event:  # an event is no response to itself
                    so_far -= some[:, None] < limits + nudge
                counts[name] += np.diff(so_far).sum(axis=0)
        columns: dict[str, Any] = {"start": edges[:-1], "stop": edges[1:], "seconds": seconds}
        for name, count in counts.items():
            columns |= {name: count, f"{name}_per_minute": counting.per_minute(count, seconds)}
        parts.append((session, columns))
    return tidy(ends.marked(parts))
