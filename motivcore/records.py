"""The arrays that kernels work on, with one record for each subject."""

import struct
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Records = NDArray[Any]
Field = tuple[str, Any] | tuple[str, Any, tuple[int, ...]]  # name, NumPy type and shape

MAX_EVENTS = 8
NOTHING_SHARED = np.zeros(0)


def layout(fields: Sequence[Field]) -> np.dtype[Any]:
    """Return a record type whose fields read as attributes, compiled or not."""
    return np.dtype((np.record, np.dtype(list(fields), align=True)))


# Envs and agents talk through this record alone.
STEP = layout(
    [
        # What the agent sees: a discrete state and, in the chamber, each lever's memory.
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
        ("events", "u1"),  # bit k says that the env's k-th event happened
        ("level", "f8"),  # a value whose peak the env wants measured
        # In fitting: the chance that the agent would have chosen `action`.
        ("probability", "f8"),
    ]
)


def packer(*names: str) -> struct.Struct:
    """Return a `Struct` over the named fields of a step, which must be in `STEP`'s order.

    It reads and writes a step several times faster than NumPy. Writing zeroes the fields that it skips.
    """
    codes, end = "=", 0
    for name in names:
        kind, offset = (STEP.fields or {})[name][:2]
        codes += f"{offset - end}x{kind.itemsize // kind.base.itemsize}{kind.base.char}"
        end = offset + kind.itemsize
    return struct.Struct(codes)


def subject(fields: Sequence[Field]) -> Records:
    """Return a batch of one subject, all zeros, with these fields and a random stream."""
    return np.zeros(1, layout([*fields, ("stream", "u8")]))


def repeat(one: Records, count: int) -> Records:
    """Return `count` copies of a batch of one. Copying bytes is far faster than copying fields."""
    return np.tile(one.view(np.uint8), count).view(one.dtype)


def join(batches: Sequence[Records]) -> Records:
    """Return a copy of several batches of one type, end to end."""
    return np.concatenate([batch.view(np.uint8) for batch in batches]).view(batches[0].dtype)


def padded(size: int) -> int:
    """Round a table's size up. Sizes are part of a record's type, so similar worlds share compiled code."""
    return max(16, 1 << (size - 1).bit_length())
