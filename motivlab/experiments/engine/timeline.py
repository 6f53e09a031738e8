"""How long a run is, and where its changes, windows and learning curve fall."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from motivcore import checks
from motivcore.tasks import Task
from motivlab.experiments import protocols


class Timeline(NamedTuple):
    steps: int | None  # where known ahead
    duration: float  # on the clock, or infinite where that is not known ahead
    is_timed: bool  # the clock adds up `info["duration"]`, and doesn't count steps
    protocol: tuple[protocols.Change, ...]
    windows: protocols.Windows
    curve_edges: np.ndarray[Any, Any]  # in steps if those are known, and otherwise on the clock

    def share(self, step: float, clock: float) -> float:
        """Return how much of the run has passed."""
        return min(1.0, step / self.steps if self.steps else clock / self.duration)


def lay_out(
    task: Task,
    is_timed: bool,
    budget: int | None,
    protocol: Sequence[protocols.Change | Mapping[str, Any]],
    windows: Mapping[str, Sequence[float]] | None,
    curve: int,
) -> Timeline:
    """Check a run of one episode or, given a `budget` of steps, of as many as that takes."""
    steps = budget or task.episode_steps
    if is_timed:
        is_one_episode = budget is None
        duration = (is_one_episode and task.episode_seconds) or math.inf
    else:
        is_one_episode = budget is None or budget <= (task.episode_steps or 0)
        duration = steps or math.inf
    changes = protocols.checked_protocol(protocol, duration)
    if windows is None:
        checked = protocols.default_windows(task.phase_windows() if is_one_episode else {}, changes, duration)
    else:
        checked = protocols.checked_windows(windows, duration)
    span = steps or duration
    if curve and span == math.inf:
        raise checks.InputError("A learning curve needs steps=, since this env's episodes have no set length")
    edges = np.linspace(0, span if curve else 0, curve + 1)
    return Timeline(steps, duration, is_timed, changes, checked, np.unique(edges.round()) if steps else edges)
