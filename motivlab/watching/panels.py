"""Which panels a subject gets: its task's own or the usual ones, and then the agent's numbers."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from motivcore import checks, views
from motivcore.output.plotting import COLOURS
from motivcore.views import Map, Panel, Plot, Recording, Series
from motivlab.watching.recording import Recorded

MOST_NUMBERS = 12  # panels for the env's numbers, and as many for the agent's
MOST_ELEMENTS = len(COLOURS)  # of an array that is recorded
_STYLES = ("line", "steps", "dots", "ticks")
_BUILT_IN = ("subject", "episode", "step", "time", "state", "action", "reward", "next_state")


def panels_of(recorded: Recorded, asked: Sequence[str]) -> list[Panel]:
    run, view = recorded.run, recorded.view
    panels = list(view.panels(run) if view else _usual(run, recorded.remarks))
    rest = dict(run.agent)
    for name in dict.fromkeys(asked):
        elements = [each for each in rest if re.fullmatch(rf"{re.escape(name)}(_\d+)*", each)]
        panels.append(Plot(f"The agent's {name}", [_series(run, each, rest.pop(each)) for each in elements]))
    rest = {name: values for name, values in rest.items() if not (view and name in view.internals)}
    panels = [
        _checked(each, run) for each in (*panels, *_numbers(run, rest, "The agent's", recorded.remarks))
    ]
    titles = [each.title for each in panels]
    if len(set(titles)) < len(titles):
        raise checks.InputError(f"Each panel of a view needs a title of its own; got {titles}")
    return panels


def _usual(run: Recording, remarks: set[str]) -> list[Panel]:
    steps = run.steps
    panels: list[Panel] = [
        views.total_reward(run),
        Plot("Reward", [Series("reward", run.ends, steps["reward"], "dots")]),
    ]
    if "state" in steps:
        panels.append(views.path(run))
    if "action" in steps:
        panels.append(Plot("Action", [Series("action", run.starts, steps["action"], "dots")]))
    unused = [name for name in ("terminated", "truncated") if not steps[name].iloc[:-1].any()]
    if flags := {name: name for name in steps.select_dtypes(bool) if name not in unused}:
        panels.append(views.events(run, flags))
    columns = steps.select_dtypes("number").drop(columns=list(_BUILT_IN), errors="ignore")
    numbers = {name: values.to_numpy() for name, values in columns.items()}
    return [*panels, *_numbers(run, numbers, "The env's", remarks)]


def _numbers(run: Recording, numbers: Mapping[str, Any], whose: str, remarks: set[str]) -> list[Panel]:
    """Give a panel to each number that changes."""
    numbers = {name: values for name, values in numbers.items() if len(pd.unique(values)) > 1}
    if left_out := list(numbers)[MOST_NUMBERS:]:
        remarks.add(f"{whose} first {MOST_NUMBERS} numbers are shown, and not {', '.join(left_out)}.")
    shown = list(numbers.items())[:MOST_NUMBERS]
    return [Plot(f"{whose} {name}", [_series(run, name, values)]) for name, values in shown]


def _series(run: Recording, name: str, values: Any) -> Series:
    """A line would hide a known value between two unknown ones."""
    return Series(name, run.ends, values, "line" if np.isfinite(values).all() else "dots")


def _checked(panel: Any, run: Recording) -> Panel:
    if isinstance(panel, Map):
        return _checked_map(panel, run)
    if not isinstance(panel, Plot):
        raise checks.InputError(f"A view's panels must be motivcore.views.Plot or Map objects; got {panel!r}")
    series = []
    for name, times, values, style in panel.series:
        times, values = np.asarray(times, float), np.asarray(values, float)
        if times.ndim != 1 or times.shape != values.shape:
            raise checks.InputError(
                f"The series {name!r} needs a value for each time; its times have the shape {times.shape}, "
                f"and its values {values.shape}"
            )
        checks.one_of("style", style, _STYLES)
        can_be_drawn = np.isfinite(values) & ((values > 0) | (not panel.log))
        series.append(Series(str(name), times, np.where(can_be_drawn, values, np.nan), style))
    return panel._replace(series=series, rows=list(map(str, panel.rows)))


def _checked_map(panel: Map, run: Recording) -> Map:
    if "state" not in run.steps or not run.frames:
        raise checks.InputError(
            f"The map {panel.title!r} needs Discrete observations, and a view with a frame"
        )
    if not run.steps[["state", "next_state"]].isin(range(len(panel.places))).all(axis=None):
        raise checks.InputError(f"The map {panel.title!r} needs a place for each state, counted from 0")
    checks.number("A map's radius", panel.radius, above=0)
    tables: dict[str, Any] = {"links": np.asarray(panel.links, int).reshape(-1, 2)}
    tables |= {"names": list(map(str, panel.names)), "labels": list(map(str, panel.labels))}
    for name in ("flows", "values", "roles", "remarks"):
        if (table := getattr(panel, name)) is not None:
            tables[name] = np.asarray(table, float if name in ("flows", "values") else str)
            shape = len(run.frames), len(tables["links"] if name == "flows" else panel.places)
            if tables[name].shape != shape:
                raise checks.InputError(
                    f"The {name} of the map {panel.title!r} need the shape {shape}; got {tables[name].shape}"
                )
    return panel._replace(places=np.asarray(panel.places, float), **tables)


def thinned(plot: Plot, most: int) -> Plot:
    """Leave each series about `most` points at most. A line keeps its peaks, and dots their spread."""
    series, notes = [], [plot.note]
    for each in plot.series:
        kept = np.arange(len(each.times))
        if (stride := math.ceil(len(kept) / most)) > 1 and each.style in ("dots", "ticks"):
            kept = np.flatnonzero(np.isfinite(each.values))
            if (stride := math.ceil(len(kept) / most)) > 1:
                # At random, since every second step might always be of one kind.
                kept = np.sort(np.random.default_rng(0).choice(kept, most, replace=False))
                notes.append(f"{each.name}: a sample of {most:,} is shown.")
        elif stride > 1:
            firsts = kept[:: 2 * stride]
            stretches = np.pad(each.values, (0, -len(kept) % (2 * stride)), "edge").reshape(len(firsts), -1)
            kept = np.unique(np.r_[0, firsts + stretches.argmin(1), firsts + stretches.argmax(1), kept[-1]])
        series.append(each._replace(times=each.times[kept], values=each.values[kept]))
    return plot._replace(series=series, note=" ".join(notes).strip())
