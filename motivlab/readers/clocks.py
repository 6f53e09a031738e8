"""Turning a column of times, written as numbers or as clock stamps, into seconds."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from motivcore.checks import InputError
from motivcore.reading import cells
from motivcore.reading.sheets import Sheet
from motivlab.readers import dates

DAY = 86_400
_STAMP = (
    r"(?i)^(?:(?P<date>.*?\d)(?P<gap>,?[ T_]+))?(?:(?P<hours>\d+):)?(?P<minutes>[0-5]?\d):"
    r"(?P<seconds>[0-5]\d)(?:[.,](?P<fraction>\d+))? ?(?:(?P<half>[ap])\.?m\.?)?$"
)
_ISO = r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(?:[.,]\d+)? ?(?:Z|[-+][\d:]+)?"
_EXCEL_DAYS = (30_000, 60_000)  # from 1982 to 2064
_SEVERAL = 8  # events a subject
_CALENDAR_SECONDS = 1e8  # three years: a later time is a date in Unix's form


@dataclass
class Clock:
    tick: float | None
    time_format: str | None
    decimal: str | None

    def are_stamps(self, texts: pd.Series) -> bool:
        return bool(self.time_format) or ":" in texts.iloc[0]

    def seconds(self, sheet: Sheet, texts: pd.Series, who: NDArray[Any]) -> tuple[NDArray[np.float64], bool]:
        """Return seconds, and whether they are a wall clock's, which doesn't say when a session began."""
        if not self.are_stamps(texts):
            return self._numbers(sheet, texts, who)
        if self.tick not in (None, 1):
            sheet.refuse(texts.index[0], f"{texts.iloc[0]!r} is a clock stamp, so tick must be 1")
        if self.time_format or texts.str.fullmatch(_ISO).all():
            micros = _by_format(sheet, texts, self.time_format)
            has_dates = not self.time_format or bool(re.search("%[dj]", self.time_format))
        else:
            micros, has_dates = _by_pattern(sheet, texts, who)
        by_session = micros.groupby(who, sort=False)
        is_wall = has_dates or bool(by_session.first().max() >= 3600e6)
        if is_wall and not has_dates:
            midnights = (by_session.diff() < -DAY * 1e6 / 2).groupby(who, sort=False).cumsum()
            if midnights.any():
                sheet.notes.append(f"The clock passes midnight, first at line {midnights.ne(0).idxmax()}.")
            micros = micros + midnights * DAY * 10**6
        return micros.to_numpy(float) / 1e6, is_wall

    def _numbers(self, sheet: Sheet, texts: pd.Series, who: NDArray[Any]) -> tuple[NDArray[np.float64], bool]:
        times = cells.numbers(sheet, texts, self.decimal) * (self.tick or 1)
        if self.tick is None and _look_like_days(times, who):
            sheet.refuse(
                texts.index[0],
                f"times such as {texts.iloc[0]} are too close together to be seconds. If they are days, "
                "as in Excel, state tick=86400; if seconds, state tick=1",
            )
        if times.min() > 1000 * _CALENDAR_SECONDS:
            cause = f"{texts.iloc[0]} is no date in seconds. If it is in milliseconds, state tick=0.001"
            sheet.refuse(texts.index[0], cause)
        return times, bool(times.min() > _CALENDAR_SECONDS)


def _look_like_days(times: Any, who: Any) -> bool:
    if _EXCEL_DAYS[0] < times.min() and times.max() < _EXCEL_DAYS[1]:
        gaps = pd.Series(times).groupby(who).diff().abs()
        if gaps[gaps > 0].quantile(0.25) < 0.01:
            return True
    if len(times) < _SEVERAL * (who.max() + 1) or np.ptp(times[who == 0]) >= 1:
        return False
    by_subject = pd.Series(times).groupby(who)
    return bool(0 < (by_subject.max() - by_subject.min()).max() < 1)


def _by_format(sheet: Sheet, texts: pd.Series, time_format: str | None) -> pd.Series:
    try:
        spelt = texts if time_format else texts.str.replace(",", ".")
        stamps = pd.to_datetime(spelt, format=time_format or "ISO8601", utc=True, errors="coerce")
        if time_format and stamps.isna().any():  # programs leave out a fraction of 0
            whole = re.sub("[.,]%f", "", time_format)
            for each in (whole, whole.replace("%S", "%S.%f"), whole.replace("%S", "%S,%f")):
                again = pd.to_datetime(texts, format=each, utc=True, errors="coerce")
                stamps = stamps.dt.as_unit("us").fillna(again.dt.as_unit("us"))
    except (ValueError, re.error) as error:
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
            sheet.refuse(line, f"{texts[line]!r} {cause}; state its format, such as time_format='%M:%S'")
    hours = ("0" + parts.hours).astype(int)
    hours = hours.where(~given.half, hours % 12 + 12 * (parts.half.str.lower() == "p").astype(int))
    whole = (hours * 60 + parts.minutes.astype(int)) * 60 + parts.seconds.astype(int)
    if given.date.iloc[0]:
        whole += _days(sheet, parts, who) * DAY
    return whole * 10**6 + (parts.fraction + "000000").str[:6].astype(int), bool(given.date.iloc[0])


def _days(sheet: Sheet, parts: pd.DataFrame, who: NDArray[Any]) -> pd.Series:
    """Count days from each session's first. Which part is the day matters only if the counts differ."""
    written = parts.date
    readings = dates.readings(written)
    fitting = {
        form: (days - days.groupby(who).transform("first")).dt.days.astype(int)
        for form, days in readings.items()
        if days.notna().all()
    }
    if not fitting:
        line = min((days.isna() for days in readings.values()), key=np.sum, default=written != "").idxmax()
        sheet.refuse(line, f"{written[line]!r} is not a date like the others; mend it, or state time_format")
    # A reading in which one row follows another by a year has taken the day for the year.
    fitting = {
        form: days for form, days in fitting.items() if not (days.groupby(who).diff().abs() >= 365).any()
    } or fitting
    counts = pd.DataFrame(fitting)
    if (differs := counts.min(axis=1) != counts.max(axis=1)).any():
        line = differs.idxmax()
        clock = "%I:%M:%S %p" if parts.half[line] else "%H:%M:%S"
        offers = " or ".join(f"time_format='{form}{parts.gap[line]}{clock}'" for form in fitting)
        sheet.refuse(line, f"{written[line]!r} could have the day or the month first; state {offers}")
    return counts.iloc[:, 0]
