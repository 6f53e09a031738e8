"""The `motivlab` command. Commands import what they need as they run, which keeps `--help` fast."""

import io
import sys
from pathlib import Path

from motivcore.checks import InputError
from motivlab.clash import NameClashError, require_own_agents

_INTERRUPTED = 130


def main() -> None:
    from motivlab.cli.app import app

    sys.path.append(str(Path.cwd()))  # for module:Class; last, so that it hides nothing
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows can't take every subject's name
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        require_own_agents()
        status = app(sys.argv[1:] or ["--help"], prog_name="motivlab", standalone_mode=False)
    except Exception as error:
        message = _one_line(error)
        if message is None:
            raise
        print(f"motivlab: {message}", file=sys.stderr)
        sys.exit(2)
    if status == _INTERRUPTED:
        print("motivlab: stopped. With --out, the same run, compare or sweep resumes.", file=sys.stderr)
    sys.exit(status)


def _one_line(error: Exception) -> str | None:
    """Describe a user's mistake. Anything else, such as an error in their own agent, keeps its traceback."""
    notes = getattr(error, "__notes__", [])
    if hasattr(error, "format_message"):  # Typer's own
        text = error.format_message()
    elif isinstance(error, InputError | NameClashError):
        text = " ".join([*notes, str(error)])
    elif isinstance(error, OSError) and not notes:
        text = str(error)
    else:
        return None
    return " ".join(text.split())
