"""From a user's DataFrame or file to checked tables, one for each phase that it names."""

import functools
import hashlib
import os
import pickle
import re
import unicodedata
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gym_addiction.mazes.core.measures import COUNTS, DESCRIPTIONS
from gym_addiction.mazes.phases import MAX_REWARD
from motivcore import checks
from motivcore.checks import InputError
from motivcore.mdp.table import TOLERANCE, Mask, Table, staying
from motivcore.reading import cells, sheets
from motivcore.reading.sheets import Sheet, key
from motivcore.reading.text import checked_path, some
from motivcore.tasks import RESERVED, TRIAL_ENDED

COLUMNS = ("state", "action", "next_state", "probability", "reward")
MAX_ROWS = 2**22  # states times actions times phases
MAX_FLAGS = 2**28  # outcomes times names of events
EVERY_PHASE = ""

_TAKEN = {*RESERVED, TRIAL_ENDED, "phase", "duration", *DESCRIPTIONS, *COUNTS.values()}
_WHOLE = r"[+-]?[0-9]{1,18}(?:[.,]0+)?"


@dataclass(frozen=True, eq=False)
class Transitions:
    states: tuple[Any, ...]  # each one's name or number
    actions: tuple[Any, ...]
    events: tuple[str, ...]
    tables: dict[str, Table]  # by phase, and under EVERY_PHASE if any row names none


def read(source: Any, **options: str | None) -> Transitions:
    """Read a table. Each subject makes its own env, so tables are remembered by their content."""
    if isinstance(source, str | os.PathLike):
        path = checked_path(Path(source))
        return _from_file(path, hashlib.sha256(path.read_bytes()).digest(), **options)
    if not isinstance(source, pd.DataFrame):
        raise InputError(
            f"transitions must be a DataFrame or a file with the columns {', '.join(COLUMNS)}; "
            f"got {source!r:.80}"
        )
    return _from_frame(pickle.dumps(source), options["decimal"])


@functools.lru_cache(maxsize=8)
def _from_file(
    path: Path, content: bytes, decimal: str | None, sheet: str | None, encoding: str | None
) -> Transitions:
    return _transitions(sheets.load(path, COLUMNS, sheet=sheet, encoding=encoding), decimal)


@functools.lru_cache(maxsize=8)
def _from_frame(pickled: bytes, decimal: str | None) -> Transitions:
    frame = pickle.loads(pickled)
    frame = frame.reset_index([each for each in frame.index.names if each and each not in frame])
    return _transitions(sheets.from_frame(frame, COLUMNS), decimal)


def label(name: object) -> str:
    """Reduce a state's, action's or phase's name to what tells it from others."""
    text = unicodedata.normalize("NFKC", sheets.tidy(name)).casefold()
    text = text.rstrip(".") or text
    return str(int(re.split("[.,]", text)[0])) if re.fullmatch(_WHOLE, text) else text


def _numbered(texts: pd.Series) -> tuple[NDArray[np.intp], tuple[Any, ...]]:
    """Number names in the order in which they come, and whole numbers in rising order."""
    codes, spellings = pd.factorize(texts)
    names: dict[str, Any] = {}
    for each in spellings:
        names.setdefault(label(each), sheets.tidy(each))
    if all(re.fullmatch(_WHOLE, each) for each in names):
        names = {each: int(each) for each in sorted(names, key=int)}
    places = {each: place for place, each in enumerate(names)}
    return np.array([places[label(each)] for each in spellings])[codes], tuple(names.values())


def _optional(sheet: Sheet, name: str) -> pd.Series:
    """Return a column that may be missing or have gaps."""
    if not {name, f"{name}s"} & {*sheet.cells}:
        others = [each for each in sheet.cells if each not in map(key, COLUMNS)]
        if near := get_close_matches(name, others, 1, 0.75):
            raise InputError(
                f"{sheet.path}: the column {near[0]!r} would be ignored. Name it {name!r} or, if it holds "
                "something else, give it a name less like that one"
            )
    texts = sheet.cells.get(name, sheet.cells.get(f"{name}s", pd.Series("", sheet.cells.index)))
    gaps = [each for each in texts.unique() if cells.is_not_available(each) or each == "-"]
    return texts.mask(texts.isin(gaps), "").rename(name)


def _numbers(
    sheet: Sheet, texts: pd.Series, decimal: str | None, low: float, high: float
) -> NDArray[np.float64]:
    values: NDArray[np.float64] = cells.numbers(sheet, texts.str.replace(r"\s*%$", "", regex=True), decimal)
    values = values / np.where(texts.str.endswith("%"), 100, 1)
    if (wrong := (values < low) | (values > high + TOLERANCE)).any():
        line = texts.index[wrong.argmax()]
        sheet.refuse(line, f"{texts[line]!r} under {texts.name!r} must be from {low:g} to {high:g}")
    return values


def _next_states(sheet: Sheet, states: tuple[Any, ...]) -> NDArray[np.intp]:
    codes, names = _numbered(texts := sheet.column("next_state"))
    places = {label(each): place for place, each in enumerate(states)}
    found: NDArray[np.intp] = np.array([places.get(label(each), -1) for each in names])[codes]
    if (found < 0).any():
        sheet.refuse(
            line := texts.index[found.argmin()],
            f"unknown state {texts[line]!r} under 'next_state'. The column 'state' has {some(states)}. Mend "
            "the name or, if there is no leaving that state, give it one row that leads to itself",
        )
    return found


def _events(sheet: Sheet) -> dict[str, Mask]:
    """Mark the rows of each event. A cell may list several."""
    codes, spellings = pd.factorize(_optional(sheet, "event"))
    names, listed = {name: name for name in COUNTS}, dict[str, list[int]]()
    for code, cell in enumerate(spellings):
        for each in map(sheets.tidy, re.split("[;,|]", cell)):
            if key(label(each)) not in ("", "none"):
                name = names.setdefault(key(label(each)), f"info_{each}" if each in _TAKEN else each)
                listed.setdefault(name, []).append(code)
    checks.integer("The number of rows times that of event names", len(codes) * len(listed), 0, MAX_FLAGS)
    return {name: np.isin(codes, own) for name, own in listed.items()}


def _transitions(sheet: Sheet, decimal: str | None) -> Transitions:
    (state, states), (action, actions) = _numbered(sheet.column("state")), _numbered(sheet.column("action"))
    phase, phases = _numbered(_optional(sheet, "phase"))
    size = len(states) * len(actions)
    checks.integer("The number of states times actions times phases", size * len(phases), 1, MAX_ROWS)
    row, after = state * len(actions) + action, _next_states(sheet, states)
    probability = _numbers(sheet, sheet.column("probability"), decimal, 0, 1)
    reward = _numbers(sheet, sheet.column("reward"), decimal, -MAX_REWARD, MAX_REWARD)
    terminated, events = cells.flags(sheet, _optional(sheet, "terminated").replace("", "0")), _events(sheet)
    group = phase * size + row
    sums = np.bincount(group, probability)[group]
    if (wrong := np.abs(sums - 1) > TOLERANCE).any():
        at, lines = wrong.argmax(), sheet.cells.index
        when = f" in phase {phases[phase[at]]!r}" if phases[phase[at]] != EVERY_PHASE else ""
        sheet.refuse(
            lines[at],
            f"the probabilities of state {states[state[at]]!r} and action {actions[action[at]]!r}{when} "
            f"sum to {sums[at]:.8g}, and must sum to 1 (they are in {some(lines[group == group[at]])})",
        )
    tables, base = dict[str, Table](), staying(len(states), len(actions))
    for code, name in sorted(enumerate(map(str, phases)), key=lambda pair: pair[1] != EVERY_PHASE):
        own = phase == code
        columns = row[own], probability[own], after[own], reward[own], terminated[own]
        rows = Table(
            len(states), len(actions), *columns, {each: marks[own] for each, marks in events.items()}
        )
        tables[name] = tables.get(EVERY_PHASE, base).replaced(rows)
    return Transitions(states, actions, tuple(events), tables)
