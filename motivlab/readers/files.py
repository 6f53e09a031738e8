"""Finding a user's files in lists, folders and patterns."""

import glob
import re
import warnings
from collections.abc import Callable, Collection, Iterable
from contextlib import closing
from itertools import takewhile
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from pandas.api.types import is_list_like

from motivcore.checks import InputError
from motivcore.reading.text import OtherKindOfFileError, some
from motivlab.parallel.progress import Progress

Paths: TypeAlias = str | Path | Iterable[str | Path]  # files, folders or patterns such as "data/*.csv"
Content = TypeVar("Content")


def warn(notes: list[str], note: str) -> None:
    """Add a note that a user should see without looking for it."""
    notes.append(note)
    warnings.warn(note, stacklevel=4)


def as_list(given: Any) -> list[Any]:
    """Readers take one path, code or name wherever they take several."""
    return list(given) if is_list_like(given) else [given]


def find(paths: Paths) -> dict[Path, bool]:
    """Return each file once, and whether it was asked for itself rather than found in a folder."""
    found: dict[Path, tuple[Path, bool]] = {}
    for each in as_list(paths):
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
