"""Saving a fit or a recovery: its tables, its notes, its figure and one page with all of them."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from motivcore.output.files import Output
from motivlab.analysis.tables import write_csv
from motivlab.report.pages import as_png, write_page, write_png

# By prefix: the page's title, the figure's, the tables that release 0.1.0 wrote, and those added since.
_KINDS = {
    "fit": (
        "Model fit",
        "Real and simulated behaviour",
        ("subjects", "comparison"),
        ("population", "trials"),
    ),
    "recovery": ("Recovery", "What the fits found", ("subjects", "summary", "confusion"), ("studies",)),
}


class FitFolder:
    """Making one fails before the work, not after it. The prefix keeps the files apart from a run's."""

    def __init__(self, folder: Path, prefix: str, tables: Sequence[str]) -> None:
        self.output, self._prefix = Output(folder), prefix
        self._title, self._caption, first, added = _KINDS[prefix]
        self._files = {name: f"{prefix}_{name}.csv" for name in tables}
        self._stale = [f"{prefix}_{name}.csv" for name in (*first, *added) if name not in tables]
        earlier = [*(f"{prefix}_{name}.csv" for name in first), f"{prefix}_notes.txt"]
        if all((folder / name).is_file() for name in earlier):
            self.output.adopt(earlier, last=f"{prefix}.png")
        self.output.claim(*self._files.values(), f"{prefix}_notes.txt", f"{prefix}.png", f"{prefix}.html")

    def save(self, found: Any, shown: Mapping[str, pd.DataFrame], seed: int) -> None:
        """`shown` holds the page's tables, by their headings."""
        for name in self._stale:
            self.output.remove(name)
        for name, file in self._files.items():
            table = getattr(found, name)
            with self.output.writing(file) as scratch:
                write_csv(table.reset_index() if name == "confusion" else table, scratch)
        with self.output.writing(f"{self._prefix}_notes.txt") as scratch:
            scratch.write_text("".join(f"{note}\n" for note in found.notes), encoding="utf-8")
        write_page(
            self.output,
            f"{self._prefix}.html",
            "fit.html.jinja",
            title=self._title,
            notes=found.notes,
            shown=shown,
            caption=self._caption,
            image=write_png(self.output, f"{self._prefix}.png", as_png(found.plot())),
            files=list(self._files.values()),
            seed=seed,
        )
