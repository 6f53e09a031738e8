"""The ways in which a written date can be read."""

import re
from itertools import product

import pandas as pd

_WORD = re.compile(r"([^\W\d_]+|\d+)")
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")


def formats(date: str) -> list[tuple[str, str]]:
    """Return each order of month, day and year that suits this date's shape, with its `strptime` format."""
    pieces = _WORD.split(date.replace("%", "%%"))
    places = []
    for place in range(1, len(pieces), 2):
        if pieces[place][:3].lower() in _WEEKDAYS:
            pieces[place] = "%a" if len(pieces[place]) == 3 else "%A"
        else:
            places.append(place)
    if len(places) != 3:
        return [("ymd", "%Y%m%d")] if re.fullmatch(r"\d{8}", date) else []
    found = []
    for order in ("dmy", "ymd") if re.match(r"\d+\.", date) else ("mdy", "dmy", "ymd"):
        for codes in product(*(_codes(part, pieces[place]) for part, place in zip(order, places))):
            spelt = dict(zip(places, codes))
            found.append((order, "".join(spelt.get(place, piece) for place, piece in enumerate(pieces))))
    return found


def readings(written: pd.Series) -> dict[str, pd.Series]:
    """Read a column in each format that suits its first date. What doesn't fit a format is NaT."""
    return {
        form: pd.to_datetime(written, format=form, errors="coerce") for _, form in formats(written.iloc[0])
    }


def _codes(part: str, word: str) -> list[str]:
    if not word.isdigit():
        return ["%b", "%B"] if part == "m" else []
    if part == "y":
        return {2: ["%y"], 4: ["%Y"]}.get(len(word), [])
    return [f"%{part}"] if len(word) <= 2 else []
