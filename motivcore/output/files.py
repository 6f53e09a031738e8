"""Writing files: a crash or a full disk never leaves half of one, and we replace only what we wrote."""

import hashlib
import itertools
import os
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from motivcore.checks import InputError

UNFINISHED = ".unfinished"
CHECKSUMS = ".motivlab"
_SECONDS_TO_COPY = 1.0  # copying a folder gives its files new times, in any order


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path, and move it onto `path` once it has been written in full."""
    scratch = path.with_name(f".{uuid.uuid4().hex}{UNFINISHED}")
    try:
        yield scratch
        scratch.replace(path)
    except OSError as error:
        if error.errno is None:
            raise
        raise OSError(error.errno, f"Could not write {path}: {os.strerror(error.errno)}") from error
    finally:
        scratch.unlink(missing_ok=True)


class Output:
    """A folder in which we replace only files that we wrote, and that nobody has changed since.

    Call `claim` before long work, and write through `writing`. Each file's checksum is kept under its own
    name in a hidden subfolder, so commands that share a folder need no lock.
    """

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)

    def claim(self, *names: str) -> None:
        """Make the folder, or refuse if these files can't be written there."""
        if self.folder.exists() and not self.folder.is_dir():
            raise InputError(f"{self.folder} is a file; out must be a folder")
        if theirs := [str(self.folder / name) for name in names if not self.may_write(name)]:
            it = "it" if len(theirs) == 1 else "them"
            raise InputError(
                f"{', '.join(theirs)} would be overwritten, but motivlab didn't write {it}, or someone has "
                f"changed {it} since. Move or rename {it}, or choose another --out"
            )
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            tempfile.TemporaryFile(dir=self.folder).close()
        except OSError as error:
            raise OSError(error.errno, f"Could not write in {self.folder}: {error.strerror}") from error

    @contextmanager
    def writing(self, name: str) -> Iterator[Path]:
        """Yield a scratch path, which becomes the file `name` once it has been written in full."""
        self.claim(name)
        file = self.folder / name
        with replacing(file) as scratch:
            yield scratch
            # Until the move, either version is ours, so a crash here can't disown the file.
            self._note(name, [each for each in (file, scratch) if each.exists()])

    def write(self, name: str, content: bytes) -> None:
        with self.writing(name) as scratch:
            scratch.write_bytes(content)

    def may_write(self, name: str) -> bool:
        file, noted = self.folder / name, self._checksums(name)
        if not os.path.lexists(file):
            return True
        return file.is_file() and noted.is_file() and _checksum(file) in noted.read_bytes().split()

    def free_name(self, name: str) -> str:
        """Return `name`, or a numbered one if that is taken: for files that can't be claimed in advance."""
        numbered = (f"{Path(name).stem}-{number}{Path(name).suffix}" for number in itertools.count(2))
        return next(filter(self.may_write, itertools.chain([name], numbered)))

    def remove(self, *names: str) -> None:
        """Delete those of these files that are ours."""
        for name in filter(self.may_write, names):
            (self.folder / name).unlink(missing_ok=True)
            self._checksums(name).unlink(missing_ok=True)

    def adopt(self, names: Iterable[str], last: str) -> None:
        """Take as ours what motivlab 0.1.0, which kept no checksums, wrote here, ending with the file `last`.

        A file that is newer than `last` has been edited.
        """
        if not (self.folder / last).is_file() or self._checksums(last).exists():
            return
        latest = (self.folder / last).stat().st_mtime + _SECONDS_TO_COPY
        for name in (*names, last):
            if (file := self.folder / name).is_file() and file.stat().st_mtime <= latest:
                self._note(name, [file])

    def _checksums(self, name: str) -> Path:
        return self.folder / CHECKSUMS / f"{name}.sha256"

    def _note(self, name: str, versions: Iterable[Path]) -> None:
        (self.folder / CHECKSUMS).mkdir(exist_ok=True)
        with replacing(self._checksums(name)) as scratch:
            scratch.write_bytes(b"\n".join(map(_checksum, versions)))


def _checksum(file: Path) -> bytes:
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest().encode()
