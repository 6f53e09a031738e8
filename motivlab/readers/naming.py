"""From a lab's names or codes to the chamber's events, and the event table that every reader returns."""

import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gym_vigor.events import KINDS
from motivcore import checks
from motivcore.checks import InputError
from motivlab.readers.sheets import key

IGNORED = -1
EVERYTHING_ELSE = "*"


def event_number(event: Any) -> int:
    return KINDS.index(checks.one_of("event", key(event), KINDS))


def _key(name: Any) -> str:
    """Codes 3, "03" and 3.0 are one code."""
    whole = re.fullmatch(r"(\d+)(?:[.,]0*)?", str(name).strip())
    return str(int(whole[1])) if whole else key(name)


class Naming:
    def __init__(self, names: Mapping[Any, str] | None, ignore: Iterable[Any] | str | int) -> None:
        if not isinstance(names, Mapping | None):
            raise InputError(f"Event names must map yours to ours, as in {{'lever': 'press'}}; got {names!r}")
        ignored = set(map(_key, [ignore] if isinstance(ignore, str | int) else ignore))
        self._given = {_key(name): event_number(event) for name, event in (names or {}).items()}
        if both := ignored & self._given.keys():
            raise InputError(f"Event {min(both)!r} is both named and ignored")
        self._numbers = {event: number for number, event in enumerate(KINDS)} | self._given
        self._numbers |= dict.fromkeys(ignored, IGNORED)
        self.kinds = [KINDS[number] for number in sorted(set(self._given.values()))]
        self._left_out, self._seen = Counter[str](), set[str]()

    def numbers(self, found: Any, refuse: Callable[[int, str], NoReturn]) -> NDArray[np.intp]:
        """Return each row's place in `KINDS`, or `IGNORED`. `refuse` takes a row and a cause."""
        rows, spellings = pd.factorize(found)
        keys, counts = list(map(_key, spellings)), np.bincount(rows)
        numbers = [self._numbers.get(each, self._numbers.get(EVERYTHING_ELSE)) for each in keys]
        if unknown := [place for place, number in enumerate(numbers) if number is None]:
            listed = ", ".join(f"{str(spellings[place])!r} ({counts[place]:,})" for place in unknown[:20])
            refuse(
                int((rows == unknown[0]).argmax()),
                f"unknown event {listed}. Name each as one of {', '.join(KINDS)}, or ignore it "
                f"({EVERYTHING_ELSE!r} ignores all that aren't named)",
            )
        self._seen.update(keys)
        for each, number, count in zip(keys, numbers, counts):
            self._left_out[each] += int(count) * (number == IGNORED)
        places: NDArray[np.intp] = np.array(numbers, np.intp)[rows]
        return places

    def notes(self) -> list[str]:
        notes = []
        if left_out := +self._left_out:
            listed = ", ".join(f"{name} ({count:,})" for name, count in left_out.most_common(20))
            notes.append(f"Ignored {left_out.total():,} rows, as asked: {listed}.")
        if absent := [name for name in self._given if name not in self._seen]:
            notes.append(f"Named, but not in the file: {', '.join(absent)}.")
        return notes


def event_table(
    source: object, names: Any, who: Any, times: Any, numbers: Any, notes: list[str], named: Iterable[str]
) -> pd.DataFrame:
    """Build the table from rows that are in order. `who` holds places in `names`."""
    kept = numbers != IGNORED
    if not kept.any():
        raise InputError(f"{source} has none of the events asked for. {' '.join(notes)}".strip())
    silent = [names[place] for place in np.flatnonzero(np.bincount(who[kept], minlength=len(names)) == 0)]
    if silent:
        notes = [*notes, f"Subjects without events, and so without rows: {', '.join(map(str, silent))}."]
        warnings.warn(f"{source}: {notes[-1]}", stacklevel=3)  # means over subjects would be too high
    table = pd.DataFrame(
        {
            "subject": pd.Series(list(names)).array.take(who[kept]),
            "time": times[kept],
            "event": pd.Series(KINDS).array.take(numbers[kept]),
        }
    )
    table.attrs.update(notes=notes, source=str(source), silent_subjects=silent, kinds=tuple(named))
    return table
