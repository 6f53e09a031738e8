"""Keeping the global random states apart from the caller's."""

import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np

# ruff: noqa: NPY002

# Held while an agent has swapped in its own generators, so that runs in other threads can't touch them.
GLOBAL_STATES = threading.RLock()
WILL_BE_RESTORED = ContextVar("WILL_BE_RESTORED", default=False)


@contextmanager
def own_global_randomness(seed: int | None) -> Iterator[None]:
    """Restore Python's and NumPy's global states afterwards. A seed makes what uses them repeatable."""
    with GLOBAL_STATES:
        python_state, numpy_state = random.getstate(), np.random.get_state()
        if seed is not None:
            random.seed(seed)
            np.random.seed([seed, 1])  # a list, to differ from an agent's own RandomState(seed)
    token = WILL_BE_RESTORED.set(True)
    try:
        yield
    finally:
        WILL_BE_RESTORED.reset(token)
        with GLOBAL_STATES:
            random.setstate(python_state)
            np.random.set_state(numpy_state)
