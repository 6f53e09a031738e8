"""The views as a Matplotlib figure, stopped at one moment."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PatchCollection
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Patch

from motivcore.output import plotting
from motivcore.output.plotting import plain
from motivcore.views import Map, Plot
from motivlab.watching import layout as shared
from motivlab.watching import maps
from motivlab.watching.layout import Column, Layout

_STYLES: dict[str, dict[str, Any]] = {
    "line": {"linewidth": 1.1},
    "steps": {"linewidth": 1.1, "drawstyle": "steps-post"},
    "dots": {"linestyle": "", "marker": ".", "markersize": 3, "alpha": 0.6},
    "ticks": {"linestyle": "", "marker": "|", "markersize": 7, "markeredgewidth": 0.7},
}


def figure(layout: Layout, at: float, titles: Sequence[str]) -> Figure:
    """Give each subject a column. A single subject's panels fill two."""
    cells = [(column, title) for title in titles for column in layout.columns]
    across = len(layout.columns) if len(layout.columns) > 1 else 1 + (len(cells) > 3)
    drawn, all_axes = plotting.panels(math.ceil(len(cells) / across), across, width=5.8, height=2.75)
    for axes in all_axes:
        axes.set_axis_off()
    for place, (axes, (column, title)) in enumerate(zip(all_axes, cells)):
        heading = [column.title] if 1 < len(layout.columns) > place else []
        for panel in [each for each in column.panels if each.title == title]:
            if isinstance(panel, Map):
                taken = _map(axes, layout, column, panel, at)
                title += f", as of {layout.clock.reading(taken)}" if taken != at else ""
            else:
                _plot(axes, layout, column, panel, at)
            heading.append(title)
            if panel.note:
                below = "\n".join(filter(None, [axes.get_xlabel(), *textwrap.wrap(panel.note, 90)]))
                axes.set_xlabel(plain(below), fontsize=8)
            if key := layout.key(panel):
                handles = [Patch(color=each, label=plain(name)) for name, each in key.items()]
                place_of: dict[str, Any] = {"loc": "lower left", "bbox_to_anchor": (0, 1), "borderaxespad": 0}
                style: dict[str, Any] = {"frameon": False, "handlelength": 1, "columnspacing": 1}
                axes.legend(handles=handles, ncols=len(key), fontsize=8, **place_of, **style)
        axes.set_title(plain("\n".join(heading)), loc="left", fontsize=10, pad=18)
    whose = "" if len(layout.columns) > 1 else f", {layout.columns[0].title.lower()}"
    drawn.suptitle(plain(f"{layout.title}{whose}: {layout.clock.reading(at)}"))
    if layout.remarks:
        drawn.supxlabel(plain(textwrap.fill(" ".join(layout.remarks), 95 * across)), fontsize=8)
    return drawn


def _plot(axes: Axes, layout: Layout, column: Column, plot: Plot, at: float) -> None:
    axes.set_axis_on()
    size = layout.clock.size
    for place, (_, times, values, style) in enumerate(plot.series):
        past = times <= at
        axes.plot(times[past] / size, values[past], color=shared.colour(place), **_STYLES[style])
    for start in filter(None, column.windows.values()):
        axes.axvline(start / size, color="#cccccc", linewidth=0.7, zorder=0)
    for name, start in column.window_labels(layout.end).items():
        axes.text(start / size, 1, f" {plain(name)}", transform=axes.get_xaxis_transform(), va="top", size=7)
    axes.set(yscale="log" if plot.log else "linear", ylim=layout.limits(plot), xlim=(0, layout.end / size))
    axes.set_xlabel(layout.clock.unit, fontsize=8)
    axes.tick_params(labelsize=8)
    if plot.rows:
        labels = shared.row_labels(plot)
        axes.set_yticks(list(labels), list(map(plain, labels.values())))


def _map(axes: Axes, layout: Layout, column: Column, panel: Map, at: float) -> float:
    """Draw the subject at `at`, on the last frame before it. Return that frame's time."""
    frame = int(np.searchsorted(column.run.frame_times, at, "right")) - 1
    fills, texts = (each[frame] for each in layout.faces(panel, len(column.run.frames)))
    curves = maps.arrows(panel)
    axes.add_collection(LineCollection(curves, colors=shared.LINK, linewidths=0.6, zorder=0))
    if panel.flows is not None and curves:
        strengths = maps.arrow_strengths(panel.flows[frame])
        colours = to_rgba_array([shared.ARROW] * len(curves), strengths)
        axes.add_collection(LineCollection(curves, colors=colours, linewidths=0.5 + 1.3 * strengths))
    times, states = column.walk
    trail = states[: np.searchsorted(times, at, "right")][-shared.TRAIL :]
    for age, state in enumerate(trail[::-1]):
        alpha = 0.3 * (1 - age / shared.TRAIL) if age else 1
        axes.add_patch(
            Circle(panel.places[state], 1.4 * panel.radius, fc=shared.SUBJECT, alpha=alpha, zorder=1)
        )
    discs = [Circle(place, panel.radius) for place in panel.places]
    axes.add_collection(PatchCollection(discs, facecolors=fills, edgecolors="#777777", lw=0.5, zorder=3))
    for (x, y), text in zip(panel.places, texts) if maps.has_room_for_text(panel) else ():
        axes.text(x, y, plain(text), ha="center", va="center_baseline", size=5.5, zorder=4)
    for x, y, label in maps.labels_under(panel):
        axes.text(x, y, plain(label), ha="center", va="top", size=6.5)
    low, high = maps.bounds(panel)
    axes.set_axis_on()
    axes.spines[:].set_visible(False)
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), xticks=[], yticks=[], aspect="equal", anchor="W")
    return float(column.run.frame_times[frame])
