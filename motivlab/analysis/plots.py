"""The default figure of a result. It sees only the result's tables."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, PercentFormatter

from motivcore.checks import InputError
from motivcore.output.plotting import COLOURS, MARKERS, band, panels, plain, points
from motivlab.analysis.measures import described, is_share
from motivlab.analysis.summaries import with_interval

_MOST_LINES = 6  # with more, a heat map is easier to read
_MOST_MEASURES = 5
_MOST_PANELS = 12
_MOST_WRITTEN_CELLS = 80
_MOST_TICKS = 12


class View(NamedTuple):
    """What is drawn of a result."""

    subjects: pd.DataFrame
    summary: pd.DataFrame
    curve: pd.DataFrame | None  # the summary of the learning curve
    followed: str  # the curve's measure
    unit: str  # of the curve's clock


def chosen(
    rows: pd.DataFrame, measure: str | None, headline: list[str], task: Mapping[str, Any]
) -> list[str]:
    """Return the measures to draw: the one asked for and any that must stand beside it, or the headline."""
    if measure is not None:
        return [measure, *filter(None, [described(rows.iloc[:0, :0], measure).beside])]
    names = [name for name in headline if name not in ("score", *task["agent_headline"])]
    return [name for name in names if described(rows, name).plotted][:_MOST_MEASURES]


def draw(view: View, varied: Sequence[str], measures: list[str], *, is_default: bool) -> Figure:
    varied, summary = [name for name in varied if view.subjects[name].nunique(dropna=False) > 1], view.summary
    if not varied:
        graded = [described(view.subjects, name).histogram or name for name in measures]
        return _histograms(view, list(dict.fromkeys(graded)) if is_default else measures)
    if len(varied) == 1 and not _is_numeric(summary[varied[0]]):
        return _side_by_side(view, varied[0], measures)
    # The x axis goes to a numeric parameter, and of those to the one with most values.
    x, *others = sorted(varied, key=lambda name: (not _is_numeric(summary[name]), -summary[name].nunique()))
    second, facets = others[0] if others else None, others[1:]
    groups = list(summary.groupby(facets, sort=False, dropna=False)) if facets else [((), summary)]
    if len(groups) > _MOST_PANELS:
        raise InputError(f"A figure holds {_MOST_PANELS} panels and this needs {len(groups)}; see .summary()")
    is_map = second is not None and summary[second].nunique() > _MOST_LINES
    figure, axes = panels(len(groups), len(measures), **({"width": 7, "height": 5} if is_map else {}))
    for (key, rows), row in zip(groups, axes.reshape(len(groups), -1)):
        for name, each in zip(measures, row):
            if second and is_map:
                heat_map(each, rows, x, second, name)
            else:
                curves(each, rows, x, name, second, legend=each is axes[0])
            each.set_title(plain(", ".join(f"{facet} = {value}" for facet, value in zip(facets, key))))
    return figure


def _is_numeric(values: pd.Series) -> bool:
    return values.dtype.kind in "iuf"


def _label(axis: Any, name: str, summary: pd.DataFrame | None = None) -> None:
    axis.set_label_text(plain(name.replace("_", " ")))
    if summary is not None and is_share(summary, name):
        axis.set_major_formatter(PercentFormatter(1, decimals=0))


def _style(index: int) -> dict[str, Any]:
    return {"color": COLOURS[index % len(COLOURS)], "linestyle": ("-", "--", ":")[index // len(COLOURS) % 3]}


def curves(
    axes: Axes, summary: pd.DataFrame, x: str, measure: str, by: str | None = None, *, legend: bool = True
) -> None:
    """Draw a summary's measure against `x`, with its intervals and a line for each value of `by`."""
    groups = summary.groupby(by, sort=False, dropna=False) if by else [(None, summary)]
    is_numeric, ticks = _is_numeric(summary[x]), summary[x].unique()
    for index, (key, rows) in enumerate(groups):
        rows = rows.sort_values(x) if is_numeric else rows
        at = rows[x] if is_numeric else rows[x].map(plain)
        style = _style(index) | {"label": plain(key)}
        if len(ticks) > 2 * _MOST_TICKS:
            band(axes, at, *with_interval(rows, measure), **style)
        else:
            points(axes, at, *with_interval(rows, measure), marker=MARKERS[index % len(MARKERS)], **style)
    if (
        is_numeric
        and ticks.min() > 0
        and ticks.max() >= 10 * ticks.min()
        and np.median(ticks) < ticks.max() / 3
    ):
        axes.set_xscale("log")
        if len(ticks) <= _MOST_TICKS:
            axes.set_xticks(ticks, [f"{each:g}" for each in ticks])
            axes.xaxis.set_minor_locator(NullLocator())
    _label(axes.xaxis, x)
    _label(axes.yaxis, measure, summary)
    if by and legend:
        axes.legend(
            title=plain(by.replace("_", " ")), frameon=False, fontsize="small", title_fontsize="small"
        )


def heat_map(axes: Axes, summary: pd.DataFrame, x: str, y: str, measure: str) -> None:
    """Draw a summary's measure over two parameters. Intervals are written in, or else named by the scale."""
    xs, ys = (
        np.sort(each) if each.dtype.kind in "iuf" else each
        for each in (summary[x].unique(), summary[y].unique())
    )
    mean, low, high = (
        summary.pivot(index=y, columns=x, values=column.name).loc[ys, xs].to_numpy(float)
        for column in with_interval(summary, measure)
    )
    in_percent = is_share(summary, measure)
    limits: dict[str, Any] = {"vmin": 0, "vmax": 1} if in_percent else {}
    image = axes.imshow(mean, origin="lower", aspect="auto", cmap="cividis", **limits)
    scale = axes.figure.colorbar(image, ax=axes).ax.yaxis
    _label(scale, measure, summary)
    factor, form = (100, ".0f") if in_percent else (1, ".3g")
    if mean.size <= _MOST_WRITTEN_CELLS:
        for row, column in np.argwhere(np.isfinite(mean)):
            value = mean[row, column]
            text = f"{factor * value:{form}}\n({factor * low[row, column]:{form}},"
            text += f"{' ' if in_percent else chr(10)}{factor * high[row, column]:{form}})"
            colour = "white" if np.asarray(image.norm(value)) < 0.55 else "black"
            axes.text(column, row, text, ha="center", va="center", fontsize=7, color=colour)
    else:
        widest = f"{factor * np.nanmax(high - low, initial=0) / 2:{form}}{' points' * in_percent}"
        scale.set_label_text(f"{scale.get_label_text()} (95% intervals within ±{widest})")
    for axis, name, values in ((axes.xaxis, x, xs), (axes.yaxis, y, ys)):
        shown = range(0, len(values), -(-len(values) // _MOST_TICKS))
        axis.set_ticks(
            shown, [f"{values[i]:g}" if values.dtype.kind in "iuf" else plain(values[i]) for i in shown]
        )
        _label(axis, name)


def _layout(view: View, measures: Sequence[str], height: float = 3.2) -> tuple[Figure, Any]:
    count = len(measures) + (view.curve is not None)
    rows = -(-count // 3)
    figure, axes = panels(rows, -(-count // rows), width=4.8, height=height)
    for spare in axes[count:]:
        spare.remove()
    return figure, axes[:count]


def _histograms(view: View, measures: Sequence[str]) -> Figure:
    figure, axes = _layout(view, measures)
    for name, each in zip(measures, axes):
        values = view.subjects[name].dropna()
        if values.dtype == bool:
            each.bar(["no", "yes"], [(~values).sum(), values.sum()])
        else:
            each.hist(values.astype(float), bins=24)
        _label(each.xaxis, name)
        each.set_ylabel("subjects")
    _learning_curves(axes[-1], view, None)
    return figure


def _side_by_side(view: View, by: str, measures: Sequence[str]) -> Figure:
    summary = view.summary
    figure, axes = _layout(view, measures, max(3.2, 0.3 * len(summary)))
    for name, each in zip(measures, axes):
        for index, (mean, low, high) in enumerate(zip(*with_interval(summary, name))):
            each.plot([low, high], [index, index], color=_style(index)["color"])
            each.plot(mean, index, "o", color=_style(index)["color"])
        if name == "reward_rate" and "optimal_rate" in view.subjects:
            for bound, dashes in (("random", ":"), ("optimal", "--")):
                each.axvline(view.subjects[f"{bound}_rate"].mean(), color="grey", ls=dashes, label=bound)
            each.legend(frameon=False, fontsize="small", ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1))
        each.set_yticks(range(len(summary)), summary[by].map(plain))
        each.set_ylim(len(summary) - 0.5, -0.5)
        _label(each.xaxis, name, summary)
    _learning_curves(axes[-1], view, by)
    return figure


def _learning_curves(axes: Axes, view: View, by: str | None) -> None:
    if (summary := view.curve) is None:
        return
    for index, (key, rows) in enumerate(summary.groupby(by, sort=False) if by else [(None, summary)]):
        middle = (rows["start"] + rows["stop"]) / 2
        band(axes, middle, *with_interval(rows, view.followed), label=plain(key), **_style(index))
    axes.set_xlabel(view.unit)
    _label(axes.yaxis, view.followed, summary)
    if by:
        axes.legend(frameon=False, fontsize="small", loc="center left", bbox_to_anchor=(1, 0.5))
