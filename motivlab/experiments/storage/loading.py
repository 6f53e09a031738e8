"""Reading a result folder back: all the finished work in it, whichever calls did it."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from motivcore.checks import InputError
from motivlab.analysis.results import SMALL_TABLES, Result, labelled
from motivlab.experiments.storage import files
from motivlab.experiments.storage.files import MANIFEST, DamagedFileError, part_file, saved_parts

Entries = Sequence[Mapping[str, Any]]  # the manifest's cells


def load(folder: str | Path) -> Result:
    """Read back all that `run`, `compare` or `sweep` has saved with `out=`, finished or not."""
    path = Path(folder)
    if not (path / MANIFEST).is_file():
        raise InputError(f"{path} is not a result folder: it has no {MANIFEST}")
    manifest = files.read_manifest(path)
    result = gather(path, manifest)
    result.remarks[:0] = manifest["remarks"]
    cells = cell_numbers(result.subjects, manifest["cells"])
    counts = np.bincount(cells)[np.unique(cells)]
    if not manifest["finished"]:
        asked, keys = manifest["asked"]["subjects"], set(manifest["asked"]["keys"])
        is_asked = np.array([cell["key"] in keys for cell in manifest["cells"]])[cells]
        done = (is_asked & (result.subjects["subject"] < asked)).sum()
        advice = " The same command resumes it." if manifest["identity"] else ""
        result.remarks.insert(
            0, f"Unfinished: the last call has {done:,} of its {asked * len(keys):,} subjects.{advice}"
        )
    if counts.min() < counts.max():
        result.remarks.append(f"Conditions have from {counts.min():,} to {counts.max():,} subjects.")
    if unlisted := saved_parts(path).keys() - {cell["key"] for cell in manifest["cells"]}:
        result.remarks.append(
            f"{path / 'parts'} also holds {len(unlisted):,} conditions whose labels weren't kept."
        )
    return result


def gather(path: Path, manifest: Mapping[str, Any]) -> Result:
    """Join the tables of the last finished call with every saved job that they lack."""
    entries, remarks = manifest["cells"], list[str]()
    tables = {name: _finished_table(path, manifest, name) for name in SMALL_TABLES}
    is_whole = all(len(tables[name]) for name in manifest["tables"])
    known = _subjects_by_cell(tables["subjects"] if is_whole else pd.DataFrame(), entries)
    saved, jobs = saved_parts(path), list[tuple[int, dict[str, Any]]]()
    for index, entry in enumerate(entries):
        have = set(known[index].tolist())
        for numbers in (each for each in saved[entry["key"]] if not have.issuperset(each)):
            own = {name: part_file(path, name, entry["key"], numbers) for name in SMALL_TABLES}
            try:
                jobs.append(
                    (index, {name: files.read_columns(own[name]) for name in own if own[name].exists()})
                )
            except DamagedFileError as error:
                remarks.append(f"{error.file} is cut off, so its {len(numbers):,} subjects are left out.")
    for name in SMALL_TABLES:
        tables[name] = _joined(
            tables[name], [(index, job[name]) for index, job in jobs if name in job], entries
        )
    if tables["subjects"].empty:
        raise InputError(f"{path} holds no finished subjects yet; run the same command to resume it")
    settings = manifest["settings"] | {"subjects": int(tables["subjects"]["subject"].max()) + 1}
    result = Result(**tables, settings=settings, remarks=remarks)
    result.read_steps = steps_reader(path, entries, result)
    return result


def _finished_table(path: Path, manifest: Mapping[str, Any], name: str) -> pd.DataFrame:
    file = path / f"{name}.parquet"
    if name not in manifest["tables"] or not file.exists():
        return pd.DataFrame()
    try:
        return files.read_table(file).to_pandas()
    except DamagedFileError as error:
        raise DamagedFileError(file, "delete it, and the pieces in parts/ are read instead") from error


def _joined(table: pd.DataFrame, parts: Sequence[tuple[int, Any]], entries: Entries) -> pd.DataFrame:
    """Add the parts' rows for subjects that the table lacks, in order of cell and subject."""
    if not parts:
        return table
    if len(table):
        cells, known = cell_numbers(table, entries), _subjects_by_cell(table, entries)
        parts = [
            (index, files.rows_of(part, ~np.isin(part["subject"], known[index]))) for index, part in parts
        ]
        old = [(index, {name: own[name].to_numpy() for name in own}) for index, own in table.groupby(cells)]
        parts = old + parts
    joined = labelled([entry["labels"] for entry in entries], parts)
    cells = np.repeat([index for index, _ in parts], [len(part["subject"]) for _, part in parts])
    return joined.iloc[np.lexsort((joined["subject"], cells))].reset_index(drop=True)


def cell_numbers(table: pd.DataFrame, entries: Entries) -> NDArray[np.intp]:
    """Return the place in `entries` of each row's cell."""
    varied = list(entries[0]["labels"])
    if not varied or table.empty:
        return np.zeros(len(table), np.intp)
    # Where some of a column's labels are text, the table holds them all as text.
    texts = [{str(entry["labels"][name]): entry["labels"][name] for entry in entries} for name in varied]

    def spelt(labels: Iterable[Any]) -> tuple[Any, ...]:
        return tuple(text.get(str(label), label) for text, label in zip(texts, labels))

    places = {spelt(map(entry["labels"].get, varied)): index for index, entry in enumerate(entries)}
    groups = table.groupby(varied, sort=False, dropna=False).ngroup()
    firsts = table.loc[~groups.duplicated(), varied].itertuples(index=False)
    return np.array([places[spelt(row)] for row in firsts], np.intp)[np.asarray(groups, np.intp)]


def _subjects_by_cell(table: pd.DataFrame, entries: Entries) -> list[NDArray[np.intp]]:
    found = [np.empty(0, np.intp)] * len(entries)
    if len(table):
        for index, numbers in table["subject"].groupby(cell_numbers(table, entries)):
            found[index] = numbers.unique()
    return found


def steps_reader(path: Path, entries: Entries, result: Result) -> "partial[pd.DataFrame] | None":
    """Return a reader of this result's steps, and no others however the folder grows."""
    if not result.settings["record"]:
        return None
    return partial(_read_steps, path.resolve(), entries, _subjects_by_cell(result.subjects, entries))


def _read_steps(path: Path, entries: Entries, subjects: Sequence[NDArray[np.intp]]) -> pd.DataFrame:
    saved, parts = saved_parts(path, "steps"), []
    for index, (entry, wanted) in enumerate(zip(entries, subjects)):
        for numbers in saved[entry["key"]]:
            if (is_here := (wanted >= numbers.start) & (wanted < numbers.stop)).any():
                part = files.read_columns(part_file(path, "steps", entry["key"], numbers))
                parts.append((index, files.rows_of(part, np.isin(part["subject"], wanted[is_here]))))
                wanted = wanted[~is_here]
        if len(wanted):
            raise DamagedFileError(path / "steps" / f"{entry['key']}-{wanted[0]}-*.parquet")
    return labelled([entry["labels"] for entry in entries], parts)
