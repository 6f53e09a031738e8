"""Parting a measure's table into panels, and a panel's rows into sessions."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gym_vigor.events import By, session_columns
from motivcore import checks
from motivcore.output.plotting import COLOURS, panels, plain

MAX_PANELS = 24
NAMED_LINES = len(COLOURS)
LEGEND: dict[str, Any] = {"frameon": False, "fontsize": "x-small", "title_fontsize": "x-small"}
_DETAILS = ("date", "start_time", "file", "box", "header_seconds")  # of a session: they name no condition


def labels(table: pd.DataFrame) -> list[str]:
    """A measure's table has the columns of conditions and sessions before the subject's."""
    return list(table.columns[: table.columns.get_loc("subject")])


def conditions(table: pd.DataFrame, by: By) -> list[str]:
    """Return the columns that get panels: all that it takes to hold a subject once in each."""
    if by is not None:
        return checks.listed(by)
    found = table[[*labels(table), "subject"]].drop_duplicates()
    keys = [name for name in labels(table) if name not in _DETAILS]
    for name in _DETAILS:
        if name in found and found.duplicated([*keys, "subject"]).any():
            keys.append(name)
    return [name for name in keys if found[name].nunique(dropna=False) > 1]


def lasting_conditions(table: pd.DataFrame) -> list[str]:
    """Return the columns that get panels where sessions lie along an axis.

    A column such as the dose, which changes from one of a subject's sessions to the next, gets none.
    """
    own = ["subject", *session_columns(table)]
    keys = [name for name in conditions(table, None) if name not in (*own, *_DETAILS)]
    return [
        name
        for name in keys
        if any(table.groupby(own, dropna=False)[name].nunique() > 1)  # as between simulated conditions
        or all(table.groupby("subject")[name].nunique() <= 1)
    ]


def parted(
    table: pd.DataFrame, keys: Sequence[str], x: str, y: str
) -> tuple[Figure, Iterator[tuple[Axes, pd.DataFrame]]]:
    """Give each combination of the columns `keys` a panel."""
    grouped = table.groupby(list(keys), sort=False, dropna=False, observed=True) if keys else []
    if len(grouped) > MAX_PANELS:
        raise checks.InputError(
            f"The columns {', '.join(map(str, keys))} make {len(grouped):,} panels, and a figure holds "
            f"{MAX_PANELS}. Cut the table, or name the columns that get panels in by=; by=[] gives one"
        )
    groups = list(grouped) or [((), table)]
    across = min(3, len(groups))
    figure, axes = panels(-(-len(groups) // across), across, width=4.6, sharex=True, sharey=True)
    for each, (values, _) in zip(axes, groups):
        title = ", ".join(f"{key} {value}" for key, value in zip(keys, values))
        each.set(xlabel=x, ylabel=y)
        each.set_title(plain(textwrap.fill(title, 50)), fontsize="medium")
    for each in axes[len(groups) :]:
        each.set_visible(False)
    return figure, zip(axes, (rows for _, rows in groups))


def lines(
    axes: Axes, rows: pd.DataFrame, subjects: int, place: Any = "upper left"
) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield the name and the rows of each session of the first `subjects`, and then add the legend."""
    everyone = rows["subject"].unique()
    shown = rows[rows["subject"].isin(everyone[: checks.integer("subjects", subjects, 1)])]
    keys = session_columns(rows)
    groups = shown.groupby(["subject", *keys], sort=False, dropna=False, observed=True)
    repeats = len(groups) > shown["subject"].nunique()
    for (subject, *details), each in groups:
        yield plain(f"{subject}, {keys[0]} {details[0]}" if repeats else subject), each
    title = "subject" if subjects >= len(everyone) else f"{subjects} of {len(everyone):,} subjects"
    if len(groups) <= NAMED_LINES:
        axes.legend(title=title, loc=place, **LEGEND)
    elif subjects < len(everyone):
        axes.legend(handles=[], title=title, loc=place, **LEGEND)


def counts(table: pd.DataFrame) -> dict[str, str]:
    """Return the columns that have a rate, each with its name in a legend."""
    names = [name for name in table if f"{name}_per_minute" in table]
    totals = ("presses", "rewards") if "lever1_presses" in names else ()
    return {name: plain(name.replace("_", " ")) for name in names if name not in totals}


def pooled_rates(axes: Axes, rows: pd.DataFrame) -> None:
    """Draw each count over the seconds spent in its bin, all sessions together."""
    names = counts(rows)
    sums = rows.groupby(["start", "stop"], as_index=False)[["seconds", *names]].sum()
    for name, label in names.items():
        rate = 60 * sums[name] / sums["seconds"].where(sums["seconds"] > 0)
        axes.plot((sums["start"] + sums["stop"]) / 2, rate, label=label)
    axes.legend(**LEGEND)


def log_histograms(axes: Axes, kinds: Mapping[str, pd.Series], everything: pd.Series) -> None:
    """Draw intervals on a log scale, in bins that suit `everything`."""
    timed = everything[everything > 0]
    edges = np.geomspace(timed.min() / 1.1, timed.max() * 1.1, 50) if len(timed) else np.array([1, 10])
    for label, each in kinds.items():
        axes.hist(each, list(edges), alpha=0.7, label=label)
    zeros = sum((each == 0).sum() for each in kinds.values())
    axes.set_xscale("log")
    axes.legend(title=f"{zeros:,} of 0 s not shown" if zeros else None, **LEGEND)
