"""From a lab's names or codes to the names in the event table."""

import difflib
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gym_vigor.events import KNOWN, NO_EVENT
from motivcore.checks import InputError
from motivcore.reading.sheets import key, tidy
from motivcore.reading.text import some
from motivlab.readers.files import as_list, warn

IGNORED = -1
EVERYTHING_ELSE = "*"

Refuse = Callable[[int, str], NoReturn]  # takes a row and a cause


def code_key(name: Any) -> str:
    """Codes 3, "03" and 3.0 are one code, as are 3.1 and "3,10"."""
    if code := re.fullmatch(r"(\d+)(?:[.,](\d*))?", str(name).strip()):
        return f"{code[1].lstrip('0') or 0}.{code[2] or ''}".rstrip("0").rstrip(".")
    return key(name)


def _meant(name: str) -> str | None:
    """Return the known event that `name` misspells. As an event of its own, no measure would count it."""
    near = difflib.get_close_matches(key(name), KNOWN, n=1, cutoff=0.82)
    is_apart = key(name) in KNOWN or key(name)[-1:].isdigit() or re.search(r"_|\+", key(name))
    return near[0] if near and not is_apart else None


class Naming:
    """Numbers each event by its place in `events`, and keeps count of what it was asked to leave out."""

    def __init__(
        self, names: Mapping[Any, str] | None, ignore: Iterable[Any] | str | int, start: Any = None
    ) -> None:
        if not isinstance(names, Mapping | None):
            raise InputError(f"Event names must map yours to ours, as in {{'lever': 'press'}}; got {names!r}")
        self.events = list(KNOWN)
        self._places = {event: place for place, event in enumerate(KNOWN)} | {NO_EVENT: IGNORED}
        self.given: dict[str, int] = {}
        for name, event in (names or {}).items():
            if not isinstance(event, str) or not any(map(str.isalpha, event)):
                raise InputError(f"The event of {name!r} must be a word, such as 'press'; got {event!r}")
            if key(name) != key(event) and (meant := _meant(event)):
                raise InputError(f"Unknown event {event!r}. Did you mean {meant!r}?")
            if self.given.setdefault(code_key(name), self._place(event)) != self._place(event):
                raise InputError(f"Event {name!r} is named twice")
        self._ignored = set(map(code_key, as_list(ignore)))
        if both := self._ignored & self.given.keys():
            raise InputError(f"Event {min(both)!r} is both named and ignored")
        self._start = None if start is None else code_key(start)
        self._left_out, self._seen = Counter[str](), set[str]()

    def _place(self, event: str) -> int:
        if key(event) not in self._places:
            self._places[key(event)] = len(self.events)
            self.events.append(tidy(event))
        return self._places[key(event)]

    def _number(self, name: str, spelling: str) -> int | None:
        if name in self.given:
            return self.given[name]
        if name in self._ignored or name in (self._start, NO_EVENT):
            return IGNORED
        if EVERYTHING_ELSE in self._ignored:
            return self._places[name] if name in KNOWN and not self.given else IGNORED
        is_own = not self.given and any(map(str.isalpha, name)) and not _meant(name)
        return self._place(spelling) if name in self._places or is_own else None

    def numbers(self, found: Any, refuse: Refuse) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
        """Return each row's place in `events`, or `IGNORED`, and whether it marks the start."""
        rows, spellings = pd.factorize(found)
        keys, counts = list(map(code_key, spellings)), np.bincount(rows)
        numbers = [self._number(name, str(spelling)) for name, spelling in zip(keys, spellings)]
        if unknown := [place for place, number in enumerate(numbers) if number is None]:
            first = spellings[unknown[0]]
            listed = some(f"{str(spellings[place])!r} ({counts[place]:,})" for place in unknown)
            refuse(
                int((rows == unknown[0]).argmax()),
                f"unknown event {listed}. Name each, as in {{{str(first)!r}: "
                f"{_meant(str(first)) or 'press'!r}}}, as one of {', '.join(KNOWN)} or by a word of your "
                f"own; or ignore it ({EVERYTHING_ELSE!r} ignores all that aren't named)",
            )
        self._seen.update(keys)
        for name, number, count in zip(keys, numbers, counts):
            self._left_out[name] += int(count) * (number == IGNORED and name != NO_EVENT)
        start = self._places.get(self._start or "")
        starts = [name == self._start or self.given.get(name, "") == start for name in keys]
        return np.array(numbers, np.intp)[rows], np.array(starts, bool)[rows]

    def add_notes(self, notes: list[str]) -> None:
        if left_out := +self._left_out:
            listed = some(f"{name} ({count:,})" for name, count in left_out.most_common())
            notes.append(f"Ignored {left_out.total():,} rows, as asked: {listed}.")
        if self._seen and (absent := [name for name in self.given if name not in self._seen]):
            note = f"Named, but not in the file: {some(absent)}."
            if EVERYTHING_ELSE in self._ignored:  # a misspelt name would pass for an animal that did nothing
                warn(notes, note)
            else:
                notes.append(note)
