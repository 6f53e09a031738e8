"""Timed changes to the agent and the env, and the windows in which a run is measured."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from typing import Any

from agents.base import Agent
from motivcore import checks
from motivcore.tasks import Task

Windows = dict[str, tuple[float, float]]


@dataclass(frozen=True)
class Change:
    """New agent parameters or env options, in force from `at`: a step, or a second in a timed env."""

    at: float
    agent: Mapping[str, Any] = field(default_factory=dict)
    env: Mapping[str, Any] = field(default_factory=dict)
    name: str | None = None  # of the window that it opens

    def __post_init__(self) -> None:
        checks.number("A change's time", self.at, 0)
        if not (isinstance(self.agent, Mapping) and isinstance(self.env, Mapping)):
            raise checks.InputError(f"A change's agent and env must map names to values; got {self!r}")

    def apply(self, task: Task, *agents: Agent) -> None:
        if self.env:
            task.configure(self.env)
        for agent in agents:
            if self.env:
                agent.env_changed(task.env)
            for name, value in self.agent.items():
                setattr(agent, checks.one_of("changeable parameter", name, agent.changeable()), value)
            agent.check_parameters()


def checked_protocol(protocol: Sequence[Change | Mapping[str, Any]], length: float) -> tuple[Change, ...]:
    if not isinstance(protocol, list | tuple):
        raise checks.InputError(f"protocol must be a list of changes; got {protocol!r}")
    changes = []
    for change in protocol:
        if isinstance(change, Mapping):
            checks.options("field of a change", Change, change)
            fields: dict[str, Any] = {"at": None, **change}
            change = Change(**fields)
        if not isinstance(change, Change):
            raise checks.InputError(f"A protocol holds motivlab.Change objects; got {change!r}")
        if change.at >= length:
            raise checks.InputError(
                f"The change at {change.at:g} would never happen: a run ends at {length:g}"
            )
        changes.append(change)
    return tuple(sorted(changes, key=lambda change: change.at))


def checked_windows(windows: Mapping[str, Sequence[float]], length: float) -> Windows:
    if not isinstance(windows, Mapping):
        raise checks.InputError(f"windows must map names to (start, stop); got {windows!r}")
    checked = {}
    for name, bounds in windows.items():
        if not isinstance(bounds, list | tuple) or len(bounds) != 2:
            raise checks.InputError(f"Window {name!r} must be (start, stop); got {bounds!r}")
        start = checks.number(f"The start of window {name!r}", bounds[0], 0, below=length)
        stop = (
            length
            if bounds[1] == math.inf
            else checks.number(f"The stop of window {name!r}", bounds[1], high=length, above=start)
        )
        checked[str(name)] = start, stop
    return checked


def default_windows(phases: Windows, protocol: Sequence[Change], length: float) -> Windows:
    """Cut each phase wherever a change is made. Phases may overlap, or leave gaps."""
    if not (phases or protocol):
        return {}
    changes = {0.0: "baseline"} if protocol else {}
    for at, together in groupby(protocol, lambda change: change.at):
        changes[at] = " and ".join(change.name for change in together if change.name) or f"from {at:.12g}"
    spans, covered = list[tuple[str, float, float]](), 0.0
    lasting = checked_windows({name: each for name, each in phases.items() if each[0] != each[-1]}, math.inf)
    for phase, (start, stop) in sorted(lasting.items(), key=lambda item: item[1]):
        spans += [("", covered, start)] * bool(protocol) + [(phase, start, stop)]
        covered = max(covered, stop)
    spans += [("", covered, length)] * bool(protocol)  # a change between or after phases has a window too
    windows: Windows = {}
    for phase, first, last in spans:
        if first >= (last := min(last, length)):
            continue
        for start, stop in pairwise([first, *(at for at in changes if first < at < last), last]):
            made = [name for at, name in changes.items() if at <= start]
            name = ", ".join(filter(None, [phase, *made[-1:]]))
            windows[f"{name} from {start:.12g}" if name in windows else name] = start, stop
    return windows
