"""Times and codes from Med-PC's arrays, in the layouts that labs' programs use."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NoReturn

import numpy as np

from motivlab.readers.medpc.text import Session, is_end_mark

# How each layout parts its values into (times, codes), given the multiplier.
PACKED: dict[str, Callable[[Any, int], Any]] = {
    "code+time": lambda values, multiplier: np.divmod(values, multiplier)[::-1],
    "time+code": np.divmod,
    "time.code": lambda values, multiplier: (values // 1, values % 1 * multiplier),
}
PARALLEL = "parallel"
_MULTIPLIER = 10_000


@dataclass
class Arrays:
    """Reads sessions' arrays as the user described them."""

    tick: float
    skip: int
    counts: Mapping[str, str]
    intervals: bool
    sort: bool
    gaps: dict[str, int] = field(default_factory=dict)  # each array's zeros among its times

    def separate(self, session: Session, letter: str) -> Any:
        """Return the times in an array of one event. A 0 after a later time is a trial without the event."""
        ticks = self._values(session, letter)
        is_gap = (ticks == 0) & (np.maximum.accumulate(ticks) > 0) & (not self.intervals)
        if is_gap.any():
            self.gaps[letter] = self.gaps.get(letter, 0) + int(is_gap.sum())
        places = np.flatnonzero(~is_gap)
        self._check_count(session, letter, len(places), len(ticks))
        return self._seconds(session, letter, ticks[places], places, may_sort=self.sort)

    def coded(
        self, session: Session, letter: str, layout: str, multiplier: int | None, code_array: str | None
    ) -> tuple[Any, Any, Any]:
        """Return the times, the codes and the line of each event in an array of all events."""
        values = self._values(session, letter)
        if code_array:
            ticks, codes = self._parallel(session, letter, code_array, values)
        else:
            multiplier = multiplier or self._multiplier(session, letter, layout, values)
            ticks, codes = PACKED[layout](values, multiplier)
            if (broken := abs(codes - codes.round()) > 0.01).any():
                cause = f"gives the code {codes[broken][0]:g}, which is not whole"
                self._refuse(
                    session, letter, broken.argmax(), f"{cause}; check the layout and the multiplier"
                )
            codes = codes.round().astype(np.int64)
        places = np.flatnonzero((ticks != 0) | (codes != 0))
        self._check_count(session, letter, len(places), len(ticks))
        ticks, codes = ticks[places], codes[places]
        # Some programs write all of one code's events, and then all of the next one's.
        changes = np.diff(codes) != 0
        is_grouped = changes.sum() + 1 == len(set(codes.tolist())) and (changes | (np.diff(ticks) >= 0)).all()
        may_sort = self.sort or bool(is_grouped and not layout.startswith("time"))
        seconds = self._seconds(session, letter, ticks, places, may_sort=may_sort)
        rows = np.array(session.variable(code_array or letter, is_array=True).rows, int).reshape(-1, 2)
        return seconds, codes, rows[np.searchsorted(rows[:, 0], places + self.skip, "right") - 1, 1]

    def _parallel(self, session: Session, letter: str, code_array: str, ticks: Any) -> tuple[Any, Any]:
        codes = self._values(session, code_array)
        if len(ticks) != len(codes):
            # Times of 0 at the end look like padding.
            size = len(session.variable(letter, is_array=True).words) - self.skip
            if not len(ticks) < len(codes) <= size or (ticks.any() and not self.intervals):
                self._refuse(
                    session, letter, 0, f"has {len(ticks)} times, but {code_array} has {len(codes)} codes"
                )
        whole = (codes % 1 == 0).all()
        return np.pad(ticks, (0, len(codes) - len(ticks))), codes.astype(np.int64) if whole else codes

    def _multiplier(self, session: Session, letter: str, layout: str, values: Any) -> int:
        """In "time.code", the printed decimals are the code."""
        if layout != "time.code":
            return _MULTIPLIER
        words = session.variable(letter, is_array=True).words[self.skip :]
        decimals = {len(word.partition(".")[2]) for word, value in zip(words, values) if value}
        if len(decimals) > 1 and max(decimals) < 3:
            cause = "has lost its trailing zeros, so .1 could be code 1, 10 or 100"
            self._refuse(session, letter, 0, f"{cause}; state multiplier=100 or multiplier=1000")
        return int(10 ** min(max(decimals, default=0), 9))

    def _values(self, session: Session, letter: str) -> Any:
        """Return an array without its padding."""
        values = session.variable(letter, is_array=True).values()[self.skip :]
        if (sealed := is_end_mark(values)).any():
            values = values[: sealed.argmax()]
        values = values[: np.flatnonzero(values).max(initial=-1) + 1]
        if (wrong := (values < 0) | (values > 2**53)).any():
            self._refuse(session, letter, wrong.argmax(), f"holds {values[wrong][0]:g}, which is no event")
        return values

    def _check_count(self, session: Session, letter: str, events: int, values: int) -> None:
        if scalar := self.counts.get(letter.upper()):
            expected = session.variable(scalar, is_array=False).values()[0]
            if expected not in (events, values):
                self._refuse(session, letter, 0, f"has {events} events, but {scalar} is {expected:g}")

    def _seconds(self, session: Session, letter: str, ticks: Any, places: Any, *, may_sort: bool) -> Any:
        seconds = ((np.cumsum(ticks) if self.intervals else ticks) * self.tick).round(9)
        if not may_sort and (backwards := np.diff(seconds) < 0).any():
            index = backwards.argmax() + 1
            self._refuse(
                session,
                letter,
                places[index],
                f"runs backwards, from {seconds[index - 1]:.12g} s to {seconds[index]:.12g} s. If each time "
                "counts from the event before, state intervals=True. Otherwise check the layout, or skip "
                "a counter at the array's start, or sort",
            )
        return seconds

    def _refuse(self, session: Session, letter: str, index: Any, cause: str) -> NoReturn:
        line = session.variable(letter, is_array=True).line_of(index + self.skip)
        session.refuse(line, f"array {letter} {cause}")
