"""The sessions that were asked for: each read once, numbered by date, and checked against its header."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from motivcore.checks import InputError
from motivcore.reading.text import some
from motivlab.readers.medpc import headers, text
from motivlab.readers.naming import Naming
from motivlab.readers.table import Events, Start

# A box's clock and the header's drift apart, and some headers have no seconds.
_SLACK_SHARE, _SLACK_SECONDS = 0.05, 5.0


@dataclass
class Reading:
    """One session's header with its times, or with the reason why it has none."""

    session: text.Session
    found: Any = None  # each array's times, or the times, codes and lines of one array
    fault: str | None = None  # raised only if the session is asked for

    @classmethod
    def of_file(
        cls, file: Path, encoding: str | None, read: Callable[[text.Session], Any], *, check_end: bool
    ) -> list["Reading"]:
        sessions, ending = text.parse(file, encoding)
        readings = [cls(replace(session, variables={})) for session in sessions]
        for session, reading in zip(sessions, readings):
            try:
                if check_end and session is sessions[-1]:
                    text.check_end(sessions, ending)
                reading.found = read(session)
            except InputError as error:
                reading.fault = str(error)
        for session in sessions:
            session.variables.clear()  # frees the file's text at once
        return readings

    def refuse(self, cause: str) -> NoReturn:
        self.session.refuse(self.session.line, cause)

    def is_copy_of(self, other: "Reading") -> bool:
        ours, theirs = (
            list(each.values()) if isinstance(each, dict) else each[:2] for each in (self.found, other.found)
        )
        return self.session.path != other.session.path and all(map(np.array_equal, ours, theirs))


class Sessions:
    def __init__(
        self,
        readings: list[Reading],
        choice: Mapping[str, list[str]],
        date_format: str | None,
        notes: list[str],
    ) -> None:
        self._readings, self._notes = readings, notes
        sessions = [each.session for each in readings]
        self._headers = headers.read(sessions, date_format, notes)
        places = headers.chosen(sessions, self._headers, choice, notes)
        self._refuse_faults(places)
        by_subject = defaultdict(list)
        for place in self._without_copies(places):
            by_subject[self._headers[place].labels["subject"]].append(place)
        self._places, rows = [], []
        for subject, own in by_subject.items():
            for number, place in enumerate(sorted(own, key=lambda each: self._headers[each].began), 1):
                self._places.append(place)
                rows.append({"subject": subject, "session": number} | self._headers[place].labels)
        self.labels = {name: [row[name] for row in rows] for name in rows[0]}
        if len(programs := dict.fromkeys(self.labels["program"])) > 1:
            notes.append(f"Read the sessions of {len(programs)} programs alike: {some(programs)}.")

    def _refuse_faults(self, places: list[int]) -> None:
        faulty = [place for place in places if self._readings[place].fault]
        if not faulty:
            return
        message = str(self._readings[faulty[0]].fault)
        programs = {place: self._headers[place].labels["program"] for place in places}
        unread = {programs[place] for place in faulty}
        if sound := [name for name in dict.fromkeys(programs.values()) if name not in unread]:
            message += (
                f". This session ran the program {programs[faulty[0]]!r}. To read only the programs that "
                f"fit, state program={sound[0] if len(sound) == 1 else sound!r}"
            )
        elif len(faulty) > 1:
            message += f". Of {len(places):,} sessions, {len(faulty):,} can't be read"
        raise InputError(message)

    def _without_copies(self, places: list[int]) -> list[int]:
        """Take once a session that is in two files, as when a lab keeps backups."""
        firsts, copies = dict[Any, int](), []
        for place in places:
            reading, labels = self._readings[place], self._headers[place].labels
            file = None if labels["date"] and labels["start_time"] else reading.session.path
            identity = (file, *(labels[name] for name in ("subject", "date", "start_time", "box")))
            if (first := self._readings[firsts.setdefault(identity, place)]) is reading:
                continue
            if not reading.is_copy_of(first):
                reading.refuse(
                    f"the session at {first.session.path}, line {first.session.line} has the same subject, "
                    "date, box and start time; remove one of the two"
                )
            copies.append(reading.session.path)
        if copies:
            again = some(dict.fromkeys(copies))
            self._notes.append(f"Read {len(copies):,} sessions once that are again in {again}.")
        return list(firsts.values())

    def events(self, naming: Naming, start: Start, gaps: Mapping[str, int], *, check_length: bool) -> Events:
        parts = []
        for who, (place, length) in enumerate(zip(self._places, self.labels["header_seconds"])):
            reading = self._readings[place]
            part = _events(reading, naming, start, gaps)
            slack = _SLACK_SECONDS + 60 * (reading.session.header.get("end time", "").count(":") < 2)
            if check_length and part.times.max(initial=0) > length * (1 + _SLACK_SHARE) + slack:
                reading.refuse(
                    f"times reach {part.times.max():,.0f} s in a session of {length:,.0f} s; check the tick "
                    "and the layout. If the header's end is wrong, state check_length=False"
                )
            parts.append(part._replace(who=part.who + who))
        if gaps:
            self._notes.append(f"Read each 0 in array {some(gaps)} as a trial without the event.")
        return Events(*map(np.concatenate, zip(*parts)))


def _events(reading: Reading, naming: Naming, start: Start, gaps: Mapping[str, int]) -> Events:
    if isinstance(reading.found, dict):
        # If an array has zeros among its times in any session, its leading zeros are no events either.
        arrays = {
            letter: each[each > 0] if letter in gaps else each for letter, each in reading.found.items()
        }
        times = np.concatenate(list(arrays.values()))
        lines = np.full(len(times), reading.session.line)
        codes = np.repeat(np.array(list(arrays), object), list(map(len, arrays.values())))
    else:
        times, codes, lines = reading.found

    def refuse(row: int, cause: str) -> NoReturn:
        reading.session.refuse(lines[row], cause)

    numbers, is_start = naming.numbers(codes, refuse)
    events = start.applied(Events(np.zeros(len(times), np.intp), times, numbers), is_start, refuse)
    ties = events.numbers if isinstance(reading.found, dict) else lines
    order = np.lexsort((ties, events.times))
    return Events(events.who, events.times[order], events.numbers[order])
