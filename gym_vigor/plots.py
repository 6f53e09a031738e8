"""Figures of the measures. Each takes the event table and the options of its namesake in `measures`."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gym_vigor import measures, schedules
from gym_vigor.events import COLUMNS
from motivcore import checks
from motivcore.plotting import COLOURS, panels, plain

MAX_CONDITIONS = 24
_NAMED_SUBJECTS = len(COLOURS)


def cumulative_record(
    events: pd.DataFrame, *, subjects: int = _NAMED_SUBJECTS, by: measures.By = None
) -> Figure:
    """Draw presses against time for the first `subjects` of each condition, with a tick at each reward."""
    count = checks.integer("subjects", subjects, 1)
    figure, parts = _panels(measures.cumulative_record(events, by=by), "time (min)", "presses so far")
    for axes, rows in parts:
        everyone = list(rows.groupby("subject", sort=False))
        for subject, record in everyone[:count]:
            minutes, presses = np.append(0, record["time"] / 60), np.append(0, record["presses"])
            (line,) = axes.step(minutes, presses, where="post", linewidth=1, label=plain(subject))
            paid = record[record["is_reward"]]
            axes.plot(paid["time"] / 60, paid["presses"], "|", color=line.get_color(), markersize=6, mew=0.7)
        if 0 < min(count, len(everyone)) <= _NAMED_SUBJECTS:
            title = "subject" if count >= len(everyone) else f"{count} of {len(everyone):,} subjects"
            axes.legend(
                title=title, frameon=False, fontsize="x-small", title_fontsize="x-small", loc="upper left"
            )
    return figure


def inter_response_times(events: pd.DataFrame, *, by: measures.By = None) -> Figure:
    """Draw the inter-response times of all subjects on a log scale, with those that span a reward apart."""
    table = measures.inter_response_times(events, by=by)
    figure, parts = _panels(table, "inter-response time (s)", "presses")
    timed = table.loc[table["irt"] > 0, "irt"]
    edges = np.geomspace(timed.min() / 1.1, timed.max() * 1.1, 50) if len(timed) else np.array([1, 10])
    for axes, rows in parts:
        kinds = {"all": rows}
        if "spans_reward" in rows:
            kinds = {
                "no reward between": rows[~rows["spans_reward"]],
                "across a reward": rows[rows["spans_reward"]],
            }
        for label, each in kinds.items():
            axes.hist(each["irt"], list(edges), alpha=0.7, label=label)
        zeros = (rows["irt"] == 0).sum()
        axes.set_xscale("log")
        axes.legend(title=f"{zeros:,} of 0 s not shown" if zeros else None, frameon=False, fontsize="small")
    return figure


def time_since_reward(events: pd.DataFrame, **options: Any) -> Figure:
    """Draw each kind of response by the time since the last reward, over all subjects' time together."""
    figure, parts = _panels(
        measures.time_since_reward(events, **options), "time since reward (s)", "events a minute"
    )
    for axes, rows in parts:
        names = [name for name in rows if f"{name}_per_minute" in rows]
        sums = rows.groupby(["start", "stop"], as_index=False)[["seconds", *names]].sum()
        for name in names:
            rate = 60 * sums[name] / sums["seconds"].where(sums["seconds"] > 0)
            axes.plot((sums["start"] + sums["stop"]) / 2, rate, label=name.replace("_", " "))
        axes.legend(frameon=False, fontsize="small")
    return figure


def rates(
    events: pd.DataFrame,
    session_seconds: measures.Seconds,
    *,
    bin_seconds: float = 60.0,
    by: measures.By = None,
) -> Figure:
    """Draw the mean rates of pressing and of reward through the session."""
    table = measures.rates(events, session_seconds, bin_seconds=bin_seconds, by=by)
    figure, parts = _panels(table, "time (min)", "a minute, mean of subjects")
    for axes, rows in parts:
        for name in (
            name for name in rows if name.endswith(("presses", "rewards")) and f"{name}_per_minute" in rows
        ):
            means = rows.groupby("start").agg(rate=(f"{name}_per_minute", "mean"), stop=("stop", "max"))
            axes.plot((means.index + means["stop"]) / 120, means["rate"], ".-", label=name.replace("_", " "))
        axes.legend(frameon=False, fontsize="small")
    for axes in figure.axes:
        axes.set_ylim(bottom=0)
    return figure


def breakpoints(events: pd.DataFrame, schedule: schedules.ScheduleLike, **options: Any) -> Figure:
    """Draw the share of subjects that completed each ratio."""
    table = measures.breakpoints(events, schedule, **options)
    figure, parts = _panels(table, "ratio", "share of subjects that reached it")
    for axes, rows in parts:
        reached = np.sort(rows["breakpoint"])
        axes.step(
            [0, *reached, reached[-1]], [1, *(1 - np.arange(len(reached)) / len(reached)), 0], where="pre"
        )
    return figure


def _panels(table: pd.DataFrame, x: str, y: str) -> tuple[Figure, Iterator[tuple[Axes, pd.DataFrame]]]:
    """Give each condition a panel. A measure's table has the conditions' columns before the subject's."""
    keys = list(table.columns[: table.columns.get_loc(COLUMNS[0])])
    groups = (
        list(table.groupby(keys, sort=False, dropna=False, observed=True))
        if keys and len(table)
        else [((), table)]
    )
    if len(groups) > MAX_CONDITIONS:
        raise checks.InputError(
            f"The columns {', '.join(map(str, keys))} make {len(groups):,} conditions, and a figure holds "
            f"{MAX_CONDITIONS}. Cut the table, or name the columns that hold conditions in by="
        )
    across = min(3, len(groups))
    figure, axes = panels(-(-len(groups) // across), across, width=4.6, sharex=True, sharey=True)
    for each, (values, _) in zip(axes, groups):
        each.set(xlabel=x, ylabel=y, title=plain(", ".join(f"{k} {v}" for k, v in zip(keys, values))))
    for each in axes[len(groups) :]:
        each.set_visible(False)
    return figure, zip(axes, (rows for _, rows in groups))
