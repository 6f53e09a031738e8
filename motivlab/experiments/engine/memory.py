"""Refusing work that can't fit in memory, before it starts."""

import math
from collections.abc import Sequence

import psutil

from motivcore import checks
from motivlab.experiments.engine.condition import Condition

# Each covers a table, its pieces while they are joined, and the DataFrame.
_BYTES_A_ROW = 400
_BYTES_A_STEP = 200
_BYTES_A_VALUE = 24


def require_room(conditions: Sequence[Condition], subjects: int, workers: int, *, streaming: bool) -> None:
    needed = sum(subjects * (1 + len(each.windows) + each.curve) for each in conditions) * _BYTES_A_ROW
    runs = [each.expected_steps * bytes_a_step(each) for each in conditions if each.record]
    # With `out`, steps leave memory as each subject's run ends.
    needed += max(runs, default=0) * min(subjects, 2 * workers) if streaming else sum(runs) * subjects
    advice = "record fewer steps, or give out= to stream them to disk"
    require_bytes(needed, advice if runs and not streaming else "")


def bytes_a_step(condition: Condition) -> int:
    return _BYTES_A_STEP + _BYTES_A_VALUE * sum(map(math.prod, condition.internals.values()))


def require_rows(count: int) -> None:
    """Refuse a table that can't fit, even before its conditions are built."""
    require_bytes(count * _BYTES_A_ROW)


def require_bytes(needed: float, advice: str = "") -> None:
    available = psutil.virtual_memory().available
    if hasattr(psutil, "RLIMIT_AS"):  # `ulimit -v`, which clusters set
        process = psutil.Process()
        if (limit := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
            available = min(available, limit - process.memory_info().vms)
    if needed > available:
        raise checks.InputError(
            f"This needs about {needed / 1e9:,.1f} GB of memory and {available / 1e9:,.1f} GB is free; "
            f"{advice or 'ask for fewer subjects, conditions, windows or recorded steps'}"
        )
