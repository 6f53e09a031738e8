"""Response rates across schedules: Herrnstein's hyperbola, the size of a ratio, and a yoked interval."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.optimize import brentq

from motivcore.output.plotting import panels
from motivlab.studies.base import StudyResult, StudySettings
from motivlab.studies.vigor import animals
from motivlab.studies.vigor.animals import CLASSIC, PRESSES, REWARDS, RISEN, Criterion, Groups, ratio

INTERVALS = (10, 15, 30, 60, 120, 240)
RATIOS = (1, 3, 10, 30, 60, 100, 150)
_HALF_RATES = np.geomspace(0.01, 1000, 400)[:, None]  # the hyperbola's bend is searched over these


def _explained(values: Mapping[str, Any], fitted: Any) -> Any:
    return 1 - ((values[PRESSES] - fitted) ** 2).mean(axis=-1) / values[PRESSES].var(axis=-1)


def _best_hyperbola(values: Mapping[str, Any]) -> tuple[Any, Any]:
    """Return k and the half rate of presses = k rewards / (rewards + half rate), by least squares."""
    rewards, presses = values[REWARDS][..., None, :], values[PRESSES][..., None, :]
    shapes = rewards / (rewards + _HALF_RATES)
    heights = (shapes * presses).sum(axis=-1) / (shapes**2).sum(axis=-1)
    best = ((presses - heights[..., None] * shapes) ** 2).sum(axis=-1).argmin(axis=-1, keepdims=True)
    return np.take_along_axis(heights, best, -1), _HALF_RATES[best, 0]


def _hyperbola_fit(values: Mapping[str, Any]) -> Any:
    height, half = _best_hyperbola(values)
    return _explained(values, height * values[REWARDS] / (values[REWARDS] + half))


def _line_fit(values: Mapping[str, Any]) -> Any:
    x, y = (values[name] - values[name].mean(axis=-1, keepdims=True) for name in (REWARDS, PRESSES))
    return (x * y).sum(axis=-1) ** 2 / (x**2).sum(axis=-1) / (y**2).sum(axis=-1)


def hyperbola(settings: StudySettings) -> StudyResult:
    groups = Groups.of(settings, [{"schedule": f"RI{seconds}"} for seconds in INTERVALS])
    claim = groups.claim(
        "Pressing rises with the reward rate along Herrnstein's hyperbola",
        CLASSIC,
        Criterion("R² of the hyperbola from RI10 to RI240", _hyperbola_fit, least=0.97),
        Criterion("Its lead over a straight line", lambda x: _hyperbola_fit(x) - _line_fit(x), least=0),
    )
    table, (figure, (axes,)) = groups.table(REWARDS, PRESSES), panels(width=5.2)
    animals.draw(axes, table[f"{REWARDS}_exact"], table, PRESSES, "the model")
    (height, half), rewards = _best_hyperbola(groups.exact), np.linspace(0, 1.05 * table[REWARDS].max())
    axes.plot(rewards, height * rewards / (rewards + half), "--", label="the best hyperbola", linewidth=1)
    axes.set(xlabel="pellets a minute (exact)", ylabel="presses a minute")
    axes.legend(frameon=False)
    return StudyResult("Herrnstein's hyperbola", animals.method(settings), table, figure, [claim])


def _yoked_to(schedule: str) -> str:
    """Return the random interval on which the model gets as many pellets a minute."""

    def pellets(text: str) -> float:
        return animals.model({"schedule": text}).long_run()[REWARDS]

    wanted = pellets(schedule)
    return f"RI{brentq(lambda seconds: pellets(f'RI{seconds}') - wanted, 0.5, 10, xtol=0.005):.2f}"


def ratios(settings: StudySettings) -> StudyResult:
    sizes = Groups.of(settings, [{"schedule": f"RR{n}"} for n in RATIOS])
    yoked = Groups.of(settings, [{"schedule": each} for each in ("RR10", _yoked_to("RR10"))])
    claims = [
        sizes.claim(
            "Pressing rises and then falls as the ratio grows",
            CLASSIC,
            Criterion(
                "The highest rate as a multiple of the higher of RR1's and RR150's",
                lambda x: x[PRESSES][..., 1:-1].max(axis=-1) / x[PRESSES][..., [0, -1]].max(axis=-1),
                least=RISEN,
            ),
            Criterion(
                "Changes of direction", lambda x: (np.diff(np.diff(x[PRESSES]) > 0) != 0).sum(axis=-1), 1, 1
            ),
        ),
        yoked.claim(
            "A ratio schedule draws faster pressing than an interval schedule that pays as often",
            CLASSIC,
            Criterion(
                f"Presses on RR10 over those on {yoked.settings['schedule'][1]}",
                ratio(PRESSES, 0, 1),
                least=1.5,
            ),
            Criterion("Pellets likewise", ratio(REWARDS, 0, 1), 0.95, 1.05),
        ),
    ]
    table, pair = sizes.table(PRESSES, REWARDS), yoked.table(PRESSES, REWARDS)
    figure, (left, right) = panels(1, 2, width=4.6)
    animals.draw(left, RATIOS, table, PRESSES)
    left.set(xscale="log", xlabel="random ratio", ylabel="presses a minute")
    for measure, label in ((PRESSES, "presses"), (REWARDS, "pellets")):
        animals.draw(right, pair["schedule"], pair, measure, label)
    right.set(ylabel="events a minute", ylim=(0, None), xlim=(-0.4, 1.4))
    right.legend(frameon=False)
    return StudyResult(
        "Ratio schedules", animals.method(settings), table, figure, claims, more_tables={"yoked": pair}
    )
