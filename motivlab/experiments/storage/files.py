"""The files of a result folder. docs/experiments.md describes them."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from motivcore.checks import InputError
from motivcore.env import Columns
from motivcore.files import replacing
from motivlab.experiments.engine.columns import Tables

FORMAT = 1
MANIFEST = "experiment.json"
_PART = re.compile(r"(\w+)-(\d+)-(\d+)\.parquet")


def read_manifest(path: Path) -> dict[str, Any]:
    try:
        manifest: dict[str, Any] = json.loads((path / MANIFEST).read_bytes())
        version = int(manifest["format"])
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path / MANIFEST} is cut off or is not motivlab's; nothing was changed") from error
    if version > FORMAT:
        raise InputError(f"{path} has format {version}, which needs a newer motivlab")
    return manifest


def part_file(path: Path, table: str, key: str, numbers: range) -> Path:
    return (
        path
        / ("steps" if table == "steps" else f"parts/{table}")
        / f"{key}-{numbers.start}-{numbers.stop}.parquet"
    )


def saved_parts(path: Path) -> dict[str, list[range]]:
    """Return the subjects of each whole job, in order, by its cell's key."""
    matches = filter(None, (_PART.fullmatch(file.name) for file in path.glob("parts/subjects/*")))
    saved = defaultdict(list)
    for key, start, stop in sorted((match[1], int(match[2]), int(match[3])) for match in matches):
        saved[key].append(range(start, stop))
    return saved


def write_table(table: pa.Table, file: Path) -> None:
    with replacing(file) as scratch:
        pq.write_table(table, scratch, write_page_checksum=True, write_statistics=False)


def read_table(file: Path, columns: list[str] | None = None) -> pa.Table:
    try:
        with pq.ParquetFile(file, page_checksum_verification=True) as opened:
            return opened.read(columns, use_threads=False)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{file} is missing or cut off; run the same command again to mend it") from error


def read_columns(file: Path, subjects: int) -> Columns:
    table = read_table(file)
    wanted = table["subject"].to_numpy() < subjects
    return {name: table[name].to_numpy()[wanted] for name in table.column_names}


def read_part(path: Path, key: str, numbers: range, names: Sequence[str], subjects: int) -> Tables:
    if "steps" in names:
        read_table(part_file(path, "steps", key, numbers), [])  # only to see that it is whole
    return {
        name: read_columns(part_file(path, name, key, numbers), subjects) for name in names if name != "steps"
    }
