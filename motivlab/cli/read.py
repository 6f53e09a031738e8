"""`motivlab read`: a lab's file into the event table."""

import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import motivlab
from motivcore import checks
from motivcore.checks import InputError
from motivlab.cli.options import assignments

if TYPE_CHECKING:
    import pandas as pd

File = Annotated[Path, Argument(metavar="FILE", help="A CSV, TSV, Excel or Med-PC file.")]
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
    file: File,
    array: Arrays = None,
    layout: Layout = None,
    name: Names = None,
    ignore: Ignore = None,
    tick: Tick = None,
    column: Columns = None,
    options: ReaderOptions = None,
    out: Annotated[Path | None, Option(help="A CSV file for the event table.")] = None,
) -> None:
    """Read a lab's events and count them for each subject."""
    from motivlab.analysis.tables import show, write_csv

    events = events_in(file, array, layout, name, ignore, tick, column, options)
    if out and out.exists() and out.samefile(file):
        raise InputError(f"--out would overwrite {file}; name another file")
    counts = events.groupby(["subject", "event"], sort=False).size().unstack(fill_value=0)
    totals = ", ".join(f"{count:,} {event}" for event, count in counts.sum().items())
    spans = events.groupby("subject", sort=False)["time"].agg(first_time="min", last_time="max")
    show(counts.join(spans.map("{:.12g}".format)).reset_index())
    print(f"{len(counts):,} subjects: {totals}")
    for note in events.attrs["notes"]:
        print(f"Note: {note}")
    if out:
        write_csv(events, out)
        print(f"Saved in {out}")


def events_in(
    file: Path,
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
    reader: Any, file: Path, given: dict[str, Any], columns: list[str] | None, options: list[str] | None
) -> "pd.DataFrame":

    arguments = {name: value for name, value in given.items() if value is not None}
    for ours, yours in _pairs(columns, "subject=Rat"):
        if ours in arguments and ours not in ("subject", "time"):
            raise InputError(f"The column {ours} is given twice")
        before = arguments.get(ours)
        arguments[ours] = (
            [*([before] if isinstance(before, str) else before), yours] if before else yours or None
        )
    arguments |= assignments(options)
    checks.options(f"argument of {reader.__name__}", reader, arguments, skip=1)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # the notes are printed instead
        return reader(file, **arguments)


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
