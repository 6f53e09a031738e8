"""What the report that is already in a folder holds, so that a smaller one never replaces it."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from motivcore.output.files import Output

PAGE, CLAIMS = "index.html", "claims.csv"
QUICK_COLUMN = "quick_run"
QUICK_NOTICE = "This is a quick run with small samples. Its figures are not for quoting."


class EarlierReport:
    """Read from the page itself, which every release has marked up in this way."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        page = (folder / PAGE).read_text("utf-8", "replace") if (folder / PAGE).is_file() else ""
        if '<meta name="generator" content="motivlab">' not in page:
            page = ""
        self.is_quick = '<p class="notice">This is a quick run' in page
        self.studies: list[str] = re.findall(r'<h3 id="([\w-]+)">', page)
        tables = re.findall(r'<a href="([\w-]+\.(?:csv|pdf))">', page)
        self.files: list[str] = [CLAIMS, *tables, *(f"{name}.png" for name in self.studies)]

    def adopt(self) -> None:
        """Take a report of 0.1.0 as ours. It ended with two files, and the user may have edited either."""
        ends = [file for name in (CLAIMS, PAGE) if (file := self._folder / name).is_file()]
        if self.studies:
            Output(self._folder).adopt([PAGE, *self.files], min(ends, key=os.path.getmtime).name)

    def is_covered_by(self, studies: Sequence[str], *, quick: bool) -> bool:
        """Whether a run of these studies gives all that is here, with samples at least as large."""
        if not quick:
            return set(self.studies) <= set(studies)
        if self.studies:
            return self.is_quick and set(self.studies) <= set(studies)
        return not any(self._is_full_table(f"{name}.csv") for name in studies)  # the page may have been moved

    def _is_full_table(self, name: str) -> bool:
        file = self._folder / name
        is_ours = file.is_file() and Output(self._folder).may_write(name)
        return is_ours and QUICK_COLUMN.encode() not in file.read_bytes().partition(b"\n")[0]
