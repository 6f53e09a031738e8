"""Events from Med-PC's arrays, in the layouts that labs' programs use."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from motivcore import checks
from motivcore.checks import InputError
from motivlab.readers.files import checked_path
from motivlab.readers.medpc_text import END_MARK, Session, parse
from motivlab.readers.naming import Naming, event_number, event_table
from motivlab.readers.sheets import key

# Each layout's usual multiplier, and how it parts values into (times, codes).
LAYOUTS: dict[str, tuple[int, Callable[[Any, int], Any]]] = {
    "code+time": (10_000, lambda values, multiplier: np.divmod(values, multiplier)[::-1]),
    "time+code": (10_000, np.divmod),
    "time.code": (1_000, lambda values, multiplier: (values // 1, values % 1 * multiplier)),
}
PARALLEL = "parallel"
_IMPLAUSIBLE = 5  # times the session's length: a tick that was forgotten gives at least 10


def read_medpc(
    path: str | Path,
    *,
    arrays: Mapping[str, str] | None = None,
    array: str | None = None,
    layout: str | None = None,
    codes: Mapping[Any, str] | None = None,
    code_array: str | None = None,
    multiplier: int | None = None,
    tick: float | None = None,
    ignore: Iterable[Any] | str = (),
    skip: int = 0,
    counts: Mapping[str, str] | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read a Med-PC text file into the event table: subject, time in seconds, and event.

    Give `arrays`, or `array` with its `layout` and `codes`. `table.attrs["notes"]` says what was ignored.

    Args:
        arrays: One array of times for each event, as in {"Y": "press", "V": "reward"}.
        array: The one array that holds every event.
        layout: "code+time" (code x multiplier + time), "time+code" (time x multiplier + code), "time.code"
            (time + code / multiplier), or "parallel" (times in `array` and codes in `code_array`).
        codes: The event of each code, as in {1: "press", 3: "poke"}.
        multiplier: 10,000 by default, and 1,000 in "time.code".
        tick: Seconds to one unit of time. The layouts "time+code" and "time.code" need it; elsewhere it is 1.
        ignore: Codes to leave out. "*" stands for all that aren't named.
        skip: How many values at the start of each array are not events.
        counts: Scalars that hold the number of events in an array, as in {"Y": "G"}, to check against.
        encoding: Needed only for a file that is neither Unicode nor Western European.
    """
    if bool(arrays) == bool(array) or (arrays and (layout or codes or code_array or multiplier)):
        raise InputError(
            "A Med-PC file doesn't say where its events are. State either arrays, as in {'Y': 'press'}, "
            "or one array with its layout and codes"
        )
    for name, given in {"arrays": arrays, "counts": counts}.items():
        if not isinstance(given, Mapping | None):
            raise InputError(f"{name} must be a mapping from the letters of arrays; got {given!r}")
    if array:
        layout = checks.one_of("layout", layout, [*LAYOUTS, PARALLEL])
        if (layout == PARALLEL) != bool(code_array):
            raise InputError("The layout 'parallel' and code_array go together")
        if tick is None and layout.startswith("time"):
            raise InputError(
                f"The layout {layout!r} needs tick, the seconds to one unit of time, such as 0.01"
            )
    reading = _Reading(
        checks.number("tick", 1 if tick is None else tick, above=0),
        checks.integer("skip", skip),
        {letter.upper(): scalar for letter, scalar in (counts or {}).items()},
    )
    for letter in reading.counts:
        checks.one_of("array in counts", letter, (str(each).upper() for each in arrays or [array]))
    multiplier = None if multiplier is None else checks.integer("multiplier", multiplier, 2)
    naming, sessions = Naming(codes, ignore), parse(checked_path(path), encoding)
    parts = [
        reading.separate(session, arrays)
        if arrays
        else reading.coded(session, str(array), str(layout), multiplier, code_array, naming)
        for session in sessions
    ]
    who = np.repeat(np.arange(len(parts)), [len(times) for times, _ in parts])
    times, numbers = map(np.concatenate, zip(*parts))
    kinds = list(map(key, arrays.values())) if arrays else naming.kinds
    return event_table(path, _subjects(sessions), who, times, numbers, naming.notes(), kinds)


@dataclass
class _Reading:
    tick: float
    skip: int
    counts: Mapping[str, str]

    def separate(self, session: Session, arrays: Mapping[str, str]) -> tuple[Any, Any]:
        parts = [self._seconds(session, letter, self._values(session, letter)) for letter in arrays]
        numbers = np.repeat(list(map(event_number, arrays.values())), list(map(len, parts)))
        times = np.concatenate(parts)
        order = np.lexsort((numbers, times))
        return times[order], numbers[order]

    def coded(
        self,
        session: Session,
        letter: str,
        layout: str,
        multiplier: int | None,
        code_array: str | None,
        naming: Naming,
    ) -> tuple[Any, Any]:
        times = self._values(session, letter)
        if code_array:
            codes = self._values(session, code_array)
            # Events that are all at time 0 look like padding.
            sizes = (
                len(session.variable(each, is_array=True).words) - self.skip for each in (letter, code_array)
            )
            if len(times) != len(codes) and (times.any() or min(sizes) < len(codes)):
                self._refuse(
                    session, letter, 0, f"has {len(times)} times, but {code_array} has {len(codes)} codes"
                )
            times = np.pad(times, (0, len(codes) - len(times)))
        else:
            usual, part = LAYOUTS[layout]
            times, codes = part(times, multiplier or usual)
        if (broken := abs(codes - codes.round()) > 0.01).any():
            index = broken.argmax()
            cause = (
                f"gives the code {codes[index]:g}, which is not whole; check the layout and the multiplier"
            )
            self._refuse(session, code_array or letter, index, cause)
        seconds = self._seconds(session, letter, times)
        return seconds, naming.numbers(
            codes.round().astype(int),
            lambda index, cause: self._refuse(session, code_array or letter, index, f"has {cause}"),
        )

    def _values(self, session: Session, letter: str) -> Any:
        """Return an array without its padding."""
        values = session.variable(letter, is_array=True).values()[self.skip :]
        if (sealed := values == END_MARK).any():
            values = values[: sealed.argmax()]
        values = np.trim_zeros(values, "b")
        if (wrong := (values < 0) | (values > 2**53)).any():
            self._refuse(
                session, letter, wrong.argmax(), f"holds {values[wrong.argmax()]:g}, which is no event"
            )
        if scalar := self.counts.get(letter.upper()):
            expected = session.variable(scalar, is_array=False).values()[0]
            if expected != len(values):
                self._refuse(session, letter, 0, f"has {len(values)} events, but {scalar} is {expected:g}")
        return values

    def _seconds(self, session: Session, letter: str, ticks: Any) -> Any:
        seconds = (ticks * self.tick).round(9)
        if (backwards := np.diff(seconds) < 0).any():
            index = backwards.argmax() + 1
            cause = f"runs backwards, from {seconds[index - 1]:.12g} s to {seconds[index]:.12g} s"
            self._refuse(session, letter, index, f"{cause}; check that it holds times in this layout")
        length = session.seconds() or 0
        if length > 0 and len(seconds) and seconds[-1] > _IMPLAUSIBLE * length:
            cause = (
                f"reaches {seconds[-1]:,.0f} s in a session of {length:,.0f} s; check the tick and the layout"
            )
            self._refuse(session, letter, len(seconds) - 1, cause)
        return seconds

    def _refuse(self, session: Session, letter: str, index: Any, cause: str) -> Any:
        line = session.variable(letter, is_array=True).line_of(index + self.skip)
        session.refuse(line, f"array {letter} {cause}")


def _subjects(sessions: list[Session]) -> list[str]:
    """Name each session after its subject, adding the date, box and time as needed to tell them apart."""
    names = [
        session.header.get("subject") or f"box {session.header.get('box', '')}".strip()
        for session in sessions
    ]
    for field, prefix in (("start date", ""), ("box", "box "), ("start time", "")):
        values = defaultdict(set)
        for name, session in zip(names, sessions):
            values[name].add(session.header.get(field))
        names = [
            f"{name}, {prefix}{session.header.get(field)}" if len(values[name]) > 1 else name
            for name, session in zip(names, sessions)
        ]
    seen = Counter[str]()
    for name, session in zip(names, sessions):
        seen[name] += 1
        if seen[name] > 1:
            session.refuse(session.line, "an earlier session has the same subject, date, box and start time")
    return names
