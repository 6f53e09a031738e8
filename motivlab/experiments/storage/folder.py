"""A result folder: finished jobs are saved as they come, so that an experiment resumes and grows."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import pyarrow as pa
from filelock import FileLock, Timeout

from motivcore.checks import InputError
from motivcore.files import UNFINISHED, replacing
from motivlab.analysis.results import SMALL_TABLES, Result
from motivlab.analysis.tables import write_csv
from motivlab.experiments.engine.columns import Tables, as_column, length
from motivlab.experiments.engine.condition import Cell
from motivlab.experiments.storage import provenance
from motivlab.experiments.storage.files import (
    FORMAT,
    MANIFEST,
    part_file,
    read_manifest,
    read_part,
    saved_parts,
    write_table,
)
from motivlab.experiments.storage.fingerprints import digest
from motivlab.experiments.storage.loading import steps_reader

_LOCK = ".lock"
_MAY_GROW = ("subjects",)


class Folder:
    """Holds the folder's lock while it is open."""

    def __init__(self, path: Path, cells: Sequence[Cell], subjects: int) -> None:
        self.path, self._remarks = path, list[str]()
        varied = list(cells[0].labels)
        exact = [provenance.settings(cell.condition, exact=True) for cell in cells]
        self._manifest: dict[str, Any] = {
            "format": FORMAT,
            "finished": False,
            "settings": provenance.settings(cells[0].condition, varied, exact=True) | {"subjects": subjects},
            "cells": [
                {
                    "labels": cell.labels,
                    "key": digest(json.dumps([str(_whole(cell.labels)), settings])),
                    **(
                        {name: settings[name] for name in ("agent", "agent_kwargs")}
                        if "agent" in varied
                        else {}
                    ),
                }
                for cell, settings in zip(cells, exact)
            ],
        }
        self._labels = {name: as_column([cell.labels[name] for cell in cells]) for name in varied}
        self._tables = [_table_names(cell) for cell in cells]

    def __enter__(self) -> Self:
        if self.path.is_file():
            raise InputError(f"{self.path} is a file; out must be a folder")
        self._require_ours()
        self.path.mkdir(parents=True, exist_ok=True)
        self._lock = FileLock(self.path / _LOCK)  # the system releases it however this process ends
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            raise InputError(
                f"Another run is writing to {self.path}; wait for it, or choose another folder"
            ) from None
        try:
            self._require_ours()  # again, now that nobody else can be writing
            for scratch in self.path.rglob(f".*{UNFINISHED}"):
                scratch.unlink()
            self._write_manifest()
            self._saved = saved_parts(self.path)
        except BaseException:
            self._lock.release()
            raise
        return self

    def __exit__(self, *error: object) -> None:
        self._lock.release()

    def recall(self, index: int, subjects: int) -> tuple[dict[int, Tables], list[range]]:
        """Return a cell's saved jobs by their first subject, and the subjects that are still to be run."""
        key, found, missing, done = self._manifest["cells"][index]["key"], {}, [], 0
        for numbers in self._saved[key]:
            if done <= numbers.start < subjects:
                try:
                    found[numbers.start] = read_part(self.path, key, numbers, self._tables[index], subjects)
                except InputError as error:
                    self._remarks.append(f"{str(error).partition(';')[0]}, so its subjects were run again.")
                    for name in self._tables[index]:
                        part_file(self.path, name, key, numbers).unlink(missing_ok=True)
                    continue
                missing.append(range(done, numbers.start))
                done = numbers.stop
        return found, [gap for gap in (*missing, range(done, subjects)) if gap]

    def keep(self, index: int, numbers: range, tables: Tables) -> Tables:
        """Save a job. Return its tables without the steps, which now live on disk."""
        key = self._manifest["cells"][index]["key"]
        # The subjects go last: their file says that the job is whole.
        for name in sorted(tables, key="subjects".__eq__):
            table = tables[name]
            if name == "steps":  # these files are read directly, so each names its condition
                table = {
                    each: values[[index]].repeat(length(table)) for each, values in self._labels.items()
                } | table
            file = part_file(self.path, name, key, numbers)
            file.parent.mkdir(parents=True, exist_ok=True)
            write_table(pa.table(table), file)
        return {name: table for name, table in tables.items() if name != "steps"}

    def finish(self, result: Result) -> None:
        for name in SMALL_TABLES:
            if not (table := getattr(result, name)).empty:
                write_table(pa.Table.from_pandas(table, preserve_index=False), self.path / f"{name}.parquet")
        write_csv(result.summary(), self.path / "summary.csv")
        tables = [name for name in SMALL_TABLES if not getattr(result, name).empty]
        self._manifest |= {"finished": True, "tables": tables, "remarks": list(result.remarks)}
        self._write_manifest()
        result.remarks += self._remarks
        result.settings, result.read_steps = (
            self._manifest["settings"],
            steps_reader(self.path, self._manifest),
        )

    def _write_manifest(self) -> None:
        self._manifest.setdefault(
            "tables", sorted({name for names in self._tables for name in names} - {"steps"})
        )
        with replacing(self.path / MANIFEST) as scratch:
            scratch.write_text(json.dumps(self._manifest, indent=1), encoding="utf-8")

    def _require_ours(self) -> None:
        advice = "Nothing was changed; choose another folder"
        if not (self.path / MANIFEST).exists():
            if any(not file.name.startswith(".") for file in self.path.glob("*")):
                raise InputError(f"{self.path} holds files that are not an experiment's. {advice}")
            return
        old, new = read_manifest(self.path), self._manifest
        differences = list(_differences(_identity(old["settings"]), _identity(new["settings"])))
        keys = {str(_whole(cell["labels"])): cell["key"] for cell in old["cells"]}
        for cell in new["cells"]:
            if not differences and keys.get(str(_whole(cell["labels"])), cell["key"]) != cell["key"]:
                differences.append(f"the code or settings behind {cell['labels']} changed")
        if differences:
            raise InputError(f"{self.path} holds another experiment: {'; '.join(differences[:3])}. {advice}")


def _table_names(cell: Cell) -> list[str]:
    condition = cell.condition
    wanted = {
        "subjects": True,
        "windows": condition.windows,
        "curve": condition.curve,
        "steps": condition.record,
    }
    return [name for name, is_wanted in wanted.items() if is_wanted]


def _whole(labels: Mapping[str, Any]) -> list[tuple[str, Any]]:
    """Spell labels one way, whatever the order of the grid's keys and whether 1 was written 1.0."""
    return sorted(
        (name, int(each) if isinstance(each, float) and each.is_integer() else each)
        for name, each in labels.items()
    )


def _identity(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Keep the settings that must stay the same for saved work to be reused."""
    kept = {name: value for name, value in settings.items() if name not in (*_MAY_GROW, "curve_unit")}
    return kept | {"varied": sorted(settings["varied"]), "versions": settings["versions"].get("motivlab")}


def _differences(old: Any, new: Any, name: str = "") -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _differences(old.get(key), new.get(key), f"{name}.{key}" if name else key)
    elif old != new:
        yield "motivlab's own code changed" if name == "source" else f"{name} was {old!r} and is now {new!r}"
