"""The text of a Med-PC file: sessions, each with a header, scalars and arrays."""

import contextlib
import re
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import NoReturn

import numpy as np
from numpy.typing import NDArray

from motivcore.checks import InputError
from motivlab.readers.files import read_text

END_MARK = -987.987  # with which a program seals an array

_HEADERS = "start date|end date|subject|experiment|group|box|start time|end time|msn"
_NUMBER = r"[-+]?\d+(?:[.,]\d*)?(?:e[-+]?\d+)?"
_ROW = re.compile(rf"[\s;]*(\d+):((?:[\s;]+{_NUMBER})+)[\s;]*", re.IGNORECASE)
_VARIABLE = re.compile(rf"[\s;]*([a-z]):[\s;]*({_NUMBER})?[\s;]*", re.IGNORECASE)
_HEADER = re.compile(rf"[\s;]*({_HEADERS}) ?:(.*)", re.IGNORECASE)
_NO_DATA = re.compile(r"[\s;\ufeff\x1a]*(\\.*|file ?:.*)?", re.IGNORECASE)  # comments start with a backslash


@dataclass
class Variable:
    line: int
    is_array: bool
    words: list[str]
    rows: list[tuple[int, int]] = field(default_factory=list)  # each row's first index and its line

    def values(self) -> NDArray[np.float64]:
        return np.array(self.words, float)

    def line_of(self, index: int) -> int:
        return max((line for first, line in self.rows if first <= index), default=self.line)


@dataclass
class Session:
    path: Path
    line: int
    header: dict[str, str] = field(default_factory=dict)
    variables: dict[str, Variable] = field(default_factory=dict)

    def refuse(self, line: int, cause: str) -> NoReturn:
        subject = f" (subject {self.header['subject']})" if self.header.get("subject") else ""
        raise InputError(f"{self.path}, line {line}{subject}: {cause}")

    def variable(self, letter: str, *, is_array: bool) -> Variable:
        found = self.variables.get(str(letter).strip().upper())
        if found is None or found.is_array != is_array:
            kind = "array" if is_array else "scalar"
            letters = [name for name, each in self.variables.items() if each.is_array == is_array]
            self.refuse(
                self.line, f"there is no {kind} {letter}. Its {kind}s: {', '.join(letters) or 'none'}"
            )
        return found

    def seconds(self) -> float | None:
        """Return the session's length, if the header gives it in Med-PC's own form."""
        for year in "yY":
            with contextlib.suppress(KeyError, ValueError):
                start, end = (
                    datetime.strptime(
                        f"{self.header[f'{edge} date']} {self.header[f'{edge} time']}",
                        f"%m/%d/%{year} %H:%M:%S",
                    )
                    for edge in ("start", "end")
                )
                return (end - start).total_seconds()
        return None


def parse(path: Path, encoding: str | None) -> list[Session]:
    lines = read_text(path, encoding).split("\n")
    sessions: list[Session] = []
    session, array = Session(path, 0), None
    for number, line in enumerate(lines, 1):
        if array and (row := _ROW.fullmatch(line)):
            if int(row[1]) != len(array.words):
                session.refuse(
                    number,
                    f"this row starts at index {row[1]}, but the rows before hold {len(array.words)} values",
                )
            array.rows.append((len(array.words), number))
            array.words += row[2].replace(",", ".").replace(";", " ").split()
        elif header := _HEADER.fullmatch(line):
            if not sessions or session.variables or header[1].lower() in session.header:
                sessions.append(session := Session(path, number))
            session.header[header[1].lower()], array = header[2].strip().strip(";").strip(), None
        elif sessions and (variable := _VARIABLE.fullmatch(line)):
            letter, value = variable[1].upper(), variable[2]
            if letter in session.variables:
                session.refuse(number, f"{letter} appears twice; the header of a session may be missing")
            session.variables[letter] = Variable(
                number, not value, [value.replace(",", ".")] if value else []
            )
            array = None if value else session.variables[letter]
        elif not _NO_DATA.fullmatch(line) and (sessions or _ROW.fullmatch(line)):  # else it is a title
            cut = " The file may be cut off." if number == len(lines) else ""
            session.refuse(number, f"{line.strip()[:80]!r} is not part of a Med-PC session.{cut}")
    if not sessions:
        raise InputError(f"{path} is not a Med-PC file: it has no line such as 'Start Date:' or 'Subject:'")
    _check_end(sessions, lines)
    return sessions


def _check_end(sessions: list[Session], lines: list[str]) -> None:
    """Med-PC writes no closing mark, so look for the other signs that a file was cut off."""
    last = sessions[-1]
    if not last.variables:
        last.refuse(last.line, "the file is cut off: this session has a header and no data")
    letter, final = list(last.variables.items())[-1]
    end = final.line_of(len(final.words))
    places = [len(word.partition(".")[2]) for word in final.words[-20:]]
    is_fixed = len(set(places[:-1])) == 1
    if end == len(lines) and (not places or lines[-1][-1] == " " or (is_fixed and places[-1] < places[0])):
        last.refuse(end, "the file is cut off in the middle of this line")
    if alike := [each for each in sessions[:-1] if each.header.get("msn") == last.header.get("msn")]:
        _check_against(alike, last, letter, end)


def _check_against(alike: list[Session], last: Session, letter: str, end: int) -> None:
    """Sessions of one program have the same variables, and its zero-padded arrays have the same lengths."""
    lost = [name for name in alike[0].variables if name not in last.variables]
    if lost and all(each.variables.keys() == alike[0].variables.keys() for each in alike):
        last.refuse(end, f"there is no array or scalar {', '.join(lost)}. The file may be cut off")
    ours = last.variables[letter].words
    others = [each.variables[letter].words for each in alike if letter in each.variables]
    if len({len(words) for words in others}) == 1 and len(ours) < len(others[0]):
        is_padded = any(float(words[-1]) == 0 for words in others)
        reaches_padding = bool(ours) and float(ours[-1]) in (0, END_MARK)
        if is_padded and not reaches_padding:
            last.refuse(
                end, f"the file is cut off: {letter} has {len(ours):,} of its {len(others[0]):,} values"
            )
