"""The headers of Med-PC's sessions as labels, and the user's choice among them."""

import contextlib
import math
import re
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from motivcore import checks
from motivcore.checks import InputError
from motivcore.reading import cells
from motivcore.reading.sheets import key, tidy
from motivcore.reading.text import some
from motivlab.readers import dates
from motivlab.readers.files import as_list
from motivlab.readers.medpc.text import Session

FIELDS = {
    "subject": "subject",
    "date": "start date",
    "start_time": "start time",
    "experiment": "experiment",
    "group": "group",
    "box": "box",
    "program": "msn",
}
_CLOCK = re.compile(r"(?i)([01]?\d|2[0-3]):(\d\d)(?::(\d\d))?(?:[.,]\d+)? ?(?:([ap])\.?m\.?)?")
_MONTH = timedelta(28)  # no session lasts so long

Calendar = dict[str, datetime]  # each date as it is written, and as one order of day, month and year reads it


class Header(NamedTuple):
    labels: dict[str, Any]  # `FIELDS`, and header_seconds
    began: datetime  # for putting sessions in order


def read(sessions: Sequence[Session], date_format: str | None, notes: list[str]) -> list[Header]:
    calendar, is_certain = _calendar(sessions, date_format)
    written = [
        {name: tidy(each.header.get(field, "")) for name, field in FIELDS.items()} for each in sessions
    ]
    subjects = cells.same_names(_subjects(written), notes, "Subject")
    has_numbered_boxes = all(re.fullmatch(r"\d{1,9}", each["box"]) for each in written)
    found = []
    for session, subject, fields in zip(sessions, subjects, written):
        began, ended = (_moment(session, edge, calendar) for edge in ("start", "end"))
        day = calendar.get(session.header.get("start date", ""))
        labels = fields | {
            "subject": subject,
            "date": day.date().isoformat() if day and is_certain else fields["date"],
            "box": int(fields["box"]) if has_numbered_boxes else fields["box"],
            "header_seconds": (ended - began).total_seconds()
            if began and ended and ended > began
            else math.nan,
        }
        found.append(Header(labels, began or day or datetime.max))
    return found


def _subjects(written: list[dict[str, str]]) -> list[str]:
    """Where nobody typed a subject, Med-PC writes nothing or 0, and only the box tells animals apart."""
    is_shared = len({each["box"] for each in written if each["subject"] == "0"}) > 1
    return [
        f"0, box {box}" if name == "0" and is_shared else name or f"box {box}".strip()
        for name, box in ((each["subject"], each["box"]) for each in written)
    ]


def _moment(session: Session, edge: str, calendar: Calendar) -> datetime | None:
    day = calendar.get(session.header.get(f"{edge} date", ""))
    if not (day and (clock := _CLOCK.fullmatch(session.header.get(f"{edge} time", "")))):
        return None
    hours = int(clock[1]) % 12 + 12 * (clock[4] in "pP") if clock[4] else int(clock[1])
    return day + timedelta(hours=hours, minutes=int(clock[2]), seconds=int(clock[3] or 0))


def _calendar(sessions: Sequence[Session], date_format: str | None) -> tuple[Calendar, bool]:
    """Read the dates, and say whether the reading is certain. Med-PC's own order is month first."""
    spans = {(each.header.get("start date", ""), each.header.get("end date", "")) for each in sessions}
    starts = sorted({start for start, _ in spans} - {""})
    calendars, forms = dict[str, Calendar](), dict[str, str]()
    for date in sorted({date for span in spans for date in span}):
        for order, form in [("stated", date_format)] if date_format else dates.formats(date):
            with contextlib.suppress(ValueError, re.error):
                calendars.setdefault(order, {})[date] = datetime.strptime(date, form)
                forms[order] = form
    fitting = {order: each for order, each in calendars.items() if each.keys() >= set(starts)}
    if not fitting:
        if date_format or len(starts) > 1:
            best = max(calendars.values(), key=len, default={})
            odd = next(each for each in sessions if each.header.get("start date", "") not in {"", *best})
            odd.refuse(
                odd.line,
                f"the date {odd.header['start date']!r} can't be read; mend it, or state date_format",
            )
        return {}, False
    fitting = {
        order: each
        for order, each in fitting.items()
        if all(abs(each[end] - each[start]) < _MONTH for start, end in spans if start and end in each)
    } or fitting
    first = fitting.get("mdy") or next(iter(fitting.values()))
    is_certain = "mdy" in fitting or all(each == first for each in fitting.values())
    if not is_certain and len({tuple(sorted(starts, key=each.__getitem__)) for each in fitting.values()}) > 1:
        offers = " or ".join(f"date_format={forms[order]!r}" for order in fitting)
        sessions[0].refuse(sessions[0].line, f"the order of the sessions' dates is unclear; state {offers}")
    return first, is_certain


def wanted(where: Mapping[str, Any] | None, program: Any) -> dict[str, list[str]]:
    """Return the values that each field may have."""
    if not isinstance(where, Mapping | None):
        raise InputError(f"where must map fields to values, as in {{'group': 'saline'}}; got {where!r}")
    given = {checks.one_of("field", key(name), FIELDS): value for name, value in (where or {}).items()}
    return {
        name: list(map(str, as_list(value)))
        for name, value in (given | ({} if program is None else {"program": program})).items()
    }


def chosen(
    sessions: Sequence[Session], found: Sequence[Header], choice: Mapping[str, list[str]], notes: list[str]
) -> list[int]:
    """Return the places of the sessions that were asked for, by a value as the table or the file has it."""
    places = list(range(len(sessions)))
    for name, values in choice.items():
        spellings = [
            {tidy(header.labels[name]).casefold(), tidy(session.header.get(FIELDS[name], "")).casefold()}
            for header, session in zip(found, sessions)
        ]
        allowed = {tidy(value).casefold(): value for value in values}
        if absent := allowed.keys() - set().union(*spellings):
            present = some(dict.fromkeys(repr(header.labels[name]) for header in found))
            raise InputError(f"No session has the {name} {allowed[min(absent)]!r}. There are: {present}")
        places = [place for place in places if spellings[place] & allowed.keys()]
    if not places:
        raise InputError(f"No session has all of {choice}")
    if len(places) < len(sessions):
        notes.append(f"Left out {len(sessions) - len(places):,} of {len(sessions):,} sessions, as asked.")
    return places
