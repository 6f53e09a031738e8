"""A result folder: finished jobs are saved as they come, so that an experiment resumes and grows.

docs/experiments.md describes the files.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Self

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from filelock import FileLock, Timeout

from motivcore.checks import InputError
from motivcore.env import Columns
from motivcore.files import UNFINISHED, replacing
from motivlab import provenance
from motivlab.engine.columns import Tables, as_column, length
from motivlab.engine.condition import Cell
from motivlab.fingerprints import digest
from motivlab.results import SMALL_TABLES, Result, assemble, labelled
from motivlab.tables import write_csv

FORMAT = 1
MANIFEST = "experiment.json"
_LOCK = ".lock"
_PART = re.compile(r"(\w+)-(\d+)-(\d+)\.parquet")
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
                    **({name: settings[name] for name in ("agent", "agent_kwargs")} if "agent" in varied else {}),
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
            raise InputError(f"Another run is writing to {self.path}; wait for it, or choose another folder") from None
        try:
            self._require_ours()  # again, now that nobody else can be writing
            for scratch in self.path.rglob(f".*{UNFINISHED}"):
                scratch.unlink()
            self._write_manifest()
            self._saved = _saved_parts(self.path)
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
                    found[numbers.start] = _read_part(self.path, key, numbers, self._tables[index], subjects)
                except InputError as error:
                    self._remarks.append(f"{str(error).partition(';')[0]}, so its subjects were run again.")
                    for name in self._tables[index]:
                        _part_file(self.path, name, key, numbers).unlink(missing_ok=True)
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
                table = {each: values[[index]].repeat(length(table)) for each, values in self._labels.items()} | table
            file = _part_file(self.path, name, key, numbers)
            file.parent.mkdir(parents=True, exist_ok=True)
            _write(pa.table(table), file)
        return {name: table for name, table in tables.items() if name != "steps"}

    def finish(self, result: Result) -> None:
        for name in SMALL_TABLES:
            if not (table := getattr(result, name)).empty:
                _write(pa.Table.from_pandas(table, preserve_index=False), self.path / f"{name}.parquet")
        write_csv(result.summary(), self.path / "summary.csv")
        tables = [name for name in SMALL_TABLES if not getattr(result, name).empty]
        self._manifest |= {"finished": True, "tables": tables, "remarks": list(result.remarks)}
        self._write_manifest()
        result.remarks += self._remarks
        result.settings, result.read_steps = self._manifest["settings"], _steps_reader(self.path, self._manifest)

    def _write_manifest(self) -> None:
        self._manifest.setdefault("tables", sorted({name for names in self._tables for name in names} - {"steps"}))
        with replacing(self.path / MANIFEST) as scratch:
            scratch.write_text(json.dumps(self._manifest, indent=1), encoding="utf-8")

    def _require_ours(self) -> None:
        advice = "Nothing was changed; choose another folder"
        if not (self.path / MANIFEST).exists():
            if any(not file.name.startswith(".") for file in self.path.glob("*")):
                raise InputError(f"{self.path} holds files that are not an experiment's. {advice}")
            return
        old, new = _read_manifest(self.path), self._manifest
        differences = list(_differences(*(_identity(each["settings"]) for each in (old, new))))
        keys = {str(_whole(cell["labels"])): cell["key"] for cell in old["cells"]}
        for cell in new["cells"]:
            if not differences and keys.get(str(_whole(cell["labels"])), cell["key"]) != cell["key"]:
                differences.append(f"the code or settings behind {cell['labels']} changed")
        if differences:
            raise InputError(f"{self.path} holds another experiment: {'; '.join(differences[:3])}. {advice}")


def load(folder: str | Path) -> Result:
    """Read back what `run`, `compare` or `sweep` saved with `out=`, finished or not."""
    path = Path(folder)
    if not (path / MANIFEST).is_file():
        raise InputError(f"{path} is not a result folder: it has no {MANIFEST}")
    manifest = _read_manifest(path)
    settings = manifest["settings"]
    if manifest["finished"]:
        subjects, windows, curve = (
            _read(path / f"{name}.parquet").to_pandas() if name in manifest["tables"] else pd.DataFrame()
            for name in SMALL_TABLES
        )
        return Result(subjects, windows, curve, settings, _steps_reader(path, manifest), manifest["remarks"])
    parts = []
    for index, key, numbers in _jobs(path, manifest):
        names = [name for name in manifest["tables"] if _part_file(path, name, key, numbers).exists()]
        parts.append((index, _read_part(path, key, numbers, names, settings["subjects"])))
    if not parts:
        raise InputError(f"{path} holds no finished subjects yet; run the same command to resume it")
    result = assemble([cell["labels"] for cell in manifest["cells"]], parts, settings)
    result.read_steps = _steps_reader(path, manifest)
    total = settings["subjects"] * len(manifest["cells"])
    result.remarks.append(f"Unfinished: {len(result.subjects):,} of {total:,} lives. The same command resumes it.")
    return result


def _table_names(cell: Cell) -> list[str]:
    condition = cell.condition
    wanted = {"subjects": True, "windows": condition.windows, "curve": condition.curve, "steps": condition.record}
    return [name for name, is_wanted in wanted.items() if is_wanted]


def _whole(labels: Mapping[str, Any]) -> list[tuple[str, Any]]:
    """Spell labels one way, whatever the order of the grid's keys and whether 1 was written 1.0."""
    return sorted((name, int(each) if isinstance(each, float) and each.is_integer() else each) for name, each in labels.items())


def _identity(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Keep the settings that must stay the same for saved work to be reused."""
    kept = {name: value for name, value in settings.items() if name not in (*_MAY_GROW, "curve_unit")}
    return kept | {"varied": sorted(settings["varied"]), "versions": settings["versions"]["motivlab"]}


def _differences(old: Any, new: Any, name: str = "") -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _differences(old.get(key), new.get(key), f"{name}.{key}" if name else key)
    elif old != new:
        yield "motivlab's own code changed" if name == "source" else f"{name} was {old!r} and is now {new!r}"


def _read_manifest(path: Path) -> dict[str, Any]:
    try:
        manifest: dict[str, Any] = json.loads((path / MANIFEST).read_bytes())
        version = int(manifest["format"])
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path / MANIFEST} is cut off or is not motivlab's; nothing was changed") from error
    if version > FORMAT:
        raise InputError(f"{path} has format {version}, which needs a newer motivlab")
    return manifest


def _part_file(path: Path, table: str, key: str, numbers: range) -> Path:
    return path / ("steps" if table == "steps" else f"parts/{table}") / f"{key}-{numbers.start}-{numbers.stop}.parquet"


def _saved_parts(path: Path) -> dict[str, list[range]]:
    """Return the subjects of each whole job, in order, by its cell's key."""
    matches = filter(None, (_PART.fullmatch(file.name) for file in path.glob("parts/subjects/*")))
    saved = defaultdict(list)
    for key, start, stop in sorted((match[1], int(match[2]), int(match[3])) for match in matches):
        saved[key].append(range(start, stop))
    return saved


def _jobs(path: Path, manifest: Mapping[str, Any]) -> Iterator[tuple[int, str, range]]:
    saved = _saved_parts(path)
    for index, cell in enumerate(manifest["cells"]):
        for numbers in saved[cell["key"]]:
            if numbers.start < manifest["settings"]["subjects"]:
                yield index, cell["key"], numbers


def _write(table: pa.Table, file: Path) -> None:
    with replacing(file) as scratch:
        pq.write_table(table, scratch, write_page_checksum=True, write_statistics=False)


def _read(file: Path, columns: list[str] | None = None) -> pa.Table:
    try:
        with pq.ParquetFile(file, page_checksum_verification=True) as opened:
            return opened.read(columns, use_threads=False)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{file} is missing or cut off; run the same command again to mend it") from error


def _read_columns(file: Path, subjects: int) -> Columns:
    table = _read(file)
    wanted = table["subject"].to_numpy() < subjects
    return {name: table[name].to_numpy()[wanted] for name in table.column_names}


def _read_part(path: Path, key: str, numbers: range, names: Sequence[str], subjects: int) -> Tables:
    if "steps" in names:
        _read(_part_file(path, "steps", key, numbers), [])  # only to see that it is whole
    return {name: _read_columns(_part_file(path, name, key, numbers), subjects) for name in names if name != "steps"}


def _steps_reader(path: Path, manifest: Mapping[str, Any]) -> "partial[pd.DataFrame] | None":
    return partial(_read_steps, path.resolve(), manifest) if manifest["settings"]["record"] else None


def _read_steps(path: Path, manifest: Mapping[str, Any]) -> pd.DataFrame:
    count = manifest["settings"]["subjects"]
    parts = [(index, _read_columns(_part_file(path, "steps", key, numbers), count)) for index, key, numbers in _jobs(path, manifest)]
    return labelled([cell["labels"] for cell in manifest["cells"]], parts)
