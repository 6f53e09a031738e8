"""Turning a column of clock stamps into seconds."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from motivcore.checks import InputError
from motivlab.readers.sheets import Sheet

DAY = 86_400
_STAMP = (
    r"(?i)^(?:(?P<date>.*?\d),?[ T]+)?(?:(?P<hours>\d+):)?(?P<minutes>[0-5]?\d):(?P<seconds>[0-5]\d)"
    r"(?:[.,](?P<fraction>\d+))? ?(?:(?P<half>[ap])\.?m\.?)?$"
)
_ISO = r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d.*"


def seconds(
    sheet: Sheet, texts: pd.Series, who: NDArray[Any], time_format: str | None
) -> NDArray[np.float64]:
    """Return seconds from each subject's first stamp, or from 0:00:00 if the stamps are a stopwatch's."""
    if time_format or texts.str.fullmatch(_ISO).all():
        micros = _by_format(sheet, texts, time_format)
        has_dates = time_format is None or any(f"%{code}" in time_format for code in "dj")
    else:
        micros, has_dates = _by_pattern(sheet, texts, who)
    by_subject = micros.groupby(who, sort=False)
    if not has_dates:
        midnights = (by_subject.diff() < -DAY * 1e6 / 2).groupby(who, sort=False).cumsum()
        if midnights.any():
            sheet.notes.append(f"The clock passes midnight, first at line {midnights.ne(0).idxmax()}.")
        micros = micros + midnights * DAY * 10**6
    if has_dates or by_subject.first().max() >= 3600e6:
        sheet.notes.append("Times count from each subject's first row.")
        micros = micros - by_subject.transform("first")
    values: NDArray[np.float64] = micros.to_numpy(float) / 1e6
    return values


def _by_format(sheet: Sheet, texts: pd.Series, time_format: str | None) -> pd.Series:
    try:
        spelt = texts if time_format else texts.str.replace(",", ".")
        stamps = pd.to_datetime(spelt, format=time_format or "ISO8601", utc=True, errors="coerce")
    except ValueError as error:
        raise InputError(f"time_format {time_format!r} is no strptime format: {error}") from None
    if stamps.isna().any():
        line = stamps.isna().idxmax()
        sheet.refuse(line, f"{texts[line]!r} is not a time in the format {time_format or 'ISO 8601'}")
    return (stamps - stamps.min().normalize()) // pd.Timedelta(microseconds=1)


def _by_pattern(sheet: Sheet, texts: pd.Series, who: NDArray[Any]) -> tuple[pd.Series, bool]:
    parts = texts.str.extract(_STAMP).fillna("")
    given = parts != ""
    for wrong, cause in (
        (~given.seconds, "is neither a number nor a time such as 14:05:09.5"),
        (~given.hours & ~given.fraction, "could be hours and minutes, or minutes and seconds"),
        (given.date != given.date.iloc[0], "differs from the first row in having a date or not"),
    ):
        if wrong.any():
            line = wrong.idxmax()
            sheet.refuse(line, f"{texts[line]!r} {cause}; state the time format, such as %M:%S")
    hours = ("0" + parts.hours).astype(int)
    hours = hours.where(~given.half, hours % 12 + 12 * (parts.half.str.lower() == "p").astype(int))
    whole = (hours * 60 + parts.minutes.astype(int)) * 60 + parts.seconds.astype(int)
    if given.date.iloc[0]:
        whole += _days(sheet, parts.date, who) * DAY
    return whole * 10**6 + (parts.fraction + "000000").str[:6].astype(int), bool(given.date.iloc[0])


def _days(sheet: Sheet, dates: pd.Series, who: NDArray[Any]) -> pd.Series:
    """Count days from each subject's first. Day first or month first matters only where the counts differ."""
    readings = []
    first = dates.iloc[0]
    for day_first in [False] if first[:4].isdigit() else [True] if "." in first else [False, True]:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # pandas says when it overrules `dayfirst`
            days = pd.to_datetime(dates, dayfirst=day_first, errors="coerce")
        if days.notna().all():
            readings.append((days - days.groupby(who).transform("first")).dt.days.astype(int))
    if not readings:
        line = days.isna().idxmax()
        sheet.refuse(line, f"{dates[line]!r} is not a date like the first; state the time format")
    if (differs := readings[0] != readings[-1]).any():
        line = differs.idxmax()
        sheet.refuse(
            line,
            f"{dates[line]!r} could have the day or the month first; "
            "state the time format, such as '%d/%m/%Y %H:%M:%S'",
        )
    return readings[0]
