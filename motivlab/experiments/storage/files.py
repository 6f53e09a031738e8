"""The files of a result folder. docs/experiments.md describes them."""

import json
import math
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from motivcore.checks import InputError
from motivcore.output.files import replacing
from motivlab.experiments.storage.migrations import FORMAT, migrated

MANIFEST = "experiment.json"
_PART = re.compile(r"(\w+)-(\d+)-(\d+)\.parquet")
_NOT_FINITE = "$float"  # JSON has no such numbers, and a grid's labels may be infinite


class DamagedFileError(InputError):
    def __init__(self, file: Path, remedy: str = "run the same command again to mend it") -> None:
        super().__init__(f"{file} is missing or cut off; {remedy}")
        self.file = file


def read_manifest(path: Path) -> dict[str, Any]:
    try:
        manifest = json.loads(
            (path / MANIFEST).read_bytes(),
            object_hook=lambda each: float(each[_NOT_FINITE]) if _NOT_FINITE in each else each,
        )
        if (version := int(manifest["format"])) <= FORMAT:
            return migrated(manifest)
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path / MANIFEST} is cut off or is not motivlab's; nothing was changed") from error
    raise InputError(f"{path} has format {version}, which needs a newer motivlab")


def write_manifest(path: Path, manifest: dict[str, Any]) -> None:
    with replacing(path / MANIFEST) as scratch:
        scratch.write_text(json.dumps(_finite(manifest), indent=1, default=float), encoding="utf-8")


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _finite(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_finite, value))
    return {_NOT_FINITE: str(value)} if isinstance(value, float) and not math.isfinite(value) else value


def _part_folder(path: Path, table: str) -> Path:
    return path / ("steps" if table == "steps" else f"parts/{table}")


def part_file(path: Path, table: str, key: str, numbers: range) -> Path:
    return _part_folder(path, table) / f"{key}-{numbers.start}-{numbers.stop}.parquet"


def saved_parts(path: Path, table: str = "subjects") -> dict[str, list[range]]:
    """Return the subjects of each saved job, in order, by its cell's key. A job's subjects are saved last."""
    matches = filter(None, (_PART.fullmatch(file.name) for file in _part_folder(path, table).glob("*")))
    saved = defaultdict(list)
    for key, start, stop in sorted((match[1], int(match[2]), int(match[3])) for match in matches):
        saved[key].append(range(start, stop))
    return saved


def write_table(table: pa.Table, file: Path) -> None:
    pq.write_table(
        table, file, write_page_checksum=True, write_statistics=False, use_dictionary=table.num_rows > 1_000
    )


def read_table(file: Path, columns: list[str] | None = None) -> pa.Table:
    try:
        with pq.ParquetFile(file, page_checksum_verification=True) as opened:
            return opened.read(columns, use_threads=False)
    except (pa.ArrowException, OSError) as error:
        raise DamagedFileError(file) from error


def read_columns(file: Path) -> dict[str, Any]:
    table = read_table(file)
    return {name: table[name].to_numpy() for name in table.column_names}


def rows_of(columns: dict[str, Any], wanted: Any) -> dict[str, Any]:
    return {name: values[wanted] for name, values in columns.items()}
