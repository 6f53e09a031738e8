"""Opening a user's file, within the size limit."""

from pathlib import Path

import charset_normalizer

from motivcore.checks import InputError

MAX_BYTES = 2**30
_USUAL_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


def check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"{path} holds {size / 2**20:,.0f} MB, and the limit is {MAX_BYTES // 2**20:,} MB; "
            "split it by subject"
        )


def checked_path(path: str | Path) -> Path:
    if not isinstance(path, str | Path):
        raise InputError(f"path must be the name of one file; got {type(path).__name__}")
    found = Path(path).expanduser()
    if not found.is_file():
        raise InputError(
            f"{found} is a folder; name a file" if found.is_dir() else f"There is no file {found}"
        )
    check_size(found, found.stat().st_size)
    return found


def read_text(path: Path, encoding: str | None = None) -> str:
    """Return the text with every kind of line end as one newline. Med-PC doubles some carriage returns."""
    allowed = [encoding] if encoding else _USUAL_ENCODINGS
    found = charset_normalizer.from_path(path, cp_isolation=allowed, threshold=1).best()
    if found is None:
        raise InputError(
            f"{path} is not {' or '.join(allowed)} text; save it as UTF-8, or state its encoding"
        )
    if not (text := str(found)) or text.isspace():
        raise InputError(f"{path} is empty")
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
