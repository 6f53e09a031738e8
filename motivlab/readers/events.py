"""Event logs with one row an event."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from gym_vigor.events import KNOWN, NO_EVENT
from motivcore import checks
from motivcore.reading import cells, sheets
from motivcore.reading.sheets import Sheet, key
from motivlab.readers import files, sessions
from motivlab.readers.clocks import Clock
from motivlab.readers.columns import listed, subject_labels
from motivlab.readers.naming import Naming
from motivlab.readers.table import Events, Start, event_table


def read_events(
    path: files.Paths,
    *,
    subject: str | Sequence[str] | None = "subject",
    time: str | Sequence[str] = "time",
    event: str | Sequence[str] = "event",
    session: str | Sequence[str] | None = None,
    keep: str | Sequence[str] = (),
    names: Mapping[Any, str] | None = None,
    ignore: Iterable[Any] | str = (),
    start: Any = None,
    before_start: str = "refuse",
    held: bool | None = None,
    tick: float | None = None,
    time_format: str | None = None,
    decimal: str | None = None,
    sort: bool = False,
    sheet: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read CSV, TSV or Excel logs into the event table: subject, time in seconds, event, and any session.

    `table.attrs["notes"]` says what was ignored or assumed.

    Args:
        path: A file, a folder, a pattern such as "data/*.csv", or a list of them.
        subject: The column of subjects, several to join, or None if each file is one subject.
        time: The column of numbers or clock stamps, or a column of dates and one of times.
        event: The column of event names or codes, or a list of columns that each hold 1 at one event.
        session: The columns that tell sessions apart: session, day or date by default, and [] for none.
        keep: Other columns to keep, such as the group. Each must be constant within a session.
        names: Your names or codes, each mapped to an event such as press or reward, or to your own word.
        ignore: Events to leave out. "*" stands for all that aren't named.
        start: An event that marks each session's time 0.
        before_start: "drop" leaves out events before time 0, which are otherwise refused.
        held: Whether a run of 1s in a column of `event` is one response that was held.
        tick: Seconds to one unit of a numeric time: 1 by default, and 0.001 for milliseconds.
        time_format: A `strptime` format, for stamps that could be read in two ways.
        decimal: "." or ",", for numbers that could be read in two ways.
        sort: Whether to put rows in order of time. Otherwise times that run backwards are refused.
        sheet: The Excel sheet, if several hold such a table.
        encoding: Needed only for a text file that is neither Unicode nor Western European.
    """
    if not (listed(time) and listed(event)):
        raise checks.InputError("time and event must each name a column")
    clock = Clock(None if tick is None else checks.number("tick", tick, above=0), time_format, decimal)
    naming, origin, notes = Naming(names, ignore, start), Start(start, before_start), list[str]()
    reading = _Reading(
        listed(subject), listed(time), event, session, listed(keep), naming, origin, clock, held, sort
    )

    def read(file: Path) -> tuple[dict[str, Any], Events]:
        try:
            table = sheets.load(file, reading.columns, sheet=sheet, encoding=encoding)
        except checks.InputError as error:
            if f"has no column {event!r}" in str(error):
                error.args = (f"{error}. If each input has a column of its own, list those: event=[...]",)
            raise
        found = reading.log(table)
        notes.extend(table.notes)
        return found

    logs = files.read_each(path, read, notes, suffixes=sheets.SUFFIXES)
    origin.add_notes(notes)
    return event_table(files.title(path), *sessions.joined(logs, notes), naming, notes)


@dataclass
class _Reading:
    subject: list[str]
    time: list[str]
    event: str | Sequence[str]
    session: str | Sequence[str] | None
    keep: list[str]
    naming: Naming
    start: Start
    clock: Clock
    held: bool | None
    sort: bool

    @property
    def columns(self) -> list[str]:
        return [*self.subject, *self.time, *listed(self.event), *listed(self.session), *self.keep]

    def log(self, table: Sheet) -> tuple[dict[str, Any], Events]:
        """Return one file's sessions and their events."""
        subjects = subject_labels(table, self.subject)
        written = self._written(table)
        if len(self.time) > 1:
            table.cells[key(self.time[0])] = sessions.without_midnight(table.cells[key(self.time[0])])
        stamps, keys = table.column(*self.time), listed(self.session)
        if self.session is None:
            keys = sessions.usual_columns(table, self.columns, stamps, subjects, self.clock)
        who = sessions.numbered(table, subjects, keys)
        times, is_wall = self.clock.seconds(table, stamps, who)
        order = np.lexsort((times, who)) if self.sort else np.argsort(who, kind="stable")
        if (backwards := (np.diff(times[order]) < 0) & (np.diff(who[order]) == 0)).any():
            before, row = order[backwards.argmax() :][:2]
            table.refuse(
                stamps.index[row],
                f"the time of subject {subjects[row]} runs backwards, from {stamps.iloc[before]} to "
                f"{stamps.iloc[row]}. If a new session starts here, state its column as session; "
                "if rows are only out of order, state sort=True",
            )
        if is_wall and self.session is None and not keys:
            who, labels = sessions.parted_at_pauses(table, subjects, who, times, order, self.keep)
        else:
            labels = sessions.labels(table, subjects, who, keys, self.keep, list(map(key, self.columns)))
        if is_wall:
            times = (times - pd.Series(times).groupby(who).transform("min").to_numpy()).round(6)
            table.notes += ["Times count from each session's first row."] * (self.start.event is None)
        rows, found = (
            self._flagged(table, order, who, times) if written is None else (order, written.array.take(order))
        )

        def refuse(place: int, cause: str) -> NoReturn:
            table.refuse(stamps.index[rows[place]], cause)

        numbers, is_start = self.naming.numbers(found, refuse)
        return labels, self.start.applied(Events(who[rows], times[rows], numbers), is_start, refuse)

    def _written(self, table: Sheet) -> pd.Series | None:
        """Return the column of events, or None if each has a column of its own."""
        columns = listed(self.event)
        if len(columns) > 1 or not (isinstance(self.event, str) or key(columns[0]) == "event"):
            return None
        written = table.column(*columns)
        last = key(written.iloc[-1])
        is_part = last not in KNOWN and any(each.startswith(last) for each in KNOWN)
        if is_part and not self.naming.given and (written == written.iloc[-1]).sum() == 1:
            table.refuse(written.index[-1], f"{last!r} is part of an event's name. The file may be cut off")
        return written

    def _flagged(self, table: Sheet, order: Any, who: Any, times: Any) -> tuple[Any, Any]:
        """Return the row and the name of each event, from columns that hold 1 where it happened."""
        columns = listed(self.event)
        flags = np.column_stack(
            [cells.flags(table, table.cells[key(name)].replace("", "0").rename(name)) for name in columns]
        )[order]
        goes_on = np.diff(who[order]) == 0
        repeats = flags[1:] & flags[:-1] & goes_on[:, None]
        if self.held is None and repeats.any() and not flags.any(axis=1).all():
            steps = np.diff(times[order])[goes_on]
            if np.median(abs(steps - np.median(steps))) <= 0.1 * np.median(steps):  # rows are samples
                table.refuse(
                    table.cells.index[order[repeats.any(axis=1).argmax() + 1]],
                    "a column holds 1 in two samples running. State held=True if that is one response, "
                    "or held=False if it is two",
                )
        flags[1:] &= ~(repeats & bool(self.held))
        rows, places = np.nonzero(np.column_stack([flags, ~flags.any(axis=1)]))
        return order[rows], np.array([*columns, NO_EVENT], object)[places]
