"""Compiled forms: what an env or agent hands to the population loop.

Every kernel here has one signature, `kernel(subjects, shared, steps) -> None`. `subjects` holds one record
of changing state for each subject, `shared` holds tables that are the same for all and never written (an
array or a tuple of arrays), and `steps` holds one `records.STEP` for each subject.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from motivcore.jit import Kernel
from motivcore.records import STEP, Records


class EnvForm(NamedTuple):
    memory: Records
    shared: Any
    reset: Kernel  # starts an episode, and writes `next_state` and `next_features`
    step: Kernel  # reads `action` and `latency`, and writes the env's answer


class AgentForm(NamedTuple):
    memory: Records
    shared: Any
    act: Kernel  # reads `state` and `features`, and writes `action` and `latency`
    observe: Kernel  # reads the whole step
    likelihood: Kernel | None = None  # reads `state` and `action`, and writes `probability`


class Lone:
    """One subject's kernels, ready to be called from Python a step at a time."""

    def __init__(self, memory: Records, shared: Any) -> None:
        self.memory, self.shared = memory, shared
        self.step = np.zeros(1, STEP)
        self.buffer = self.step.view(np.uint8).data  # for `records.packer`

    def bind(self, kernel: Kernel) -> Callable[[], None]:
        arguments = self.memory, self.shared, self.step
        return partial(kernel.bind(*arguments), *arguments)


def same_tables(one: AgentForm, other: AgentForm) -> bool:
    tables = (each.shared if isinstance(each.shared, tuple) else (each.shared,) for each in (one, other))
    return all(ours is theirs or np.array_equal(ours, theirs) for ours, theirs in zip(*tables))


def depth_in(lineage: Sequence[Any], name: str) -> int:
    """Return the place of the first owner that defines `name`, or the lineage's length if none does."""
    return next(
        (i for i, owner in enumerate(lineage) if name in getattr(owner, "__dict__", ())), len(lineage)
    )


def form_is_faithful(instance: Any, *methods: str) -> bool:
    """Whether `instance` has a compiled form, and none of `methods` was overridden after it was written."""
    lineage = [instance, *type(instance).__mro__]
    written = depth_in(lineage, "compiled")
    return written < len(lineage) and all(
        written <= depth_in(lineage, name) < len(lineage) for name in methods
    )
