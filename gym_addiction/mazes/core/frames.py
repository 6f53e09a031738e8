"""A world's rules as a DataFrame, with a row an outcome."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from gym_addiction.mazes.core.rules import Rules, inferred


def as_frame(
    phases: Mapping[str, Rules], start: int, states: Sequence[Any], actions: Sequence[Any]
) -> pd.DataFrame:
    # Visits are left out where they can be inferred again, so that they follow the user's edits.
    again = inferred([rules.table for rules in phases.values()], start)
    unstated = {
        name
        for rules, other in zip(phases.values(), again)
        for name, happens in rules.events.items()
        if not np.array_equal(happens, other.events[name])
    }
    parts = []
    for phase, rules in phases.items():
        table = rules.table
        events = np.full(len(table.row), "", object)
        for name in [*table.events, *sorted(unstated - table.events.keys())]:
            events[rules.events[name]] += f"; {name}"
        columns = {
            "phase": phase,
            "state": pd.Index(states)[table.state],
            "action": pd.Index(actions)[table.row % table.n_actions],
            "next_state": pd.Index(states)[table.next_state],
            "probability": table.probability,
            "reward": table.reward,
            "event": [each.removeprefix("; ") for each in events],
            "terminated": table.terminated,
        }
        parts.append(pd.DataFrame(columns))
    frame = pd.concat(parts, ignore_index=True)
    return frame if frame["terminated"].any() else frame.drop(columns="terminated")
