"""Tonic dopamine: depletion across ratios, and a rise."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from motivcore.output.plotting import panels
from motivlab.studies.base import StudyResult, StudySettings
from motivlab.studies.vigor import animals
from motivlab.studies.vigor.animals import PRESSES, Criterion, Groups
from motivlab.studies.vigor.motivation import LATENCIES, draw_latencies, quickening

RATIOS = (1, 4, 16, 64)
DEPLETED = 0.4


def _kept(values: Mapping[str, Any]) -> Any:
    intact, depleted = np.split(values[PRESSES], 2, axis=-1)
    return depleted / intact


def study(settings: StudySettings) -> StudyResult:
    conditions = [{"schedule": f"FR{n}", "tonic_dopamine": k} for k in (1.0, DEPLETED) for n in RATIOS]
    depletion = Groups.of(settings, conditions)
    rise = Groups.of(settings, [{"schedule": "RR10", "tonic_dopamine": k} for k in (1.0, 1.5)])
    claims = [
        depletion.claim(
            "Dopamine depletion spares small ratios and cuts pressing on large ones",
            "The appendix models depletion as 0.4 R* in Eq. 2, for the result of Aberman & Salamone (1999)",
            Criterion("Share of presses kept on FR1", lambda x: _kept(x)[..., 0], least=0.9),
            Criterion("On FR64", lambda x: _kept(x)[..., -1], most=0.65),
            Criterion(
                "Smallest fall from one ratio to the next",
                lambda x: -np.diff(_kept(x)).max(axis=-1),
                least=0.01,
            ),
        ),
        rise.claim(
            "More tonic dopamine quickens every action",
            "Its thesis: tonic dopamine reports the price of time. The rise to 1.5 on RR10 is ours",
            *quickening(),
        ),
    ]
    figure, (left, right) = panels(1, 2, width=4.6)
    table, raised = depletion.table(PRESSES), rise.table(*LATENCIES)
    for level, rows in table.groupby("tonic_dopamine", sort=False):
        animals.draw(left, rows["schedule"], rows, PRESSES, f"tonic dopamine {level:g}")
    left.set(ylabel="presses a minute", ylim=(0, None))
    left.legend(frameon=False)
    draw_latencies(right, raised, "tonic_dopamine", "tonic dopamine, on RR10")
    return StudyResult(
        "Tonic dopamine", animals.method(settings), table, figure, claims, more_tables={"raised": raised}
    )
