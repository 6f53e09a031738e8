"""Turning a column of text into numbers, flags or subjects."""

import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from motivcore import checks
from motivcore.reading.sheets import Sheet, tidy
from motivcore.reading.text import some

_FLAGS = {"true": True, "yes": True, "1": True, "1.0": True, "1,0": True}
_FLAGS |= {"false": False, "no": False, "0": False, "0.0": False, "0,0": False}
# How R, Excel, SPSS, MATLAB, pandas and databases write "not available".
_NOT_AVAILABLE = {"", "na", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "-nan", "nat", "null", "#null!"}
_EXCEL_ERRORS = {"#DIV/0!", "#NAME?", "#NUM!", "#REF!", "#VALUE!"}
_SPACERS = " '\u00a0\u202f\u2019"  # between thousands
_MINUS = "\u2212"
_OTHER_MARK = {".": ",", ",": "."}


def is_not_available(label: Any) -> bool:
    return bool(pd.isna(label)) or str(label).strip().lower() in _NOT_AVAILABLE


def _number_pattern(mark: str) -> str:
    grouped = f"[1-9][0-9]{{0,2}}(?:[{_OTHER_MARK[mark]}{_SPACERS}][0-9]{{3}})+"
    return f"[{_MINUS}+-]?(?:(?:{grouped}|[0-9]+)(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][+-]?[0-9]+)?"


def is_number(texts: pd.Series) -> pd.Series:
    return texts.str.fullmatch(f"(?:{_number_pattern('.')}|{_number_pattern(',')})")


def numbers(sheet: Sheet, texts: pd.Series, decimal: str | None) -> NDArray[np.float64]:
    """Read numbers with one decimal mark throughout."""
    marks = [checks.one_of("decimal mark", decimal, ".,")] if decimal else [".", ","]
    valid = {mark: texts.str.fullmatch(f"(?:{_number_pattern(mark)})") for mark in marks}
    fitting = [mark for mark in marks if valid[mark].all()]
    if not fitting:
        mark = max(marks, key=lambda each: valid[each].sum())
        line = valid[mark].idxmin()
        like = f" with the decimal mark {mark!r}" if is_number(texts)[line] else ""
        sheet.refuse(line, f"{texts[line]!r} under {texts.name!r} is not a number{like}")
    mark = fitting[0] if len(fitting) == 1 else _unambiguous_mark(sheet, texts)
    plain = texts
    if texts.str.contains(f"[,{_MINUS}{_SPACERS}]" if mark == "." else ".").any():
        plain = texts.str.replace(f"[{_OTHER_MARK[mark]}{_SPACERS}]", "", regex=True)
        plain = plain.str.replace(",", ".").str.replace(_MINUS, "-")
    values: NDArray[np.float64] = plain.astype("float64[pyarrow]").to_numpy(float)
    if not (finite := np.isfinite(values)).all():
        line = texts.index[finite.argmin()]
        sheet.refuse(line, f"{texts[line]!r} under {texts.name!r} is too large")
    return values


def _unambiguous_mark(sheet: Sheet, texts: pd.Series) -> str:
    """Settle a column in which every mark has three digits after it, and so might part thousands."""
    marked = texts.str.contains("[.,]")
    if not marked.any():
        return "."
    line = marked.idxmax()
    mark = "," if "," in texts[line] else "."
    if _may_part_thousands(sheet, mark, texts[marked], texts[~marked]):
        cause = f"in {texts[line]!r} under {texts.name!r}, the {mark!r} could mark decimals or thousands"
        sheet.refuse(line, f"{cause}; state the decimal mark, decimal='.' or decimal=','")
    return mark


def _may_part_thousands(sheet: Sheet, mark: str, marked: pd.Series, bare: pd.Series) -> bool:
    """Semicolons go with decimal commas. A column of whole numbers has no mark in those under 1,000."""
    if mark == ",":
        return sheet.separator != ";"
    if sheet.separator == ";" or sheet.has_typed_points:
        return not bare.empty
    # A program that writes 50 without decimals wouldn't write 1.25 as 1.250.
    return bool((bare != "0").any() and marked.str.endswith("0").any())


def is_flag(texts: pd.Series) -> pd.Series:
    return texts.str.lower().isin(list(_FLAGS))


def flags(sheet: Sheet, texts: pd.Series) -> NDArray[np.bool_]:
    codes, spellings = pd.factorize(texts)
    for code, spelling in enumerate(spellings):
        if spelling.lower() not in _FLAGS:
            line = texts.index[(codes == code).argmax()]
            sheet.refuse(line, f"{spelling!r} under {texts.name!r} must be true, false, 1 or 0")
    values: NDArray[np.bool_] = np.array([_FLAGS[spelling.lower()] for spelling in spellings])[codes]
    return values


def labels(sheet: Sheet, texts: pd.Series) -> NDArray[Any]:
    """Read names, in which case and spacing make no difference. Plain whole numbers become integers."""
    codes, spellings = pd.factorize(texts)
    if spellings.str.fullmatch("(?:0|[1-9][0-9]{0,17})(?:[.,]0)?").all():
        names = np.array([int(each.replace(",", ".").partition(".")[0]) for each in spellings])
    else:
        names = np.array(same_names(spellings, sheet.notes, str(texts.name)), object)
    values: NDArray[Any] = names[codes]
    return values


def required_labels(sheet: Sheet, texts: pd.Series, kind: str) -> NDArray[Any]:
    """Read subjects, groups or sessions. Rows that say NA would otherwise become one more of them."""
    refuse_gaps(sheet, texts, f"is no {kind}. If it is a real name, spell it otherwise")
    return labels(sheet, texts)


def refuse_gaps(sheet: Sheet, texts: pd.Series, cause: str) -> None:
    if gaps := [each for each in texts.unique() if is_not_available(each) or each in _EXCEL_ERRORS]:
        sheet.refuse((texts == gaps[0]).idxmax(), f"{gaps[0]!r} under {texts.name!r} {cause}")


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()


def same_names(spellings: Sequence[str], notes: list[str], column: str) -> list[str]:
    """Give all the spellings of one name the first of them."""
    first: dict[str, str] = {}
    names = [first.setdefault(_folded(each), each) for each in map(tidy, spellings)]
    if merged := {f"{each!r} as {name!r}": None for each, name in zip(spellings, names) if each != name}:
        notes.append(f"Under {column!r}, read {some(merged)}.")
    return names
