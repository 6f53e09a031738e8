"""The default figure of a result. It sees only the result's tables."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, PercentFormatter

from motivcore.checks import InputError
from motivcore.plotting import COLOURS, MARKERS, band, panels, plain, points
from motivlab.analysis import summaries
from motivlab.analysis.results import Result
from motivlab.analysis.summaries import with_interval

_MOST_LINES = 6  # with more, a heat map is easier to read
_MOST_PANELS = 12
_MOST_WRITTEN_CELLS = 80
_MOST_TICKS = 12
_ADDICTED = ["addicted", "addicted_by_doses"]


def draw(result: Result, measure: str | None) -> Figure:
    varied = [name for name in result.varied if result.subjects[name].nunique(dropna=False) > 1]
    measures = _measures(result, measure)
    summary = result.summary(*measures)
    if not varied:
        return _histograms(result, measures)
    if len(varied) == 1 and not _is_numeric(summary[varied[0]]):
        return _side_by_side(result, summary, varied[0], measures)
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


def _measures(result: Result, measure: str | None) -> list[str]:
    if measure is not None:
        return _ADDICTED if measure == "addicted" else [measure]  # the paper's measure never stands alone
    wanted = ("reward_rate", *_ADDICTED, "presses_per_minute", "breakpoint")
    return [name for name in summaries.headline(result.subjects) if name in wanted]


def _is_numeric(values: pd.Series) -> bool:
    return values.dtype.kind in "iuf"


def _label(axis: Any, name: str) -> None:
    axis.set_label_text(plain(name.replace("_", " ")))
    if name in summaries.SHARES:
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
    _label(axes.yaxis, measure)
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
    is_share = measure in summaries.SHARES
    limits: dict[str, Any] = {"vmin": 0, "vmax": 1} if is_share else {}
    image = axes.imshow(mean, origin="lower", aspect="auto", cmap="cividis", **limits)
    scale = axes.figure.colorbar(image, ax=axes).ax.yaxis
    _label(scale, measure)
    factor, form = (100, ".0f") if is_share else (1, ".3g")
    if mean.size <= _MOST_WRITTEN_CELLS:
        for (row, column), value in np.ndenumerate(mean):
            text = f"{factor * value:{form}}\n({factor * low[row, column]:{form}},"
            text += f"{' ' if is_share else chr(10)}{factor * high[row, column]:{form}})"
            colour = "white" if np.asarray(image.norm(value)) < 0.55 else "black"
            axes.text(column, row, text, ha="center", va="center", fontsize=7, color=colour)
    else:
        widest = f"{factor * np.max(high - low) / 2:{form}}{' points' * is_share}"
        scale.set_label_text(f"{scale.get_label_text()} (95% intervals within ±{widest})")
    for axis, name, values in ((axes.xaxis, x, xs), (axes.yaxis, y, ys)):
        shown = range(0, len(values), -(-len(values) // _MOST_TICKS))
        axis.set_ticks(
            shown, [f"{values[i]:g}" if values.dtype.kind in "iuf" else plain(values[i]) for i in shown]
        )
        _label(axis, name)


def _layout(result: Result, measures: Sequence[str], height: float = 3.2) -> tuple[Figure, Any]:
    count = len(measures) + (not result.curve.empty)
    rows = 2 if count == 4 else 1
    return panels(rows, count // rows, width=4.8, height=height)


def _histograms(result: Result, measures: Sequence[str]) -> Figure:
    if "preference" in result.subjects and "addicted" in measures and len(measures) > 2:
        measures = ["reward_rate", "preference"]
    figure, axes = _layout(result, measures)
    for name, each in zip(measures, axes):
        each.hist(result.subjects[name].dropna().astype(float), bins=24)
        _label(each.xaxis, name)
        each.set_ylabel("subjects")
    _learning_curves(axes[-1], result, None)
    return figure


def _side_by_side(result: Result, summary: pd.DataFrame, by: str, measures: Sequence[str]) -> Figure:
    figure, axes = _layout(result, measures, max(3.2, 0.3 * len(summary)))
    for name, each in zip(measures, axes):
        for index, (mean, low, high) in enumerate(zip(*with_interval(summary, name))):
            each.plot([low, high], [index, index], color=_style(index)["color"])
            each.plot(mean, index, "o", color=_style(index)["color"])
        if name == "reward_rate" and "score" in result.subjects:
            for bound, dashes in (("random", ":"), ("optimal", "--")):
                each.axvline(result.subjects[f"{bound}_rate"].mean(), color="grey", ls=dashes, label=bound)
            each.legend(frameon=False, fontsize="small", ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1))
        each.set_yticks(range(len(summary)), summary[by].map(plain))
        each.set_ylim(len(summary) - 0.5, -0.5)
        _label(each.xaxis, name)
    _learning_curves(axes[-1], result, by)
    return figure


def _learning_curves(axes: Axes, result: Result, by: str | None) -> None:
    if result.curve.empty:
        return
    summary = result.summary("reward_rate", table="curve")
    for index, (key, rows) in enumerate(summary.groupby(by, sort=False) if by else [(None, summary)]):
        middle = (rows["start"] + rows["stop"]) / 2
        band(axes, middle, *with_interval(rows, "reward_rate"), label=plain(key), **_style(index))
    axes.set(xlabel=result.settings["curve_unit"], ylabel="reward rate")
    if by:
        axes.legend(frameon=False, fontsize="small", loc="center left", bbox_to_anchor=(1, 0.5))
