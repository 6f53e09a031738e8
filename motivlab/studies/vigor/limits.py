"""Where the model, with our parameters, parts from rats or from its own headline."""

from typing import Any

import pandas as pd

from motivcore.output.plotting import COLOURS, panels
from motivlab.studies.base import Figures, StudyResult, StudySettings
from motivlab.studies.vigor import animals
from motivlab.studies.vigor.animals import PRESSES, REWARDS, Groups
from motivlab.studies.vigor.dopamine import DEPLETED
from motivlab.studies.vigor.motivation import FOODS, LATENCIES

INTERVALS = (1, 2, 5, 10, 30, 120)


def study(settings: StudySettings) -> StudyResult:
    cases: dict[str, dict[str, Any]] = {
        "RI30": {"schedule": "RI30"},
        "RI30, depleted": {"schedule": "RI30", "tonic_dopamine": DEPLETED},
        "FR1": {"schedule": "FR1"},
        "FR1, pre-fed": {"schedule": "FR1", "food_utility": 50},
        "FR64": {"schedule": "FR64"},
        "FR64, pre-fed": {"schedule": "FR64", "food_utility": 50},
        "RR10": {"schedule": "RR10"},
        "RR10, Other doubled": {"schedule": "RR10", "other_utility": 1.2},
    }
    groups = Groups.of(settings, list(cases.values()))._replace(settings=pd.DataFrame({"case": list(cases)}))
    table, presses = groups.table(PRESSES), dict(zip(cases, groups.exact[PRESSES]))
    hungers = Groups.of(settings, [{"schedule": "RI30", "food_utility": food} for food in FOODS])
    bends = {
        eating: Groups.of(
            settings, [{"schedule": f"RI{each}", "eating_time": eating} for each in INTERVALS]
        ).table(REWARDS, PRESSES)
        for eating in (6, 0)
    }
    figure, (left, right) = panels(1, 2, width=5)
    left.barh(table["case"], table[f"{PRESSES}_exact"], color=list(COLOURS[:2]), alpha=0.6)
    left.plot(table[PRESSES], table["case"], "k.")
    left.set(xlabel="presses a minute")
    left.invert_yaxis()
    for eating, rows in bends.items():
        animals.draw(right, rows[f"{REWARDS}_exact"], rows, PRESSES, f"eating takes {eating} s")
    right.set(xscale="log", yscale="log", xlabel="pellets a minute, RI120 to RI1", ylabel="presses a minute")
    right.legend(frameon=False)
    names = list(cases)
    remarks: list[str | Figures] = [
        f"{before} gives {presses[before]:.3g} presses a minute, and {after} {presses[after]:.3g} (exact)."
        for before, after in zip(names[::2], names[1::2])
    ]
    by_food = {name.split("_")[0]: [f"{each:.3g}" for each in hungers.exact[name]] for name in LATENCIES}
    remarks.append(Figures("Exact mean latencies on RI30, in seconds", "food's utility", FOODS, by_food))
    method = f"Pre-feeding halves the food's utility. Bars are exact too. {animals.method(settings)}"
    more = {"hunger": hungers.table(*LATENCIES), "eating": pd.concat(bends.values())}
    return StudyResult("Limits of the vigor model", method, table, figure, (), remarks, more)
