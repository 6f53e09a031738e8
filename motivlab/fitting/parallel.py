"""Fitting subjects in parallel."""

import contextlib
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from motivlab.parallel import workers as pools
from motivlab.parallel.progress import Progress

Outcome = TypeVar("Outcome")
Pulse = Callable[[], None]  # long work calls it now and then, so that it can be watched and stopped
Work = Callable[[Any, Pulse], Outcome]  # of a subject

_PIECES_A_WORKER = 16
_LARGEST_PIECE = 16


@dataclass(frozen=True)
class Parallel:
    workers: int
    shows_progress: bool

    def map(
        self, name: str, work: Work[Outcome], subjects: Sequence[Any], *, in_threads: bool
    ) -> list[Outcome]:
        with contextlib.closing(Progress(f"Fitting {name}", 1, shown=self.shows_progress)) as bar:
            return self.watched(work, subjects, bar.update, in_threads=in_threads)

    def watched(
        self,
        work: Work[Outcome],
        subjects: Sequence[Any],
        watch: Callable[[float], None],
        *,
        in_threads: bool,
    ) -> list[Outcome]:
        """`watch` hears what share of the work is done."""
        size = min(_LARGEST_PIECE, math.ceil(len(subjects) / (self.workers * _PIECES_A_WORKER)))
        pieces = [subjects[first : first + size] for first in range(0, len(subjects), size)]
        found: dict[int, list[Outcome]] = {}
        share_out = pools.in_threads if in_threads else pools.in_processes
        finished = share_out(
            partial(_fit_piece, work), pieces, self.workers, lambda _: watch(len(found) / len(pieces))
        )
        # The optimisers' matrices are tiny, and idle BLAS threads would spin on the cores that subjects need.
        with _libraries().limit(limits=1), contextlib.closing(finished):
            for index, outcomes in finished:
                found[index] = outcomes
        return [outcome for index in sorted(found) for outcome in found[index]]


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def _fit_piece(work: Work[Outcome], subjects: Sequence[Any], pulse: Callable[[float], None]) -> list[Outcome]:
    return [work(subject, partial(pulse, 0)) for subject in subjects]
