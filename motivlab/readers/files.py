"""Opening a user's file, within the size limit."""

from pathlib import Path

from motivcore.checks import InputError

MAX_BYTES = 2**30
DEFAULT_ENCODING = "utf-8-sig"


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


def read_text(path: Path, encoding: str) -> str:
    """Return the text with every kind of line end as one newline. Med-PC doubles some carriage returns."""
    try:
        text = path.read_bytes().decode(encoding)
    except LookupError:
        raise InputError(f"Unknown encoding {encoding!r}; try 'cp1252' or 'utf-16'") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}, line {line}: this is not {error.encoding} text. Save the file as UTF-8, "
            "or state its encoding, such as cp1252 or utf-16"
        ) from None
    if not text or text.isspace():
        raise InputError(f"{path} is empty")
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
