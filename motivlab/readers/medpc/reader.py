"""`read_medpc`: from a lab's Med-PC files to one event table."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from motivcore import checks
from motivcore.checks import InputError
from motivlab.readers import files
from motivlab.readers.medpc import headers
from motivlab.readers.medpc.arrays import PACKED, PARALLEL, Arrays
from motivlab.readers.medpc.sessions import Reading, Sessions
from motivlab.readers.naming import Naming
from motivlab.readers.table import Start, event_table


def read_medpc(
    path: files.Paths,
    *,
    arrays: Mapping[str, str] | None = None,
    array: str | None = None,
    layout: str | None = None,
    codes: Mapping[Any, str] | None = None,
    code_array: str | None = None,
    multiplier: int | None = None,
    tick: float | None = None,
    intervals: bool = False,
    ignore: Iterable[Any] | str = (),
    start: Any = None,
    before_start: str = "refuse",
    program: str | Iterable[str] | None = None,
    where: Mapping[str, Any] | None = None,
    skip: int = 0,
    sort: bool = False,
    counts: Mapping[str, str] | None = None,
    check_length: bool = True,
    check_end: bool = True,
    date_format: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read Med-PC text files into the event table: subject, time, event, session, and the header's fields.

    Give `arrays`, or `array` with its `layout` and `codes`. `table.attrs["notes"]` says what was ignored.

    Args:
        path: A file, a folder, a pattern such as "data/*.txt", or a list of them.
        arrays: One array of times for each event, as in {"Y": "press", "V": "reward"}.
        array: The one array that holds every event.
        layout: "code+time" (code x multiplier + time), "time+code" (time x multiplier + code), "time.code"
            (time + code / multiplier), or "parallel" (times in `array` and codes in `code_array`).
        codes: The event of each code, as in {1: "press", 3: "poke"}.
        multiplier: 10,000 by default. In "time.code", the printed decimals are the code.
        tick: Seconds to one unit of time. The layouts "time+code" and "time.code" need it; elsewhere it is 1.
        intervals: Whether each time counts from the value before it, not from the session's start.
        ignore: Codes to leave out. "*" stands for all that aren't named.
        start: The code that marks each session's time 0 or, with `arrays`, the array that holds that time.
        before_start: "drop" leaves out events before time 0, which are otherwise refused.
        program: Read only the sessions of this program (MSN), or of these.
        where: Read only the sessions with these header fields, as in {"group": "saline", "box": [1, 2]}.
        skip: How many values at the start of each array are not events.
        sort: Whether to put events in order of time. Otherwise times that run backwards are refused.
        counts: Scalars that hold the number of events in an array, as in {"Y": "G"}, to check against.
        check_length: Whether to refuse times past the header's end, which a wrong tick gives.
        check_end: Whether to refuse a file that looks cut off.
        date_format: A `strptime` format, if the header's dates don't have the month first.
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
        layout = checks.one_of("layout", layout, [*PACKED, PARALLEL])
        if (layout == PARALLEL) != bool(code_array):
            raise InputError("The layout 'parallel' and code_array go together")
        if tick is None and layout.startswith("time"):
            raise InputError(
                f"The layout {layout!r} needs tick, the seconds to one unit of time, such as 0.01"
            )
    letters = [str(each).strip().upper() for each in arrays or [array]]
    source = Arrays(
        checks.number("tick", 1 if tick is None else tick, above=0),
        checks.integer("skip", skip),
        {
            checks.one_of("array in counts", str(letter).upper(), letters): scalar
            for letter, scalar in (counts or {}).items()
        },
        intervals,
        sort,
    )
    multiplier = None if multiplier is None else checks.integer("multiplier", multiplier, 2)
    naming, origin, notes = Naming(arrays or codes, ignore, start), Start(start, before_start), list[str]()
    if arrays and len(str(start)) == 1:
        letters = list(dict.fromkeys([*letters, str(start).upper()]))
    choice = headers.wanted(where, program)

    def read(session: Any) -> Any:
        if arrays:
            return {letter: source.separate(session, letter) for letter in letters}
        return source.coded(session, letters[0], str(layout), multiplier, code_array)

    def read_file(file: Path) -> list[Reading]:
        return Reading.of_file(file, encoding, read, check_end=check_end)

    readings = [each for found in files.read_each(path, read_file, notes).values() for each in found]
    sessions = Sessions(readings, choice, date_format, notes)
    events = sessions.events(naming, origin, source.gaps, check_length=check_length)
    origin.add_notes(notes)
    return event_table(files.title(path), sessions.labels, events, naming, notes)
