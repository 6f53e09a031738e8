"""Figures of infusions, the drug level, responding around an event, and demand."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from gym_vigor import measures
from gym_vigor.events import By
from gym_vigor.measures.counting import PerSession
from gym_vigor.measures.demand_curves import curve_columns, demanded
from gym_vigor.plots import layout
from gym_vigor.plots.layout import LEGEND
from motivcore import checks
from motivcore.output.plotting import COLOURS, plain


def infusions_by_day(
    events: pd.DataFrame, measure: str = "infusions", *, dose: PerSession | None = None, by: By = None
) -> Figure:
    """Draw a column of the measure across sessions: each subject faintly, and the mean."""
    table = measures.infusions_by_day(events, dose=dose, by=by)
    checks.one_of("measure", measure, table.columns[table.columns.get_loc("subject") + 1 :])
    keys = layout.conditions(table, by) if by is not None else layout.lasting_conditions(table)
    animals = table.groupby([*keys, "subject"], sort=False, dropna=False, observed=True)
    x = "session"
    if x not in table or table[x].dtype.kind not in "iuf" or table.duplicated([*keys, "subject", x]).any():
        x = "each subject's sessions, in the table's order"
        table[x] = animals.cumcount() + 1
    figure, parts = layout.parted(table, keys, x, measure.replace("_", " "))
    for axes, rows in parts:
        wide = rows.pivot(index=x, columns="subject", values=measure)
        axes.plot(wide.index, wide.to_numpy(), ".-", color=COLOURS[-1], alpha=0.5, lw=0.7, markersize=3)
        fewest, most = wide.count(axis=1).agg(["min", "max"])
        label = f"mean of {f'{fewest} to ' * (fewest < most)}{most} subjects"
        axes.plot(wide.index, wide.mean(axis=1), "o-", color=COLOURS[0], markersize=4, label=label)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.legend(**LEGEND)
    figure.axes[0].set_ylim(bottom=0)
    return figure


def inter_infusion_intervals(events: pd.DataFrame, *, by: By = None) -> Figure:
    """Draw all subjects' intervals between infusions on a log scale."""
    table = measures.inter_infusion_intervals(events, by=by)
    figure, parts = layout.parted(
        table, layout.conditions(table, by), "time since the last infusion (s)", "infusions"
    )
    for axes, rows in parts:
        layout.log_histograms(axes, {f"{len(rows):,} intervals": rows["interval"]}, table["interval"])
    return figure


def drug_level(
    events: pd.DataFrame, session_seconds: PerSession, *, subjects: int = 4, by: By = None, **options: Any
) -> Figure:
    """Draw the modelled drug level of the first `subjects`."""
    table = measures.drug_level(events, session_seconds, by=by, **options)
    figure, parts = layout.parted(table, layout.conditions(table, by), "time (min)", "modelled drug level")
    for axes, rows in parts:
        for label, own in layout.lines(axes, rows, subjects):
            axes.plot(own["time"] / 60, own["level"], lw=1, label=label)
    return figure


def around(
    events: pd.DataFrame, event: str, session_seconds: PerSession, *, by: By = None, **options: Any
) -> Figure:
    """Draw each event's rate by the time from `event`, over all subjects' time together."""
    table = measures.around(events, event, session_seconds, by=by, **options)
    figure, parts = layout.parted(
        table, layout.conditions(table, by), plain(f"time from {event} (s)"), "events a minute"
    )
    for axes, rows in parts:
        layout.pooled_rates(axes, rows)
        axes.axvline(0, color=COLOURS[-1], lw=0.7, zorder=0)
    return figure


def demand(
    table: pd.DataFrame,
    *,
    price: str = "price",
    consumption: str = "infusions",
    subjects: int = layout.NAMED_LINES,
    by: By = None,
    **options: Any,
) -> Figure:
    """Draw the consumption of the first `subjects` against price, with each one's curve and Pmax."""
    fits = measures.demand(table, price=price, consumption=consumption, by=by, **options)
    keys = curve_columns(table, price, consumption, by)
    observed = table[keys].assign(x=pd.to_numeric(table[price]), y=pd.to_numeric(table[consumption]))
    points = fits.merge(observed, on=keys)
    figure, parts = layout.parted(points, keys[:-1], plain(price), plain(consumption))
    cheapest = points["x"][points["x"] > 0].min() if points["x"].any() else 1
    for axes, rows in parts:
        for label, own in layout.lines(axes, rows, subjects, "upper right"):
            fit = own.iloc[0]
            remark = "" if fit["verdict"] == "ok" else f" ({fit['verdict']})"
            (dots,) = axes.plot(own["x"], own["y"], "o", markersize=3, label=label + remark)
            prices = np.append(
                own["x"].min(),
                np.geomspace(max(own["x"].min(), cheapest), max(own["x"].max(), cheapest), 100),
            )
            curve = {"q0": fit["q0"], "alpha": fit["alpha"], "k": fit["k"]}
            axes.plot(prices, demanded(prices, **curve), lw=1, color=dots.get_color())
            if fit["verdict"] == "ok":
                axes.plot(fit["pmax"], demanded(fit["pmax"], **curve), "|", ms=14, color=dots.get_color())
        # A price of 0 has no place on a plain log scale.
        if points["x"].all():
            axes.set_xscale("log")
        else:
            axes.set_xscale("symlog", linthresh=cheapest)
    figure.supxlabel("A tick marks Pmax", fontsize="small")
    return figure
