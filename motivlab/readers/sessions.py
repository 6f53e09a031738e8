"""Telling apart the sessions in an event log."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gym_vigor.events import HEADER_COLUMNS
from motivcore.checks import InputError
from motivcore.reading import cells
from motivcore.reading.sheets import Sheet, key
from motivlab.readers.clocks import DAY, Clock
from motivlab.readers.table import Events

PAUSE = DAY / 2  # on a wall clock, a longer pause starts a new session
USUAL_COLUMNS = ("session", "day", "date")
_MIDNIGHT = r"[ T]00:00:00$"  # with which Excel and pandas write a date


def without_midnight(texts: pd.Series) -> pd.Series:
    return texts.str.replace(_MIDNIGHT, "", regex=True)


def usual_columns(
    sheet: Sheet, used: Sequence[str], stamps: pd.Series, subjects: NDArray[Any], clock: Clock
) -> list[str]:
    """Return the columns that name sessions where the user states none."""
    found = [
        name
        for name in USUAL_COLUMNS
        if name in sheet.cells and name not in map(key, used) and (sheet.cells[name] != "").any()
    ]
    if found == ["date"]:
        sheet.cells["date"] = _first_dates(sheet, stamps, pd.factorize(subjects)[0], clock)
        return found
    return [name for name in found if name != "date"]


def _first_dates(sheet: Sheet, stamps: pd.Series, who: NDArray[Any], clock: Clock) -> pd.Series:
    """Give a session that passes midnight the date on which it began."""
    dates = without_midnight(sheet.column("date"))
    before = dates.groupby(who).shift()
    changes = before.notna() & (dates != before).fillna(False)
    if not changes.any():
        return dates
    seconds, is_wall = clock.seconds(replace(sheet, notes=[]), stamps, who)
    times = pd.Series(seconds, dates.index)
    goes_on = changes & times.groupby(who).diff().between(0, PAUSE)
    if not is_wall:
        if goes_on[changes].all():
            sheet.refuse(
                changes.idxmax(),
                "the date changes, but the time runs on. State session='date' if each date is a session, "
                "or session=[] if a session passes midnight",
            )
        return dates
    if clock.are_stamps(stamps):
        goes_on &= (times // DAY).groupby(who).diff() > 0
    return dates.where(before.isna() | (changes & ~goes_on)).groupby(who).ffill()


def numbered(sheet: Sheet, subjects: NDArray[Any], columns: Sequence[str]) -> NDArray[np.intp]:
    """Number each row's session."""
    who: NDArray[np.intp] = pd.factorize(subjects)[0]
    for name in columns:
        codes, found = pd.factorize(cells.required_labels(sheet, sheet.column(name), "session"))
        who = pd.factorize(who * len(found) + codes)[0]
    return who


def labels(
    sheet: Sheet,
    subjects: NDArray[Any],
    who: NDArray[np.intp],
    columns: Sequence[str],
    keep: Sequence[str],
    used: Sequence[str],
) -> dict[str, Any]:
    """Return each session's subject and other labels. A table that `motivlab read` saved keeps its own."""
    firsts = pd.Series(who).drop_duplicates().sort_values().index.to_numpy()
    found = {"subject": subjects[firsts]}
    saved = [name for name in HEADER_COLUMNS if name in sheet.cells and "session" in map(key, columns)]
    for name in dict.fromkeys(map(key, [*columns, *keep, *(each for each in saved if each not in used)])):
        if name in ("subject", "time", "event"):
            raise InputError(f"The event table has a column {name!r} of its own; rename the file's")
        texts = without_midnight(sheet.cells[name])
        values = cells.labels(sheet, texts)
        if name == "header_seconds":
            values = pd.to_numeric(texts, errors="coerce").to_numpy(float)
        if not (differs := (codes := pd.factorize(values)[0]) != codes[firsts][who]).any():
            found[name] = values[firsts]
        elif name in map(key, keep):
            cause = f"{name!r} changes within a session. If a new one starts here, state session={name!r}"
            sheet.refuse(texts.index[differs.argmax()], cause)
    if columns and "session" not in found:
        found["session"] = found[key(columns[0])]
    return found


def parted_at_pauses(
    sheet: Sheet, subjects: NDArray[Any], who: NDArray[np.intp], times: Any, order: Any, keep: Sequence[str]
) -> tuple[NDArray[np.intp], dict[str, Any]]:
    """Return each row's session and each session's labels, where only a wall clock tells them apart."""
    same_subject = np.diff(who[order]) == 0
    pauses = same_subject & (np.diff(times[order]) > PAUSE)
    parted = np.empty_like(who)
    parted[order] = np.append(0, np.cumsum(pauses | ~same_subject))
    found = labels(sheet, subjects, parted, [], keep, [])
    if pauses.any():
        found["session"] = pd.Series(found["subject"]).groupby(found["subject"]).cumcount().to_numpy() + 1
        sheet.notes.append("A pause of over 12 hours starts a new session; to keep one, state session=[].")
    return parted, found


def joined(logs: Mapping[str, tuple[dict[str, Any], Events]], notes: list[str]) -> tuple[Any, Events]:
    """Join the sessions and the events of several files. No session spans two files."""
    rows, parts = list[dict[str, Any]](), []
    has_sessions = any("session" in found for found, _ in logs.values())
    for file, (found, events) in logs.items():
        parts.append(events._replace(who=events.who + len(rows)))
        if len(logs) > 1:
            count = len(found["subject"])
            found = {"session": np.full(count, 1 if has_sessions else file)} | found
            if has_sessions:  # a table that was saved earlier may name its own files
                found["file"] = np.array(
                    [f"{file} {each}".strip() for each in found.get("file", [""] * count)]
                )
        rows += [dict(zip(found, values)) for values in zip(*(each.tolist() for each in found.values()))]
    names = dict.fromkeys(
        ["subject", *["session"] * ("session" in rows[0]), *(name for row in rows for name in row)]
    )
    columns = {name: [row.get(name, "") for row in rows] for name in names}
    for name, column in columns.items():
        if len(logs) > 1 and name != "file" and any(isinstance(each, str) for each in column):
            columns[name] = cells.same_names(list(map(str, column)), notes, name)
    return columns, Events(*map(np.concatenate, zip(*parts)))
