"""Keeping the global random states apart from the caller's."""

import random
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

# ruff: noqa: NPY002


@contextmanager
def own_global_randomness(seed: int | None) -> Iterator[None]:
    """Restore Python's and NumPy's global states afterwards. A seed makes what uses them repeatable."""
    python_state, numpy_state = random.getstate(), np.random.get_state()
    if seed is not None:
        random.seed(seed)
        np.random.seed([seed, 1])  # a list, to differ from an agent's own RandomState(seed)
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)
