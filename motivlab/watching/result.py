"""What `motivlab.watch` returns."""

import html
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from motivcore import checks
from motivcore.output.files import Output
from motivlab.watching.layout import Layout

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMATS = ("html", "png", "pdf", "svg")


def claimed(path: str | Path) -> tuple[Output, str]:
    """Check that a page or figure can be written to this file. Return its folder and format."""
    path = Path(path)
    kind = path.suffix[1:].lower()
    if kind not in FORMATS:
        raise checks.InputError(f"The file's name must end in .{', .'.join(FORMATS)}; got {str(path)!r}")
    output = Output(path.parent)
    output.claim(path.name)
    return output, kind


class Replay:
    """Some subjects' runs, to be watched. A notebook shows the page."""

    def __init__(self, layout: Layout, subjects: pd.DataFrame) -> None:
        self._layout = layout
        self.subjects = subjects  # a row of measures for each

    @property
    def steps(self) -> pd.DataFrame:
        """One row a step, as `motivlab.run` records it."""
        return pd.concat([each.run.steps for each in self._layout.columns], ignore_index=True)

    @property
    def panels(self) -> list[str]:
        """The panels' titles."""
        return self._layout.titles

    @cached_property
    def html(self) -> str:
        """The whole page. It needs no network and no other file."""
        from motivlab.watching import page  # Bokeh is slow to import

        return page.html(self._layout)

    def plot(self, at: float | None = None, panels: Sequence[str] | None = None) -> "Figure":
        """Draw the views as a still figure.

        Args:
            at: The moment, in the unit of the time axis. By default, the end.
            panels: The titles of those to draw. By default, all.
        """
        from motivlab.watching import stills

        layout = self._layout
        size = layout.clock.size
        time = layout.end if at is None else size * checks.number("at", at, 0, layout.end / size)
        wanted = [panels] if isinstance(panels, str) else panels or self.panels
        return stills.figure(layout, time, [checks.one_of("panel", each, self.panels) for each in wanted])

    def save(self, path: str | Path, at: float | None = None) -> None:
        """Write the page as HTML, or the still figure of the moment `at` as PNG, PDF or SVG.

        Args:
            path: The file, whose ending sets the format. One that motivlab didn't write is never replaced.
            at: The still figure's moment, as in `plot`.
        """
        output, kind = claimed(path)
        if kind == "html" and at is not None:
            raise checks.InputError("at is for still figures, since a page has every moment: save as .png")
        with output.writing(Path(path).name) as scratch:
            if kind == "html":
                scratch.write_text(self.html, encoding="utf-8")
            else:
                self.plot(at).savefig(scratch, format=kind)

    def __repr__(self) -> str:
        lines = [f"{each.title}. {each.caption}" for each in self._layout.columns]
        return "\n".join([self._layout.title, *lines, *self._layout.remarks])

    def _repr_html_(self) -> str:
        """A frame keeps the page's scripts and styles apart from the notebook's."""
        from motivlab.watching import page

        style = f"width: 100%; height: {page.height(self._layout)}px; border: 0"
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(self.html)}"></iframe>'
