"""Real intervals between presses, under those of the fitted distribution."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from motivcore.output.plotting import COLOURS, panels, plain
from motivlab.fitting.latencies.distributions import Distribution
from motivlab.fitting.latencies.presses import FINEST_CLOCK, Presses
from motivlab.fitting.latencies.rounded_times import sample
from motivlab.fitting.models import POOR, Outcome, title
from motivlab.fitting.optimiser import Floats

MOST_PANELS = 12
_SIMULATED = 5_000


def _recorded(intervals: Floats, tick: float) -> Floats:
    times = np.cumsum(intervals)
    return np.diff(times if tick <= FINEST_CLOCK else times // tick * tick)


def draw_groups(
    heading: str,
    groups: Mapping[str, Sequence[tuple[Presses, Outcome]]],
    distribution: Distribution,
    span: tuple[float, float],
    seed: int,
) -> Figure:
    """Show each group's mean distribution, in which every subject counts alike."""
    figure, axes = panels(1, len(groups), width=3.6, sharey=True)
    rng, lengths = np.random.default_rng(seed), np.geomspace(*span, 300)
    for panel, (label, pairs) in zip(axes, groups.items()):
        simulated = [
            _recorded(sample(distribution, outcome.parameters, span, _SIMULATED, rng), data.resolution)
            for data, outcome in pairs
        ]
        for name, intervals, style in (
            ("real", [data.intervals for data, _ in pairs], {"color": "black", "lw": 2.2}),
            ("simulated", simulated, {"color": COLOURS[0]}),
        ):
            shares = [np.searchsorted(np.sort(each), lengths) / len(each) for each in intervals]
            panel.semilogx(lengths, np.mean(shares, axis=0), label=name, **style)
        panel.xaxis.set_major_formatter("{x:g}")
        panel.set(title=plain(f"{label} (n = {len(pairs):,})"), xlabel="seconds between unrewarded presses")
    axes[0].set_ylabel("share up to this length")
    axes[0].legend(frameon=False)
    figure.suptitle(plain(heading))
    return figure


def draw(
    heading: str,
    pairs: Sequence[tuple[Presses, Outcome]],
    distribution: Distribution,
    span: tuple[float, float],
    seed: int,
) -> Figure:
    """Show every subject or, of many, a sample that runs from the worst misfit to the least."""
    shown = list(pairs)
    if len(pairs) > MOST_PANELS:
        shown.sort(key=lambda pair: (pair[1].verdict != POOR, -pair[1].figures["misfit"]))
        shown = [shown[place] for place in np.linspace(0, len(pairs) - 1, MOST_PANELS).round().astype(int)]
    columns = min(len(shown), 4 if len(shown) > 6 else 3)
    figure, axes = panels(
        math.ceil(len(shown) / columns), columns, width=max(3.0, 6.5 / columns), height=2.7, sharey=True
    )
    rng = np.random.default_rng(seed)
    size, lines = 2 if distribution.shapes else 1, {}
    for panel, (data, outcome) in zip(axes, shown):
        curves: dict[str, tuple[Floats, dict[str, Any]]] = {
            "real": (data.repeats, {"color": "black", "lw": 2.2})
        }
        runs = _recorded(
            sample(distribution, outcome.parameters[:size], span, _SIMULATED, rng), data.resolution
        )
        curves["simulated runs"] = runs, {"color": COLOURS[0]}
        if len(outcome.parameters) > size:
            mixed = _recorded(
                sample(distribution, outcome.parameters, span, _SIMULATED, rng), data.resolution
            )
            curves["simulated runs and pauses"] = mixed, {"color": COLOURS[4], "ls": "--"}
        longest = max(values.max() for values, _ in curves.values()) * 1.2 + data.resolution
        for label, (values, style) in curves.items():
            lengths = np.unique([0, *np.quantile(values, np.linspace(0, 1, 500), method="lower"), longest])
            shares = np.searchsorted(np.sort(values), lengths + 1e-9) / len(values)
            (lines[label],) = panel.step(lengths, shares, where="post", **style)
        panel.set_xscale("symlog", linthresh=10 ** math.floor(math.log10(max(data.resolution, 2 * span[0]))))
        panel.set_xlim(0, longest)
        panel.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        is_poor = outcome.verdict == POOR
        verdict = "POOR FIT" if is_poor else outcome.verdict
        panel.set_title(
            plain(f"{title(data)[:32]}: {verdict}"), color=COLOURS[1] if is_poor else "black", fontsize=10
        )
        panel.set_xlabel("seconds between unrewarded presses", fontsize=9)
    for panel in axes[::columns]:
        panel.set_ylabel("share up to this length")
    for panel in axes[len(shown) :]:
        panel.set_visible(False)
    poor = sum(outcome.verdict == POOR for _, outcome in pairs)
    some = f"; {len(shown)} shown, worst to best" * (len(shown) < len(pairs))
    figure.suptitle(plain(f"{heading}: a poor fit for {poor:,} of {len(pairs):,} fitted subjects{some}"))
    figure.legend(lines.values(), lines, loc="outside lower center", ncols=3, frameon=False)
    return figure
