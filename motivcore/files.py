"""Writing files so that a crash or a full disk never leaves half of one."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

UNFINISHED = ".unfinished"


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
