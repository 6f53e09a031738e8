"""Tables with one row a trial, read for a task that declares its `trial_design`."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from motivcore import checks
from motivcore.checks import InputError
from motivcore.reading import sheets
from motivcore.tasks import TRIAL_ENDED
from motivcore.trials import TrialDesign
from motivlab.experiments.engine import envs
from motivlab.readers import files
from motivlab.readers.columns import spread
from motivlab.readers.files import as_list
from motivlab.readers.missed import Codes
from motivlab.readers.trials.columns import OWN_COLUMNS, TrialFiles
from motivlab.readers.trials.rows import TrialRows
from motivlab.trials import designs


def read_trials(
    path: files.Paths | Mapping[Any, files.Paths] | pd.DataFrame,
    task: envs.EnvLike,
    *,
    codes: Mapping[str, Any] | None = None,
    missed: Codes = None,
    decimal: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    **columns: str | Sequence[str] | None,
) -> pd.DataFrame:
    """Read CSV, TSV or Excel tables with one row a trial, and return the task's steps.

    The result goes to `fit`, `trial_measures` and `plot_trials`. Its states and actions are the env's, and
    its index is each trial's line. A missed trial keeps one row, with no action. Other columns are kept.

    Args:
        path: A file, a folder, a pattern such as "data/*.csv", a list of them, or a DataFrame. A dict gives
            each group's files, as in {"control": "c.csv", "patient": "p.csv"}.
        task: The task's id, such as "TwoStep-v0".
        codes: Your labels for a column's options, in the task's order, as in {"choice": ["f", "j"]}; or what
            each outcome pays, as in {"reward": {"win": 1, "lose": 0}}.
        missed: Your codes for a missed trial, such as [0]. A blank, NA or NaN is one anyway.
        decimal: "." or ",", for numbers that could be read in two ways.
        sheet: The Excel sheet, if several hold such a table.
        encoding: Needed only for a text file that is neither Unicode nor Western European.
        **columns: Your names for `subject`, `session`, `trial`, `group` and the task's own columns, or None
            for one that you lack. The first, second and fourth may be "file" or "folder", or a list.
    """
    design = designs.find(task)[1]
    for name in columns:
        checks.option(f"column of {task}", name, [*OWN_COLUMNS, *design.columns])
    if not isinstance(codes, Mapping | None):
        raise InputError(f"codes must map columns to labels, as in {{'choice': ['f', 'j']}}; got {codes!r}")
    for name in codes or ():
        checks.one_of("column in codes", name, design.columns)
    reading = TrialFiles(design, columns, codes or {}, missed, decimal)
    if isinstance(path, pd.DataFrame):
        reading.add({"table": sheets.from_frame(path, reading.required)}, {})
    else:
        paths, groups = _grouped(path) if isinstance(path, Mapping) else (path, {})
        load = partial(sheets.load, required=reading.required, sheet=sheet, encoding=encoding)
        reading.add(files.read_each(paths, load, reading.notes, suffixes=sheets.SUFFIXES), groups)
    steps = _steps(TrialRows(reading), design)
    steps.attrs["notes"] = list(dict.fromkeys(reading.notes))
    steps.attrs["task"] = task if isinstance(task, str) else None  # attrs are copied and saved with a table
    steps.attrs |= {"source": str(reading.sheets[0].path)} if len(reading.sheets) == 1 else {}
    return steps


def _grouped(by_group: Mapping[Any, files.Paths]) -> tuple[list[str | Path], dict[Path, Any]]:
    """Return all the paths, and each file's group."""
    pairs = [(file, group) for group, paths in by_group.items() for file in files.find(paths)]
    if len({file.resolve() for file, _ in pairs}) < len(pairs):
        raise InputError("One file is listed under two groups")
    return [path for paths in by_group.values() for path in as_list(paths)], dict(pairs)


def _steps(rows: TrialRows, design: TrialDesign) -> pd.DataFrame:
    stages, is_missed = design.to_steps(rows), rows.is_missed
    labels = rows.labels.iloc[np.repeat(np.arange(len(is_missed)), np.where(is_missed, 1, len(stages)))]
    has_step = np.repeat(~is_missed, np.where(is_missed, 1, len(stages)))
    columns: dict[str, Any] = {}
    for name in stages[0]:
        values = np.column_stack([stage[name] for stage in stages]).ravel()
        columns[name] = spread(values, has_step)
    columns[TRIAL_ENDED] = ~has_step | (has_step.cumsum() % len(stages) == 0)
    first = [name for name in labels if name in OWN_COLUMNS]
    return pd.concat([labels[first], pd.DataFrame(columns, labels.index), labels.drop(columns=first)], axis=1)
