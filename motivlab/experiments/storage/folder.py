"""A result folder: finished jobs are saved as they come, so that an experiment resumes and only grows."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa
from filelock import FileLock, Timeout

from motivcore.checks import InputError
from motivcore.output.files import UNFINISHED, Output, replacing
from motivlab.analysis.columns import Tables, as_column, length
from motivlab.analysis.results import SMALL_TABLES, Result
from motivlab.analysis.tables import write_csv
from motivlab.experiments.engine.condition import Cell
from motivlab.experiments.storage import files, loading, manifest
from motivlab.experiments.storage.files import MANIFEST, DamagedFileError, part_file, saved_parts
from motivlab.experiments.storage.provenance import Identity

_LOCK, _SUMMARY = ".lock", "summary.csv"
_OF_A_CALL = "In one of the calls that filled this folder: "


class Folder:
    """Holds the folder's lock while it is open."""

    def __init__(self, path: Path, cells: Sequence[Cell], settings: Mapping[str, Any]) -> None:
        self.path, self._output, self._remarks = path, Output(path), list[str]()
        self._identity = Identity()
        self._call = manifest.of_call(cells, settings, self._identity)
        self._keys: list[str] = self._call["asked"]["keys"]
        self._labels = {name: as_column([cell.labels[name] for cell in cells]) for name in cells[0].labels}
        self._tables = [_table_names(cell) for cell in cells]

    def __enter__(self) -> Self:
        self._admit()
        self._output.claim()
        self._lock = FileLock(self.path / _LOCK)  # the system releases it however this process ends
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            raise InputError(
                f"Another run is writing to {self.path}; wait for it, or choose another folder"
            ) from None
        try:
            self._admit()  # again, now that nobody else can be writing
            self._tidy()
            names = {f"{name}.parquet" for own in self._tables for name in own if name != "steps"}
            self._output.claim(_SUMMARY, *sorted(names))
            self._manifest["finished"] = False
            files.write_manifest(self.path, self._manifest)
        except BaseException:
            self._lock.release()
            raise
        return self

    def __exit__(self, *error: object) -> None:
        self._lock.release()

    def recall(self, index: int, subjects: int) -> tuple[dict[int, Tables], list[range]]:
        """Return a cell's saved jobs by their first subject, and the subjects that are still to be run."""
        key, found, missing, done = self._keys[index], {}, [], 0
        for numbers in self._saved[key]:
            if done <= numbers.start < subjects:
                own = {name: part_file(self.path, name, key, numbers) for name in self._tables[index]}
                try:
                    found[numbers.start] = _read_job(own, subjects)
                except DamagedFileError as error:
                    self._remarks.append(
                        f"{error.file} is missing or cut off, so its subjects were run again."
                    )
                    for file in own.values():
                        file.unlink(missing_ok=True)
                    continue
                missing.append(range(done, numbers.start))
                done = numbers.stop
        return found, [gap for gap in (*missing, range(done, subjects)) if gap]

    def keep(self, index: int, numbers: range, tables: Tables) -> Tables:
        """Save a job. Return its tables without the steps, which now live on disk."""
        self._identity.require_same_files()
        # The subjects go last: their file says that the job is whole.
        for name in sorted(tables, key="subjects".__eq__):
            table = tables[name]
            if name == "steps":  # these files are read directly, so each names its condition
                table = {
                    each: values[[index]].repeat(length(table)) for each, values in self._labels.items()
                } | table
            file = part_file(self.path, name, self._keys[index], numbers)
            file.parent.mkdir(parents=True, exist_ok=True)
            with replacing(file) as scratch:
                files.write_table(pa.table(table), scratch)
        return {name: table for name, table in tables.items() if name != "steps"}

    def finish(self, result: Result, amend: Callable[[Result], None]) -> None:
        """Amend the call's result, and write the tables of all that the folder now holds."""
        columns = set(result.subjects)
        amend(result)
        result.read_steps = loading.steps_reader(self.path, self._call["cells"], result)
        if self._holds_only_this_call():
            self._write_tables(result, self._call, result.remarks)
        else:
            whole = loading.gather(self.path, self._manifest)
            # What `amend` adds depends on all the subjects, as a score does on their mean ceiling.
            whole.subjects = whole.subjects.drop(columns=set(result.subjects) - columns, errors="ignore")
            amend(whole)
            said = self._manifest["remarks"]
            if len(whole.subjects) > sum(entry["in_tables"] for entry in self._manifest["cells"]):
                # A call's remarks count only that call's subjects.
                own = [each for each in (*said, *result.remarks) if each not in whole.remarks]
                said = [*(_OF_A_CALL + each.removeprefix(_OF_A_CALL) for each in own), *whole.remarks]
            self._write_tables(
                whole, self._manifest | {"settings": whole.settings}, list(dict.fromkeys(said))
            )
            self._remarks.append(
                f"{self.path} holds {len(whole.subjects):,} subjects in all, which motivlab.load reads."
            )
        result.remarks += self._remarks

    def _holds_only_this_call(self) -> bool:
        subjects, keys = self._call["asked"]["subjects"], set(self._keys)
        return all(
            entry["key"] in keys
            and max([entry["in_tables"], *(each.stop for each in self._saved[entry["key"]])]) <= subjects
            for entry in self._manifest["cells"]
        )

    def _write_tables(self, result: Result, listing: manifest.Manifest, remarks: Sequence[str]) -> None:
        tables = [name for name in SMALL_TABLES if not getattr(result, name).empty]
        for name in reversed(tables):  # the subjects go last here too
            with self._output.writing(f"{name}.parquet") as scratch:
                files.write_table(pa.Table.from_pandas(getattr(result, name), preserve_index=False), scratch)
        with self._output.writing(_SUMMARY) as scratch:
            write_csv(result.summary(), scratch)
        counts = np.bincount(loading.cell_numbers(result.subjects, listing["cells"]))
        cells = [entry | {"in_tables": int(count)} for entry, count in zip(listing["cells"], counts)]
        ending = {"finished": True, "cells": cells, "tables": tables, "remarks": list(remarks)}
        files.write_manifest(self.path, listing | ending)

    def _admit(self) -> None:
        self._saved = saved_parts(self.path)
        if (self.path / MANIFEST).exists():
            old = files.read_manifest(self.path)
            self._manifest = manifest.merged(self.path, old, self._call, set(self._saved))
        elif any(not file.name.startswith(".") for file in self.path.glob("*")):
            raise InputError(
                f"{self.path} holds files that are not an experiment's. "
                "Nothing was changed; choose another folder"
            )
        else:
            self._manifest = dict(self._call)

    def _tidy(self) -> None:
        """Clear away what a stopped run left half done, and tables that no longer open."""
        for scratch in self.path.rglob(f".*{UNFINISHED}"):
            scratch.unlink()
        in_tables = {entry["key"]: entry["in_tables"] for entry in self._manifest["cells"]}
        for key, own in saved_parts(self.path, "steps").items():
            for numbers in set(own) - set(self._saved[key]):
                if numbers.start >= in_tables.get(key, 0):
                    part_file(self.path, "steps", key, numbers).unlink()
        for name in (f"{each}.parquet" for each in self._manifest["tables"]):
            if not self._output.may_write(name):
                try:
                    files.read_table(self.path / name)
                except DamagedFileError:
                    (self.path / name).unlink()


def _read_job(own: Mapping[str, Path], subjects: int) -> Tables:
    if "steps" in own:
        files.read_table(own["steps"], [])  # only to see that it is whole
    tables = {name: files.read_columns(file) for name, file in own.items() if name != "steps"}
    return {name: files.rows_of(table, table["subject"] < subjects) for name, table in tables.items()}


def _table_names(cell: Cell) -> list[str]:
    condition = cell.condition
    wanted = {
        "subjects": True,
        "windows": condition.windows,
        "curve": condition.curve,
        "steps": condition.record,
    }
    return [name for name, is_wanted in wanted.items() if is_wanted]
