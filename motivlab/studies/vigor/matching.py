"""The matching law on two levers."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from motivcore.output.plotting import panels
from motivlab.studies.base import StudyResult, StudySettings
from motivlab.studies.vigor import animals
from motivlab.studies.vigor.animals import CLASSIC, PRESSES, REWARDS, Criterion, Groups

# Each pair is baited once in 30 s. A quick run takes the first two.
SCHEDULES = ("RI40/RI120", "RI90/RI45", "RI180/RI36", "RI60/RI60", "RI35/RI210")
_MEASURES = [f"lever{i}_{name}" for name in (PRESSES, REWARDS) for i in (1, 2)]


def _odds(values: Mapping[str, Any], measure: str) -> Any:
    return values[f"lever1_{measure}"] / values[f"lever2_{measure}"]


def _slope(values: Mapping[str, Any]) -> Any:
    x, y = np.log(_odds(values, REWARDS)), np.log(_odds(values, PRESSES))
    x = x - x.mean(axis=-1, keepdims=True)
    return (x * y).sum(axis=-1) / (x**2).sum(axis=-1)


def study(settings: StudySettings) -> StudyResult:
    groups = Groups.of(
        settings, [{"schedule": each} for each in SCHEDULES[: settings.size(len(SCHEDULES), 2)]]
    )
    claim = groups.claim(
        "The ratio of presses on two levers matches the ratio of pellets from them",
        CLASSIC,
        Criterion("Slope of one log ratio on the other", _slope, 0.85, 1.15),
    )
    figure, (axes,) = panels(width=4.6, height=4)
    means = {name: values.mean(axis=0) for name, values in groups.simulated.items()}
    order = np.argsort(_odds(groups.exact, REWARDS))
    axes.plot([1 / 8, 8], [1 / 8, 8], ":", color="grey", label="perfect matching")
    (line,) = axes.plot(*(_odds(groups.exact, name)[order] for name in (REWARDS, PRESSES)), label="exact")
    axes.plot(_odds(means, REWARDS), _odds(means, PRESSES), "o", color=line.get_color(), label="simulated")
    axes.set(
        xscale="log", yscale="log", xlabel="pellets, lever 1 / lever 2", ylabel="presses, lever 1 / lever 2"
    )
    ticks = {1 / 8: "1/8", 1 / 4: "1/4", 1 / 2: "1/2", 1: "1", 2: "2", 4: "4", 8: "8"}
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_ticks(list(ticks), list(ticks.values()))
    axes.minorticks_off()
    axes.legend(frameon=False)
    method = (
        f"Two intervals, together baited once in 30 s, with {animals.group_size(settings)} animals a point."
    )
    return StudyResult("Matching", method, groups.table(*_MEASURES), figure, [claim])
