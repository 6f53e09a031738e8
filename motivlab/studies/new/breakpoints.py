"""Progressive-ratio breakpoints against tonic dopamine, in an agent that learns when to give up."""

import pandas as pd
from matplotlib.figure import Figure

import motivlab
from gym_vigor.events import from_steps
from gym_vigor.measures import breakpoints
from motivcore.output.plotting import panels, points
from motivlab.analysis.summaries import with_interval
from motivlab.studies.base import Figures, StudyResult, StudySettings

LEVELS = {"tonic_dopamine": (0.2, 0.4, 0.7, 1.0, 1.5, 2.0), "food_utility": (25, 50, 100, 200)}
TRAINING, TEST = 7_200, 7_200  # seconds
PAUSES = {"press": 300, "reward": 900}  # two rules for having given up: so many seconds without one
_LABELS = {"tonic_dopamine": "tonic dopamine in the test", "food_utility": "food utility throughout"}
_RULES = {"press": "5 minutes without a press", "reward": "15 minutes without a pellet"}


def study(settings: StudySettings) -> StudyResult:
    subjects = settings.size(60, 8)
    runs = pd.concat(
        _runs(settings, subjects, **{varied: value}).assign(varied=varied, value=value)
        for varied, values in LEVELS.items()
        for value in values
    ).reset_index(drop=True)
    table = motivlab.summarise(runs, ["varied", "value", "rule"], ["breakpoint", "gave_up", "trained_rate"])
    method = (
        f"{subjects} r-learning subjects a point, with 95% intervals. Each trains on FR5 for two hours at "
        "normal dopamine, and then has two hours on a progressive ratio, which is new to it. It goes on "
        "learning and exploring, so its stray presses may complete a ratio, and it seldom pauses for long. "
        "The breakpoint is the last ratio completed before a pause, by either of two rules, so for a subject "
        "that gives up it doesn't depend on the session's length. The right panel checks whether it follows "
        "what food is worth."
    )
    title, remarks = "Breakpoints and tonic dopamine", _remarks(runs)
    return StudyResult(title, method, table, _draw(table), remarks=remarks, more_tables={"subjects": runs})


def _runs(
    settings: StudySettings, subjects: int, tonic_dopamine: float = 1, food_utility: float = 100
) -> pd.DataFrame:
    result = motivlab.run(
        "FreeOperant-v0",
        "r-learning",
        env_kwargs={"schedule": "FR5", "food_utility": food_utility, "session_seconds": TRAINING + TEST},
        protocol=[
            motivlab.Change(TRAINING, agent={"tonic_dopamine": tonic_dopamine}, env={"schedule": "PR"})
        ],
        windows={"trained": (TRAINING - 1_800, TRAINING)},
        subjects=subjects,
        record=True,
        **settings.options,
    )
    events = from_steps(result.steps[result.steps["time"] >= TRAINING])
    events["time"] -= TRAINING
    trained = result.windows.set_index("subject")["rewards_per_minute"]
    return pd.concat(
        breakpoints(events, "PR", pause=pause, without=kind)
        .set_index("subject")
        .assign(rule=_RULES[kind], gave_up=_longest_pauses(events, kind) >= pause, trained_rate=trained)
        .reset_index()
        for kind, pause in PAUSES.items()
    )


def _longest_pauses(events: pd.DataFrame, kind: str) -> pd.Series:
    """Return each subject's longest time without this event, counting from the test's start to its end."""
    starts = pd.Series(0.0, events["subject"].unique())
    times = pd.concat([starts, events[events["event"] == kind].set_index("subject")["time"]])
    return (times.groupby(level=0).shift(-1, fill_value=TEST) - times).groupby(level=0).max()


def _remarks(runs: pd.DataFrame) -> list[str | Figures]:
    return [
        *(
            Figures(
                f"Until {rule}",
                varied.replace("_", " "),
                [f"{each:g}" for each in sorted(rows["value"].unique())],
                {
                    "median breakpoint": [
                        f"{each:g}" for each in rows.groupby("value")["breakpoint"].median()
                    ],
                    "gave up": [f"{each:.0%}" for each in rows.groupby("value")["gave_up"].mean()],
                },
            )
            for (varied, rule), rows in runs.groupby(["varied", "rule"], sort=False)
        ),
        "The breakpoint of a subject that never gave up is a lower bound. Training ended with "
        f"{runs['trained_rate'].min():.1f} to {runs['trained_rate'].max():.1f} pellets a minute.",
        "These subjects stop when experience has overturned what FR5 taught them. They don't know the "
        "progression, so they may work on well past the ratio at which a pellet stops repaying its cost. "
        "Dopamine changes what they try and so what they learn, and these curves mix the two effects.",
    ]


def _draw(table: pd.DataFrame) -> Figure:
    figure, axes = panels(1, 2, sharey=True)
    for (varied, label), each in zip(_LABELS.items(), axes):
        for rule, rows in table[table["varied"] == varied].groupby("rule", sort=False):
            points(each, rows["value"], *with_interval(rows, "breakpoint"), label=rule)
        each.set(xlabel=label)
    axes[0].set(ylabel="breakpoint (presses)", ylim=(0, None))
    axes[0].legend(frameon=False)
    return figure
