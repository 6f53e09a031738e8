"""Finding and opening a user's files, within the size limit."""

import glob
import re
import warnings
from collections.abc import Callable, Collection, Iterable
from contextlib import closing
from itertools import takewhile
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from motivcore.checks import InputError
from motivlab.parallel.progress import Progress

MAX_BYTES = 2**30
_SHOWN = 20  # names in one message

Paths: TypeAlias = str | Path | Iterable[str | Path]  # files, folders or patterns such as "data/*.csv"
Content = TypeVar("Content")


class OtherKindOfFileError(InputError):
    """The file isn't damaged data, but something else: in a folder, it is passed over."""


def some(names: Iterable[object]) -> str:
    """List names in a message that stays short however many there are."""
    every = list(map(str, names))
    return ", ".join(every[:_SHOWN]) + (f" and {len(every) - _SHOWN:,} more" if every[_SHOWN:] else "")


def warn(notes: list[str], note: str) -> None:
    """Add a note that a user should see without looking for it."""
    notes.append(note)
    warnings.warn(note, stacklevel=4)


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


def find(paths: Paths) -> dict[Path, bool]:
    """Return each file once, and whether it was asked for itself rather than found in a folder."""
    found: dict[Path, tuple[Path, bool]] = {}
    for each in paths if isinstance(paths, Iterable) and not isinstance(paths, str) else [paths]:
        if not isinstance(each, str | Path):
            raise InputError(f"path must name a file or a folder, or be a list of them; got {each!r:.80}")
        path = Path(each).expanduser()
        matches = [path] if path.exists() else map(Path, glob.glob(str(path), recursive=True))  # noqa: PTH207
        if not (places := sorted(matches, key=_natural)):
            raise InputError(f"There is no file {path}")
        for place in places:
            for file in _within(place) if place.is_dir() else [place]:
                found.setdefault(file.resolve(), (file, file == place))
    if not found:
        raise InputError(f"There are no files in {paths}")
    return dict(found.values())


def read_each(
    paths: Paths,
    read: Callable[[Path], Content],
    notes: list[str],
    *,
    suffixes: Collection[str] | None = None,
) -> dict[str, Content]:
    """Read files, folders or patterns, and return each file's content under a short name for the file."""
    files, contents, others = find(paths), {}, []
    with closing(Progress(f"Reading {len(files):,} files", len(files))) as progress:
        for done, (file, is_named) in enumerate(files.items(), 1):
            try:
                if is_named or suffixes is None or file.suffix.lower() in suffixes:
                    contents[file] = read(file)
                else:
                    others.append((file, f"{file} is no {' or '.join(suffixes)} file"))
            except OtherKindOfFileError as error:
                if is_named:
                    raise
                others.append((file, str(error)))
            progress.update(done)
    if not contents:
        raise InputError(f"None of the {len(files):,} files holds such data: {others[0][1]}")
    if others:
        warn(notes, f"Passed over files that hold no such data: {some(file for file, _ in others)}.")
    return dict(zip(_short_names(list(contents)), contents.values()))


def title(paths: Paths) -> str:
    return str(paths) if isinstance(paths, str | Path) else "the listed files"


def _within(folder: Path) -> list[Path]:
    """List a folder and those in it, without hidden files and the locks that Excel leaves."""
    files = (
        file
        for file in folder.rglob("*")
        if file.is_file() and not any(part.startswith((".", "~$")) for part in file.relative_to(folder).parts)
    )
    return sorted(files, key=_natural)


def _natural(path: Path) -> list[Any]:
    """Put day2 before day10."""
    parts = re.split(r"(\d+)", str(path).casefold())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)]


def _short_names(files: list[Path]) -> list[str]:
    whole = [file.resolve() for file in files]
    levels = zip(*(file.parent.parts for file in whole))
    shared = len(list(takewhile(lambda folders: len(set(folders)) == 1, levels)))
    names = [Path(*file.parts[shared:]) for file in whole]
    stems = [name.with_suffix("").as_posix() for name in names]
    return stems if len(set(stems)) == len(stems) else [name.as_posix() for name in names]
