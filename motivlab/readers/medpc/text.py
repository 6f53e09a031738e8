"""The text of a Med-PC file: sessions, each with a header, scalars and arrays."""

import contextlib
import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from motivcore.checks import InputError
from motivcore.reading.text import OtherKindOfFileError, checked_path, read_text

END_MARK = -987.987  # with which a program seals an array

_HEADERS = "start date|end date|subject|experiment|group|box|start time|end time|msn"
_NUMBER = r"[-+]?\d+(?:[.,]\d*)?(?:e[-+]?\d+)?"
_FINITE = re.compile(r"[-+]?\d{1,99}(?:\.\d*)?(?:e[-+]?\d\d?)?", re.IGNORECASE)
_ROW = re.compile(rf"[\s;]*(\d+):((?:[\s;]+{_NUMBER})+)[\s;]*", re.IGNORECASE)
_VARIABLE = re.compile(rf"[\s;]*([a-z]):[\s;]*({_NUMBER})?[\s;]*", re.IGNORECASE)
_HEADER = re.compile(rf"[\s;]*({_HEADERS}) ?:(.*)", re.IGNORECASE)
_NO_DATA = re.compile(r"[\s;\ufeff\x1a]*(\\.*|file ?:.*)?", re.IGNORECASE)  # comments start with a backslash
_NO_ROW = re.compile(r"\n(?![ \t;]*\d+:)(.*)")
_COMPARED = 5  # earlier sessions, against which the last one's length is checked
_OPENING = 2**16  # bytes within which a Med-PC file shows a header


def is_end_mark(values: Any) -> Any:
    """Allow for its being printed with fewer decimals, as -987.99 or -988."""
    return abs(values - END_MARK) < 0.02


@dataclass
class Variable:
    """A scalar or an array. Most arrays are never asked for, so rows stay text until they are."""

    session: "Session"
    line: int
    scalar: str | None
    blocks: list[tuple[int, str]] = field(default_factory=list)  # runs of rows, each with its first line
    rows: list[tuple[int, int]] = field(default_factory=list)  # each row's first index and its line

    @cached_property
    def words(self) -> list[str]:
        words = [self.scalar.replace(",", ".")] if self.scalar else []
        self.rows = []
        for first, block in self.blocks:
            for number, line in enumerate(block.replace(",", ".").replace(";", " ").split("\n"), first):
                index, _, rest = line.partition(":")
                if not (row := rest.split()):
                    self.session.refuse_line(number, line)
                if index.strip() != str(len(words)) and float(index) != len(words):
                    cause = f"this row starts at index {index.strip()}, but the rows before hold {len(words)}"
                    self.session.refuse(number, f"{cause} values")
                self.rows.append((len(words), number))
                words += row
        return words

    def values(self) -> NDArray[np.float64]:
        words = self.words
        with contextlib.suppress(ValueError):
            if np.isfinite(values := np.array(words, float)).all():
                return values
        index = next(i for i, word in enumerate(words) if not _FINITE.fullmatch(word))
        return self.session.refuse_line(self.line_of(index), words[index])

    def line_of(self, index: int) -> int:
        return max((line for first, line in self.rows if first <= index), default=self.line)


@dataclass
class Session:
    path: Path
    line: int
    last_line: int  # of the file
    header: dict[str, str] = field(default_factory=dict)
    variables: dict[str, Variable] = field(default_factory=dict)

    def refuse(self, line: int, cause: str) -> NoReturn:
        subject = f" (subject {self.header['subject']})" if self.header.get("subject") else ""
        raise InputError(f"{self.path}, line {line}{subject}: {cause}")

    def refuse_line(self, number: int, line: str) -> NoReturn:
        cut = " The file may be cut off." if number == self.last_line else ""
        self.refuse(number, f"{line.strip()[:80]!r} is not part of a Med-PC session.{cut}")

    def variable(self, letter: str, *, is_array: bool) -> Variable:
        found = self.variables.get(str(letter).strip().upper())
        if found is None or bool(found.scalar) == is_array:
            kind = "array" if is_array else "scalar"
            letters = [name for name, each in self.variables.items() if bool(each.scalar) != is_array]
            self.refuse(
                self.line, f"there is no {kind} {letter}. Its {kind}s: {', '.join(letters) or 'none'}"
            )
        return found


def parse(path: Path, encoding: str | None) -> tuple[list[Session], str]:
    """Return the sessions, and the last characters of the file."""
    with path.open("rb") as file:  # a lab's folder may hold videos too, so look before reading it all
        if not re.search(f"(?i)({_HEADERS}) ?:".encode(), file.read(_OPENING).replace(b"\0", b"")):
            _refuse_kind(path)
    text = "\n" + read_text(checked_path(path), encoding)
    sessions: list[Session] = []
    session, array, number, end = Session(path, 0, text.count("\n")), None, 0, 0
    for found in [*_NO_ROW.finditer(text), None]:
        if block := text[end + 1 : found.start() if found else len(text)]:
            if array:
                array.blocks.append((number + 1, block))
            elif sessions or _ROW.match(block):
                session.refuse_line(number + 1, block.partition("\n")[0])
            number += block.count("\n") + 1
        if not found:
            break
        line, number, end = found[1], number + 1, found.end()
        if array and _ROW.fullmatch(line):  # indented with unusual spaces
            array.blocks.append((number, line))
        elif header := _HEADER.fullmatch(line):
            if not sessions or session.variables or header[1].lower() in session.header:
                sessions.append(session := Session(path, number, session.last_line))
            session.header[header[1].lower()], array = header[2].strip().strip(";").strip(), None
        elif sessions and (variable := _VARIABLE.fullmatch(line)):
            letter = variable[1].upper()
            if letter in session.variables:
                session.refuse(number, f"{letter} appears twice; the header of a session may be missing")
            session.variables[letter] = Variable(session, number, variable[2])
            array = None if variable[2] else session.variables[letter]
        elif sessions and not _NO_DATA.fullmatch(line):  # before the first session it is a title
            if len(sessions) == len(session.header) == 1 and not re.search(r"(?m)^[\s;]*\d+:\s", text):
                _refuse_kind(path)  # notes with a line such as "Subject: ..."
            session.refuse_line(number, line)
    if not sessions:
        _refuse_kind(path)
    return sessions, text[-80:]


def _refuse_kind(path: Path) -> NoReturn:
    cause = "is not a Med-PC file: it has no header with lines such as 'Start Date:' and 'Subject:'"
    raise OtherKindOfFileError(f"{path} {cause if path.stat().st_size > 4 else 'is empty'}")


def check_end(sessions: list[Session], ending: str) -> None:
    """Med-PC writes no closing mark, so look for the other signs that a file was cut off."""
    last = sessions[-1]

    def refuse(line: int, cause: str) -> NoReturn:
        last.refuse(line, f"{cause}. If the file is whole, state check_end=False")

    if not last.variables:
        last.refuse(last.line, "the file is cut off: this session has a header and no data")
    letter, final = list(last.variables.items())[-1]
    end = final.line_of(len(final.words))
    places = [len(word.partition(".")[2]) for word in final.words[-20:]]
    is_fixed = len(set(places[:-1])) == 1
    if end == last.last_line and (not places or ending[-1] == " " or (is_fixed and places[-1] < places[0])):
        refuse(end, "the file is cut off in the middle of this line")
    alike = [each for each in sessions[:-1] if each.header.get("msn") == last.header.get("msn")]
    if not alike or ending.endswith("\n\n"):
        return
    # Sessions of one program have the same variables, and its zero-padded arrays have the same lengths.
    lost = [name for name in alike[0].variables if name not in last.variables]
    if lost and all(each.variables.keys() == alike[0].variables.keys() for each in alike):
        refuse(end, f"there is no array or scalar {', '.join(lost)}. The file may be cut off")
    others = [each.variables[letter] for each in alike[-_COMPARED:] if letter in each.variables]
    if len({len(each.words) for each in others}) == 1 and len(final.words) < len(others[0].words):
        is_padded = any(each.values()[-1] == 0 for each in others)
        reaches_padding = bool(places) and (final.values()[-1] == 0 or is_end_mark(final.values()[-1]))
        row_starts = [first for first, _ in others[0].rows]
        ends_a_short_row = ending[-1] == "\n" and len(final.words) not in row_starts
        if is_padded and not (reaches_padding or ends_a_short_row):
            sizes = f"{len(final.words):,} of its {len(others[0].words):,}"
            refuse(end, f"the file is cut off: {letter} has {sizes} values")
