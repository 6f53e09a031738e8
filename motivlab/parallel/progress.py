"""A progress bar on a terminal, and an occasional line anywhere else. Short runs show nothing."""

import sys
import time

from rich.console import Console
from rich.control import Control
from rich.markup import escape
from rich.progress import Progress as Bar
from rich.segment import ControlType

_QUIET_SECONDS = 1.5
_SECONDS_A_LINE = 15.0


def say(line: str) -> None:
    """Print a line in place of any bar, which may be another process's and will be drawn again below."""
    console = Console(stderr=True)
    console.control(Control(ControlType.CARRIAGE_RETURN, (ControlType.ERASE_IN_LINE, 2)))
    console.out(line, highlight=False)


class Progress:
    def __init__(self, title: str, total: float, *, shown: bool = True) -> None:
        self._title, self._total, self._shown = title, total, shown
        self._began = self._last_line = time.monotonic()
        self._bar: Bar | None = None

    def update(self, done: float) -> None:
        now = time.monotonic()
        if not self._shown or now - self._began < _QUIET_SECONDS:
            return
        if sys.stderr.isatty():
            if self._bar is None:
                self._bar = Bar(
                    console=Console(stderr=True), transient=True, auto_refresh=False, redirect_stdout=False
                )
                self._task = self._bar.add_task(escape(self._title), total=self._total)
                self._bar.start()
            if now - self._last_line > 0.1:
                self._bar.update(self._task, completed=done, refresh=True)
                self._last_line = now
        elif now - self._last_line > _SECONDS_A_LINE:
            print(f"{self._title}: {done / self._total:.0%} after {now - self._began:.0f} s", file=sys.stderr)
            self._last_line = now

    def close(self) -> None:
        if self._bar:
            self._bar.stop()
