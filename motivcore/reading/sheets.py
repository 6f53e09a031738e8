"""Finding a table in a CSV, TSV or Excel file. Cells stay text, and each row knows its line."""

import csv
import datetime
import io
import re
import unicodedata
import zipfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from motivcore import checks
from motivcore.checks import InputError
from motivcore.reading.text import OtherKindOfFileError, check_size, checked_path, read_text

HEADER_SEARCH = 200  # lines
SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".log", ".xlsx", ".xlsm", ".xls", ".ods")
_SEPARATORS = ",;\t| "
_POINTED = re.compile(r"\s*\W?\d{1,3}\.\d{3}\s*")
_TEXT = "string[pyarrow]"

Required = Sequence[str | tuple[str, ...]]  # columns; a tuple holds the names of which one will do


def tidy(name: object) -> str:
    """Remove the differences between names that nobody can see, and the apostrophe that guards a formula."""
    words = unicodedata.normalize("NFC", re.sub(r"^'(?=[-=+@])", "", str(name))).split()
    return "".join(filter(str.isprintable, " ".join(words)))


def key(name: object) -> str:
    """Reduce a name to what matters, so that "Next State" is "next_state"."""
    return re.sub(r"[\s_\-]+", "_", unicodedata.normalize("NFKC", tidy(name)).casefold())


@dataclass
class Sheet:
    path: Path
    cells: pd.DataFrame  # indexed by line, with the header's keys as columns
    separator: str | None  # None in Excel
    has_typed_points: bool = False  # a workbook holds 1.250 or the like as text, and not as a number
    notes: list[str] = field(default_factory=list)

    def refuse(self, line: int, cause: str) -> NoReturn:
        raise InputError(f"{self.path}, {'line' if self.separator else 'row'} {line}: {cause}")

    def only(self, rows: NDArray[np.bool_]) -> "Sheet":
        return self if rows.all() else replace(self, cells=self.cells[rows])

    def column(self, *names: str) -> pd.Series:
        """Return a column without gaps, or several joined by spaces."""
        parts = [self.cells[key(name)] for name in names]
        for name, part in zip(names, parts):
            if (empty := part == "").any():
                line = empty.idxmax()
                cut = " The file may be cut off, or end in a total." if line == part.index[-1] else ""
                self.refuse(
                    line, f"there is no value under {name!r} (rows without one: {empty.sum():,}).{cut}"
                )
        joined = parts[0]
        for part in parts[1:]:
            joined = joined + " " + part
        return joined.rename(" ".join(names))


def load(path: str | Path, required: Required, *, sheet: str | None, encoding: str | None) -> Sheet:
    """Read the table under the first row that names all the `required` columns."""
    path = checked_path(path)
    suffix = path.suffix.lower()
    if suffix in (".xls", ".ods", ".numbers"):
        raise InputError(f"{path}: {suffix} files can't be read; save it as .xlsx or .csv")
    if suffix in (".xlsx", ".xlsm"):
        header, found = _from_workbook(path, required, sheet)
    else:
        header, found = _from_text(path, required, read_text(path, encoding))
    return _tidied(found, header, _as_in(header, required))


def from_frame(table: pd.DataFrame, required: Required) -> Sheet:
    """Treat a DataFrame as a file, whose rows count from 1."""
    path = Path("The table")
    _, header = _find_header(path, [(0, list(map(str, table.columns)))], required)
    rows = table.set_axis(range(len(header)), axis=1).astype(_TEXT).fillna("")
    return _tidied(
        Sheet(path, rows.set_axis(np.arange(len(rows)) + 1), None), header, _as_in(header, required)
    )


def _as_in(header: Sequence[str], required: Required) -> list[str]:
    """Name each required column as this header does, if it has it."""
    keys, options = set(map(key, header)), map(checks.listed, required)
    return [next((name for name in names if key(name) in keys), names[0]) for names in options]


def _find_header(path: Path, rows: Iterable[tuple[Any, Sequence[str]]], required: Required) -> Any:
    """Return the first (place, row) that has every required name."""
    options = [set(map(key, checks.listed(each))) for each in required]
    wanted = set[str]().union(*options)
    nearest: Sequence[str] = []
    for place, row in rows:
        keys = set(map(key, row))
        if all(names & keys for names in options):
            return place, row
        nearest = max(nearest, row, key=lambda each: len(wanted & set(map(key, each))))
        nearest = nearest or row
    missing = ", ".join(
        repr(name) for name in _as_in(nearest, required) if key(name) not in map(key, nearest)
    )
    found = ", ".join(repr(name.strip()[:40]) for name in nearest[:20] if name.strip()) or "nothing"
    error = InputError if wanted & set(map(key, nearest)) else OtherKindOfFileError
    raise error(
        f"{path} has no column {missing}. Its header has {found}; rename it, or state your own column names"
    )


def _from_text(path: Path, required: Required, text: str) -> tuple[Sequence[str], Sheet]:
    lines = text.split("\n", HEADER_SEARCH)
    if any(re.match(r"(?i)MSN: ", line) for line in lines[:20]):
        raise OtherKindOfFileError(f"{path} is a Med-PC file; read it with read_medpc, or with --array")
    candidates = (
        ((index, separator), next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True)))
        for index, line in enumerate(lines[:HEADER_SEARCH])
        for separator in _SEPARATORS
    )
    (index, separator), header = _find_header(path, candidates, required)
    body = "\n".join(lines[index + 1 :])
    # One column more than the header has, to catch rows that are too long.
    places = [str(place) for place in range(len(header) + 1)]
    try:
        rows = pd.read_csv(
            io.BytesIO(f"{separator.join(places)}\n{separator * len(header)}\n{body}".encode()),
            sep=separator,
            usecols=places,
            dtype=_TEXT,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            index_col=False,
        ).iloc[1:]
    except pd.errors.ParserError as error:
        row = re.search(r"row (\d+)", str(error))
        where = f", line {int(row[1]) + index}" if row else ""
        raise InputError(
            f"{path}{where}: a quotation mark is never closed. The file may be cut off"
        ) from None
    starts = np.arange(len(rows))
    if len(rows) < body.count("\n"):  # some cells hold line breaks
        breaks = sum(rows[place].str.count("\n").to_numpy(int) for place in places)
        starts += np.cumsum(breaks) - breaks
    return header, Sheet(path, rows.set_axis(starts + index + 2), separator)


def _from_workbook(path: Path, required: Required, name: str | None) -> tuple[Sequence[str], Sheet]:
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            check_size(path, sum(member.file_size for member in archive.infolist()))
        book = openpyxl.load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True)
    except (zipfile.BadZipFile, KeyError):
        raise InputError(f"{path} is not an Excel workbook, or is empty or cut off") from None
    tables, failures = {}, []
    for page in book.worksheets if name is None else [book[checks.one_of("sheet", name, book.sheetnames)]]:
        page.reset_dimensions()  # some programs state a wrong size, which would hide rows
        values = list(page.iter_rows(values_only=True))
        rows = [list(map(_as_text, row)) for row in values]
        try:
            index, header = _find_header(path, enumerate(rows[:HEADER_SEARCH]), required)
        except InputError as error:
            failures.append(error)
        else:
            columns = zip_longest(*rows[index:], fillvalue="")
            body = pd.DataFrame(dict(enumerate(columns)), dtype=_TEXT).iloc[1:]
            typed = {each for row in values[index:] for each in row if isinstance(each, str)}
            has_points = any(map(_POINTED.fullmatch, typed))
            tables[page.title] = header, Sheet(path, body.set_axis(body.index + index + 1), None, has_points)
    if len(tables) > 1:
        raise InputError(f"{path} has such a table in sheets {', '.join(map(repr, tables))}; state the sheet")
    if not tables:
        raise failures[0]
    return next(iter(tables.values()))


def _as_text(value: Any) -> str:
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(value.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}"
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value)


def _tidied(sheet: Sheet, header: Sequence[str], required: Sequence[str]) -> Sheet:
    """Name the columns, and pass over blank rows and repeats of the header."""
    keys = list(map(key, header))
    while not keys[-1]:
        keys.pop()
    for name in required:
        if keys.count(key(name)) > 1:
            raise InputError(f"{sheet.path} has {keys.count(key(name))} columns named {name!r}; rename one")
    cells = pd.DataFrame({place: sheet.cells[each].str.strip() for place, each in enumerate(sheet.cells)})
    filled = (cells != "").to_numpy(bool)
    repeats = np.ones(len(cells), bool)
    for name in required:
        among = cells.loc[repeats, keys.index(key(name))]
        repeats[repeats] = among.str.lower().isin(
            [name.lower(), header[keys.index(key(name))].strip().lower()]
        )
    if sheet.separator and (too_long := filled[:, len(keys) :].any(axis=1)).any():
        hint = "; a number with a decimal comma needs quotation marks" if sheet.separator == "," else ""
        sheet.refuse(cells.index[too_long.argmax()], f"the row has more cells than the header{hint}")
    named = {name: cells[keys.index(name)] for name in keys if name}
    kept = filled.any(axis=1) & ~repeats
    sheet.cells = pd.DataFrame(named) if kept.all() else pd.DataFrame(named)[kept]
    if sheet.cells.empty:
        raise InputError(f"{sheet.path} has a header but no rows")
    return sheet
