"""Reading a result folder back."""

from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from motivcore.checks import InputError
from motivlab.analysis.results import SMALL_TABLES, Result, assemble, labelled
from motivlab.experiments.storage.files import (
    MANIFEST,
    part_file,
    read_columns,
    read_manifest,
    read_part,
    read_table,
    saved_parts,
)


def load(folder: str | Path) -> Result:
    """Read back what `run`, `compare` or `sweep` saved with `out=`, finished or not."""
    path = Path(folder)
    if not (path / MANIFEST).is_file():
        raise InputError(f"{path} is not a result folder: it has no {MANIFEST}")
    manifest = read_manifest(path)
    settings = manifest["settings"]
    if manifest["finished"]:
        subjects, windows, curve = (
            read_table(path / f"{name}.parquet").to_pandas() if name in manifest["tables"] else pd.DataFrame()
            for name in SMALL_TABLES
        )
        return Result(subjects, windows, curve, settings, steps_reader(path, manifest), manifest["remarks"])
    parts = []
    for index, key, numbers in _jobs(path, manifest):
        names = [name for name in manifest["tables"] if part_file(path, name, key, numbers).exists()]
        parts.append((index, read_part(path, key, numbers, names, settings["subjects"])))
    if not parts:
        raise InputError(f"{path} holds no finished subjects yet; run the same command to resume it")
    result = assemble([cell["labels"] for cell in manifest["cells"]], parts, settings)
    result.read_steps = steps_reader(path, manifest)
    total = settings["subjects"] * len(manifest["cells"])
    result.remarks.append(
        f"Unfinished: {len(result.subjects):,} of {total:,} lives. The same command resumes it."
    )
    return result


def _jobs(path: Path, manifest: Mapping[str, Any]) -> Iterator[tuple[int, str, range]]:
    saved = saved_parts(path)
    for index, cell in enumerate(manifest["cells"]):
        for numbers in saved[cell["key"]]:
            if numbers.start < manifest["settings"]["subjects"]:
                yield index, cell["key"], numbers


def steps_reader(path: Path, manifest: Mapping[str, Any]) -> "partial[pd.DataFrame] | None":
    return partial(_read_steps, path.resolve(), manifest) if manifest["settings"]["record"] else None


def _read_steps(path: Path, manifest: Mapping[str, Any]) -> pd.DataFrame:
    count = manifest["settings"]["subjects"]
    parts = [
        (index, read_columns(part_file(path, "steps", key, numbers), count))
        for index, key, numbers in _jobs(path, manifest)
    ]
    return labelled([cell["labels"] for cell in manifest["cells"]], parts)
