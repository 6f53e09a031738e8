"""Taking a task's columns out of each file, whatever the file calls them."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from motivcore import checks
from motivcore.checks import InputError
from motivcore.reading import cells
from motivcore.reading.cells import is_not_available
from motivcore.reading.sheets import Sheet, key
from motivcore.tasks import TRIAL_ENDED
from motivcore.trials import Column, TrialDesign
from motivlab.readers.columns import listed, other_column, refuse_total, spread
from motivlab.readers.missed import Codes, missed_trials
from motivlab.readers.naming import code_key

OWN_COLUMNS = {
    "subject": Column(
        ("subjID", "subject", "subject_id", "subj", "subj_id", "participant", "participant_id", "id"),
        may_be_declined=True,
    ),
    "group": Column(("group",), is_needed=False),
    "session": Column(("session", "sess", "ses", "visit", "day"), is_needed=False),
    "trial": Column(("trial", "trial_number", "trial_num", "trial_no", "trial_nr"), is_needed=False),
}
# A file's own column of such a name would be taken for the step's, so it gets "file_" in front.
_OF_A_STEP = (
    "state",
    "action",
    "reward",
    "next_state",
    "duration",
    "step",
    "episode",
    "terminated",
    "truncated",
    "replicate",
    TRIAL_ENDED,
)
_OF_THE_PATH = ("file", "folder")

Headers = dict[str, list[str]]  # a file's names for each of our columns that it has


class TrialFiles:
    """Gathers, for each sheet, the `labels` of its trials and the `values` of the task's own columns."""

    def __init__(
        self,
        design: TrialDesign,
        stated: Mapping[str, Any],
        codes: Mapping[str, Any],
        missed: Codes,
        decimal: str | None,
    ) -> None:
        self.design, self.codes = design, codes
        self._stated, self._missed, self._decimal = stated, missed, decimal
        self._columns = {**OWN_COLUMNS, **design.columns}
        self.notes, self.sheets = list[str](), list[Sheet]()
        self.headers: list[Headers] = []
        self.labels, self.values = list[pd.DataFrame](), list[pd.DataFrame]()
        self.required: list[str | tuple[str, ...]] = []
        for name, column in self._columns.items():
            if name not in stated:
                self.required += [column.names] * column.is_needed
                continue
            given = listed(stated[name])
            may_be_several = name in OWN_COLUMNS and name != "trial"
            if (len(given) > 1 and not may_be_several) or not (
                given or column.may_be_declined or not column.is_needed
            ):
                raise InputError(f"{name} must name one column; got {stated[name]!r}")
            self.required += [each for each in given if key(each) not in (*_OF_THE_PATH, "group")]

    def add(self, sheets: Mapping[str, Sheet], groups: Mapping[Path, Any]) -> None:
        """`sheets` are by their short names. `groups` has each file's group, if the user gave it."""
        names = _distinct_parts(list(sheets)) if self._stated.get("group") == "file" else list(sheets)
        for name, sheet in zip(names, sheets.values()):
            stated = {key(each) for names in self._stated.values() for each in listed(names)}
            for column, text in {"file": name, "folder": sheet.path.resolve().parent.name}.items():
                if column in stated and column not in sheet.cells:
                    sheet.cells[column] = pd.Series(text, sheet.cells.index, "string[pyarrow]")
            if groups or listed(self._stated.get("group")):
                self._set_group(sheet, groups)
            self._read(sheet, name, len(sheets) > 1)
            self.notes += sheet.notes

    def _set_group(self, sheet: Sheet, groups: Mapping[Path, Any]) -> None:
        """Put it in a column `group`, from which `subject` and `session` can take it too."""
        stated = listed(self._stated.get("group"))
        if groups and stated:
            raise InputError("The dict of files gives the groups, so leave group out")
        if list(map(key, stated)) != ["group"]:
            own = (
                pd.Series(str(groups[sheet.path]), sheet.cells.index, "string[pyarrow]")
                if groups
                else sheet.column(*stated)
            )
            sheet.cells = sheet.cells.rename(columns={"group": "file_group"}).assign(group=own)

    def _headers(self, sheet: Sheet) -> Headers:
        found = {name: listed(each) for name, each in self._stated.items()}
        found |= {"group": ["group"]} if found.get("group") else {}
        taken = {key(each) for names in found.values() for each in names}
        if absent := [each for each in taken if each not in sheet.cells]:
            raise InputError(f"{sheet.path} has no column {absent[0]!r}")
        for name, column in self._columns.items():
            if name not in found:
                usual = [
                    each
                    for each in column.names
                    if key(each) in sheet.cells and (key(each) not in taken or name == "group")
                ]
                usual = [each for each in usual if column.is_needed or (sheet.cells[key(each)] != "").any()]
                found[name] = usual if name == "session" else usual[:1]
                if column.is_needed and not usual:
                    raise InputError(f"{sheet.path} has no column left for {name}; state its name")
                if len(usual) > len(found[name]):
                    sheet.notes.append(f"Took {name} from {usual[0]!r}, and not from {usual[1]!r}.")
        return {name: names for name, names in found.items() if names}

    def _read(self, sheet: Sheet, file: str, is_one_of_many: bool) -> None:
        headers = self._headers(sheet)
        values = self._values(sheet, headers)
        labels = self._labels(sheet, headers, file, values["is_missed"])
        labels |= self._other_columns(sheet, headers, is_one_of_many)
        labels |= {"file": file} if is_one_of_many else {}
        self.sheets.append(sheet)
        self.headers.append(headers)
        self.labels.append(pd.DataFrame(labels, sheet.cells.index.rename("line")))
        self.values.append(pd.DataFrame(values))

    def _values(self, sheet: Sheet, headers: Headers) -> dict[str, Any]:
        """Return the task's own columns, and which trials lack a choice."""
        count = len(sheet.cells)
        is_missed = np.zeros(count, bool)
        for name in [
            name for name, column in self.design.columns.items() if column.is_choice and name in headers
        ]:
            texts = sheet.cells[key(headers[name][0])]
            is_missed |= missed_trials(
                texts, np.full(count, np.nan), self._missed, but=self.codes.get(name, ())
            )
        answered, values = sheet.only(~is_missed), {"is_missed": is_missed}
        for name, column in self.design.columns.items():
            if name in headers and len(answered.cells):
                texts = answered.column(*headers[name])
                found = texts.to_numpy(object) if column.codings else self._numbers(answered, name, texts)
                values[name] = spread(found, ~is_missed)
        return values

    def _labels(self, sheet: Sheet, headers: Headers, file: str, is_missed: Any) -> dict[str, Any]:
        labels: dict[str, Any] = {"subject": np.full(len(sheet.cells), file, object)}
        for name in ("subject", "group", "session"):
            if name in headers:
                labels[name] = cells.required_labels(sheet, sheet.column(*headers[name]), name)
        refuse_total(sheet, labels["subject"], is_missed)
        labels["trial"] = (
            cells.numbers(sheet, sheet.column(*headers["trial"]), self._decimal)
            if "trial" in headers
            else np.nan
        )
        return labels

    def _other_columns(self, sheet: Sheet, headers: Headers, is_one_of_many: bool) -> dict[str, Any]:
        found, used = {}, set(map(key, headers.get("session", ())))
        used |= {key(names[0]) for names in headers.values() if len(names) == 1}
        used |= {"file"} if "file" in map(key, listed(self._stated.get("group"))) else set()
        for name in [name for name in sheet.cells if name not in used]:
            texts = sheet.cells[name]
            is_blank = texts.isin(list(filter(is_not_available, texts.unique()))).to_numpy()
            is_taken = name in (*_OF_A_STEP, *self._columns) or (name == "file" and is_one_of_many)
            renamed = f"file_{name}" if is_taken else name
            sheet.cells[renamed] = texts
            found[renamed] = other_column(sheet, renamed, is_blank, self._decimal)
        return found

    def _numbers(self, sheet: Sheet, name: str, texts: pd.Series) -> Any:
        if name not in self.codes:
            if not (is_number := cells.is_number(texts)).any():
                line = is_number.idxmin()
                remedy = f"say what each label pays, as in codes={{{name!r}: {{{texts[line]!r}: 1, ...}}}}"
                sheet.refuse(line, f"{texts[line]!r} under {texts.name!r} is not a number; {remedy}")
            return cells.numbers(sheet, texts, self._decimal)
        if not isinstance(given := self.codes[name], Mapping):
            raise InputError(f"The codes of {name} must map each label to a number; got {given!r}")
        worth = {code_key(label): checks.number(f"The code {label!r}", each) for label, each in given.items()}
        found = texts.map({each: worth.get(code_key(each), np.nan) for each in texts.unique()}).astype(float)
        if found.isna().any():
            line = found.isna().idxmax()
            sheet.refuse(line, f"{texts[line]!r} under {texts.name!r} is not among the codes of {name}")
        return found.to_numpy()


def _distinct_parts(names: Sequence[str]) -> list[str]:
    """Make "iowa_heroin" and "iowa_control" into "heroin" and "control"."""
    shared = re.sub(r"[^\W_]*$", "", os.path.commonprefix(list(names)))  # noqa: RUF071
    short = [name.removeprefix(shared) for name in names]
    return short if len(names) > 1 and all(short) else list(names)
