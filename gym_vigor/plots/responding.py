"""Figures of rates, inter-response times and breakpoints."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from gym_vigor import measures, schedules
from gym_vigor.events import By
from gym_vigor.measures.counting import COUNTS, PerSession
from gym_vigor.plots import layout
from gym_vigor.plots.layout import LEGEND

_STYLES = {"press": "solid", "active": "solid", "press2": "dashed", "inactive": "dotted"}


def cumulative_record(events: pd.DataFrame, *, subjects: int = layout.NAMED_LINES, by: By = None) -> Figure:
    """Draw each lever's presses against time for the first `subjects`, with a tick at each reward."""
    table = measures.cumulative_record(events, by=by)
    figure, parts = layout.parted(table, layout.conditions(table, by), "time (min)", "presses so far")
    levers = [lever for lever in _STYLES if COUNTS[lever] in table]
    for axes, rows in parts:
        for label, record in layout.lines(axes, rows, subjects):
            style: dict[str, Any] = {"label": label}
            for lever in levers:
                minutes, presses = np.append(0, record["time"] / 60), np.append(0, record[COUNTS[lever]])
                (line,) = axes.step(minutes, presses, where="post", lw=1, linestyle=_STYLES[lever], **style)
                style = {"color": line.get_color()}
                paid = record[record["is_reward"] & (record["lever"] == lever)]
                axes.plot(paid["time"] / 60, paid[COUNTS[lever]], "|", markersize=6, mew=0.7, **style)
    if len(levers) > 1:
        figure.supxlabel(", ".join(f"{_STYLES[lever]}: {lever}" for lever in levers), fontsize="small")
    return figure


def inter_response_times(events: pd.DataFrame, *, by: By = None) -> Figure:
    """Draw all subjects' inter-response times on a log scale: each lever's, and those that span a reward."""
    table = measures.inter_response_times(events, by=by)
    keys = [*layout.conditions(table, by), *["lever"] * (table["lever"].nunique() > 1)]
    figure, parts = layout.parted(table, keys, "inter-response time (s)", "presses")
    for axes, rows in parts:
        kinds = {"all": rows["irt"]}
        if "spans_reward" in rows:
            spans = rows["spans_reward"]
            kinds = {"no reward between": rows["irt"][~spans], "across a reward": rows["irt"][spans]}
        layout.log_histograms(axes, kinds, table["irt"])
    return figure


def time_since_reward(events: pd.DataFrame, *, by: By = None, **options: Any) -> Figure:
    """Draw each kind of response by the time since the last reward, over all subjects' time together."""
    table = measures.time_since_reward(events, by=by, **options)
    figure, parts = layout.parted(
        table, layout.conditions(table, by), "time since reward (s)", "events a minute"
    )
    for axes, rows in parts:
        layout.pooled_rates(axes, rows)
    return figure


def rates(
    events: pd.DataFrame,
    session_seconds: PerSession,
    *,
    bin_seconds: float = 60.0,
    after_end: str = "refuse",
    by: By = None,
) -> Figure:
    """Draw the mean rates of pressing and of reward through the session, or else those of all events."""
    table = measures.rates(events, session_seconds, bin_seconds=bin_seconds, after_end=after_end, by=by)
    figure, parts = layout.parted(
        table, layout.conditions(table, by), "time (min)", "a minute, mean of subjects"
    )
    names = layout.counts(table)
    shown = [name for name in names if name.endswith(("presses", "rewards", "infusions"))] or list(names)
    for axes, rows in parts:
        for name in shown:
            means = rows.groupby("start").agg(rate=(f"{name}_per_minute", "mean"), stop=("stop", "max"))
            axes.plot((means.index + means["stop"]) / 120, means["rate"], ".-", label=names[name])
        axes.legend(**LEGEND)
    for axes in figure.axes:
        axes.set_ylim(bottom=0)
    return figure


def breakpoints(
    events: pd.DataFrame, schedule: schedules.ScheduleLike, *, by: By = None, **options: Any
) -> Figure:
    """Draw the share of subjects that completed each ratio."""
    table = measures.breakpoints(events, schedule, by=by, **options)
    figure, parts = layout.parted(
        table, layout.conditions(table, by), "ratio", "share of subjects that reached it"
    )
    for axes, rows in parts:
        reached = np.sort(rows["breakpoint"])
        axes.step(
            [0, *reached, reached[-1]], [1, *(1 - np.arange(len(reached)) / len(reached)), 0], where="pre"
        )
    return figure
