"""Tables for people: CSV files that spreadsheets open safely, and the terminal."""

from pathlib import Path
from typing import Any

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from motivcore.files import replacing

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def _as_text(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value


def write_csv(table: pd.DataFrame, path: str | Path) -> None:
    """Write a CSV file. Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    safe = table.rename(columns=_as_text)
    for name in safe.select_dtypes(exclude=["number", "bool"]):
        safe[name] = safe[name].map(_as_text)
    with replacing(Path(path)) as scratch:
        safe.to_csv(scratch, index=False)


def show(table: pd.DataFrame, title: str | None = None, *, lines: bool = False) -> None:
    """Print a table: as Markdown or, for long texts, with `lines` between its rows."""
    console = Console()
    if not console.is_terminal:
        console.width = 120 if lines else 10_000
    if title:
        console.print(Text(title))
    shown = Table(box=box.SQUARE if lines else box.MARKDOWN, show_lines=lines)
    for name in table.columns:
        shown.add_column(Text(str(name)), overflow="fold")
    for row in table.itertuples(index=False):
        shown.add_row(*(Text(f"{value:.4g}" if isinstance(value, float) else str(value)) for value in row))
    console.print(shown)
