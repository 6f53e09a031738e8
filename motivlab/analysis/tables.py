"""Tables for people: CSV files that spreadsheets open safely, papers, and the terminal."""

import re
from pathlib import Path
from typing import Any

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text
from tabulate import tabulate

from motivcore.output.files import replacing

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


def as_latex(table: pd.DataFrame) -> str:
    """Return a table for a paper, with the characters that LaTeX would act on escaped."""
    header, *rows = _texts(table)
    # After the end of a row, LaTeX would read an opening bracket or star as an option of that line break.
    text = tabulate(rows, header, "latex_booktabs", disable_numparse=True)
    return re.sub(r"^ (?=[\[*])", " {}", text, flags=re.MULTILINE)


def as_markdown(table: pd.DataFrame) -> str:
    header, *rows = ([re.sub(r"([\\|*_`<>\[\]$&~])", r"\\\1", each) for each in row] for row in _texts(table))
    return str(tabulate(rows, header, "github", disable_numparse=True))


def _texts(table: pd.DataFrame) -> list[list[str]]:
    """Return the header in words and then each row, with every cell on one line."""
    rows = [[str(name).replace("_", " ") for name in table], *table.itertuples(index=False)]
    return [[" ".join(_cell(value).split()) for value in row] for row in rows]


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if 1e4 <= abs(value) < 1e15 else f"{value:.4g}"
    return str(value)


def show(table: pd.DataFrame, title: str | None = None) -> None:
    """Print a table as Markdown."""
    console = Console()
    if not console.is_terminal:
        console.width = 10_000
    if title:
        console.print(Text(title))
    shown = Table(box=box.MARKDOWN)
    for name in table.columns:
        shown.add_column(Text(str(name)), overflow="fold")
    for row in table.itertuples(index=False):
        shown.add_row(*(Text(_cell(value)) for value in row))
    console.print(shown)
