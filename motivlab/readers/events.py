"""Event logs with one row an event."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from motivcore import checks
from motivlab.readers import cells, clocks, sheets
from motivlab.readers.naming import Naming, event_table
from motivlab.readers.sheets import Sheet, key

_SEVERAL = 8  # events a subject
_CALENDAR_SECONDS = 1e8  # three years: a later time is a date in Unix's form


def read_events(
    path: str | Path,
    *,
    subject: str | Sequence[str] | None = "subject",
    time: str | Sequence[str] = "time",
    event: str = "event",
    names: Mapping[Any, str] | None = None,
    ignore: Iterable[Any] | str = (),
    start: str | None = None,
    tick: float = 1.0,
    time_format: str | None = None,
    decimal: str | None = None,
    sort: bool = False,
    sheet: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read a CSV, TSV or Excel log into the event table: subject, time in seconds, and event.

    `table.attrs["notes"]` says what was ignored or assumed.

    Args:
        subject: The column of subjects; several, such as animal and day, to keep sessions apart; or None
            if the file is one subject.
        time: The column of numbers or clock stamps, or a column of dates and one of times.
        event: The column of event names or codes.
        names: Your names or codes, each mapped to press, press2, poke, other, reward or eat.
        ignore: Events to leave out. "*" stands for all that aren't named.
        start: An event that marks each subject's time 0.
        tick: Seconds to one unit of a numeric time: 0.001 for milliseconds.
        time_format: A `strptime` format, for stamps that could be read in two ways.
        decimal: "." or ",", for numbers that could be read in two ways.
        sort: Whether to put rows in order of time. Otherwise times that run backwards are refused.
        sheet: The Excel sheet, if several hold such a table.
        encoding: Needed only for a text file that is neither Unicode nor Western European.
    """
    tick = checks.number("tick", tick, above=0)
    naming = Naming(names, [*([ignore] if isinstance(ignore, str | int) else ignore), *listed(start)])
    table = sheets.load(path, [*listed(subject), *listed(time), event], sheet=sheet, encoding=encoding)
    who, subjects = pd.factorize(subject_labels(table, subject))
    found, stamps = table.column(event), table.column(*listed(time))
    numbers = naming.numbers(found, lambda row, cause: table.refuse(found.index[row], cause))
    if time_format or ":" in stamps.iloc[0]:
        if tick != 1:
            table.refuse(stamps.index[0], f"{stamps.iloc[0]!r} is a clock stamp, so tick must be 1")
        times = clocks.seconds(table, stamps, who, time_format)
    else:
        times = cells.numbers(table, stamps, decimal) * tick
        if tick == 1 and _look_like_days(times, who):
            table.refuse(
                stamps.index[0],
                f"times such as {stamps.iloc[0]} would fit each session into a second. If they are days, "
                "as in Excel, state the tick 86400",
            )
        if times.min() > _CALENDAR_SECONDS:
            table.notes.append("Times count from each subject's first row.")
            times = (times - pd.Series(times).groupby(who).transform("min").to_numpy()).round(6)
    if start is not None:
        times = _from_start(table, times, who, subjects, found.map(key) == key(start), start)
    order = np.lexsort((times, who)) if sort else np.argsort(who, kind="stable")
    who, times, stamps = who[order], times[order], stamps.iloc[order]
    if (backwards := (np.diff(times) < 0) & (np.diff(who) == 0)).any():
        row = backwards.argmax() + 1
        table.refuse(
            stamps.index[row],
            f"the time of subject {subjects[who[row]]} runs backwards, from {stamps.iloc[row - 1]} to "
            f"{stamps.iloc[row]}. If a new session starts here, add its column to the subject; "
            "if rows are only out of order, ask to sort them",
        )
    if times.min() < 0:
        row = int(times.argmin())
        table.refuse(stamps.index[row], f"the time {stamps.iloc[row]} is before the session's start")
    return event_table(
        table.path, subjects, who, times, numbers[order], table.notes + naming.notes(), naming.kinds
    )


def listed(names: str | Sequence[str] | None) -> list[str]:
    return [] if names is None else [str(names)] if isinstance(names, str | int) else list(names)


def subject_labels(table: Sheet, columns: str | Sequence[str] | None) -> NDArray[Any]:
    if not listed(columns):
        return np.full(len(table.cells), table.path.stem, object)
    return cells.labels(table, table.column(*listed(columns)))


def _look_like_days(times: Any, who: Any) -> bool:
    if len(times) < _SEVERAL * (who.max() + 1) or np.ptp(times[who == 0]) >= 1:
        return False
    by_subject = pd.Series(times).groupby(who)
    return bool(0 < (by_subject.max() - by_subject.min()).max() < 1)


def _from_start(table: Sheet, times: Any, who: Any, subjects: Any, is_start: pd.Series, start: str) -> Any:
    marks = is_start.to_numpy(bool)
    counts = np.bincount(who[marks], minlength=len(subjects))
    if (counts != 1).any():
        odd = (counts != 1).argmax()
        table.refuse(
            is_start.index[(who == odd).argmax()],
            f"subject {subjects[odd]} has {counts[odd]} {start!r} events, and needs exactly one",
        )
    origins = np.empty(len(subjects))
    origins[who[marks]] = times[marks]
    table.notes = [note for note in table.notes if not note.startswith("Times count")]
    return (times - origins[who]).round(9)
