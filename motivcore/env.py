"""The base of every env whose dynamics are kernels."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar, NoReturn, Self

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from motivcore import checks, streams
from motivcore.forms import EnvForm, Lone

Columns = dict[str, NDArray[Any]]


def per(count: Any, whole: Any) -> Any:
    """Divide totals. Over nothing, the result is NaN."""
    return np.divide(count, whole, out=np.full(np.shape(whole), np.nan), where=whole > 0)


class KernelEnv(gym.Env[Any, Any]):
    """Seeding, pickling and the order of calls, around an `EnvForm` with a batch of one.

    A subclass writes `reset` around `_restart`, `step` around `_advance`, and `compiled`.
    """

    metadata = {"render_modes": ["ansi", "rgb_array"], "render_fps": 4}  # noqa: RUF012
    events: ClassVar[tuple[str, ...]] = ()  # boolean keys of `info`, in the order of a step's event bits
    level: ClassVar[str | None] = None  # the key of `info` that holds a step's `level`
    life_steps: int | None = None  # the length of an episode, where that is fixed in steps
    life_duration: float  # the length of an episode on the env's clock

    def __new__(cls, *arguments: Any, **options: Any) -> Self:
        checks.options("env option", cls, options)  # Python's own error wouldn't say what is allowed
        return super().__new__(cls)

    def __init__(self, form: EnvForm, render_mode: str | None) -> None:
        if render_mode is not None:
            checks.one_of("render_mode", render_mode, self.metadata["render_modes"])
        self.render_mode = render_mode
        self._form = form
        self._started = self._running = False

    def phase_windows(self) -> dict[str, tuple[float, float]]:
        """Return the stretches of an episode that are measured apart by default."""
        return {}

    def measures(self, totals: Mapping[str, NDArray[Any]]) -> Columns:
        """Turn totals over a stretch of life into this world's measures, element by element.

        `totals` has "steps", "duration", "reward" and "peak", and for each event its count and, under
        "<event>_latency", its summed latencies.
        """
        return {}

    def flags(self, discount: float | None) -> dict[str, Any]:
        """Return facts about this world that belong beside the results of an agent with this discount."""
        return {}

    def configure(self, **changes: Any) -> None:
        """Change options in mid-life."""
        raise checks.InputError(
            f"{type(self).__name__} can't change {', '.join(changes)} in mid-life; give it phases instead"
        )

    def _restart(self, seed: int | None) -> None:
        if seed is not None:
            seed = checks.seed(seed)
        gym.Env.reset(self, seed=seed)
        if seed is not None or not self._started:
            first = self.np_random.integers(2**63) if seed is None else seed
            self._form.memory["stream"] = streams.start(first, streams.ENV_ROLE)
        if not self._started:
            self._bind()
        self._reset_kernel()
        self._started = self._running = True

    def _bind(self) -> None:
        lone = Lone(self._form.memory, self._form.shared)
        self._buffer = lone.buffer
        self._reset_kernel: Callable[[], None] = lone.bind(self._form.reset)
        self._advance: Callable[[], None] = lone.bind(self._form.step)

    def _refuse_step(self) -> NoReturn:
        when = "after the episode's end" if self._started else "before reset()"
        raise gym.error.ResetNeeded(f"step() was called {when}; call reset() first")

    def __getstate__(self) -> dict[str, Any]:
        bound = ("_buffer", "_reset_kernel", "_advance")
        return {name: value for name, value in vars(self).items() if name not in bound}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._form = self._form._replace(memory=self._form.memory.copy())
        if self._started:
            self._bind()
