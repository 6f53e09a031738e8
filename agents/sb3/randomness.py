"""Stable-Baselines3 draws from the global random states, so each agent brings its own."""

import numpy as np
import torch
from numpy.random.mtrand import get_bit_generator, set_bit_generator

from agents.isolation import GLOBAL_STATES, WILL_BE_RESTORED

# ruff: noqa: NPY002


class OwnGlobals:
    """While entered, NumPy's and torch's global streams are this object's, and torch has one thread.

    It is entered at every step, so it swaps NumPy's generator whole, which is far quicker than copying
    states. Python's `random` is left out: Stable-Baselines3 seeds it but never draws from it.
    """

    def __init__(self, seed: int) -> None:
        self._numpy = np.random.MT19937(seed)
        self._torch = torch.Generator().manual_seed(seed).get_state()

    def __enter__(self) -> None:
        GLOBAL_STATES.acquire()
        self._their_numpy = get_bit_generator()
        # A swap drops the spare half of a pair of normal draws. Noting it is slow, and needless in a run.
        self._their_state = None if WILL_BE_RESTORED.get() else np.random.get_state(legacy=False)
        self._their_torch, self._their_threads = torch.get_rng_state(), torch.get_num_threads()
        set_bit_generator(self._numpy)
        torch.set_rng_state(self._torch)
        if self._their_threads > 1:  # more only slow small nets, and change the order of their sums
            torch.set_num_threads(1)

    def __exit__(self, *error: object) -> None:
        try:
            self._torch = torch.get_rng_state()
            torch.set_rng_state(self._their_torch)
            set_bit_generator(self._their_numpy)
            if self._their_state and self._their_state["has_gauss"]:
                np.random.set_state(self._their_state)
            if self._their_threads > 1:
                torch.set_num_threads(self._their_threads)
        finally:
            GLOBAL_STATES.release()
