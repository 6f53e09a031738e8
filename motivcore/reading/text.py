"""Opening one of a user's files, within the size limit."""

from collections.abc import Iterable
from pathlib import Path

from motivcore.checks import InputError

MAX_BYTES = 2**30
_SHOWN = 20  # names in one message


class OtherKindOfFileError(InputError):
    """The file isn't damaged data, but something else: in a folder, it is passed over."""


def some(names: Iterable[object]) -> str:
    """List names in a message that stays short however many there are."""
    every = list(map(str, names))
    return ", ".join(every[:_SHOWN]) + (f" and {len(every) - _SHOWN:,} more" if every[_SHOWN:] else "")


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
    from bs4 import UnicodeDammit

    data = path.read_bytes()
    try:
        text = (
            data.decode(encoding)
            if encoding
            else UnicodeDammit(data, user_encodings=["utf-8", "cp1252"]).unicode_markup or ""
        )
    except (LookupError, UnicodeError) as error:
        raise InputError(f"{path} can't be read with the encoding {encoding!r}: {error}") from None
    if "\0" in text:
        raise InputError(f"{path} is not plain text; save it as UTF-8, or state its encoding")
    if not (text := text.removeprefix("\ufeff")) or text.isspace():
        raise OtherKindOfFileError(f"{path} is empty")
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
