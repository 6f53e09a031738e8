"""The bases of the native vector envs: one kernel call steps every copy."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from motivcore import checks, records, streams
from motivcore.env import KernelEnv
from motivcore.jit import LINKED, Kernel, kernel, linked

MAX_ENVS = 10**7

Seeds = int | Sequence[int | None] | None
Outcome = tuple[Any, Any, Any, Any, dict[str, Any]]


class KernelVectorEnv(VectorEnv[Any, Any, Any]):
    """Many copies of `single` in one array. With `reset(seed=s)`, copy i is `single` with seed s + i.

    A subclass names its `single_class`, and writes `_first` and `_step`. That restarts each copy whose
    `_ended` is set, in place of stepping it, and sets `_ended` where an episode ends.
    """

    single_class: ClassVar[Callable[..., KernelEnv]]

    def __init__(self, num_envs: int = 1, *, max_episode_steps: int | None = None, **options: Any) -> None:
        self.num_envs = checks.integer("num_envs", num_envs, 1, MAX_ENVS)
        self.single: Any = type(self).single_class(**options)
        if (kernels := self.single.kernels()) is None:
            raise checks.InputError(
                f"With these options {type(self.single).__name__} runs in Python, so it has no native vector "
                'env; give make_vec vectorization_mode="sync"'
            )
        self.metadata = {**self.single.metadata, "autoreset_mode": AutoresetMode.NEXT_STEP}
        self.render_mode = self.single.render_mode
        self.single_observation_space = self.single.observation_space
        self.single_action_space = self.single.action_space
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._kernels = kernels._replace(records=records.repeat(kernels.records, self.num_envs))
        self._steps = np.zeros(self.num_envs, records.STEP)
        self._ended, self._ages = np.zeros(self.num_envs, bool), np.zeros(self.num_envs, np.int64)
        self._limit = (
            0 if max_episode_steps is None else checks.integer("max_episode_steps", max_episode_steps, 1)
        )
        self._started = False
        self._bound: dict[Kernel, Any] = {}

    def reset(
        self, *, seed: Seeds = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        chosen = np.asarray((options or {}).get("reset_mask", np.ones(self.num_envs, bool)))
        if chosen.dtype != bool or chosen.shape != (self.num_envs,) or not (self._started or chosen.all()):
            raise checks.InputError(f"reset_mask must be {self.num_envs} booleans, all true at first")
        copies = self._kernels.records
        copies["stream"][chosen] = self._streams(seed)[chosen]
        some, steps = copies[chosen], self._steps[chosen]
        self._kernels.reset(some, self._kernels.shared, steps)
        copies[chosen], self._steps[chosen], self._ended[chosen], self._ages[chosen] = some, steps, False, 0
        self._started = True
        observations, info = self._first()
        return observations, info | {f"_{key}": chosen.copy() for key in info}

    def step(self, actions: Any) -> Outcome:
        if not self._started:
            raise gym.error.ResetNeeded("step() was called before reset(); call reset() first")
        if not self._limit:
            return self._step(actions)
        ages = np.where(self._ended, 0, self._ages + 1)
        observations, rewards, terminated, truncated, info = self._step(actions)
        self._ages, truncated = ages, truncated | (ages >= self._limit)
        self._ended |= truncated
        return observations, rewards, terminated, truncated, info

    def render(self) -> tuple[Any, ...] | None:
        if self.render_mode is None:
            return None
        frames = []
        for record in self._kernels.records:
            self.single.kernels().records[0] = record
            frames.append(self.single.render())
        return tuple(frames)

    def _first(self) -> tuple[Any, dict[str, Any]]:
        """Return the observations and info that follow a reset."""
        raise NotImplementedError

    def _step(self, actions: Any) -> Outcome:
        raise NotImplementedError

    def _call(self, loop: Kernel, *arguments: Any) -> Any:
        """Call `loop(subjects, shared, steps, *arguments)`. The types must be the same in every call."""
        own = self._kernels.records, self._kernels.shared, self._steps
        if loop not in self._bound:
            parts = {"reset_envs": (self._kernels.reset, own), "step_envs": (self._kernels.step, own)}
            self._bound[loop] = linked(loop, parts, (*own, *arguments))
        return self._bound[loop](*own, *arguments)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_bound": {}}

    def _streams(self, seed: Seeds) -> NDArray[np.uint64]:
        """Return each copy's random stream. One that gets no seed goes on as it was."""
        if not isinstance(seed, Sequence | np.ndarray | None):
            VectorEnv.reset(self, seed=(first := checks.env_seed(seed)))
            seeds = np.uint64(first % 2**64) + np.arange(self.num_envs, dtype=np.uint64)
            return streams.start(seeds, streams.ENV_ROLE)
        if self._started:
            found: NDArray[np.uint64] = self._kernels.records["stream"].copy()
        elif (self.np_random_seed or 0) >= 0:
            found = self._streams(self.np_random_seed)
        else:  # the user has set np_random
            found = streams.start(self.np_random.integers(2**63, size=self.num_envs), streams.ENV_ROLE)
        if seed is not None:
            if len(seed) != self.num_envs:
                raise checks.InputError(f"seed must be one number or {self.num_envs}; got {len(seed)}")
            given = {i: checks.env_seed(each) % 2**64 for i, each in enumerate(seed) if each is not None}
            found[list(given)] = streams.start(list(given.values()), streams.ENV_ROLE)
        return found


reset_envs = step_envs = LINKED


@kernel
def _step_discrete(subjects: Any, shared: Any, steps: Any, ended: Any, given: Any, out: Any) -> int:
    """Step every copy. Return -1, or the first copy whose action is invalid, in which case none moves."""
    (actions, n_actions), (states, rewards, terminated, truncated, flags) = given, out
    for i in range(len(actions)):
        if not 0 <= actions[i] < n_actions:
            return i
    first = 0
    for i in range(len(actions)):
        steps[i].action = actions[i]
        if ended[i]:
            step_envs(subjects[first:i], shared, steps[first:i])
            steps[i].reward, steps[i].duration, steps[i].terminated, steps[i].truncated = 0, 0, False, False
            reset_envs(subjects[i : i + 1], shared, steps[i : i + 1])
            first = i + 1
    step_envs(subjects[first:], shared, steps[first:])
    for i in range(len(actions)):
        env, step = subjects[i], steps[i]
        states[i], rewards[i], ended[i] = step.next_state, step.reward, step.terminated | step.truncated
        terminated[i], truncated[i] = step.terminated, step.truncated
        for k in range(len(env.info_flags)):
            flags[i, k] = env.info_flags[k]
    return -1


class DiscreteVectorEnv(KernelVectorEnv):
    """The vector form of any `DiscreteKernelEnv`. A subclass only names its `single_class`."""

    def __init__(self, num_envs: int = 1, **options: Any) -> None:
        super().__init__(num_envs, **options)
        single, kind = self.single, self._kernels.records.dtype
        self._texts = {key: np.array(texts, object) for key, texts in single.info_labels.items()}
        self._masks = [f"_{key}" for key in (*single.info_flags, *single.info_labels, *single.info_numbers)]
        self._all_present = np.ones((len(self._masks), self.num_envs), bool)
        self._n_actions = int(single.action_space.n)
        self._flags_shape = self.num_envs, *kind["info_flags"].shape

    def _step(self, actions: Any) -> Outcome:
        count, given = self.num_envs, np.asarray(actions)
        if given.shape != (count,) or given.dtype.kind not in "iu":
            raise checks.InputError(
                f"actions must be {count} whole numbers; got {given.dtype} of shape {given.shape}"
            )
        states, rewards, terminated, truncated, flags = out = (
            np.empty(count, np.int64),
            np.empty(count),
            np.empty(count, bool),
            np.empty(count, bool),
            np.empty(self._flags_shape, np.uint8),
        )
        stepped = ~self._ended if self.single.episode_seconds else None
        # Always a fresh writable copy, so that the kernel's types never vary.
        invalid = self._call(_step_discrete, self._ended, (given.astype(np.int64), self._n_actions), out)
        if invalid >= 0:
            raise checks.InputError(
                f"actions[{invalid}] must be from 0 to {self._n_actions - 1}; got {given[invalid]}"
            )
        info = self._info(flags)
        info.update(zip(self._masks, self._all_present.copy()))
        if stepped is not None:
            info["duration"], info["_duration"] = self._steps["duration"].copy(), stepped
        return states, rewards, terminated, truncated, info

    def _first(self) -> tuple[Any, dict[str, Any]]:
        return self._steps["next_state"].astype(np.int64), self._info(
            self._kernels.records["info_flags"].copy()
        )

    def _info(self, flags: NDArray[Any]) -> dict[str, Any]:
        copies, info = self._kernels.records, dict(zip(self.single.info_flags, flags.view(bool).T))
        for place, (key, texts) in enumerate(self._texts.items()):
            info[key] = texts.take(copies["info_labels"][:, place])
        if self.single.info_numbers:
            info.update(zip(self.single.info_numbers, copies["info_numbers"].T.copy()))
        return info
