"""One look for every figure. Figures are made without pyplot, so they need no screen and hold no state."""

import io
from typing import Any, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
MARKERS = "osD^vP*X"


class _Figure(Figure):
    def _repr_png_(self) -> bytes:
        """Let a notebook show the figure although pyplot doesn't know it."""
        image = io.BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()

    def show(self, warn: bool = True) -> None:
        """Hand the figure to pyplot, which opens a window or draws it in the notebook."""
        from matplotlib import pyplot

        def this_one(**options: Any) -> Figure:
            return self

        if not (self.canvas.manager and pyplot.fignum_exists(self.canvas.manager.num)):
            pyplot.figure(FigureClass=cast(Any, this_one))
        pyplot.show()


def panels(
    rows: int = 1, columns: int = 1, *, width: float = 4.2, height: float = 3.2, **options: Any
) -> tuple[Figure, NDArray[Any]]:
    """Return a figure and its axes as a flat array. The size is one panel's, in inches."""
    figure = _Figure(figsize=(width * columns, height * rows), dpi=130, layout="constrained")
    axes = np.ravel(figure.subplots(rows, columns, squeeze=False, **options))
    for each in axes:
        each.spines[["top", "right"]].set_visible(False)
        each.set_prop_cycle(color=COLOURS)
    return figure, axes


def plain(text: object) -> str:
    """Keep a user's text from being read as mathematics, or hidden from a legend."""
    escaped = str(text).replace("$", r"\$")
    return f" {escaped}" if escaped.startswith("_") else escaped


def band(axes: Axes, x: Any, mean: Any, low: Any, high: Any, **style: Any) -> None:
    """Draw a line inside its interval."""
    (line,) = axes.plot(x, mean, **style)
    axes.fill_between(x, low, high, color=line.get_color(), alpha=0.18, linewidth=0)


def points(axes: Axes, x: Any, mean: Any, low: Any, high: Any, **style: Any) -> None:
    """Draw points with error bars."""
    mean, low, high = (np.asarray(each, float) for each in (mean, low, high))
    usual: dict[str, Any] = {"marker": "o", "markersize": 4, "capsize": 2}
    axes.errorbar(x, mean, yerr=np.maximum([mean - low, high - mean], 0), **usual | style)
