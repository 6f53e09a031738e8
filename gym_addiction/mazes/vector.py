"""Native vector envs: one kernel call steps every copy."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gym_addiction.mazes.dynamics import advance, restart
from gym_addiction.mazes.env import AddictionEnv, AddictionLinearEnv, AddictionYMazeEnv
from gym_addiction.mazes.tables import EVENTS
from motivcore.checks import InputError
from motivcore.jit import kernel
from motivcore.vector import KernelVectorEnv

_N_EVENTS = len(EVENTS)
_MASKS = tuple(f"_{key}" for key in (*EVENTS, "phase"))


@kernel
def _step_all(subjects: Any, shared: Any, steps: Any, ended: Any, actions: Any, out: Any) -> int:
    """Step every copy. Return -1, or the first copy whose action is invalid, in which case none moves."""
    states, rewards, flags, phases = out
    for i in range(len(actions)):
        if not 0 <= actions[i] < shared[0].shape[2]:
            return i
    for i in range(len(actions)):
        step = steps[i]
        if ended[i]:
            restart(subjects[i], step)
        else:
            step.action = actions[i]
            advance(subjects[i], shared, step)
        states[i], rewards[i], phases[i], ended[i] = step.next_state, step.reward, step.level, step.truncated
        for bit in range(_N_EVENTS):
            flags[bit, i] = step.events >> bit & 1
    return -1


class AddictionVectorEnv(KernelVectorEnv):
    def __init__(self, single: AddictionEnv, num_envs: int) -> None:
        super().__init__(single, num_envs)
        self._phase_names = np.array([phase.name for phase in single.phases], object)

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        self._require_reset()
        count, given = self.num_envs, np.asarray(actions)
        if given.shape != (count,) or given.dtype.kind not in "iu":
            raise InputError(
                f"actions must be {count} whole numbers; got {given.dtype} of shape {given.shape}"
            )
        states, rewards, flags, phases = out = (
            np.empty(count, np.int64),
            np.empty(count),
            np.empty((_N_EVENTS, count), bool),
            np.empty(count, np.intp),
        )
        # Always a fresh writable copy, so that the kernel's types never vary.
        invalid = self._call(_step_all, self._ended, given.astype(np.int64), out)
        if invalid >= 0:
            last = self._shared[0].shape[2] - 1
            raise InputError(f"actions[{invalid}] must be from 0 to {last}; got {given[invalid]}")
        info = self._info(flags, phases)
        info.update(zip(_MASKS, np.ones((len(_MASKS), count), bool)))
        return states, rewards, np.zeros(count, bool), self._ended.copy(), info

    def _first(self) -> tuple[Any, dict[str, Any]]:
        info = self._info(np.zeros((_N_EVENTS, self.num_envs), bool), self._memory["phase"])
        return self._memory["state"].astype(np.int64), info

    def _info(self, flags: NDArray[np.bool_], phases: NDArray[Any]) -> dict[str, Any]:
        return dict(zip(EVENTS, flags), phase=self._phase_names.take(phases))


class AddictionLinearVectorEnv(AddictionVectorEnv):
    def __init__(self, num_envs: int = 1, **options: Any) -> None:
        super().__init__(AddictionLinearEnv(**options), num_envs)


class AddictionYMazeVectorEnv(AddictionVectorEnv):
    def __init__(self, num_envs: int = 1, **options: Any) -> None:
        super().__init__(AddictionYMazeEnv(**options), num_envs)
