"""The trials of all files together: in order, and with each label turned into one of the task's options."""

from typing import Any, NoReturn

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from motivcore.checks import InputError
from motivcore.reading import cells
from motivcore.reading.sheets import key
from motivcore.reading.text import some
from motivcore.trials import Column, Labels
from motivlab.readers import files
from motivlab.readers.naming import code_key
from motivlab.readers.trials.columns import TrialFiles


class TrialRows:
    """`labels` and `is_missed` have a row for every trial. As `trials.Rows`, it holds the answered ones."""

    def __init__(self, read: TrialFiles) -> None:
        self._read, self.labels = read, pd.concat(read.labels)
        self._sheet = np.repeat(np.arange(len(read.sheets)), list(map(len, read.labels)))
        values = pd.concat(read.values)
        for name in [name for name in ("subject", "group", "session") if name in self.labels]:
            self._join_labels(name)
        session, order = self._sessions()
        self.labels, self._sheet, values = self.labels.iloc[order], self._sheet[order], values.iloc[order]
        self.is_missed = values.pop("is_missed").to_numpy(bool)
        self._answered = np.flatnonzero(~self.is_missed)
        self._session, self._values = session[order][self._answered], dict[str, NDArray[Any]]()
        if self.is_missed.all():
            self._refuse(0, "no trial has a choice")
        if self.is_missed.any():
            read.notes.append(f"{self.is_missed.sum():,} of {len(values):,} trials have no choice.")
        for name, column in read.design.columns.items():
            if name in values:
                found = values[name].iloc[self._answered]
                if found.isna().any():
                    self._refuse(
                        self._answered[found.isna().argmax()], f"other files have {name}, and this has none"
                    )
                self._values[name] = (
                    self._places(name, column, found) if column.codings else found.to_numpy(float)
                )

    def __contains__(self, name: str) -> bool:
        return name in self._values

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self._values[name]

    def is_coded(self, name: str) -> bool:
        return name in self._read.codes

    def session_totals(self, values: NDArray[Any]) -> NDArray[Any]:
        return np.bincount(self._session, values)[self._session]

    def refuse(self, is_wrong: NDArray[Any], name: str, cause: str) -> None:
        if is_wrong.any():
            row = self._answered[is_wrong.argmax()]
            sheet, headers = self._read.sheets[self._sheet[row]], self._read.headers[self._sheet[row]]
            text = sheet.cells.loc[self.labels.index[row], key(headers[name][0])]
            self._refuse(row, f"{text!r} under {headers[name][0]!r} {cause}")

    def warn(self, rows: NDArray[Any], note: str) -> None:
        if rows.any():
            subjects = self.labels["subject"].iloc[self._answered[rows]].unique()
            files.warn(self._read.notes, f"For subject {some(subjects)}, {note}.")

    def _refuse(self, row: Any, cause: str) -> NoReturn:
        self._read.sheets[int(self._sheet[row])].refuse(self.labels.index[row], cause)

    def _join_labels(self, name: str) -> None:
        """One name may be spelt otherwise in each file."""
        codes, spellings = pd.factorize(self.labels[name])
        if (codes < 0).any():
            self._refuse(codes.argmin(), f"other files have a {name}, and this has none")
        if spellings.dtype.kind not in "iu":
            same = cells.same_names(list(map(str, spellings)), self._read.notes, name)
            self.labels[name] = np.array(same, object)[codes]

    def _sessions(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Return each row's session, and the order that puts each session's trials in turn."""
        labels = self.labels
        if "file" in labels and "session" not in labels and len(self._read.sheets) > 1:
            self._refuse_two_groups(["subject"])
            if labels.groupby("subject")["file"].nunique().max() > 1:
                labels.insert(labels.columns.get_loc("trial"), "session", labels["file"])
                self._read.notes.append("A subject's files are taken as its sessions.")
        keys = [name for name in ("subject", "session") if name in labels]
        self._refuse_two_groups(keys)
        sessions = labels.groupby(keys, sort=False)
        session, subject = sessions.ngroup().to_numpy(), pd.factorize(labels["subject"])[0]
        trial = np.where(labels["trial"].isna(), sessions.cumcount() + 1, labels["trial"])
        if (is_broken := (trial % 1 != 0) | (abs(trial) > 2**53)).any():
            self._refuse(is_broken.argmax(), f"the trial's number, {trial[is_broken][0]:g}, is not whole")
        labels["trial"], order = trial.astype(int), np.lexsort((trial, session, subject))
        if (repeats := (np.diff(session[order]) == 0) & (np.diff(trial[order]) == 0)).any():
            row = order[1:][repeats].min()
            self._refuse(
                row,
                f"subject {labels['subject'].iloc[row]} has trial {trial[row]:.0f} twice. If a session "
                "starts, name its column in session; if only the count starts again, state trial=None",
            )
        return session, order

    def _refuse_two_groups(self, keys: list[str]) -> None:
        if "group" in self.labels:
            first = self.labels.groupby(keys)["group"].transform("first").to_numpy()
            if (differs := first != self.labels["group"].to_numpy()).any():
                row = differs.argmax()
                own = self._read.headers[self._sheet[row]].get("subject", ["file"])[-1]
                self._refuse(
                    row,
                    f"subject {self.labels['subject'].iloc[row]} is in the groups {first[row]} and "
                    f"{self.labels['group'].iloc[row]}. For two people, state subject=['group', {own!r}]; "
                    "for one who took part twice, session='group'",
                )

    def _places(self, name: str, column: Column, texts: pd.Series) -> NDArray[np.intp]:
        """All files share one coding, since a subject who never chose an option can't show which it is."""
        codings: tuple[Labels, ...] = column.codings
        if name in self._read.codes:
            given, sizes = self._read.codes[name], sorted(set(map(len, codings)))
            if (
                not isinstance(given, list | tuple)
                or not len(given) == len(set(map(code_key, given))) in sizes
            ):
                counts = " or ".join(map(str, sizes))
                raise InputError(f"The codes of {name} must list {counts} different labels; got {given!r}")
            codings = (given,)
        rows, spellings = pd.factorize(texts)
        keys = list(map(code_key, spellings))
        places = [pd.Index(list(map(code_key, each))).get_indexer(keys)[rows] for each in codings]
        best = int(np.argmin([(each < 0).sum() for each in places]))
        options = ", ".join(map(str, codings[best]))
        remedy = "If it marks a missed trial, list it in missed. " * column.is_choice
        remedy += f"For other labels, list yours in the task's order in codes={{{name!r}: [...]}}"
        remedy += f"; if the column means something else, state {name}=None" * (not column.is_needed)
        self.refuse(places[best] < 0, name, f"is none of the task's {options}. {remedy}")
        if column.is_choice and name not in self._read.codes and best:
            self._read.notes.append(f"Took the options of {name} to be {options}, in that order.")
        found: NDArray[np.intp] = places[best]
        return found
