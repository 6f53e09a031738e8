"""`motivlab fit` and `recover`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import motivlab
from motivcore import checks
from motivlab.cli import options as shared
from motivlab.cli import read
from motivlab.cli.options import assignments

if TYPE_CHECKING:
    import pandas as pd

    from motivlab.report.fits import FitFolder

Models = Annotated[
    list[str],
    Argument(
        metavar="MODEL...",
        help="vigor, lognormal or exponential for events; agents for choices, by name or as file.py:Class.",
    ),
]
Free = Annotated[list[str] | None, Option(metavar="NAME[=LOW,HIGH]", help="A parameter to fit. Repeat it.")]
Fixed = Annotated[
    list[str] | None, Option("--fix", metavar="NAME=VALUE", help="A fixed parameter. Repeat it.")
]
Schedule = Annotated[str | None, Option(help="The ratio schedule, such as FR5 or RR10.")]
Resolution = Annotated[float | None, Option(help="The tick of the clock, in seconds.")]
EnvId = Annotated[str | None, Option("--in", metavar="ENV", help="The env in which the choices are made.")]
Out = Annotated[Path | None, Option(help="A folder for the tables, the figure and an HTML report.")]


def fit(
    file: Annotated[
        Path,
        Argument(
            metavar="FILE", help="A CSV, TSV, Excel or Med-PC file, a folder of them, or a recorded run."
        ),
    ],
    models: Models,
    free: Free = None,
    fixed: Fixed = None,
    hierarchical: Annotated[
        bool, Option("--hierarchical", help="Fit all subjects together, as one population.")
    ] = False,
    covariates: Annotated[
        list[str] | None,
        Option("--covariate", metavar="COLUMN[=FIRST]", help="Test its effect, as group=control. Repeat it."),
    ] = None,
    sessions: Annotated[
        str | None,
        Option(help="For choices: reset, continue or separate. For response times: separate or pooled."),
    ] = None,
    schedule: Schedule = None,
    resolution: Resolution = None,
    latency_range: Annotated[
        tuple[float, float] | None, Option(metavar="SHORTEST LONGEST", help="[default: 0.05 60]")
    ] = None,
    env: EnvId = None,
    env_settings: shared.EnvSettings = None,
    states: Annotated[str | None, Option(metavar="N|A,B", help="How many states, or their labels.")] = None,
    actions: Annotated[str | None, Option(metavar="N|A,B", help="How many actions, or their labels.")] = None,
    missed: Annotated[
        list[str] | None, Option(metavar="CODE", help="Your code for a missed trial. Repeat it.")
    ] = None,
    array: read.Arrays = None,
    layout: read.Layout = None,
    name: read.Names = None,
    ignore: read.Ignore = None,
    tick: read.Tick = None,
    column: read.Columns = None,
    options: read.ReaderOptions = None,
    seed: shared.Seed = 0,
    workers: shared.Workers = None,
    out: Out = None,
) -> None:
    """Fit models to a lab's response times or choices."""
    from agents.registry import ZOO
    from motivlab.experiments.storage.files import MANIFEST
    from motivlab.fitting.fit import are_distributions, refuse_unused
    from motivlab.fitting.latencies.distributions import DISTRIBUTIONS
    from motivlab.fitting.models import named

    for each in models:
        if ":" not in each:
            checks.one_of("model", each, dict.fromkeys([*DISTRIBUTIONS, *ZOO]))
    data: Any
    has_trials = not are_distributions(named(models, None, None))
    if (file / MANIFEST).is_file():
        refuse_unused(
            "a saved run",
            array=array,
            layout=layout,
            name=name,
            ignore=ignore,
            tick=tick,
            column=column,
            read=options,
        )
        data = motivlab.load(file)
    elif schedule or array or not has_trials:
        for each in models:
            checks.one_of("model of response times", each, DISTRIBUTIONS)
        data = read.events_in(file, array, layout, name, ignore, tick, column, options)
    elif env and read.holds_trials(file, env, column, options):
        refuse_unused("trials", layout=layout, name=name, ignore=ignore, tick=tick)
        data = read.called(motivlab.read_trials, file, {"task": env, "missed": missed}, column, options)
        missed = None
    else:
        refuse_unused("choices", layout=layout, name=name, ignore=ignore, tick=tick)
        data = read.called(motivlab.read_choices, file, {"missed": missed}, column, options)
    folder = _folder(
        out, "fit", ["subjects", "comparison", *["population"] * hierarchical, *["trials"] * has_trials]
    )
    found: Any = motivlab.fit(
        data,
        models,
        free=_ranges(free),
        fixed=assignments(fixed),
        hierarchical=hierarchical,
        covariates=covariates
        and {each.partition("=")[0]: each.partition("=")[2] or None for each in covariates},
        schedule=schedule,
        resolution=resolution,
        latency_range=latency_range,
        env=env,
        env_kwargs=assignments(env_settings),
        states=_labels(states),
        actions=_labels(actions),
        missed=missed,
        sessions=sessions,
        seed=seed,
        workers=workers,
    )
    if hierarchical:
        shown = {"The population, with 95% intervals": found.readable_population()}
    else:
        rows = found.readable()
        some = f" ({len(rows):,} of {len(found.subjects):,} rows{'' if out else '; --out saves them all'})"
        shown = {"Estimates, with 95% intervals" + some * (len(rows) < len(found.subjects)): rows}
    if len(models) > 1:
        shown["Models, best first"] = found.readable_comparison()
    _finish(found, shown, folder, seed)


def recover(
    models: Models,
    free: Free = None,
    fixed: Fixed = None,
    true: Annotated[
        list[str] | None, Option(metavar="NAME=LOW,HIGH", help="What to simulate. Repeat it.")
    ] = None,
    subjects: Annotated[
        list[int] | None,
        Option(
            help="How many of each model or, with --hierarchical, of each group: repeat it. [default: 50]"
        ),
    ] = None,
    hierarchical: Annotated[
        bool, Option("--hierarchical", help="Simulate whole studies of two groups, and give the power.")
    ] = False,
    difference: Annotated[
        list[str] | None, Option(metavar="NAME=SIZE", help="Between the groups, on the fitting scale.")
    ] = None,
    studies: Annotated[int | None, Option(help="How many of each model and size. [default: 100]")] = None,
    env: EnvId = None,
    env_settings: shared.EnvSettings = None,
    steps: shared.Steps = None,
    schedule: Schedule = None,
    presses: Annotated[int | None, Option(help="How many each subject makes. [default: 200]")] = None,
    resolution: Resolution = None,
    seed: shared.Seed = 0,
    workers: shared.Workers = None,
    out: Out = None,
) -> None:
    """Simulate subjects with known parameters, and fit them."""
    folder = _folder(out, "recovery", ["studies" if hierarchical else "subjects", "summary", "confusion"])
    found = motivlab.recover(
        models,
        free=_ranges(free),
        fixed=assignments(fixed),
        true=assignments(true),
        subjects=50 if not subjects else subjects if len(subjects) > 1 else subjects[0],
        hierarchical=hierarchical,
        difference=assignments(difference) or None,
        studies=studies,
        env=env,
        env_kwargs=assignments(env_settings),
        steps=steps,
        schedule=schedule,
        presses=presses,
        resolution=resolution,
        seed=seed,
        workers=workers,
    )
    shown = {"True against recovered": found.summary.round(3)}
    if len(models) > 1:
        whom = "studies" if hierarchical else "subjects"
        heading = f"The share of each row's {whom} that each column's model fits best"
        shown[heading] = found.confusion.round(2).reset_index()
    _finish(found, shown, folder, seed)


def _ranges(free: list[str] | None) -> dict[str, Any] | None:
    return assignments(each if "=" in each else f"{each}=None" for each in free) if free else None


def _labels(given: str | None) -> Any:
    if given is None or given.strip().isdecimal():
        return given and int(given)
    return [each.strip() for each in given.split(",")]


def _folder(out: Path | None, prefix: str, tables: Sequence[str]) -> "FitFolder | None":
    if out is None:
        return None
    from motivlab.report.fits import FitFolder

    return FitFolder(out, prefix, tables)


def _finish(found: Any, shown: "dict[str, pd.DataFrame]", folder: "FitFolder | None", seed: int) -> None:
    from motivlab.analysis.tables import show

    for heading, table in shown.items():
        show(table, heading)
    for note in found.notes:
        print(f"Note: {note}")
    if folder:
        folder.save(found, shown, seed)
        print(f"Saved in {folder.output.folder}")
