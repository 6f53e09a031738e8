"""What differs between subjects: their numbers, their seeds, and parameters drawn for each."""

import zlib
from collections.abc import Mapping, Sized
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from motivcore import checks, streams

KINDS = ("uniform", "loguniform", "normal", "integers", "choice")
MAX_SUBJECTS = 10**9
MAX_LISTED = 10**6

Numbers = range | NDArray[np.int64]  # of subjects


def subject_numbers(subjects: Any) -> Numbers:
    """Return the numbers, in order, of so many subjects or of those listed."""
    if isinstance(subjects, str) or not (np.iterable(subjects) and isinstance(subjects, Sized)):
        return range(checks.integer("subjects", subjects, 1, MAX_SUBJECTS))
    checks.integer("The number of listed subjects", len(subjects), 0, MAX_LISTED)
    numbers = sorted(checks.integer("A subject's number", each, 0, MAX_SUBJECTS) for each in subjects)
    if not numbers or len(set(numbers)) < len(numbers):
        raise checks.InputError(f"subjects must list a number or more, and none twice; got {numbers!r:.80}")
    return np.array(numbers)


def consecutive(numbers: Numbers) -> list[range]:
    """Cut ordered numbers wherever one is skipped."""
    if isinstance(numbers, range):
        return [numbers]
    return [
        range(each[0], each[-1] + 1) for each in np.split(numbers, np.flatnonzero(np.diff(numbers) > 1) + 1)
    ]


def subject_seeds(seed: int, purpose: str, subjects: Numbers) -> NDArray[np.uint32]:
    """Return a seed for each subject that depends only on the run's seed, the purpose and its number."""
    key = np.random.SeedSequence(seed, spawn_key=(zlib.crc32(purpose.encode()),)).generate_state(1, np.uint64)
    if isinstance(subjects, range):
        subjects = np.arange(subjects.start, subjects.stop)
    numbers = subjects.astype(np.uint64)
    return (streams.start(streams.start(numbers, 0), int(key[0])) >> np.uint64(32)).astype(np.uint32)


@dataclass(frozen=True, init=False)
class Draw:
    """A parameter that each subject draws for itself.

    `Draw("uniform", low, high)`, `Draw("loguniform", low, high)`, `Draw("normal", mean, sd)`,
    `Draw("integers", low, high)` with both ends included, or `Draw("choice", value, value, ...)`.
    """

    kind: str
    values: tuple[Any, ...]

    def __init__(self, kind: str, *values: Any) -> None:
        vars(self).update(kind=checks.one_of("kind of draw", kind, KINDS), values=values)
        if not values or (kind != "choice" and len(values) != 2):
            raise checks.InputError(f"A {kind} draw can't take the {len(values)} values {values!r}")
        if kind == "integers":
            checks.integer("high", values[1], checks.integer("low", values[0], -(10**12)))
        elif kind != "choice":
            first = checks.number("The first value", values[0], above=0 if kind == "loguniform" else -np.inf)
            checks.number(f"The second value of a {kind} draw", values[1], 0 if kind == "normal" else first)

    def ppf(self, quantiles: NDArray[np.float64]) -> Any:
        """Return the value at each quantile, as SciPy's distributions do."""
        if self.kind == "choice":
            return [self.values[int(each * len(self.values))] for each in quantiles]
        first, second = self.values
        if self.kind == "normal":
            from scipy.special import ndtri

            return first + second * ndtri(quantiles)
        if self.kind == "loguniform":
            return first * (second / first) ** quantiles
        if self.kind == "integers":
            return int(first) + (quantiles * (second - first + 1)).astype(int)
        return first + (second - first) * quantiles


def drawn_values(prefix: str, given: Mapping[str, Any], seed: int, subjects: Numbers) -> dict[str, list[Any]]:
    """Draw each parameter that is given as a distribution, for each subject."""
    drawn = {}
    for name, distribution in given.items():
        if hasattr(distribution, "ppf"):
            values = distribution.ppf((subject_seeds(seed, f"{prefix}.{name}", subjects) + 0.5) / 2**32)
            drawn[name] = values if isinstance(values, list) else values.tolist()
    return drawn
