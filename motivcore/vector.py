"""The base of the native vector envs."""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from motivcore import checks, records, streams
from motivcore.env import KernelEnv
from motivcore.jit import Kernel

MAX_ENVS = 10**7


class KernelVectorEnv(VectorEnv[Any, Any, Any]):
    """Many copies of `single` in one array. With `reset(seed=s)`, copy i is `single` with seed s + i.

    A subclass writes `_first` and `step`. Its step kernel restarts each copy whose `_ended` is set, in
    place of stepping it, and sets `_ended` where an episode ends.
    """

    def __init__(self, single: KernelEnv, num_envs: int) -> None:
        self.num_envs = checks.integer("num_envs", num_envs, 1, MAX_ENVS)
        self.single = single
        self.metadata = {**single.metadata, "autoreset_mode": AutoresetMode.NEXT_STEP}
        self.render_mode = single.render_mode
        self.single_observation_space = single.observation_space
        self.single_action_space = single.action_space
        self.observation_space = batch_space(single.observation_space, self.num_envs)
        self.action_space = batch_space(single.action_space, self.num_envs)
        self._memory = records.repeat(single._form.memory, self.num_envs)
        self._shared = single._form.shared
        self._steps = np.zeros(self.num_envs, records.STEP)
        self._ended = np.zeros(self.num_envs, bool)
        self._started = False
        self._bound: dict[Kernel, Any] = {}

    def reset(
        self, *, seed: int | Sequence[int] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        chosen = np.asarray((options or {}).get("reset_mask", np.ones(self.num_envs, bool)))
        if chosen.dtype != bool or chosen.shape != (self.num_envs,) or not (self._started or chosen.all()):
            raise checks.InputError(f"reset_mask must be {self.num_envs} booleans, all true at first")
        if seed is not None or not self._started:
            self._memory["stream"][chosen] = streams.start(self._seeds(seed), streams.ENV_ROLE)[chosen]
        memory, steps = self._memory[chosen], self._steps[chosen]
        self.single._form.reset(memory, self._shared, steps)
        self._memory[chosen], self._steps[chosen], self._ended[chosen] = memory, steps, False
        self._started = True
        observations, info = self._first()
        return observations, info | {f"_{key}": chosen.copy() for key in info}

    def render(self) -> tuple[Any, ...] | None:
        if self.render_mode is None:
            return None
        frames = []
        for i in range(self.num_envs):
            self.single._form.memory[0] = self._memory[i]
            frames.append(self.single.render())
        return tuple(frames)

    def _first(self) -> tuple[Any, dict[str, Any]]:
        """Return the observations and info that follow a reset."""
        raise NotImplementedError

    def _call(self, kernel: Kernel, *arguments: Any) -> Any:
        """Call `kernel(memory, shared, steps, *arguments)`. The types must be the same in every call."""
        arguments = self._memory, self._shared, self._steps, *arguments
        if kernel not in self._bound:
            self._bound[kernel] = kernel.bind(*arguments)
        return self._bound[kernel](*arguments)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_bound": {}}

    def _require_reset(self) -> None:
        if not self._started:
            raise gym.error.ResetNeeded("step() was called before reset(); call reset() first")

    def _seeds(self, seed: int | Sequence[int] | None) -> NDArray[Any]:
        if seed is None:
            return self.np_random.integers(2**63, size=self.num_envs)
        if isinstance(seed, Sequence | np.ndarray):
            if len(seed) != self.num_envs:
                raise checks.InputError(f"seed must be one number or {self.num_envs}; got {len(seed)}")
            return np.array([checks.seed(each) for each in seed], np.uint64)
        first = checks.integer("seed", seed, 0, 2**64 - self.num_envs)
        VectorEnv.reset(self, seed=first)
        return np.uint64(first) + np.arange(self.num_envs, dtype=np.uint64)
