"""A task's standard figure by group, with simulated people beside the real ones."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from motivcore import checks
from motivcore.checks import InputError
from motivcore.output.plotting import COLOURS, MARKERS, panels, plain, points
from motivcore.trials import Plot
from motivlab.analysis.intervals import student
from motivlab.analysis.results import Result
from motivlab.experiments.engine import envs
from motivlab.trials.measures import REPLICATE, measured, opened

MOST_GROUPS = 12
_COLUMNS = 4  # of panels


def plot_trials(
    data: pd.DataFrame | Result,
    task: envs.EnvLike | None = None,
    *,
    by: str | Sequence[str] | None = None,
    simulated: pd.DataFrame | Result | None = None,
) -> Figure:
    """Draw the task's standard figure: means over subjects with 95% intervals, in a panel for each group.

    Args:
        data: What `read_trials` returns, or a recorded run.
        task: The task's id, where the data don't carry it.
        by: The columns that part the groups. By default `group`, if there is one, and what a run varied.
        simulated: Steps to draw beside the data. Without the columns in `by`, they stand beside every group.
            With a column `replicate`, their bars span the middle 95% of the replicates' means.
    """
    steps, varied, declared = opened(data, task)
    real, plot = measured(steps, varied, *declared), declared[1].plot
    if by is None:
        by = [*varied, *(["group"] if "group" in steps else [])]
    names = [
        checks.one_of("column that is constant within a session", each, real) for each in checks.listed(by)
    ]
    groups = list(real.groupby(names, sort=False, dropna=False, observed=True)) if names else [((), real)]
    if len(groups) > MOST_GROUPS:
        raise InputError(f"{', '.join(names)} makes {len(groups)} groups, and a figure shows {MOST_GROUPS}")
    model = None if simulated is None else _simulated(simulated, names, declared)
    ticks, series = _layout(plot, real)
    across = min(len(groups), _COLUMNS)
    figure, axes = panels(-(-len(groups) // across), across, width=3.4 if across > 1 else 4.6, sharey=True)
    for panel, (labels, rows) in zip(axes, groups):
        beside = model
        for name, label in zip(names, labels):
            if beside is not None and name in beside:
                beside = beside[beside[name].isin([label])]
        _draw(panel, plot, series, rows, beside)
        count = len(_subjects(rows, []))
        panel.set_title(
            plain(f"{', '.join(map(str, labels))} (n = {count:,})" if names else f"n = {count:,}"),
            fontsize=10,
        )
        panel.set(xlabel=plot.xlabel)
        panel.set_xticks(range(len(ticks)), ticks)
    for panel in axes[len(groups) :]:
        panel.set_visible(False)
    for panel in axes[::across]:
        panel.set_ylabel(plot.ylabel)
    entries = {label: handle for panel in axes for handle, label in zip(*panel.get_legend_handles_labels())}
    entries = dict(sorted(entries.items(), key=lambda entry: entry[0] == "simulated"))
    if len(entries) > 1:
        figure.legend(entries.values(), entries, loc="outside lower center", ncols=3, frameon=False)
    return figure


def _simulated(simulated: pd.DataFrame | Result, by: Sequence[str], declared: Any) -> pd.DataFrame:
    steps, varied, _ = opened(simulated, declared[0].env)
    if pooled := [name for name in varied if name not in by]:
        raise InputError(f"The simulation varies {pooled[0]}; pass the steps of one condition")
    return measured(steps, varied, *declared)


def _layout(plot: Plot, rows: pd.DataFrame) -> tuple[list[str], dict[str, list[str]]]:
    """Return the ticks, and each series' column at each. A measure that nobody has is left out."""
    ticks, series = list(plot.ticks), {label: list(names) for label, names in plot.series.items()}
    if plot.block:
        first = next(iter(series.values()))[0]
        ticks = [tick for name in rows if (tick := str(name).removeprefix(f"{first}_")).isdigit()]
        series = {label: [f"{names[0]}_{tick}" for tick in ticks] for label, names in series.items()}
    kept = [
        at
        for at in range(len(ticks))
        if rows[[names[at] for names in series.values()]].notna().any(axis=None)
    ]
    return [ticks[at] for at in kept], {label: [names[at] for at in kept] for label, names in series.items()}


def _draw(
    panel: Axes, plot: Plot, series: dict[str, list[str]], real: pd.DataFrame, model: pd.DataFrame | None
) -> None:
    width = 0.76 / len(series)
    for place, (label, names) in enumerate(series.items()):
        x, colour = (
            np.arange(len(names)) + width * (place - (len(series) - 1) / 2),
            COLOURS[place % len(COLOURS)],
        )
        mean, low, high = _summary(real, names)
        shift = 0.0 if model is None else min(0.1, width / 5)
        if plot.block:
            points(panel, x - shift, mean, low, high, color=colour, label=label or "data")
        else:
            panel.bar(x, mean, 0.94 * width, color=colour, alpha=0.6, label=label or "data")
            points(panel, x - shift, mean, low, high, color="#333333", linestyle="none", marker="none")
        if model is not None and len(model):
            style = {
                "marker": MARKERS[2],
                "markerfacecolor": "white",
                "linestyle": ":" if plot.block else "none",
            }
            points(panel, x + shift, *_summary(model, names), color="black", label="simulated", **style)
    if plot.chance is not None:
        panel.axhline(plot.chance, color="#999999", linewidth=0.8, linestyle="--", zorder=0)


def _subjects(rows: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Sessions are averaged first, so that each subject counts once."""
    keys = [name for name in (REPLICATE, "subject") if name in rows]
    return rows.reindex(columns=[*keys, *names]).groupby(keys, observed=True)[names].mean()


def _summary(rows: pd.DataFrame, names: list[str]) -> tuple[Any, Any, Any]:
    subjects = _subjects(rows, names)
    if REPLICATE in rows and rows[REPLICATE].nunique() > 1:
        means = subjects.groupby(REPLICATE).mean()
        return means.mean(), means.quantile(0.025), means.quantile(0.975)
    low, high = student(subjects.mean(), subjects.std(), subjects.count())
    if subjects.min(axis=None) >= 0 and subjects.max(axis=None) <= 1:  # shares
        low, high = low.clip(lower=0), high.clip(upper=1)
    return subjects.mean(), low, high
