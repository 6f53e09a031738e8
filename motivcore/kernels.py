"""What an env or agent hands to the compiled loop, and how it declares that the loop may stand in for it.

Every kernel here has one signature, `kernel(subjects, shared, steps) -> None`. `subjects` holds one record
of changing state for each subject, `shared` holds tables that are the same for all and never written (an
array or a tuple of arrays), and `steps` holds one `records.STEP` for each subject.
"""

from __future__ import annotations

import weakref
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np

from motivcore.records import STEP, Records

if TYPE_CHECKING:  # a plain agent needs no Numba
    from motivcore.jit import Kernel

Function = TypeVar("Function", bound=Callable[..., Any])

_BATCHED: weakref.WeakSet[Any] = weakref.WeakSet()


class EnvKernels(NamedTuple):
    records: Records  # with the fields of `records.info_fields`
    shared: Any
    reset: Kernel  # starts an episode, and writes `next_state` and `next_features`
    step: Kernel  # reads `action` and `latency`, and writes the env's answer


class AgentKernels(NamedTuple):
    records: Records
    shared: Any
    act: Kernel  # reads `state` and `features`, and writes `action` and `latency`
    observe: Kernel  # reads the whole step
    likelihood: Kernel | None = None  # reads `state` and `action`, and writes `probability`


def batched(function: Function) -> Function:
    """Declare that the compiled loop does for a batch exactly what `function` does for one subject.

    An override doesn't inherit this, so it is called for each subject, by the plain loop if need be. On
    `act` or `step` it says that the kernel is all that happens. On a constructor or factory, that the seed
    sets only the random stream. On `configure` or `env_changed`, that only the shared tables change. On a
    parameter's `none`, that it gives the same for any finite values of the other parameters.
    """
    _BATCHED.add(function)
    return function


def is_batched(*functions: Any) -> bool:
    """Whether each function or bound method carries that declaration."""
    return all(getattr(each, "__func__", each) in _BATCHED for each in functions)


class Lone:
    """One subject's kernels, ready to be called from Python a step at a time."""

    def __init__(self, records: Records, shared: Any) -> None:
        self.records, self.shared = records, shared
        self.step = np.zeros(1, STEP)
        self.buffer = self.step.view(np.uint8).data  # for `records.packer`

    def bind(self, kernel: Kernel) -> Callable[[], None]:
        arguments = self.records, self.shared, self.step
        return partial(kernel.bind(*arguments, brief=True), *arguments)
