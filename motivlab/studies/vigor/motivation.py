"""What motivation does: it directs, it energizes, and it does so even for another drive."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from motivcore.output.plotting import panels
from motivlab.studies.base import StudyResult, StudySettings
from motivlab.studies.vigor import animals
from motivlab.studies.vigor.animals import CLASSIC, FALLEN, RISEN, Criterion, Groups, Statistic, ratio

FOODS = (50, 100, 200)
LATENCIES = ("press_latency", "poke_latency", "other_latency")


def _steps(measure: str, pick: str) -> Statistic:
    return lambda x: getattr(np, pick)(x[measure][..., 1:] / x[measure][..., :-1], axis=-1)


def quickening() -> list[Criterion]:
    """Each latency falls from each group to the next. On RR10 animals hardly ever choose Other."""
    return [
        Criterion(
            f"{name.split('_')[0].capitalize()} latency over the previous group's, at its highest",
            _steps(name, "max"),
            most=FALLEN,
            exact_only=name == "other_latency",
        )
        for name in LATENCIES
    ]


def draw_latencies(axes: Axes, table: pd.DataFrame, x: str, label: str) -> None:
    for name in LATENCIES[:2]:
        animals.draw(axes, table[x], table, name, name.split("_")[0])
    axes.plot(table[x], table["other_latency_exact"], ":", label="other (exact only)")
    axes.set(xlabel=label, ylabel="mean latency (s)", xticks=table[x], ylim=(0, None))
    axes.legend(frameon=False)


def study(settings: StudySettings) -> StudyResult:
    directed, energized = (
        Groups.of(settings, [{"schedule": schedule, "food_utility": food} for food in FOODS])
        for schedule in ("RI30", "RR10")
    )
    driven = Groups.of(settings, [{"schedule": "RI30", "other_utility": each} for each in (0.6, 1.2)])
    claims = [
        directed.claim(
            "Hunger directs: pressing takes a larger share of actions",
            CLASSIC,
            Criterion(
                "On RI30, the share over that at half the food utility, at its lowest",
                _steps("press_share", "min"),
                least=RISEN,
            ),
        ),
        energized.claim(
            "Hunger energizes: every action is quicker, even one that brings no food", CLASSIC, *quickening()
        ),
        driven.claim(
            "A drive that has nothing to do with food quickens pressing for food",
            CLASSIC,
            Criterion(
                "On RI30 with Other's utility doubled, R* as a multiple",
                ratio("optimal_rate", 1, 0),
                least=RISEN,
                exact_only=True,
            ),
            Criterion("Press latency as a multiple", ratio("press_latency", 1, 0), most=FALLEN),
        ),
    ]
    shares, speeds = directed.table("press_share"), energized.table(*LATENCIES)
    drives = driven.table("optimal_rate", "press_latency")
    figure, (left, middle, right) = panels(1, 3, width=3.6)
    animals.draw(left, FOODS, shares, "press_share")
    left.set(
        xlabel="food utility, on RI30", ylabel="presses as a share of actions", xticks=FOODS, ylim=(0, 1)
    )
    draw_latencies(middle, speeds, "food_utility", "food utility, on RR10")
    animals.draw(right, drives["other_utility"], drives, "press_latency")
    right.set(xlabel="Other's utility, on RI30", ylabel="mean press latency (s)", ylim=(0, None))
    more = {"energizing": speeds, "irrelevant-drive": drives}
    return StudyResult(
        "Motivation directs and energizes", animals.method(settings), shares, figure, claims, more_tables=more
    )
