"""`motivlab fit` and `recover`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import motivlab
from motivcore import checks
from motivcore.files import Output
from motivlab.cli import options as shared
from motivlab.cli import read
from motivlab.cli.options import assignments

if TYPE_CHECKING:
    import pandas as pd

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
Out = Annotated[Path | None, Option(help="A folder for the tables and the figure.")]

_FIT_TABLES, _RECOVERY_TABLES = ("subjects", "comparison"), ("subjects", "summary", "confusion")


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
    from motivlab.analysis.tables import show
    from motivlab.experiments.storage.files import MANIFEST
    from motivlab.fitting.fit import are_distributions, refuse_unused
    from motivlab.fitting.latencies.distributions import DISTRIBUTIONS
    from motivlab.fitting.models import named

    for each in models:
        if ":" not in each:
            checks.one_of("model", each, dict.fromkeys([*DISTRIBUTIONS, *ZOO]))
    data: Any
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
    elif schedule or array or are_distributions(named(models, None, None)):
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
    output = _claimed(out, "fit", _FIT_TABLES)
    found = motivlab.fit(
        data,
        models,
        free=_ranges(free),
        fixed=assignments(fixed),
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
    shown = found.readable()
    show(shown, "Estimates, with 95% intervals")
    if len(shown) < len(found.subjects):
        print(
            f"... and {len(found.subjects) - len(shown):,} more rows{'' if out else '; --out saves them all'}"
        )
    if len(models) > 1:
        show(
            found.comparison.map(lambda each: f"{each:.1f}" if isinstance(each, float) else each),
            "Models, best first",
        )
    _finish(found, output, "fit", dict(zip(_FIT_TABLES, (found.subjects, found.comparison))))


def recover(
    models: Models,
    free: Free = None,
    fixed: Fixed = None,
    true: Annotated[
        list[str] | None, Option(metavar="NAME=LOW,HIGH", help="What to simulate. Repeat it.")
    ] = None,
    subjects: Annotated[int, Option(help="How many subjects of each model.")] = 50,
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
    from motivlab.analysis.tables import show

    output = _claimed(out, "recovery", _RECOVERY_TABLES)
    found = motivlab.recover(
        models,
        free=_ranges(free),
        fixed=assignments(fixed),
        true=assignments(true),
        subjects=subjects,
        env=env,
        env_kwargs=assignments(env_settings),
        steps=steps,
        schedule=schedule,
        presses=presses,
        resolution=resolution,
        seed=seed,
        workers=workers,
    )
    show(found.summary.round(3), "True against recovered")
    confusion = found.confusion.reset_index()
    if len(models) > 1:
        show(confusion.round(2), "The share of each row's subjects that each column's model fits best")
    _finish(
        found, output, "recovery", dict(zip(_RECOVERY_TABLES, (found.subjects, found.summary, confusion)))
    )


def _ranges(free: list[str] | None) -> dict[str, Any] | None:
    return assignments(each if "=" in each else f"{each}=None" for each in free) if free else None


def _labels(given: str | None) -> Any:
    if given is None or given.strip().isdecimal():
        return given and int(given)
    return [each.strip() for each in given.split(",")]


def _claimed(out: Path | None, prefix: str, tables: Sequence[str]) -> Output | None:
    """Fail before the work, not after it. The prefix keeps the files apart from a run's."""
    if out is None:
        return None
    output, names = Output(out), [*(f"{prefix}_{name}.csv" for name in tables), f"{prefix}_notes.txt"]
    if all((out / name).is_file() for name in names):
        output.adopt(names, last=f"{prefix}.png")
    output.claim(*names, f"{prefix}.png")
    return output


def _finish(found: Any, output: Output | None, prefix: str, tables: "dict[str, pd.DataFrame]") -> None:
    from motivlab.analysis.tables import write_csv

    for note in found.notes:
        print(f"Note: {note}")
    if output is None:
        return
    for name, table in tables.items():
        with output.writing(f"{prefix}_{name}.csv") as scratch:
            write_csv(table, scratch)
    with output.writing(f"{prefix}_notes.txt") as scratch:
        scratch.write_text("".join(f"{note}\n" for note in found.notes), encoding="utf-8")
    with output.writing(f"{prefix}.png") as scratch:
        found.plot().savefig(scratch, format="png")
    print(f"Saved in {output.folder}")
