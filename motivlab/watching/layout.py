"""What the page and the still figures share: the clock, the scales and the colours."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex

from motivcore.output.plotting import COLOURS
from motivcore.views import Floats, Map, Panel, Plot, Recording
from motivlab.watching.maps import LETTERS_ON_A_STATE

TRAIL = 12  # steps for which a state that was left stays marked
UNKNOWN, SUBJECT, ARROW, LINK = "#bdbdbd", "#111111", "#333333", "#e4e4e4"
PALETTE = [to_hex(each) for each in colormaps["RdBu"](np.linspace(0.18, 0.82, 101))]
_MOST_ROW_LABELS = 9


class Column(NamedTuple):
    """One subject."""

    title: str
    caption: str
    run: Recording
    panels: Sequence[Panel]
    windows: dict[str, float]

    @property
    def walk(self) -> tuple[Floats, Any]:
        """Each state that the subject was in, and from when."""
        steps = self.run.steps
        return np.r_[0, self.run.ends], np.r_[steps["state"], steps["next_state"].iloc[-1]]

    def window_labels(self, end: float) -> dict[str, float]:
        """Return the windows that have room for their names."""
        starts = sorted(self.windows.items(), key=lambda each: each[1])
        stops = [start for _, start in starts[1:]] + [end]
        wide = [
            (stop - start) / end >= max(0.011 * len(name), 0.04) for (name, start), stop in zip(starts, stops)
        ]
        return dict(each for each, is_wide in zip(starts, wide) if is_wide)


class Clock(NamedTuple):
    unit: str  # as the axis names it
    size: float  # of that unit, in the recording's time
    is_whole: bool

    def reading(self, time: float) -> str:
        return f"step {time:,.0f}" if self.is_whole else f"{time / self.size:,.4g} {self.unit}"


def clock_for(end: float, *, is_timed: bool, is_in_seconds: bool) -> Clock:
    if not is_timed:
        return Clock("step", 1, True)
    if not is_in_seconds:
        return Clock("time units", 1, False)
    unit, size = ("hours", 3600) if end > 3 * 3600 else ("minutes", 60) if end > 180 else ("seconds", 1)
    return Clock(unit, size, False)


class Layout(NamedTuple):
    """Subjects side by side. Panels with one title share a scale, and so do all maps."""

    title: str
    columns: Sequence[Column]
    clock: Clock
    remarks: Sequence[str]

    @property
    def end(self) -> float:
        return max(float(each.run.ends[-1]) for each in self.columns) or 1.0

    @property
    def titles(self) -> list[str]:
        return list(dict.fromkeys(each.title for each in self.panels()))

    def panels(self) -> Iterator[Panel]:
        return (panel for column in self.columns for panel in column.panels)

    def limits(self, plot: Plot) -> tuple[float, float]:
        if plot.rows:
            return -0.7, len(plot.rows) - 0.3 + 0.15 * len(plot.rows)
        alike = [each for each in self.panels() if isinstance(each, Plot) and each.title == plot.title]
        values = np.concatenate([[], *(series.values for each in alike for series in each.series)])
        values = (np.log10 if plot.log else np.array)(values[np.isfinite(values)])
        low, high = (values.min(), values.max()) if len(values) else (0, 1)
        span = (high - low) or abs(high) or 1
        low, high = float(low - 0.06 * span), float(high + 0.18 * span)  # with room for the windows' names
        return (10**low, 10**high) if plot.log else (low, high)

    @property
    def largest_value(self) -> float:
        tables = [each.values for each in self.panels() if isinstance(each, Map) and each.values is not None]
        return max((float(np.abs(each[np.isfinite(each)]).max(initial=0)) for each in tables), default=0) or 1

    @property
    def value_key(self) -> dict[str, str]:
        """Some values, with their colours."""
        values = self.largest_value * np.array([-1, -0.25, 0, 0.25, 1])
        return dict(zip((f"{float(f'{each:.2g}'):g}" for each in values), self.value_colours(values)))

    def value_colours(self, values: Floats) -> Any:
        """Shade by the square root, or a drug's large value would leave all others white."""
        is_known = np.isfinite(values)
        shares = np.where(is_known, values, 0) / self.largest_value
        places = np.rint((1 + np.sign(shares) * np.sqrt(np.abs(shares))) * (len(PALETTE) // 2))
        return np.where(is_known, np.array(PALETTE)[places.astype(int)], UNKNOWN)

    def faces(self, panel: Map, frames: int) -> tuple[Any, Any]:
        """Return each state's colour, and what is written on it, in each frame."""
        shape = frames, len(panel.places)
        if panel.values is not None:
            return self.value_colours(panel.values), np.vectorize(short, [object])(panel.values)
        roles = np.full(shape, "") if panel.roles is None else panel.roles
        fits = panel.labels and max(map(len, panel.labels)) <= LETTERS_ON_A_STATE
        labels = np.broadcast_to(panel.labels if fits else "", shape)
        return np.vectorize(lambda role: panel.colours.get(role, LINK), [object])(roles), labels

    def key(self, panel: Panel) -> dict[str, str]:
        """Return the legend: each name's colour."""
        if isinstance(panel, Plot):
            is_needed = len(panel.series) > 1 and not panel.rows
            return {each.name: colour(place) for place, each in enumerate(panel.series) if is_needed}
        if panel.values is not None:
            return self.value_key | ({} if np.isfinite(panel.values).all() else {"unknown": UNKNOWN})
        return {role: each for role, each in panel.colours.items() if np.any(panel.roles == role)}


def colour(place: int) -> str:
    return COLOURS[place % len(COLOURS)]


def short(value: float) -> str:
    if not math.isfinite(value):
        return "?"
    if abs(value) < 0.005:
        return "≈0" if value else "0"
    return f"{value:.{2 if abs(value) < 0.095 else 1 if abs(value) < 9.95 else 0}f}"


def row_labels(plot: Plot) -> dict[int, str]:
    """Label every row of events, but only some of many states."""
    are_events = all(each.style == "ticks" for each in plot.series)
    stride = 1 if are_events else math.ceil(len(plot.rows) / _MOST_ROW_LABELS)
    return dict(list(enumerate(plot.rows))[::stride])
