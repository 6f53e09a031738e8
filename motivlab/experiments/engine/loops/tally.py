"""Both loops write the same log of steps. A tally folds it into totals for each subject and stretch."""

from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.typing import NDArray

from motivcore import checks, records
from motivcore.jit import kernel

ENTRY = records.layout(
    [
        *((name, "f8") for name in ("time", "latency", "reward", "duration")),
        *((name, "i8") for name in ("step", "episode")),
        *((name, "i4") for name in ("who", "state", "action", "next_state")),
        *((name, "?") for name in ("terminated", "truncated")),
    ]
)


class Chunk(NamedTuple):
    """Some steps, in each subject's order. Every array has a row a step, and may have spare columns."""

    entries: records.Records
    flag_names: tuple[str, ...]
    flags: NDArray[np.bool_]
    number_names: tuple[str, ...]
    numbers: NDArray[np.float64]  # NaN where `info` had none
    internals: NDArray[np.float64]


class Totals(dict[str, NDArray[Any]]):
    """What a task's `measures` gets."""

    def __missing__(self, name: str) -> NoReturn:
        raise checks.InputError(
            f"measures asks for the total {name!r}, and has {', '.join(self)}. If it is a flag that info "
            f"holds only now and then, declare it on the env: info_flags = [{name!r}]"
        )


class _Sums(NamedTuple):
    """Each is indexed by subject, bin and column."""

    counts: NDArray[np.int64]  # steps, then each flag
    sums: NDArray[np.float64]  # reward, duration, then each number
    maxima: NDArray[np.float64]  # of each number
    latencies: NDArray[np.float64]  # of the steps with each flag


@kernel
def _add(entries: Any, flags: Any, numbers: Any, totals: Any, edges: Any, bins: Any, by_step: bool) -> None:
    """Add each step to the bin in which it took effect. `bins` holds each subject's present one."""
    counts, sums, maxima, latencies = totals
    for row in range(np.uint64(len(entries))):
        entry = entries[row]
        who = np.uint32(entry.who)
        position, at = entry.step if by_step else entry.time + entry.latency, bins[who]
        while position >= edges[at + np.uint64(1)]:
            at += np.uint64(1)
        bins[who] = at
        counts[who, at, 0] += 1
        sums[who, at, 0] += entry.reward
        sums[who, at, 1] += entry.duration
        for k in range(counts.shape[2] - 1):
            if flags[row, k]:
                counts[who, at, 1 + k] += 1
                latencies[who, at, k] += entry.latency
        for k in range(maxima.shape[2]):
            if not np.isnan(numbers[row, k]):
                sums[who, at, 2 + k] += numbers[row, k]
                maxima[who, at, k] = max(maxima[who, at, k], numbers[row, k])


class Tally:
    """Totals for each subject between consecutive edges, which are on the clock or count steps."""

    def __init__(self, count: int, edges: Any, *, by_step: bool) -> None:
        self._edges, self.by_step = np.unique([0.0, *edges, np.inf]), by_step
        self._bins = np.zeros(count, np.uint64)
        self._add: Any = None
        # An env of a user's may add keys to its `info` as it goes.
        self._sums: dict[tuple[tuple[str, ...], tuple[str, ...]], _Sums] = {}

    def add(self, chunk: Chunk) -> None:
        if (names := (chunk.flag_names, chunk.number_names)) not in self._sums:
            shape, (flags, numbers) = (len(self._bins), len(self._edges)), map(len, names)
            self._sums[names] = _Sums(
                np.zeros((*shape, 1 + flags), np.int64),
                np.zeros((*shape, 2 + numbers)),
                np.full((*shape, numbers), -np.inf),
                np.zeros((*shape, flags)),
            )
        data = chunk.entries, chunk.flags, chunk.numbers, tuple(self._sums[names]), self._edges, self._bins
        self._add = self._add or _add.bind(*data, self.by_step)
        self._add(*data, self.by_step)

    def between(self, bounds: Any, *, with_latencies: bool) -> Totals:
        """Return flat totals, by subject and then by stretch, for a list of (start, stop)."""
        # reduceat folds between each index and the next, so every other result is a stretch.
        cuts, totals = np.searchsorted(self._edges, bounds).ravel(), Totals()

        def fold(how: np.ufunc, names: list[str], values: NDArray[Any]) -> None:
            folded = how.reduceat(values, cuts, axis=1)[:, ::2]
            for column, name in enumerate(names):
                new = folded[..., column].ravel()
                new = np.where(new == -np.inf, np.nan, new) if how is np.fmax else new
                totals[name] = how(totals[name], new) if name in totals else new

        for (flags, numbers), each in self._sums.items():
            fold(np.add, ["steps", *flags], each.counts)
            fold(np.add, ["reward", "duration", *numbers], each.sums)
            fold(np.fmax, [f"{name}_max" for name in numbers], each.maxima)
            if with_latencies:
                fold(np.add, [f"{name}_latency" for name in flags], each.latencies)
        return totals
