"""`motivlab run`, `compare` and `sweep`."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import motivlab
from motivcore.checks import InputError
from motivlab.cli import options as shared
from motivlab.cli.options import assignments

if TYPE_CHECKING:
    from motivlab.analysis.results import Result

Env = Annotated[str, Argument(metavar="ENV", help="A Gymnasium id, such as AddictionLinear-v0.")]
_AGENT_HELP = "A name in the zoo, module:Class or file.py:Class."
_MOST_ROWS_SHOWN = 60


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
    agents: Annotated[
        list[str], Argument(metavar="AGENT...", help=f"{_AGENT_HELP} Parameters follow: dual,mb_weight=1")
    ],
    env_settings: shared.EnvSettings = None,
    subjects: shared.Subjects = 30,
    seed: shared.Seed = 0,
    steps: shared.Steps = None,
    workers: shared.Workers = None,
    out: shared.Out = None,
    scheduler: shared.Scheduler = None,
) -> None:
    """Compare agents on the same seeds."""
    result = motivlab.compare(
        env,
        [_entrant(each) for each in agents],
        env_kwargs=assignments(env_settings),
        subjects=subjects,
        seed=seed,
        steps=steps,
        workers=workers,
        out=out,
        executor=scheduler,
    )
    _show(result, out, with_wins=len(agents) > 1)


def sweep(
    experiment: Annotated[Path, Argument(metavar="FILE", help="An experiment in TOML.")],
    subjects: Annotated[int | None, Option(help="In place of the file's.")] = None,
    workers: shared.Workers = None,
    out: Annotated[Path | None, Option(help="In place of the file's. [default: runs/NAME beside it]")] = None,
    scheduler: shared.Scheduler = None,
) -> None:
    """Cross parameters, save as it goes, and resume."""
    from motivlab.experiments.experiment_file import read_experiment

    given: dict[str, Any] = {"subjects": subjects, "workers": workers, "out": out, "executor": scheduler}
    arguments = read_experiment(experiment) | {name: each for name, each in given.items() if each is not None}
    _show(motivlab.sweep(**arguments), arguments["out"])


def _entrant(text: str) -> tuple[str, dict[str, Any]]:
    name, *settings = re.split(r",\s*(?=\w+\s*=)", text)
    return name, assignments(settings)


def _show(result: "Result", out: Path | None, *, with_wins: bool = False) -> None:
    from motivcore.files import replacing
    from motivlab.analysis.summaries import readable
    from motivlab.analysis.tables import show, write_csv

    summary = readable(result.summary())
    show(summary.head(_MOST_ROWS_SHOWN), "Means over subjects, with 95% intervals")
    if len(summary) > _MOST_ROWS_SHOWN:
        print(f"... and {len(summary) - _MOST_ROWS_SHOWN:,} more conditions")
    if not result.varied and not result.windows.empty:
        show(readable(result.summary(table="windows")).drop(columns="subjects"), "By window")
    if with_wins:
        wins = result.wins().reset_index(allow_duplicates=True)
        show(wins.round(2), "The probability that a row's subject earns more than a column's")
        if out:
            write_csv(wins, out / "wins.csv")
    for note in result.notes:
        print(f"Note: {note}")
    if out:
        try:
            figure = result.plot()
        except InputError as error:
            print(f"Note: no figure. {error}")
        else:
            with replacing(out / "figure.png") as scratch:
                figure.savefig(scratch, format="png")
        print(f"Saved in {out}")
