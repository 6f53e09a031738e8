"""The arrays that kernels work on, with one record for each subject."""

import functools
import struct
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Records = NDArray[Any]
Field = tuple[str, Any] | tuple[str, Any, tuple[int, ...]]  # name, NumPy type and shape

MAX_CUES = 6
_CACHE_LINE = 64
NOTHING_SHARED = np.zeros(0)


class Record(np.record):  # type: ignore[misc]
    """In NumPy's own record, a field with the name of one of its methods, such as `trace`, is hidden."""

    def __getattribute__(self, name: str) -> Any:
        if name != "dtype" and name in (self.dtype.fields or ()):
            return self[name]
        return super().__getattribute__(name)


def layout(fields: Sequence[Field]) -> np.dtype[Any]:
    """Return a record type whose fields read as attributes, compiled or not."""
    kinds, offsets, end, widest = [], [], 0, 1
    for field in fields:
        kind = np.dtype([field])[0]
        # Vector loads that straddle two cache lines are slow.
        boundary = kind.alignment if kind.itemsize % _CACHE_LINE else _CACHE_LINE
        kinds.append(kind)
        offsets.append(end + -end % boundary)
        end, widest = offsets[-1] + kind.itemsize, max(widest, boundary)
    names, size = [field[0] for field in fields], end + -end % widest
    described: Any = {"names": names, "formats": kinds, "offsets": offsets, "itemsize": size}
    return np.dtype((Record, np.dtype(described, align=True)))


# Envs and agents talk through this record alone.
STEP = layout(
    [
        # What the agent sees: a discrete state, and up to two continuous features.
        ("state", "i4"),
        ("features", "f4", (2,)),
        # The agent's answer.
        ("action", "i4"),
        ("latency", "f8"),
        # The env's answer.
        ("reward", "f8"),
        ("duration", "f8"),
        ("next_state", "i4"),
        ("next_features", "f4", (2,)),
        ("terminated", "?"),
        ("truncated", "?"),
        # For the agent: `info` has `tasks.TRIAL_ENDED`. It then finds `terminated` set too.
        ("trial_ended", "?"),
        # In fitting: the probability that the agent would have chosen `action`.
        ("probability", "f8"),
        # The flags and numbers of `info` that the agent names in its `cues`, in that order.
        ("cues", "f8", (MAX_CUES,)),
    ]
)


def place(record: Any, name: str) -> tuple[np.dtype[Any], int]:
    """Return a field's type, and its offset in bytes."""
    kind, offset = record.fields[name][:2]
    return kind, offset


def packer(*names: str) -> struct.Struct:
    """Return a `Struct` over the named fields of a step, which must be in `STEP`'s order.

    It reads and writes a step several times faster than NumPy. Writing zeroes the fields that it skips.
    """
    codes, end = "=", 0
    for name in names:
        kind, offset = place(STEP, name)
        codes += f"{offset - end}x{kind.itemsize // kind.base.itemsize}{kind.base.char}"
        end = offset + kind.itemsize
    return struct.Struct(codes)


def _cue_writer(index: int) -> Callable[[Any, float], None]:
    pack, offset = struct.Struct("d").pack_into, place(STEP, "cues")[1] + 8 * index
    return lambda buffer, value: pack(buffer, offset, value)


write_cue = [_cue_writer(index) for index in range(MAX_CUES)]


def info_fields(flags: int, numbers: int = 0, labels: int = 0) -> list[Field]:
    """Return the fields in which an env's kernels write that many of each kind of value for `info`."""
    room = 8 * max(1, -(-flags // 8))  # rounded up, so that similar tasks share compiled code
    return [
        ("info_flags", "u1", (room,)),  # each 0 or 1
        ("info_labels", "i4", (max(1, labels),)),
        ("info_numbers", "f8", (max(1, numbers),)),
    ]


def subject(fields: Sequence[Field]) -> Records:
    """Return a batch of one subject, all zeros, with these fields and a random stream."""
    return _aligned(1, _subject_layout(tuple(fields)), np.zeros)


@functools.lru_cache(maxsize=256)
def _subject_layout(fields: tuple[Field, ...]) -> np.dtype[Any]:
    return layout([*fields, ("stream", "u8")])


def _aligned(count: int, kind: np.dtype[Any], allocate: Any = np.empty) -> Records:
    raw: Records = allocate(count * kind.itemsize + _CACHE_LINE, np.uint8)
    return raw[-raw.ctypes.data % _CACHE_LINE :][: count * kind.itemsize].view(kind)


def repeat(one: Records, count: int) -> Records:
    """Return `count` copies of a batch of one. Copying bytes is far faster than copying fields."""
    copies = _aligned(count * len(one), one.dtype)
    copies.view(np.uint8).reshape(count, one.nbytes)[:] = one.view(np.uint8)
    return copies


def join(batches: Sequence[Records]) -> Records:
    """Return a copy of several batches of one type, end to end."""
    joined = _aligned(sum(map(len, batches)), batches[0].dtype)
    np.concatenate([batch.view(np.uint8) for batch in batches], out=joined.view(np.uint8))
    return joined


def padded(size: int) -> int:
    """Round a table's size up. Sizes are part of a record's type, so similar worlds share compiled code."""
    return max(16, 1 << (size - 1).bit_length())
