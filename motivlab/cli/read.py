"""`motivlab read`: a lab's files into the event table."""

import contextlib
import re
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import motivlab
from motivcore import checks
from motivcore.checks import InputError
from motivcore.output.files import Output
from motivlab.cli.options import assignments

if TYPE_CHECKING:
    import pandas as pd

_REMEDY = re.compile(r"(?:(?<=[Ss]tate )|(?<= or )|(?<=, ))([a-z_]+)=('[^']*'|\[.*?\]|\w+(?:\.\d+)?)")

Files = Annotated[
    list[Path], Argument(metavar="FILE...", help="CSV, TSV, Excel or Med-PC files, or folders of them.")
]
Arrays = Annotated[
    list[str] | None,
    Option(
        "--array", metavar="LETTER[=EVENT]", help="Med-PC: an array of times, as Y=press, or of coded events."
    ),
]
Layout = Annotated[str | None, Option(help="Med-PC: code+time, time+code, time.code or parallel.")]
Names = Annotated[
    list[str] | None,
    Option("--name", "--code", metavar="YOURS=EVENT", help="Your name or code for an event. Repeat it."),
]
Ignore = Annotated[
    list[str] | None, Option(metavar="EVENT", help="An event to leave out; '*' for all that aren't named.")
]
Tick = Annotated[float | None, Option(help="Seconds to one unit of the file's times.")]
Columns = Annotated[
    list[str] | None,
    Option(
        "--column", metavar="OURS=YOURS", help="Your name for a column, as subject=Rat. Repeat to join two."
    ),
]
ReaderOptions = Annotated[
    list[str] | None,
    Option("--read", metavar="NAME=VALUE", help="Any other argument of the reader, as sheet=Day1."),
]


def read(
    files: Files,
    array: Arrays = None,
    layout: Layout = None,
    name: Names = None,
    ignore: Ignore = None,
    tick: Tick = None,
    column: Columns = None,
    program: Annotated[
        list[str] | None, Option(metavar="MSN", help="Med-PC: read only this program's sessions. Repeat it.")
    ] = None,
    task: Annotated[
        str | None, Option("--in", metavar="TASK", help="Read one row a trial of this task, as TwoStep-v0.")
    ] = None,
    options: ReaderOptions = None,
    out: Annotated[Path | None, Option(help="A CSV file for the events, or a task's steps.")] = None,
) -> None:
    """Read a lab's events and count them for each subject and session, or measure a task's trials."""
    from motivlab.analysis.tables import show, write_csv

    if out:
        # A later read of a folder of logs would take our table for one more.
        if any(
            out.resolve().is_relative_to(each.resolve()) for each in files if not (array and each.is_dir())
        ):
            raise InputError(f"{out} is among the files to read; choose an --out elsewhere")
        Output(out.parent).claim(out.name)
    options = [*(options or ()), *([f"program={program!r}"] if program else ())]
    paths = files[0] if len(files) == 1 else files
    if task is None:
        events = events_in(paths, array, layout, name, ignore, tick, column, options)
        counts, totals = _counts(events)
    elif array or layout or name or ignore or tick:
        raise InputError("--array, --layout, --name, --ignore and --tick are for events, and not for --in")
    else:
        events = called(motivlab.read_trials, paths, {"task": task}, column, options)
        counts = motivlab.trial_measures(events).round(3)
        totals = f"{counts['trials'].sum():,} trials with a choice"
    show(counts)
    subjects = events["subject"].nunique()
    sessions = f" in {len(counts):,} sessions" if len(counts) > subjects else ""
    print(f"{subjects:,} subject{'s' * (subjects > 1)}{sessions}: {totals}")
    for note in events.attrs["notes"]:
        print(f"Note: {note}")
    if out:
        with Output(out.parent).writing(out.name) as scratch:
            write_csv(events, scratch)
        print(f"Saved in {out}")


def _counts(events: "pd.DataFrame") -> tuple["pd.DataFrame", str]:
    """Return each session's counts, and the totals as text."""
    import pandas as pd

    from gym_vigor.events import NO_EVENT, recorded_kinds, sessions

    kinds, everyone = recorded_kinds(events), sessions(events)
    counts = pd.DataFrame([[len(each.when(kind)) for kind in kinds] for each in everyone], columns=kinds)
    labels = pd.DataFrame([each.labels for each in everyone]).filter(
        ["subject", "session", "date", "program"]
    )
    spans = pd.DataFrame(
        [
            ["" if len(each.when(NO_EVENT)) else f"{time:.12g}" for time in each.times[[0, -1]]]
            for each in everyone
        ],
        columns=["first_time", "last_time"],
    )
    totals = ", ".join(f"{count:,} {event}" for event, count in counts.sum().items())
    return pd.concat([labels, counts, spans], axis=1), totals


def holds_trials(path: Path, env: str, columns: list[str] | None, options: list[str] | None) -> bool:
    """Whether this env has trials, and the files have a row for each of those rather than for each step."""
    from motivcore.reading import sheets
    from motivlab.experiments.engine import envs
    from motivlab.readers.files import find

    given = dict(_pairs(columns, "subject=Rat")) | assignments(options)
    if not hasattr(envs.creator(envs.resolve(env)), "trial_design") or given.keys() & {
        "state",
        "action",
        "next_state",
    }:
        return False
    for file in [file for file in find(path) if file.suffix.lower() in sheets.SUFFIXES][:1]:
        with contextlib.suppress(InputError):  # the reader will say what else is wrong
            sheets.load(file, ["next_state"], sheet=given.get("sheet"), encoding=given.get("encoding"))
            return False
    return True


def events_in(
    file: Path | list[Path],
    arrays: list[str] | None,
    layout: str | None,
    names: list[str] | None,
    ignore: list[str] | None,
    tick: float | None,
    columns: list[str] | None,
    options: list[str] | None,
) -> "pd.DataFrame":
    given: dict[str, Any] = {"ignore": ignore, "tick": tick}
    if not (arrays or layout):
        return called(motivlab.read_events, file, given | {"names": _mapping(names)}, columns, options)
    given |= {"layout": layout, "codes": _mapping(names)}
    if arrays and len(arrays) == 1 and "=" not in arrays[0]:
        given["array"] = arrays[0]
    elif layout == "parallel" and arrays and len(arrays) == 2:
        given["array"], given["code_array"] = arrays
    else:
        given["arrays"] = _mapping(arrays)
    return called(motivlab.read_medpc, file, given, columns, options)


def called(
    reader: Any,
    file: Path | list[Path],
    given: dict[str, Any],
    columns: list[str] | None,
    options: list[str] | None,
) -> "pd.DataFrame":

    arguments = {name: value for name, value in given.items() if value is not None}
    for ours, yours in _pairs(columns, "subject=Rat"):
        if ours in arguments and ours not in ("subject", "time", "event", "session", "keep"):
            raise InputError(f"The column {ours} is given twice")
        before = arguments.get(ours)
        arguments[ours] = (
            [*([before] if isinstance(before, str) else before), yours] if before else yours or None
        )
    arguments |= assignments(options)
    checks.options(f"argument of {reader.__name__}", reader, arguments, skip=1)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # the notes are printed instead
        try:
            return reader(file, **arguments)
        except InputError as error:  # the readers' remedies are written for Python
            raise InputError(_REMEDY.sub(_as_option, str(error))) from None


def _as_option(remedy: re.Match[str]) -> str:
    name, value = remedy.groups()
    if name == "tick":
        return f"--tick {value}"
    return f'--read "{remedy[0]}"' if value[0] in "['" else f"--read {remedy[0]}"


def _pairs(given: Iterable[str] | None, example: str) -> list[tuple[str, str]]:
    """Unlike parameters, names stay text: the code 01 and the column 2024 are not numbers."""
    parts = [each.partition("=") for each in given or ()]
    if wrong := ["".join(each) for each in parts if not each[1]]:
        raise InputError(f"Expected a pair such as {example}; got {wrong[0]!r}")
    return [(left.strip(), right.strip()) for left, _, right in parts]


def _mapping(given: Iterable[str] | None) -> dict[str, str] | None:
    mapping: dict[str, str] = {}
    for theirs, event in _pairs(given, "Y=press"):
        if mapping.setdefault(theirs, event) != event:
            raise InputError(f"{theirs} is given twice")
    return mapping or None
