"""`motivlab run`, `compare` and `sweep`."""

import gc
import importlib
import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import motivlab
from motivcore.checks import InputError
from motivcore.garbage import uncollected
from motivcore.output.files import Output
from motivlab.cli import options as shared
from motivlab.cli.options import assignments

if TYPE_CHECKING:
    import pandas as pd

    from motivlab.analysis.results import Result

Env = Annotated[str, Argument(metavar="ENV", help="A Gymnasium id, such as AddictionLinear-v0.")]
_AGENT_HELP = "A name in the zoo, module:Class or file.py:Class."
AGENTS_HELP = f"{_AGENT_HELP} Parameters follow: dual,mb_weight=1"
_MOST_ROWS_SHOWN = 60
_FIGURE, _WINS = "figure.png", "wins.csv"


def run(
    env: Env,
    agent: Annotated[str, Argument(metavar="AGENT", help=_AGENT_HELP)],
    agent_settings: shared.AgentSettings = None,
    env_settings: shared.EnvSettings = None,
    subjects: shared.Subjects = 100,
    seed: shared.Seed = 0,
    steps: shared.Steps = None,
    record: Annotated[bool, Option("--record", help="Save every step in the --out folder.")] = False,
    internal: Annotated[list[str] | None, Option(help="An internal value to record too. Repeat it.")] = None,
    workers: shared.Workers = None,
    out: shared.Out = None,
    scheduler: shared.Scheduler = None,
) -> None:
    """Run a population of one agent in one env."""
    if (record or internal) and out is None:
        raise InputError("Recorded steps need a folder: add --out DIR")
    _import_engine()
    _claim(out, _FIGURE)
    result = motivlab.run(
        env,
        agent,
        agent_kwargs=assignments(agent_settings),
        env_kwargs=assignments(env_settings),
        subjects=subjects,
        seed=seed,
        steps=steps,
        record=internal or record,
        workers=workers,
        out=out,
        executor=scheduler,
    )
    _show(result, out)


def compare(
    env: Env,
    agents: Annotated[list[str], Argument(metavar="AGENT...", help=AGENTS_HELP)],
    env_settings: shared.EnvSettings = None,
    subjects: shared.Subjects = 30,
    seed: shared.Seed = 0,
    steps: shared.Steps = None,
    workers: shared.Workers = None,
    out: shared.Out = None,
    scheduler: shared.Scheduler = None,
) -> None:
    """Compare agents on the same seeds."""
    _import_engine()
    _claim(out, _FIGURE, _WINS)
    result = motivlab.compare(
        env,
        [entrant(each) for each in agents],
        env_kwargs=assignments(env_settings),
        subjects=subjects,
        seed=seed,
        steps=steps,
        workers=workers,
        out=out,
        executor=scheduler,
    )
    _show(result, out, is_comparison=True)


def sweep(
    experiment: Annotated[Path, Argument(metavar="FILE", help="An experiment in TOML.")],
    subjects: Annotated[int | None, Option(help="In place of the file's.")] = None,
    workers: shared.Workers = None,
    out: Annotated[Path | None, Option(help="In place of the file's. [default: runs/NAME beside it]")] = None,
    scheduler: shared.Scheduler = None,
) -> None:
    """Cross parameters, save as it goes, and resume."""
    _import_engine()
    from motivlab.experiments.experiment_file import read_experiment

    given: dict[str, Any] = {"subjects": subjects, "workers": workers, "out": out, "executor": scheduler}
    arguments = read_experiment(experiment) | {name: each for name, each in given.items() if each is not None}
    _claim(Path(arguments["out"]), _FIGURE)
    _show(motivlab.sweep(**arguments), arguments["out"])


def entrant(text: str) -> tuple[str, dict[str, Any]]:
    name, *settings = re.split(r",\s*(?=\w+\s*=)", text)
    return name, assignments(settings)


def _import_engine() -> None:
    """Most of a short command is this import. What it makes lasts to the end, and so is never garbage."""
    with uncollected():
        importlib.import_module("motivlab.experiments.running")
        importlib.import_module("motivcore.jit").wake()
        gc.freeze()


def _show(result: "Result", out: Path | None, *, is_comparison: bool = False) -> None:
    from motivlab.analysis.summaries import readable
    from motivlab.analysis.tables import show

    summary = readable(result.summary())
    show(summary.head(_MOST_ROWS_SHOWN), "Means over subjects, with 95% intervals")
    if len(summary) > _MOST_ROWS_SHOWN:
        print(f"... and {len(summary) - _MOST_ROWS_SHOWN:,} more conditions")
    if not result.varied and not result.windows.empty:
        show(readable(result.summary(table="windows")).drop(columns="subjects"), "By window")
    if is_comparison and len(summary) > 1:
        show(_wins(result).round(2), "The probability that a row's subject earns more than a column's")
    for note in result.notes:
        print(f"Note: {note}")
    if out:
        _save(motivlab.load(out), Output(out), is_comparison=is_comparison)
        print(f"Saved in {out}")


def _wins(result: "Result") -> "pd.DataFrame":
    return result.wins().reset_index(allow_duplicates=True)


def _claim(out: Path | None, *names: str) -> None:
    """Refuse before the work, and not after it, to replace a file of the user's."""
    if out and (out / "experiment.json").exists():  # any other folder must be empty
        Output(out).claim(*names)


def _save(whole: "Result", output: Output, *, is_comparison: bool) -> None:
    """Like the folder's tables, these files show all that it holds."""
    from motivlab.analysis.tables import write_csv

    if is_comparison and whole.subjects["agent"].nunique() > 1:
        with output.writing(_WINS) as scratch:
            write_csv(_wins(whole), scratch)
    try:
        figure = whole.plot()
    except InputError as error:
        output.remove(_FIGURE)
        print(f"Note: no figure. {error}")
    else:
        with output.writing(_FIGURE) as scratch:
            figure.savefig(scratch, format="png")
