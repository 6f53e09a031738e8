"""The scorecard's figures."""

import math
import textwrap
from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from motivcore.output import plotting
from motivcore.output.plotting import plain
from motivlab.analysis import intervals
from motivlab.scorecards.evidence import INCONCLUSIVE, NOT_SHOWN, SHOWN, Evidence, verdict_of

_STYLES = {  # a fill, a mark and its colour
    SHOWN: (plotting.COLOURS[0], "yes", "white"),
    INCONCLUSIVE: ("#fcefc0", "?", "black"),
    NOT_SHOWN: ("#eeeeee", "no", "#666666"),
}
_PANELS_A_ROW = 4


def _wrapped(name: str) -> str:
    return plain(textwrap.fill(name, 28))


def grid(verdicts: pd.DataFrame) -> Figure:
    rows, columns = verdicts.shape
    figure, (axes,) = plotting.panels(width=3.4 + 0.62 * columns, height=1.5 + 0.42 * rows)
    for (row, column), verdict in np.ndenumerate(verdicts.to_numpy()):
        fill, mark, colour = _STYLES[str(verdict)]
        axes.bar(column, 0.92, 0.94, row - 0.46, color=fill)
        axes.text(column, row, mark, color=colour, ha="center", va="center")
    for row, count in enumerate((verdicts == SHOWN).sum(axis=1)):
        axes.text(columns - 0.3, row, f"{count} of {columns}", va="center")
    axes.set_xticks(range(columns), map(plain, verdicts.columns), rotation=35, ha="left")
    axes.set_yticks(range(rows), map(_wrapped, verdicts.index))
    axes.set(
        xlim=(-0.5, columns + 0.8), ylim=(rows - 0.5, -0.5), xlabel="yes: shown   no: not   ?: inconclusive"
    )
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    axes.spines[:].set_visible(False)
    return figure


def evidence(by_agent: Mapping[str, Evidence]) -> Figure:
    """Draw a panel for each agent, with means and 95% intervals. Each has its own scale, from 0."""
    rows = math.ceil(len(by_agent) / _PANELS_A_ROW)
    figure, panels = plotting.panels(rows, math.ceil(len(by_agent) / rows), width=3.4, height=2.8)
    for axes, (agent, found) in zip(panels, by_agent.items()):
        for marker, (label, table) in zip(plotting.MARKERS * len(found.curves), found.curves.items()):
            ends = intervals.student(table.mean(), table.std(), table.count())
            plotting.points(axes, list(table), table.mean(), *ends, label=plain(label), marker=marker)
            if pd.api.types.is_integer_dtype(table.columns):
                axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        axes.set_title(f"{_wrapped(agent)}: {verdict_of(found.criteria)}", fontsize="medium")
        axes.set(xlabel=plain(found.x_label), ylabel=plain(found.y_label))
        axes.set_ylim(0, 1.1 * axes.get_ylim()[1])
        axes.set_xmargin(0.08)
    for axes in panels[len(by_agent) :]:
        axes.set_visible(False)
    if (entries := panels[0].get_legend_handles_labels())[1]:
        figure.legend(*entries, loc="outside upper center", ncols=len(entries[1]), frameon=False)
    return figure
