"""The bases of envs whose dynamics are kernels."""

import functools
import operator
import reprlib
import struct
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NoReturn, Self

import gymnasium as gym
import numpy as np

from motivcore import checks, records, streams
from motivcore.kernels import EnvKernels, Lone, batched
from motivcore.options import guard_defaults
from motivcore.output import display
from motivcore.tasks import TIMING_KEYS

_write_action = records.packer("action").pack_into
_read_step = records.packer("reward", "duration", "next_state", "terminated", "truncated").unpack_from


class KernelEnv(gym.Env[Any, Any]):
    """Seeding, pickling and the order of calls, around kernels with a batch of one.

    A subclass writes `reset` around `_restart`, and `step` around `_advance`. Its kernels write the record's
    fields of the same names as the `info_` attributes, as `records.info_fields` lays them out.
    """

    metadata = {"render_modes": ["ansi", "rgb_array"], "render_fps": 4}  # noqa: RUF012
    info_flags: tuple[str, ...] = ()
    info_labels: Mapping[str, Sequence[str]] = {}  # the texts that each such key can hold
    info_numbers: tuple[str, ...] = ()
    episode_steps: int | None = None
    episode_seconds: float | None = None  # if stated, `info` has each step's `duration`
    chooses_latencies = False

    # Bound on the first reset. They point into this object's own arrays, so a copy needs its own.
    _BOUND = ("_buffer", "_marks", "_numbers", "_info_of", "_reset_kernel", "_advance")

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        guard_defaults(cls)

    def __new__(cls, *arguments: Any, **options: Any) -> Self:
        checks.options("env option", cls, options)  # Python's own error wouldn't say what is allowed
        return super().__new__(cls)

    def __init__(self, kernels: EnvKernels, render_mode: str | None = None) -> None:
        if render_mode is not None:
            checks.one_of("render_mode", render_mode, self.metadata["render_modes"])
        for name in ("info_flags", "info_numbers"):
            if len(keys := getattr(self, name)) > (room := kernels.records.dtype[name].shape[0]):
                raise checks.InputError(
                    f"The kernels of {type(self).__name__} have no room for {keys[room]!r} in {name}. A key "
                    "that your own step always puts in info needn't be listed"
                )
        self.render_mode = render_mode
        self._kernels = kernels
        self._started = self._running = self._is_seeded = False

    def kernels(self) -> EnvKernels | None:
        """Return what the compiled loop runs, or None if it can't run this env as it now is."""
        return self._kernels

    @property
    def np_random(self) -> np.random.Generator:
        """Kernels draw from a stream of their own, which setting this starts anew."""
        return super().np_random

    @np_random.setter
    def np_random(self, value: np.random.Generator) -> None:
        self._np_random, self._np_random_seed = value, -1
        self._seed_stream(int(value.integers(2**63)))

    def _seed_stream(self, seed: int) -> None:
        self._kernels.records["stream"] = streams.start(seed % 2**64, streams.ENV_ROLE)
        self._is_seeded = True

    def reseed(self, seed: int | None) -> None:
        """Seed as `reset` does, without drawing an episode's start."""
        if seed is not None:
            gym.Env.reset(self, seed=checks.env_seed(seed))
        if seed is not None or not self._is_seeded:
            self._seed_stream(self.np_random_seed)

    def _restart(self, seed: int | None) -> None:
        self.reseed(seed)
        if not self._started:
            self._bind()
        self._reset_kernel()
        self._started = self._running = True

    def _share(self, shared: Any) -> None:
        """Replace the shared tables."""
        self._kernels = self._kernels._replace(shared=shared)
        if self._started:
            self._bind()

    def _bind(self) -> None:
        record = self._kernels.records
        lone, raw = Lone(record, self._kernels.shared), record.view(np.uint8).data
        first, last = (records.place(record.dtype, name)[1] for name in ("info_flags", "info_numbers"))
        labels = records.place(record.dtype, "info_labels")[1] - first
        self._buffer, self._marks = lone.buffer, raw[first:last]
        self._numbers = functools.partial(struct.Struct(f"{len(self.info_numbers)}d").unpack_from, raw, last)
        self._info_of = _Infos(self, labels)
        self._reset_kernel: Callable[[], None] = lone.bind(self._kernels.reset)
        self._advance: Callable[[], None] = lone.bind(self._kernels.step)

    def _refuse_step(self) -> NoReturn:
        when = "after the episode's end" if self._started else "before reset()"
        raise gym.error.ResetNeeded(f"step() was called {when}; call reset() first")

    def _outline(self) -> tuple[str, dict[str, object]]:
        steps, seconds = self.episode_steps, self.episode_seconds
        facts: dict[str, object] = {"observations": self.observation_space, "actions": self.action_space}
        if steps or seconds:
            facts["episode"] = f"{steps:,} steps" if steps else f"{seconds:,.12g} s"
        if self.spec and self.spec.kwargs:
            facts["made with"] = ", ".join(
                f"{key}={reprlib.repr(each)}" for key, each in self.spec.kwargs.items()
            )
        return self.spec.id if self.spec else type(self).__name__, facts

    def __repr__(self) -> str:
        name, facts = self._outline()
        return f"<{name}: {'; '.join(f'{key} {value}' for key, value in facts.items())}>"

    def _repr_html_(self) -> str:
        name, facts = self._outline()
        return display.html_list(name, [*facts.items(), ("flags in info", ", ".join(self.info_flags))])

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in self._BOUND}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._kernels = self._kernels._replace(records=records.join([self._kernels.records]))
        if self._started:
            self._bind()


class _Infos(dict[bytes, dict[str, Any]]):
    """The `info` for each pattern of a record's flags and labels. Copying one is faster than building it."""

    def __init__(self, env: KernelEnv, labels_at: int) -> None:
        self._flags, self._labels, self._labels_at = env.info_flags, env.info_labels, labels_at
        # With room for the numbers, a copy needn't grow.
        self._numbers = dict.fromkeys(
            [*env.info_numbers, *(TIMING_KEYS if env.chooses_latencies else ())], 0.0
        )

    def __missing__(self, marks: bytes) -> dict[str, Any]:
        places = struct.unpack_from(f"{len(self._labels)}i", marks, self._labels_at)
        info: dict[str, Any] = dict(zip(self._flags, map(bool, marks)))
        info |= {key: texts[place] for (key, texts), place in zip(self._labels.items(), places)}
        return self.setdefault(marks, info | self._numbers)


class DiscreteKernelEnv(KernelEnv):
    """A whole Gymnasium env, given kernels whose states and actions are numbers counted from 0."""

    def __init__(
        self, kernels: EnvKernels, n_states: int, n_actions: int, render_mode: str | None = None
    ) -> None:
        super().__init__(kernels, render_mode)
        self._n_actions = n_actions
        self.observation_space = gym.spaces.Discrete(n_states)
        self.action_space = gym.spaces.Discrete(n_actions)

    @batched
    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[int, dict[str, Any]]:
        self._restart(seed)
        info = self._info_of[self._marks.tobytes()] | dict(zip(self.info_numbers, self._numbers()))
        return _read_step(self._buffer)[2], info

    @batched
    def step(self, action: Any) -> tuple[int, float, bool, bool, dict[str, Any]]:
        if not self._running:
            self._refuse_step()
        try:
            index = operator.index(action)
        except TypeError:
            index = -1
        if not 0 <= index < self._n_actions:
            raise checks.InputError(
                f"action must be a whole number from 0 to {self._n_actions - 1}; got {action!r}"
            )
        _write_action(self._buffer, 0, index)
        self._advance()
        reward, duration, state, terminated, truncated = _read_step(self._buffer)
        self._running = not (terminated or truncated)
        info = self._info_of[self._marks.tobytes()].copy()
        if self.info_numbers:
            info.update(zip(self.info_numbers, self._numbers()))
        if self.episode_seconds:
            info["duration"] = duration
        return state, reward, terminated, truncated, info
