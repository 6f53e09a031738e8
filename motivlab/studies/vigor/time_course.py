"""What an animal does in the minute after a pellet."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from gym_vigor import measures
from motivcore.output.plotting import panels
from motivlab.studies.base import StudyResult, StudySettings
from motivlab.studies.vigor import animals
from motivlab.studies.vigor.animals import CLASSIC, Criterion, Groups

SECONDS = 60
_KINDS = ("presses", "pokes", "others")


def _rate(values: Mapping[str, Any], kind: str, start: int, stop: int) -> Any:
    return 60 * values[kind][..., start:stop].sum(axis=-1) / values["seconds"][..., start:stop].sum(axis=-1)


def _unevenness(values: Mapping[str, Any]) -> Any:
    rates = np.array([_rate(values, "presses", start, start + 10) for start in range(10, SECONDS, 10)])
    return rates.max(axis=0) / rates.min(axis=0)


def study(settings: StudySettings) -> StudyResult:
    result = animals.simulate(settings, {"schedule": "RI30"}, record=True)
    lengths = result.subjects.set_index("subject")["duration"]
    bins = measures.time_since_reward(result.events, longest=SECONDS, session_seconds=lengths)
    counts = {name: bins[name].to_numpy().reshape(-1, SECONDS) for name in (*_KINDS, "seconds")}
    claim = Groups(pd.DataFrame(), {}, counts).claim(
        "On a random interval a pellet is followed by a nose poke, a pause, and then steady pressing",
        CLASSIC,
        Criterion("Share of the minute's poke rate that falls in 0-5 s", _early_pokes, least=0.5),
        Criterion(
            "Pressing in 0-6 s over that in 10-60 s",
            lambda x: _rate(x, "presses", 0, 6) / _rate(x, "presses", 10, SECONDS),
            most=0.1,
        ),
        Criterion("Highest over lowest pressing in the five 10 s bins from 10 s", _unevenness, most=1.1),
    )
    table = bins.groupby(["start", "stop"], as_index=False)[["seconds", *_KINDS]].sum()
    figure, (axes,) = panels(width=6)
    for kind in _KINDS:
        table[f"{kind}_per_minute"] = 60 * table[kind] / table["seconds"]
        axes.plot(table["start"] + 0.5, table[f"{kind}_per_minute"], label=kind)
    axes.set(xlabel="time since the pellet (s)", ylabel="responses a minute")
    axes.legend(frameon=False)
    method = (
        f"{animals.group_size(settings)} animals on RI30: responses over the time all spent in each bin. "
        "This curve has no exact counterpart, since the model's state doesn't hold the time since a pellet."
    )
    return StudyResult("The time course after a pellet", method, table, figure, [claim])


def _early_pokes(values: Mapping[str, Any]) -> Any:
    rates = values["pokes"] / values["seconds"]
    return rates[..., :5].sum(axis=-1) / rates.sum(axis=-1)
